"""Exporting a model for ONNX runtimes. Each file is run and checked before it is put in place."""

import json
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from jinja2 import Template

from dtgui.atomic import replacing
from dtgui.bundled import RESOURCES
from dtgui.encoders.image.catalogue import shareable_settings
from dtgui.encoders.image.combined import CombinedEncoder
from dtgui.encoders.image.network import PublishedEncoder
from dtgui.encoders.networks.network import open_session
from dtgui.encoders.networks.published import TOKENIZER
from dtgui.encoders.networks.towers import ImageTower, Siglip2Texts
from dtgui.encoders.text.base import PROMPTS
from dtgui.encoders.text.siglip2 import Siglip2TextTower
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.isolation import isolated
from dtgui.model.metric import Metric
from dtgui.model.metric_file import described_groups
from dtgui.model.onnx_graph import confidences_name, picture_model, query_model, whole_graph
from dtgui.progress import Progress, Step
from dtgui.project.runs.run import Run
from dtgui.workflow.export.metric import whole_model
from dtgui.workflow.export.protection import require_replaceable
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache

_QUERIES, _TOKENIZER, _NOTE = ".queries.onnx", ".tokenizer.model", ".readme.txt"
_CHECKED_IMAGES = 4
_TOLERANCE = 1e-3  # of a vector's length; rounding alone gives about a millionth
_LEAST_COSINE = 0.9  # of the exported float tower's features to those of dtgui's quantised one
_FROM_PIXELS = (
    "`{name}`: uint8, batch × {side} × {side} × 3, RGB from 0 to 255. Turn each image upright, "
    "lay any transparency on white, and resize the whole of it to {side} × {side} ({filter}, "
    "antialiased, no crop). The model does its own normalising."
)
_FROM_FEATURES = (
    "`features`: float32, batch × {width}. Each row is "
    "dtgui.load_metric(FILE).extractor.extract(image), where FILE is the same metric exported as "
    ".npz: it holds the image encoder. That extractor's key() is {key}."
)


class _Example(NamedTuple):
    inputs: dict[str, np.ndarray]  # each a batch of one
    features: np.ndarray


def write_onnx(indexes: IndexCache, run: Run, path: Path, progress: Progress) -> None:
    """Beside `path` go a model for queries, its tokenizer, and a note on how to use them all."""
    for suffix in (_QUERIES, _TOKENIZER, _NOTE):
        require_replaceable(indexes.project, path.with_suffix(suffix))
    metric = whole_model(indexes, run, progress)
    encoders = _encoders_by_input(metric)
    towers = {name: encoder.network(progress) for name, encoder in encoders.items()}
    examples = _examples(indexes, metric, encoders, progress)
    facts = _facts(metric, run, encoders)
    summary = f"{run.full_title}.\nInput {facts['input']}\nOutput {facts['output']}"
    files = {
        path: isolated(_checked_model, metric, towers, facts, summary, examples, progress=progress)
    }
    tower = metric.extractor.text_tower()
    texts = tower.network(progress) if isinstance(tower, Siglip2TextTower) else None
    # A text tower that another program registered is no ONNX graph.
    if searches := bool(metric.first_stage and (texts or not tower)):
        files[path.with_suffix(_QUERIES)] = isolated(
            _checked_queries, metric, texts, progress=progress
        )
    if texts:
        files[path.with_suffix(_TOKENIZER)] = (texts.folder / TOKENIZER).read_bytes()
    note = Template((RESOURCES / "onnx_note.txt").read_text("utf-8"), trim_blocks=True).render(
        title=run.full_title,
        name=path.stem,
        facts=facts,
        metric=metric,
        searches=searches,
        prompts=texts and PROMPTS,
        output_of=confidences_name,
    )
    files[path.with_suffix(_NOTE)] = f"{note}\n".encode()
    with ExitStack() as drafts:  # so that a full disk leaves none of them replaced
        for file, content in files.items():
            stream = drafts.enter_context(replacing(file))
            stream.write(content)
            stream.flush()


def _encoders_by_input(metric: Metric) -> dict[str, PublishedEncoder]:
    """Empty unless all the features come from published networks, which the file can hold."""
    encoder = metric.extractor
    parts = encoder.parts if isinstance(encoder, CombinedEncoder) else (encoder,)
    published = [part for part in parts if isinstance(part, PublishedEncoder)]
    if len(published) < len(parts):
        return {}
    return {"pixels" if len(parts) == 1 else f"pixels_{part.name}": part for part in published}


def _facts(metric: Metric, run: Run, encoders: dict[str, PublishedEncoder]) -> dict[str, str]:
    extractor = metric.extractor
    pixels = " ".join(
        _FROM_PIXELS.format(name=name, side=one.tower.side, filter=one.resampling.name.lower())
        for name, one in encoders.items()
    )
    return {
        "input": pixels or _FROM_FEATURES.format(width=extractor.dimensions, key=extractor.key()),
        "output": f"`vector`: float32, batch × {metric.dimensions}. Euclidean distance between "
        "rows is the metric.",
        "method": run.method,
        "settings": json.dumps(run.settings),
        "features": extractor.name,
        "features_settings": json.dumps(shareable_settings(extractor)),
        "features_key": extractor.key(),
        "groups": json.dumps(described_groups(metric)),
    }


def _examples(
    indexes: IndexCache, metric: Metric, encoders: dict[str, PublishedEncoder], progress: Progress
) -> list[_Example]:
    project, samples = indexes.project, indexes.samples()
    store = feature_store(project, metric.extractor)
    extract_missing(project, metric.extractor, store, samples, progress)
    examples: list[_Example] = []
    for sample in (sample for sample in samples if sample.hash in store):
        progress(Step("Reading images for the check", len(examples), _CHECKED_IMAGES))
        image, features = project.locate(sample.path), store.take(store.slots([sample.hash]))
        with suppress(ImageError):
            pixels = {name: encoder.pixels(image)[None] for name, encoder in encoders.items()}
            examples.append(_Example(pixels or {"features": features}, features))
        if len(examples) == _CHECKED_IMAGES:
            break
    if not examples:
        raise DtguiError(
            "The ONNX model is checked on the project's images, and none of them can be read. "
            "Relink or add some, and export again."
        )
    return examples


def _checked_model(
    metric: Metric,
    towers: dict[str, ImageTower],
    facts: dict[str, str],
    summary: str,
    examples: list[_Example],
    progress: Progress,
) -> bytes:
    progress(Step("Building the model"))
    fronts = {name: tower.onnx_model() for name, tower in towers.items()}
    features = _exact_features(fronts, examples, progress)
    graph, outputs = whole_graph(metric)
    content = _serialised(picture_model(graph, outputs, fronts), summary, facts)
    del fronts  # they hold all the weights
    session, expected = open_session(content), [metric.embedding.apply(features)]
    expected += [metric.first_stage.pictures.apply(features)] if metric.first_stage else []
    expected += [one.confidences(features, expected[0]) for one in metric.labellers.values()]
    for row, example in enumerate(examples):
        progress(Step("Checking the model", row, len(examples)))
        for got, wanted in zip(session.run(None, example.inputs), expected, strict=True):
            _require_near(got[0], wanted[row], _TOLERANCE * np.linalg.norm(wanted, axis=1).max())
    return content


def _checked_queries(metric: Metric, texts: Siglip2Texts | None, progress: Progress) -> bytes:
    progress(Step("Building the model for queries"))
    vocabulary, facts = metric.vocabulary, {}
    sentence = vocabulary.words[0] if vocabulary else "a tree"
    inputs = {}
    if texts:
        inputs["tokens"] = np.array([[texts.token_ids(one.format(sentence)) for one in PROMPTS]])
        facts["prompts"] = json.dumps(PROMPTS)
    if vocabulary:
        inputs["stems"] = np.array([[*vocabulary.stems([sentence]), ""]], object)
        facts["stemmer"] = vocabulary.stemmer
    model = query_model(
        metric, *(texts.onnx_model(), texts.token_table()) if texts else (None, None)
    )
    content = _serialised(
        model, "From a sentence to `query_vector`. See the note beside it.", facts
    )
    del model
    progress(Step("Checking the model for queries"))
    got, wanted = open_session(content).run(None, inputs)[0][0], metric.embed_queries(sentence)[0]
    share = np.sqrt(2 - 2 * _LEAST_COSINE) if texts else _TOLERANCE
    _require_near(got, wanted, share * np.linalg.norm(wanted))
    return content


def _serialised(model: onnx.ModelProto, summary: str, facts: dict[str, str]) -> bytes:
    model.producer_name, model.producer_version = "dtgui", version("dtgui")
    model.doc_string = summary
    onnx.helper.set_model_props(model, facts)
    return model.SerializeToString()


def _require_near(got: np.ndarray, wanted: np.ndarray, allowed: float | np.floating) -> None:
    if not (difference := np.linalg.norm(got - wanted)) <= allowed:  # NaN fails too
        raise _disagreement(difference)


def _exact_features(
    fronts: dict[str, onnx.ModelProto], examples: list[_Example], progress: Progress
) -> np.ndarray:
    """The examples' features by the float towers, which must be near those that dtgui has."""
    stored = np.concatenate([example.features for example in examples])
    blocks = []
    for name, front in fronts.items():
        progress(Step("Building the model"))
        pixels = np.concatenate([example.inputs[name] for example in examples])
        blocks += open_session(front.SerializeToString()).run(None, {"pixels": pixels})
    if not blocks:
        return stored
    exact = np.hstack(blocks)
    if not np.vecdot(exact, stored).min() / len(blocks) >= _LEAST_COSINE:
        raise _disagreement(np.linalg.norm(exact - stored, axis=1).max())
    return exact


def _disagreement(difference: float | np.floating) -> DtguiError:
    return DtguiError(
        f"The ONNX model's vectors differ from the metric's by {difference:.2g}, so it was "
        "not written. Export the metric file instead."
    )

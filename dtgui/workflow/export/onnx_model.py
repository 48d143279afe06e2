"""Exporting a metric as an ONNX model, which is run and checked before it is put in place."""

import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx

from dtgui.atomic import replacing
from dtgui.encoders.image.catalogue import shareable_settings
from dtgui.encoders.image.combined import CombinedEncoder
from dtgui.encoders.image.network import PublishedEncoder
from dtgui.encoders.networks.network import open_session
from dtgui.encoders.networks.towers import ImageTower
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.isolation import isolated
from dtgui.learners.transform_graph import TransformGraph
from dtgui.model.metric import Metric
from dtgui.model.onnx_graph import embedding_model
from dtgui.progress import Progress, Step
from dtgui.project.runs.run import Run
from dtgui.workflow.export.metric import load_for_export
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache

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
    metric = load_for_export(indexes, run)
    encoders = _encoders_by_input(metric)
    towers = {name: encoder.network(progress) for name, encoder in encoders.items()}
    examples = _examples(indexes, metric, encoders, progress)
    facts = _facts(metric, run, encoders)
    summary = f"{run.full_title}.\nInput {facts['input']}\nOutput {facts['output']}"
    content = isolated(
        _checked_model, metric.embedding, towers, facts, summary, examples, progress=progress
    )
    with replacing(path) as stream:
        stream.write(content)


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
    embedding: TransformGraph,
    towers: dict[str, ImageTower],
    facts: dict[str, str],
    summary: str,
    examples: list[_Example],
    progress: Progress,
) -> bytes:
    progress(Step("Building the model"))
    fronts = {name: tower.onnx_model() for name, tower in towers.items()}
    features = _exact_features(fronts, examples, progress)
    model = embedding_model(embedding, fronts)
    model.producer_name, model.producer_version = "dtgui", version("dtgui")
    model.doc_string = summary
    onnx.helper.set_model_props(model, facts)
    content = model.SerializeToString()
    del model, fronts  # each holds all the weights
    session, expected = open_session(content), embedding.apply(features)
    allowed = _TOLERANCE * np.linalg.norm(expected, axis=1).max()
    for row, example in enumerate(examples):
        progress(Step("Checking the model", row, len(examples)))
        difference = np.linalg.norm(session.run(None, example.inputs)[0] - expected[row])
        if not difference <= allowed:  # NaN fails too
            raise _disagreement(difference)
    return content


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

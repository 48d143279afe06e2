"""Exporting a metric as an ONNX model, which is run and checked before it is put in place."""

import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from dtgui.atomic import replacing
from dtgui.encoders.image.dinov2 import Dinov2Encoder
from dtgui.encoders.image.dinov2_graph import SIDE
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.model.metric import Metric
from dtgui.model.onnx_graph import embedding_model
from dtgui.progress import Progress, Step
from dtgui.project.runs.run import Run
from dtgui.workflow.export.metric import load_for_export
from dtgui.workflow.index.extraction import make_ready
from dtgui.workflow.index.index_cache import IndexCache

_CHECKED_IMAGES = 4
_TOLERANCE = 1e-3  # of a vector's length; rounding alone gives about a millionth
_FROM_PIXELS = (
    f"`pixels`: uint8, batch × {SIDE} × {SIDE} × 3, RGB from 0 to 255. Turn each image upright, "
    f"lay any transparency on white, and resize the whole of it to {SIDE} × {SIDE} (bicubic, "
    "antialiased, no crop). The model does its own normalising."
)
_FROM_FEATURES = (
    "`features`: float32, batch × {width}. Each row is "
    "dtgui.load_metric(FILE).extractor.extract(image), where FILE is the same metric exported as "
    ".npz: it holds the codebooks. That extractor's key() is {key}."
)


def write_onnx(indexes: IndexCache, trained: Run, path: Path, progress: Progress) -> None:
    metric = load_for_export(indexes, trained)
    make_ready(metric.extractor, progress)
    inputs, expected = _examples(indexes, metric, progress)
    progress(Step("Building the model"))
    front = metric.extractor.onnx_model() if isinstance(metric.extractor, Dinov2Encoder) else None
    model = embedding_model(metric.embedding, front)
    _describe(model, metric, trained)
    progress(Step("Building the model"))
    content = model.SerializeToString()
    _check(content, inputs, expected, progress)
    with replacing(path) as stream:
        stream.write(content)


def _describe(model: onnx.ModelProto, metric: Metric, trained: Run) -> None:
    extractor = metric.extractor
    fed = _FROM_FEATURES.format(width=extractor.dimensions, key=extractor.key())
    facts = {
        "input": _FROM_PIXELS if isinstance(extractor, Dinov2Encoder) else fed,
        "output": f"`vector`: float32, batch × {metric.dimensions}. Euclidean distance between "
        "rows is the metric.",
        "method": trained.method,
        "settings": json.dumps(trained.settings),
        "features": extractor.name,
        "features_settings": json.dumps(extractor.settings()),
        "features_key": extractor.key(),
    }
    model.producer_name, model.producer_version = "dtgui", version("dtgui")
    model.doc_string = f"{trained.full_title}.\nInput {facts['input']}\nOutput {facts['output']}"
    onnx.helper.set_model_props(model, facts)


def _examples(
    indexes: IndexCache, metric: Metric, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The model's input for a few of the project's images, and the vectors that it must give."""
    extractor = metric.extractor
    prepare = extractor.pixels if isinstance(extractor, Dinov2Encoder) else extractor.extract
    examples: list[tuple[np.ndarray, np.ndarray]] = []
    for sample in indexes.samples():
        progress(Step("Reading images for the check", len(examples), _CHECKED_IMAGES))
        image = indexes.project.locate(sample.path)
        with suppress(ImageError):
            examples.append((prepare(image), metric.embed(image)[0]))
        if len(examples) == _CHECKED_IMAGES:
            break
    if not examples:
        raise DtguiError(
            "The ONNX model is checked on the project's images, and none of them can be read. "
            "Relink or add some, and export again."
        )
    inputs, vectors = zip(*examples, strict=True)
    return np.stack(inputs), np.stack(vectors)


def _check(content: bytes, inputs: np.ndarray, expected: np.ndarray, progress: Progress) -> None:
    progress(Step("Checking the model"))
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    allowed = _TOLERANCE * np.linalg.norm(expected, axis=1).max()
    for row in range(len(inputs)):
        progress(Step("Checking the model", row, len(inputs)))
        difference = np.linalg.norm(session.run(None, {name: inputs[[row]]})[0] - expected[row])
        if not difference <= allowed:  # NaN fails too
            raise DtguiError(
                f"The ONNX model's vectors differ from the metric's by {difference:.2g}, so it was "
                "not written. Export the metric file instead."
            )

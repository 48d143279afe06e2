"""A metric as ONNX graphs: one for pictures, and one for queries."""

from collections.abc import Callable, Mapping

import numpy as np
import onnx
from onnx import TensorProto

from dtgui.batches import chunks
from dtgui.encoders.networks.graphs import GraphWriter
from dtgui.encoders.text.base import PROMPTS
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.learners.transform_graph import SHORTEST, GraphBuilder, TransformGraph
from dtgui.model.metric import Metric
from dtgui.scoring.word_model import KNOWN_POWER

_ML_DOMAIN = "ai.onnx.ml"  # the standard's second half, which can look strings up


def _sigmoid(w: GraphWriter, x: str) -> str:
    """Spelled out: runtimes approximate Sigmoid, losing small values that `unit` magnifies."""
    exponential = w.op("Exp", w.op("Neg", w.op("Clip", x, -60.0, 60.0)))
    return w.op("Reciprocal", w.op("Add", exponential, 1.0))


# One for each of `transform_graph.OPS`: from the writer and the inputs' names, the result's name.
TRANSLATIONS: dict[str, Callable[..., str]] = {
    "sqrt": lambda w, x: w.op("Sqrt", w.op("Relu", x)),
    "exp": lambda w, x: w.op("Exp", x),
    "log": lambda w, x: w.op("Log", x),
    "sigmoid": _sigmoid,
    "softmax": lambda w, x: w.op("Softmax", x, axis=1),
    "unit": lambda w, x: w.unit(x, SHORTEST),
    "matmul": lambda w, x, y: w.op("MatMul", x, y),
    "add": lambda w, x, y: w.op("Add", x, y),
    "multiply": lambda w, x, y: w.op("Mul", x, y),
    "concat": lambda w, x, y: w.op("Concat", x, y, axis=1),
}


def picture_model(
    graph: TransformGraph, outputs: Mapping[str, str], towers: Mapping[str, onnx.ModelProto]
) -> onnx.ModelProto:
    """From `features`, or from the towers that give them side by side, to some values of a graph.

    `outputs` gives each output's value. A tower's key becomes the name of its input.
    """
    writer, names = GraphWriter("metric"), {"features": "features"}
    if towers:
        for name, tower in towers.items():
            pixels = onnx.helper.make_value_info(name, tower.graph.input[0].type)
            writer.model.graph.input.append(pixels)
        blocks = [_included(writer, tower, name) for name, tower in towers.items()]
        names["features"] = writer.op("Concat", *blocks, axis=1)
    else:
        writer.input("features", TensorProto.FLOAT, graph.widths["features"])
    for output, value in outputs.items():
        for step in graph.steps_between("features", value):
            if step["output"] not in names:
                inputs = (names.get(one, graph.arrays.get(one)) for one in step["inputs"])
                names[step["output"]] = TRANSLATIONS[step["op"]](writer, *inputs)
        writer.finish(names[value], output, graph.widths[value])
    return writer.model


def whole_graph(metric: Metric) -> tuple[TransformGraph, dict[str, str]]:
    """One graph for all that a metric makes of a picture, and the value of each named output."""
    builder = GraphBuilder()
    vector = builder.step("multiply", _copied(builder, metric.embedding), 1.0, name="vector")
    outputs = {"vector": vector}
    if metric.first_stage:
        outputs["search_vector"] = _copied(builder, metric.first_stage.pictures)
    for group, labeller in metric.labellers.items():
        outputs[confidences_name(group)] = labeller.add_steps(builder, "features", vector)
    return builder.finished(), outputs


def confidences_name(group: str) -> str:
    return f"confidences_{group}"


def query_model(
    metric: Metric, tower: onnx.ModelProto | None, table: np.ndarray | None
) -> onnx.ModelProto:
    """From `tokens` and `stems` to `query_vector`, as `FirstStage.query_vectors` has it.

    `tower` is the general model's, if there is one, and `table` its row for each token.
    """
    assert metric.first_stage is not None
    writer, parts = GraphWriter("query"), []
    if tower is not None and table is not None:
        parts.append(_general_part(writer, tower, table))
    if metric.vocabulary:
        parts.append(_words_part(writer, metric.first_stage.term_rows, metric.vocabulary))
    whole = writer.op("Concat", *parts, axis=1)
    return writer.finish(whole, "query_vector", metric.first_stage.pictures.dimensions)


def _general_part(writer: GraphWriter, tower: onnx.ModelProto, table: np.ndarray) -> str:
    length = tower.graph.input[0].type.tensor_type.shape.dim[1].dim_value
    tokens = writer.input("tokens", TensorProto.INT64, len(PROMPTS), length)
    tokens = writer.op("Reshape", tokens, [-1, length])
    # In floats, the table would be two thirds of the file.
    steps = np.maximum(table.max(axis=1), -table.min(axis=1)).clip(SHORTEST)[:, None] / 127
    whole = np.empty(table.shape, np.int8)
    for part in chunks(len(table), 8192):
        whole[part] = np.round(table[part] / steps[part])
    rows = writer.op("Cast", writer.op("Gather", whole, tokens), to=TensorProto.FLOAT)
    rows = writer.op("Mul", rows, writer.op("Gather", steps, tokens))
    vectors = writer.op(
        "Reshape", _included(writer, tower, rows), [-1, len(PROMPTS), table.shape[1]]
    )
    return writer.unit(writer.op("ReduceSum", vectors, [1], keepdims=0))


def _words_part(writer: GraphWriter, term_rows: np.ndarray, vocabulary: TextEncoder) -> str:
    """After the terms' rows come one for a stem that nothing knows, and one for a stop word."""
    writer.model.opset_import.append(onnx.helper.make_opsetid(_ML_DOMAIN, 2))
    count = len(term_rows)
    places = dict.fromkeys(["", *vocabulary.stems()], count + 1)
    places |= {stem: row for row, stem in enumerate(vocabulary.arrays()["terms"].tolist())}
    rows = writer.op(
        "LabelEncoder",
        writer.input("stems", TensorProto.STRING, "stems"),
        domain=_ML_DOMAIN,
        keys_strings=list(places),
        values_int64s=list(places.values()),
        default_int64=count,
    )

    def summed(table: np.ndarray) -> str:
        return writer.op("ReduceSum", writer.op("Gather", table, rows), [1], keepdims=0)

    table = np.pad(term_rows, ((0, 2), (0, 0)))
    known = summed(np.sign(np.abs(table).max(axis=1, keepdims=True)))
    words = summed(np.append(np.ones(count + 1), 0)[:, None])
    share = writer.op("Div", known, writer.op("Max", words, 1.0))
    mean = writer.op("Div", summed(table), writer.op("Max", known, 1.0))
    return writer.op("Mul", mean, writer.op("Pow", share, float(KNOWN_POWER)))


def _copied(builder: GraphBuilder, graph: TransformGraph) -> str:
    """Add another graph's steps from "features" to "vector", and return that value's new name."""
    names = {"features": "features"}
    for step in graph.steps_between("features", "vector"):
        value, *others = step["inputs"]
        other = (names[one] if one in names else graph.arrays[one] for one in others)
        names[step["output"]] = builder.step(step["op"], names[value], next(other, None))
    return names["vector"]


def _included(writer: GraphWriter, tower: onnx.ModelProto, value: str) -> str:
    """Feed a value to a tower, and return the name of its features."""
    part = onnx.compose.add_prefix_graph(tower.graph, f"{value}/", inplace=True)
    graph = writer.model.graph
    graph.node.append(onnx.helper.make_node("Identity", [value], [part.input[0].name]))
    graph.node.extend(part.node)
    graph.initializer.extend(part.initializer)
    return part.output[0].name

"""A metric as an ONNX graph."""

from collections.abc import Callable, Mapping

import onnx

from dtgui.encoders.networks.graphs import GraphWriter
from dtgui.learners.transform_graph import SHORTEST, TransformGraph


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


def embedding_model(
    embedding: TransformGraph, towers: Mapping[str, onnx.ModelProto] | None = None
) -> onnx.ModelProto:
    """A model from `features` to `vector`, or from the towers that give the features side by side.

    A tower's key becomes the name of its input.
    """
    writer, names = GraphWriter("metric"), {"features": "features"}
    if towers:
        blocks = [_included(writer, tower, name) for name, tower in towers.items()]
        names["features"] = writer.op("Concat", *blocks, axis=1)
    else:
        writer.input("features", onnx.TensorProto.FLOAT, embedding.widths["features"])
    for step in embedding.steps_between("features", "vector"):
        for name in step["inputs"]:
            if name not in names:
                names[name] = writer.constant(embedding.arrays[name])
        inputs = (names[name] for name in step["inputs"])
        names[step["output"]] = TRANSLATIONS[step["op"]](writer, *inputs)
    return writer.finish(names["vector"], "vector", embedding.dimensions)


def _included(writer: GraphWriter, tower: onnx.ModelProto, input_name: str) -> str:
    """Returns the name of the tower's features."""
    part = onnx.compose.add_prefix_graph(tower.graph, f"{input_name}/", inplace=True)
    graph = writer.model.graph
    graph.node.append(onnx.helper.make_node("Identity", [input_name], [part.input[0].name]))
    graph.input.append(onnx.helper.make_value_info(input_name, part.input[0].type))
    graph.node.extend(part.node)
    graph.initializer.extend(part.initializer)
    return part.output[0].name

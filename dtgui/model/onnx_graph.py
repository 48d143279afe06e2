"""An embedding's steps as an ONNX graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from dtgui.learners.transform_graph import SHORTEST, TransformGraph

_OPSET, _IR_VERSION = 17, 8  # old enough for any runtime in use


class _Writer:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph

    def constant(self, value: np.ndarray | float) -> str:
        name = f"metric/constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name

    def op(self, kind: str, *inputs: str | float, output: str = "", **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = output or f"metric/{kind}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output


def _sigmoid(w: _Writer, x: str) -> str:
    """Spelled out: runtimes approximate Sigmoid, losing small values that `unit` magnifies."""
    return w.op("Reciprocal", w.op("Add", w.op("Exp", w.op("Neg", w.op("Clip", x, -60, 60))), 1))


# One for each of `embedding.OPS`. It takes the writer and the inputs' names, and names the result.
TRANSLATIONS: dict[str, Callable[..., str]] = {
    "sqrt": lambda w, x: w.op("Sqrt", w.op("Relu", x)),
    "exp": lambda w, x: w.op("Exp", x),
    "sigmoid": _sigmoid,
    "softmax": lambda w, x: w.op("Softmax", x, axis=1),
    "unit": lambda w, x: w.op("Div", x, w.op("Max", w.op("ReduceL2", x, axes=[1]), SHORTEST)),
    "matmul": lambda w, x, y: w.op("MatMul", x, y),
    "add": lambda w, x, y: w.op("Add", x, y),
    "multiply": lambda w, x, y: w.op("Mul", x, y),
    "concat": lambda w, x, y: w.op("Concat", x, y, axis=1),
}


def embedding_model(
    embedding: TransformGraph, front: onnx.ModelProto | None = None
) -> onnx.ModelProto:
    """A model from `features` to `vector`. A `front` that gives `features` is extended in place."""
    model = _empty_model(embedding.widths["features"]) if front is None else front
    writer, names = _Writer(model.graph), {"features": "features"}
    for step in embedding.steps_between("features", "vector"):
        for name in step["inputs"]:
            if name not in names:
                names[name] = writer.constant(embedding.arrays[name])
        inputs = (names[name] for name in step["inputs"])
        names[step["output"]] = TRANSLATIONS[step["op"]](writer, *inputs)
    writer.op("Identity", names["vector"], output="vector")
    del model.graph.output[:]
    model.graph.output.append(_rows("vector", embedding.dimensions))
    return model


def _empty_model(width: int) -> onnx.ModelProto:
    return helper.make_model(
        helper.make_graph([], "metric", [_rows("features", width)], []),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )


def _rows(name: str, width: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])

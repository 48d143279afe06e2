"""Writing an ONNX graph an operation at a time, and the parts that transformers share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # old enough for any runtime in use
HEAD_WIDTH = 64
ONNXRUNTIME_DOMAIN = "com.microsoft"


class GraphWriter:
    """Adds to a model. Each method returns the name of its result."""

    def __init__(self, prefix: str, model: onnx.ModelProto | None = None) -> None:
        self._prefix = prefix
        self.model = model or helper.make_model(
            helper.make_graph([], prefix, [], []),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )

    def input(self, name: str, kind: int, *shape: int) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))
        return name

    def finish(self, x: str, name: str, width: int) -> onnx.ModelProto:
        """The model, with `x` as its only output."""
        graph = self.model.graph
        graph.node.append(helper.make_node("Identity", [x], [name]))
        del graph.output[:]
        graph.output.append(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
        )
        return self.model

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is an earlier result's name, or the numbers of a constant."""
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        output = f"{self._prefix}/{kind}_{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        name = f"{self._prefix}/constant_{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def linear(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        return self.op("Add", self.op("MatMul", x, weight), bias)

    def unit(self, x: str, shortest: float = 1e-12) -> str:
        return self.op("Div", x, self.op("Max", self.op("ReduceL2", x, axes=[1]), shortest))


class TransformerWriter(GraphWriter):
    """For weights that are named as the transformers library names them."""

    def __init__(self, prefix: str, weights: Mapping[str, np.ndarray], width: int) -> None:
        super().__init__(prefix)
        self.weights, self.width = weights, width

    def parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weights, with a row for each input, and its bias."""
        return self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]

    def layer_norm(self, x: str, gain: np.ndarray, *bias: np.ndarray) -> str:
        return self.op("LayerNormalization", x, gain, *bias, epsilon=1e-6)

    def patches(self, image: str, name: str, side: int) -> str:
        """The patch embedding of batch × side × side × 3, as a matrix product."""
        kernel = self.weights[f"{name}.weight"]
        patch = kernel.shape[-1]
        across = side // patch
        grid = self.op("Reshape", image, [0, across, patch, across, 3 * patch])
        grid = self.op("Transpose", grid, perm=[0, 1, 3, 2, 4])
        rows = self.op("Reshape", grid, [0, across**2, -1])
        weight = kernel.transpose(2, 3, 1, 0).reshape(-1, self.width)
        return self.linear(rows, weight, self.weights[f"{name}.bias"])

    def attention(self, query: str, key: str, value: str) -> str:
        """The queries come already divided by the root of a head's width."""

        def heads(tokens: str, order: list[int]) -> str:
            split = self.op("Reshape", tokens, [0, 0, self.width // HEAD_WIDTH, HEAD_WIDTH])
            return self.op("Transpose", split, perm=order)

        scores = self.op("MatMul", heads(query, [0, 2, 1, 3]), heads(key, [0, 2, 3, 1]))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), heads(value, [0, 2, 1, 3]))
        mixed = self.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return self.op("Reshape", mixed, [0, 0, self.width])

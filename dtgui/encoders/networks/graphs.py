"""The published networks as ONNX graphs, written an operation at a time."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # old enough for any runtime in use
HEAD_WIDTH = 64
ONNXRUNTIME_DOMAIN = "com.microsoft"

Layer = tuple[np.ndarray, np.ndarray]  # weights and bias

# Without VNNI, x86 adds pairs of products in 16 bits. 2 × 255 × 64 fits, so all CPUs agree.
_LARGEST_WEIGHT = 64
_GELU_DIP = 0.2  # GELU's least value is a little above minus this

_PATCH = 14
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class GraphWriter:
    """Adds to a model. Each method returns the name of its result."""

    def __init__(self, prefix: str, model: onnx.ModelProto | None = None) -> None:
        self._prefix = prefix
        self.model = model or helper.make_model(
            helper.make_graph([], prefix, [], []),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self.model.graph.input.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))
        return name

    def finish(self, x: str, name: str, width: int) -> onnx.ModelProto:
        """The model, with `x` as one more output."""
        graph = self.model.graph
        graph.node.append(helper.make_node("Identity", [x], [name]))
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


# SigLIP 2's two towers as ONNX graphs, assembled from its published weights.
#
# A quantised tower multiplies 8-bit integers, about twice as fast. It scales its activations over
# the whole batch, so it must be given one row at a time. docs/features.md explains the recipe.


def siglip2_image_tower(
    weights: Mapping[str, np.ndarray], side: int, quantised: bool
) -> onnx.ModelProto:
    """From `pixels` (batch × side × side × 3, uint8) to `features` (batch × width, unit rows)."""
    writer = _Siglip2Writer(weights, "vision_model", quantised)
    pixels = writer.input("pixels", onnx.TensorProto.UINT8, side, side, 3)
    image = writer.op("Cast", pixels, to=onnx.TensorProto.FLOAT)
    image = writer.op("Sub", writer.op("Div", image, 127.5), 1.0)
    tokens = writer.encoded(writer.patches(image, "embeddings.patch_embedding", side))
    return writer.finish(writer.unit(writer.pooled(tokens)), "features", writer.width)


def text_tower(weights: Mapping[str, np.ndarray], quantised: bool) -> onnx.ModelProto:
    """From `tokens` (batch × 64 × width: rows of the token table) to `features` (unit rows)."""
    writer = _Siglip2Writer(weights, "text_model", quantised)
    tokens = writer.input("tokens", onnx.TensorProto.FLOAT, *writer.positions.shape)
    last = writer.op("Flatten", writer.encoded(tokens, last_only=True))
    last = writer.layer_norm(last, *writer.parameters("final_layer_norm"))
    vector = writer.linear(last, *writer.parameters("head"))
    return writer.finish(writer.unit(vector), "features", writer.width)


class _Siglip2Writer(TransformerWriter):
    def __init__(self, weights: Mapping[str, np.ndarray], tower: str, quantised: bool) -> None:
        names = (name for name in weights if name.startswith(tower))
        own = {name.removeprefix(f"{tower}."): weights[name] for name in names}
        self.positions = own["embeddings.position_embedding.weight"]
        super().__init__("siglip2", own, self.positions.shape[1])
        self._quantised = quantised
        if quantised:
            self.model.opset_import.append(onnx.helper.make_opsetid(ONNXRUNTIME_DOMAIN, 1))

    def encoded(self, tokens: str, last_only: bool = False) -> str:
        tokens = self.op("Add", tokens, self.positions)
        depth = sum(name.endswith(".layer_norm1.weight") for name in self.weights)
        for number in range(depth):
            # Rounding in the first block does as much harm as in all the others together.
            layer, rounded = f"encoder.layers.{number}", self._quantised and number > 0
            tokens = self._attended(tokens, layer, rounded, last_only and number == depth - 1)
            update = self._mlp(tokens, f"{layer}.layer_norm2", f"{layer}.mlp", rounded)
            tokens = self.op("Add", tokens, update)
        return tokens

    def pooled(self, tokens: str) -> str:
        """Attention from one learned probe. As that is constant, it is folded into the keys."""
        tokens = self.layer_norm(tokens, *self.parameters("post_layernorm"))
        query, key, value = np.hsplit(self.weights["head.attention.in_proj_weight"].T, 3)
        query_bias, _, value_bias = np.split(self.weights["head.attention.in_proj_bias"], 3)
        probe = (self.weights["head.probe"].ravel() @ query + query_bias) * HEAD_WIDTH**-0.5
        by_head = (self.width, self.width // HEAD_WIDTH, HEAD_WIDTH)
        scores = self.op("MatMul", tokens, (key * probe).reshape(by_head).sum(axis=2))
        shares = self.op("Softmax", self.op("Transpose", scores, perm=[0, 2, 1]), axis=-1)
        means = self.op("Unsqueeze", self.op("MatMul", shares, tokens), [2])
        mixed = self.op("MatMul", means, value.reshape(by_head).transpose(1, 0, 2))
        mixed = self.op("Add", self.op("Flatten", mixed), value_bias)
        pooled = self.linear(mixed, *self.parameters("head.attention.out_proj"))
        return self.op("Add", pooled, self._mlp(pooled, "head.layernorm", "head.mlp", False))

    def _attended(self, tokens: str, layer: str, rounded: bool, last_only: bool) -> str:
        query, key, value, (out, out_bias) = (
            self.parameters(f"{layer}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        query = query[0] * HEAD_WIDTH**-0.5, query[1] * HEAD_WIDTH**-0.5
        context, (query, key, value) = self._normed(
            tokens, f"{layer}.layer_norm1", query, key, value
        )
        asking = context
        if last_only:
            tokens, asking = (self.op("Gather", x, [-1], axis=1) for x in (tokens, context))
        factors = _balance(out)
        attended = self.attention(
            self._dense(asking, *query, rounded),
            self._dense(context, *key, rounded),
            self._dense(context, value[0] * factors, value[1] * factors, rounded),
        )
        update = self._dense(attended, out / factors[:, None], out_bias, rounded)
        return self.op("Add", tokens, update)

    def _mlp(self, tokens: str, norm: str, name: str, rounded: bool) -> str:
        normed, (first,) = self._normed(tokens, norm, self.parameters(f"{name}.fc1"))
        hidden = self._gelu(self._dense(normed, *first, rounded))
        weight, bias = self.parameters(f"{name}.fc2")
        if not rounded:
            return self.linear(hidden, weight, bias)
        # A few tokens are hundreds of times larger than the rest, so each gets its own scale.
        factors = _balance(weight)
        hidden = self.op("Mul", hidden, factors)
        scales = self.op("Add", self.op("ReduceMax", hidden, axes=[-1]), _GELU_DIP)
        product = self._integer_product(self.op("Div", hidden, scales), weight / factors[:, None])
        return self.op("Add", self.op("Mul", product, scales), bias)

    def _normed(self, tokens: str, name: str, *readers: Layer) -> tuple[str, list[Layer]]:
        """A layer norm, and the layers that read it, into which its bias and signs have moved."""
        gain, shift = self.parameters(name)
        factors = _balance(np.hstack([weight for weight, _ in readers]))
        moved = np.sign(gain) / factors
        layers = [(weight * moved[:, None], bias + shift @ weight) for weight, bias in readers]
        return self.layer_norm(tokens, np.abs(gain) * factors), layers

    def _dense(self, x: str, weight: np.ndarray, bias: np.ndarray, rounded: bool) -> str:
        return self._integer_product(x, weight, bias) if rounded else self.linear(x, weight, bias)

    def _integer_product(self, x: str, weight: np.ndarray, *bias: np.ndarray) -> str:
        steps = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT
        whole = np.round(weight / steps).astype(np.int8)
        return self.op(
            "DynamicQuantizeMatMul", x, whole, steps, "", *bias, domain=ONNXRUNTIME_DOMAIN
        )

    def _gelu(self, x: str) -> str:
        """The tanh form. A float tower keeps to standard operations, for other runtimes."""
        if self._quantised:
            return self.op("FastGelu", x, domain=ONNXRUNTIME_DOMAIN)
        cubic = self.op("Add", self.op("Mul", self.op("Mul", x, x), 0.044715), 1.0)
        gate = self.op("Tanh", self.op("Mul", self.op("Mul", x, (2 / np.pi) ** 0.5), cubic))
        return self.op("Mul", self.op("Mul", x, 0.5), self.op("Add", gate, 1.0))


def _balance(weight: np.ndarray) -> np.ndarray:
    """What to multiply each input by, and divide its weights by, so that both round well."""
    lengths = np.linalg.norm(weight, axis=1) + 1e-9
    return np.sqrt(lengths / np.median(lengths))


# DINOv2's vision transformer as an ONNX graph, assembled from its published weights.


def dinov2_image_tower(weights: Mapping[str, np.ndarray], side: int) -> onnx.ModelProto:
    """From `pixels` (batch × side × side × 3, uint8) to `features` (batch × width, unit rows)."""
    writer = _Dinov2Writer("dinov2", weights, weights["embeddings.cls_token"].shape[-1])
    tokens = writer.embedded(writer.input("pixels", onnx.TensorProto.UINT8, side, side, 3), side)
    depth = sum(name.endswith(".norm1.weight") for name in weights)
    for layer in range(depth):
        tokens = writer.block(tokens, f"encoder.layer.{layer}", is_last=layer == depth - 1)
    token = writer.op("Flatten", writer.layer_norm(tokens, *writer.parameters("layernorm")))
    return writer.finish(writer.unit(token), "features", writer.width)


class _Dinov2Writer(TransformerWriter):
    def embedded(self, pixels: str, side: int) -> str:
        image = self.op("Sub", self.op("Cast", pixels, to=onnx.TensorProto.FLOAT), 255 * _MEAN)
        image = self.op("Div", image, 255 * _DEVIATION)
        tokens = self.patches(image, "embeddings.patch_embeddings.projection", side)
        # An empty first row makes room for the class token, which arrives with the positions.
        tokens = self.op("Pad", tokens, [0, 1, 0, 0, 0, 0])
        positions = self.weights["embeddings.position_embeddings"][0]
        first = positions[:1] + self.weights["embeddings.cls_token"][0]
        return self.op("Add", tokens, np.r_[first, _regridded(positions[1:], side // _PATCH)])

    def block(self, tokens: str, layer: str, is_last: bool) -> str:
        asking = context = self.layer_norm(tokens, *self.parameters(f"{layer}.norm1"))
        if is_last:  # only the class token is read afterwards
            tokens, asking = (self.op("Gather", x, [0], axis=1) for x in (tokens, asking))
        attended = self.attention(
            self._dense(asking, f"{layer}.attention.attention.query", HEAD_WIDTH**-0.5),
            self._dense(context, f"{layer}.attention.attention.key"),
            self._dense(context, f"{layer}.attention.attention.value"),
        )
        scale = self.weights[f"{layer}.layer_scale1.lambda1"]
        update = self._dense(attended, f"{layer}.attention.output.dense", scale)
        tokens = self.op("Add", tokens, update)
        normed = self.layer_norm(tokens, *self.parameters(f"{layer}.norm2"))
        hidden = self._gelu(self._dense(normed, f"{layer}.mlp.fc1"))
        scale = self.weights[f"{layer}.layer_scale2.lambda1"]
        return self.op("Add", tokens, self._dense(hidden, f"{layer}.mlp.fc2", scale))

    def _gelu(self, x: str) -> str:
        """Spelled in the order that onnxruntime recognises and fuses."""
        erf = self.op("Erf", self.op("Div", x, 2**0.5))
        return self.op("Mul", self.op("Mul", x, self.op("Add", erf, 1.0)), 0.5)

    def _dense(self, x: str, name: str, scale: np.ndarray | float = 1.0) -> str:
        weight, bias = self.parameters(name)
        return self.linear(x, weight * scale, bias * scale)


def _regridded(positions: np.ndarray, across: int) -> np.ndarray:
    """The position embeddings of the training grid, resampled as PyTorch's bicubic does."""
    trained = round(len(positions) ** 0.5)
    planes = positions.T.reshape(-1, trained, trained)
    resized = [cv2.resize(one, (across, across), interpolation=cv2.INTER_CUBIC) for one in planes]
    return np.reshape(resized, (len(planes), -1)).T

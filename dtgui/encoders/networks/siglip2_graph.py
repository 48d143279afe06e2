"""SigLIP 2's two towers as ONNX graphs, assembled from its published weights.

A quantised tower multiplies 8-bit integers, about twice as fast. It scales its activations over
the whole batch, so it must be given one row at a time. docs/features.md explains the recipe.
"""

from collections.abc import Mapping

import numpy as np
import onnx

from dtgui.encoders.networks.graph import HEAD_WIDTH, ONNXRUNTIME_DOMAIN, TransformerWriter

Layer = tuple[np.ndarray, np.ndarray]  # weights and bias

# Without VNNI, x86 adds pairs of products in 16 bits. 2 × 255 × 64 fits, so all CPUs agree.
_LARGEST_WEIGHT = 64
_GELU_DIP = 0.2  # GELU's least value is a little above minus this


def image_tower(weights: Mapping[str, np.ndarray], side: int, quantised: bool) -> onnx.ModelProto:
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

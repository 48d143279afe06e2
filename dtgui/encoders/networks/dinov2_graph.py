"""DINOv2's vision transformer as an ONNX graph, assembled from its published weights."""

from collections.abc import Mapping

import cv2
import numpy as np
import onnx

from dtgui.encoders.networks.graph import HEAD_WIDTH, TransformerWriter

_PATCH = 14
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def image_tower(weights: Mapping[str, np.ndarray], side: int) -> onnx.ModelProto:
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

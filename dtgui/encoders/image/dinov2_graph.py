"""DINOv2's vision transformer as an ONNX graph, assembled from its published weights."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from dtgui.encoders.image import onnx_bytes

SIDE = 154
_PATCH = 14
_HEAD_WIDTH = 64
_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class _Joint(NamedTuple):
    """A place where one value alone passes from the earlier nodes to the later ones."""

    value: bytes
    nodes_before: int
    constants_before: int


class Dinov2Graph:
    """From `pixels` (batch × 154 × 154 × 3, uint8) to `features` (batch × width, unit rows)."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights
        self._width = weights["embeddings.cls_token"].shape[-1]
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []
        self._joints: list[_Joint] = []
        depth = sum(name.endswith(".norm1.weight") for name in weights)
        self._mark_joint("pixels", onnx_bytes.UINT8, SIDE, SIDE, 3)
        tokens = self._embedded("pixels")
        for layer in range(depth):
            self._mark_joint(tokens, onnx_bytes.FLOAT, 1 + (SIDE // _PATCH) ** 2, self._width)
            tokens = self._block(tokens, f"encoder.layer.{layer}", is_last=layer == depth - 1)
        token = self._op("Flatten", self._normed(tokens, "layernorm"))
        length = self._op("ReduceL2", token, axes=[1])
        self._nodes.append(onnx_bytes.node("Div", [token, length], "features", {}))
        self._mark_joint("features", onnx_bytes.FLOAT, self._width)

    def model(self) -> bytes:
        return self._between(self._joints[0], self._joints[-1])

    def stages(self) -> Iterator[bytes]:
        """The same model a layer at a time, each taking the output of the one before."""
        return starmap(self._between, pairwise(self._joints))

    def _mark_joint(self, name: str, kind: int, *shape: int) -> None:
        value = onnx_bytes.batch(name, kind, *shape)
        self._joints.append(_Joint(value, len(self._nodes), len(self._constants)))

    def _between(self, first: _Joint, last: _Joint) -> bytes:
        nodes = self._nodes[first.nodes_before : last.nodes_before]
        constants = self._constants[first.constants_before : last.constants_before]
        return onnx_bytes.model(nodes, constants, first.value, last.value)

    def _embedded(self, pixels: str) -> str:
        image = self._op("Sub", self._op("Cast", pixels, to=onnx_bytes.FLOAT), 255 * _MEAN)
        image = self._op("Transpose", self._op("Div", image, 255 * _DEVIATION), perm=[0, 3, 1, 2])
        kernel, bias = self._parameters("embeddings.patch_embeddings.projection")
        patches = self._op("Conv", image, kernel, bias, strides=[_PATCH, _PATCH])
        patches = self._op("Reshape", patches, np.array([0, self._width, -1]))
        tokens = self._op("Transpose", patches, perm=[0, 2, 1])
        # An empty first row makes room for the class token, which arrives with the positions.
        tokens = self._op("Pad", tokens, np.array([0, 1, 0, 0, 0, 0]))
        positions = self._weights["embeddings.position_embeddings"][0]
        first = positions[:1] + self._weights["embeddings.cls_token"][0]
        return self._op("Add", tokens, np.concatenate([first, _regridded(positions[1:])]))

    def _block(self, tokens: str, layer: str, is_last: bool) -> str:
        asking = context = self._normed(tokens, f"{layer}.norm1")
        if is_last:  # only the class token is read afterwards
            tokens, asking = (
                self._op("Gather", x, np.array([0]), axis=1) for x in (tokens, asking)
            )
        attended = self._attention(asking, context, f"{layer}.attention.attention")
        scale = self._weights[f"{layer}.layer_scale1.lambda1"]
        update = self._linear(attended, f"{layer}.attention.output.dense", scale)
        tokens = self._op("Add", tokens, update)
        hidden = self._linear(self._normed(tokens, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        scale = self._weights[f"{layer}.layer_scale2.lambda1"]
        return self._op("Add", tokens, self._linear(self._gelu(hidden), f"{layer}.mlp.fc2", scale))

    def _attention(self, asking: str, context: str, name: str) -> str:
        def heads(tokens: str, order: list[int]) -> str:
            shape = np.array([0, 0, self._width // _HEAD_WIDTH, _HEAD_WIDTH])
            return self._op("Transpose", self._op("Reshape", tokens, shape), perm=order)

        query = heads(self._linear(asking, f"{name}.query", _HEAD_WIDTH**-0.5), [0, 2, 1, 3])
        key = heads(self._linear(context, f"{name}.key"), [0, 2, 3, 1])
        value = heads(self._linear(context, f"{name}.value"), [0, 2, 1, 3])
        shares = self._op("Softmax", self._op("MatMul", query, key), axis=-1)
        mixed = self._op("Transpose", self._op("MatMul", shares, value), perm=[0, 2, 1, 3])
        return self._op("Reshape", mixed, np.array([0, 0, self._width]))

    def _gelu(self, x: str) -> str:
        """Spelled in the order that onnxruntime recognises and fuses."""
        erf = self._op("Erf", self._op("Div", x, np.array(2**0.5)))
        doubled = self._op("Mul", x, self._op("Add", erf, np.array(1.0)))
        return self._op("Mul", doubled, np.array(0.5))

    def _linear(self, x: str, name: str, scale: np.ndarray | float = 1.0) -> str:
        weight, bias = self._parameters(name)
        return self._op("Add", self._op("MatMul", x, weight.T * scale), bias * scale)

    def _normed(self, x: str, name: str) -> str:
        return self._op("LayerNormalization", x, *self._parameters(name), epsilon=1e-6)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: onnx_bytes.Attribute) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"dinov2/{kind}_{len(self._nodes)}"
        self._nodes.append(onnx_bytes.node(kind, names, output, attributes))
        return output

    def _constant(self, array: np.ndarray) -> str:
        name = f"dinov2/constant_{len(self._constants)}"
        self._constants.append(onnx_bytes.constant(name, array))
        return name


def _regridded(positions: np.ndarray) -> np.ndarray:
    """The position embeddings of the training grid, resampled to ours as PyTorch's bicubic does."""
    old, new = round(len(positions) ** 0.5), SIDE // _PATCH
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    gap, a = np.abs(taps - centres[:, None]), -0.75
    shares = np.where(
        gap <= 1, ((a + 2) * gap - (a + 3)) * gap**2 + 1, a * (((gap - 5) * gap + 8) * gap - 4)
    )
    resample = np.einsum("nt,nto->no", shares, np.eye(old)[taps.clip(0, old - 1)])
    return np.kron(resample, resample) @ positions

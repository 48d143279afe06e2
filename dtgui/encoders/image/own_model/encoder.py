"""The user's ONNX model as image features. It is stored whole, so its file may then go."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from dtgui.atomic import replacing
from dtgui.encoders.image.base import MOST_DIMENSIONS
from dtgui.encoders.image.network import NetworkEncoder
from dtgui.encoders.image.own_model.preprocessing import Preprocessing, read_preprocessing
from dtgui.encoders.networks.network import Network, graph_folder
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageSource
from dtgui.isolation import isolated
from dtgui.progress import Progress, silent

_POOLED_OUTPUTS = ("image_embeds", "pooler_output")  # as transformers names them


@dataclass(frozen=True)
class OwnNetwork(Network):
    path: Path
    preprocessing: Preprocessing

    @property
    def title(self) -> str:
        return "Your ONNX model"

    def graph(self, for_gpu: bool) -> Path:
        return self.path

    def fed(self, item: np.ndarray) -> np.ndarray:
        return self.preprocessing.normalised(item)

    def vector(self, session: Any, feed: dict[str, np.ndarray]) -> np.ndarray:
        """Tokens (1 × tokens × width) and feature maps (1 × width × h × w) are averaged."""
        names = [output.name for output in session.get_outputs()]
        name = self.preprocessing.output or next(filter(names.count, _POOLED_OUTPUTS), names[0])
        if name not in names:
            raise DtguiError(f"{self.title} has no output “{name}”. It has: {', '.join(names)}.")
        values = np.asarray(session.run([name], feed)[0], np.float32)
        values = values.mean(axis={3: (1,), 4: (2, 3)}.get(values.ndim, ())).ravel()
        if not np.isfinite(values).all():
            raise DtguiError(f"{self.title} gave values that are no numbers (NaN or infinite).")
        return values


class OwnModelEncoder(NetworkEncoder):
    name = "onnx"

    def __init__(
        self, content: np.ndarray, sha256: str, preprocessing: Preprocessing, dimensions: int
    ) -> None:
        super().__init__()
        self._content, self._sha256, self._preprocessing = content, sha256, preprocessing
        self.dimensions = dimensions

    @classmethod
    def from_file(cls, path: Path) -> Self:
        content, shape, dtype = isolated(_read_model, path, progress=silent)
        how, digest = read_preprocessing(path, shape, dtype), hashlib.sha256(content).hexdigest()
        encoder = cls(np.frombuffer(content, np.uint8), digest, how, 0)
        encoder.dimensions = len(encoder.extract(np.full((8, 8, 3), 128, np.uint8)))
        if not 2 <= encoder.dimensions <= MOST_DIMENSIONS:
            raise DtguiError(
                f"{path} gives {encoder.dimensions:,} numbers for an image, and dtgui takes from 2 "
                f"to {MOST_DIMENSIONS:,}. Name another `output` in {path.with_suffix('.json')}."
            )
        return encoder

    def network(self, progress: Progress = silent) -> OwnNetwork:
        """By way of a file, so that the helper process is not sent the model with every call."""
        path = graph_folder() / f"own-{self._sha256[:32]}.onnx"
        if not (path.is_file() and path.stat().st_size == self._content.size):
            if hashlib.sha256(self._content.data).hexdigest() != self._sha256:
                raise DtguiError("The stored ONNX model is damaged. Train again from its file.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as stream:
                stream.write(self._content.data)
        return OwnNetwork(path, self._preprocessing)

    def pixels(self, source: ImageSource) -> np.ndarray:
        return self._preprocessing.pixels(source)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"model": self._content}

    def settings(self) -> dict[str, Any]:
        how = asdict(self._preprocessing)
        own = {"sha256": self._sha256, "dimensions": self.dimensions, "preprocessing": how}
        return super().settings() | own

    def key(self) -> str:
        return self._key_of({})  # the settings hold the model's checksum

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        cls._check_version(settings)
        try:
            digest = bytes.fromhex(settings["sha256"]).hex()  # it names a file
            how = Preprocessing(**settings["preprocessing"])
            return cls(arrays["model"].ravel(), digest, how, int(settings["dimensions"]))
        except (KeyError, TypeError, ValueError) as error:
            raise DtguiError("The stored ONNX model is damaged.") from error


def _read_model(path: Path, progress: Progress) -> tuple[bytes, list[int], str]:
    """The model with any weights that lie beside it, and its input's shape and type."""
    import onnx

    try:
        model = onnx.load(path, "protobuf")
    except OSError as error:
        raise DtguiError(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except Exception as error:  # protobuf's errors and onnx's have no common base
        raise DtguiError(f"{path} is not an ONNX model, or is incomplete ({error}).") from error
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [one for one in model.graph.input if one.name not in constants]
    shapes = [[axis.dim_value for axis in one.type.tensor_type.shape.dim] for one in inputs]
    if [len(shape) for shape in shapes] != [4]:
        found = ", ".join(f"{one.name} {shape}" for one, shape in zip(inputs, shapes, strict=True))
        raise DtguiError(
            f"{path} must take one input, images as batch × 3 × height × width or batch × height "
            f"× width × 3. It takes {found or 'none'}."
        )
    try:
        content = model.SerializeToString()
    except Exception as error:
        raise DtguiError(f"{path} is larger than the limit of 2 GB for a model.") from error
    dtype = onnx.helper.tensor_dtype_to_np_dtype(inputs[0].type.tensor_type.elem_type)
    return content, [max(0, length) for length in shapes[0]], dtype.name

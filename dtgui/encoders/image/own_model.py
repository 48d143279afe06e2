"""The user's ONNX model as image features. It is stored whole, so its file may then go."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image, ImageOps

from dtgui.atomic import replacing
from dtgui.encoders.image.base import MOST_DIMENSIONS
from dtgui.encoders.image.network import NetworkEncoder
from dtgui.encoders.networks.network import Network, graph_folder
from dtgui.errors import DtguiError, warn
from dtgui.imaging.decode import ImageSource, load_image
from dtgui.isolation import isolated
from dtgui.progress import Progress, silent

_POOLED_OUTPUTS = ("image_embeds", "pooler_output")  # as transformers names them

LARGEST_SIDE = 2048
_PUBLISHED_NAME = "preprocessor_config.json"
_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True, slots=True)
class Preprocessing:
    height: int
    width: int
    crop: float  # 0 squeezes the whole image in; otherwise, the share of its short side to keep
    resample: int  # one of Pillow's filters
    scale: float
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    channels_first: bool
    dtype: str
    output: str  # the name of the model's output, or "" for the likeliest

    def __post_init__(self) -> None:
        Image.Resampling(self.resample)
        for name in ("mean", "deviation"):
            values = np.broadcast_to(np.asarray(getattr(self, name), float), 3)
            object.__setattr__(self, name, tuple(values.tolist()))
        if not all(type(n) is int and 0 < n <= LARGEST_SIDE for n in (self.height, self.width)):
            raise ValueError(f"a side must be a whole number from 1 to {LARGEST_SIDE}")
        if not (0 <= self.crop <= 1 and self.scale > 0 and min(self.deviation) > 0):
            raise ValueError("the crop must fit the size, and scale and deviation be above 0")
        if self.dtype not in ("uint8", "float16", "float32", "float64"):
            raise ValueError(f"the model takes {self.dtype}, and not pixels")

    def pixels(self, source: ImageSource) -> np.ndarray:
        size, method = (self.width, self.height), Image.Resampling(self.resample)
        image = load_image(source, 4 * max(size))
        if self.crop:
            return np.asarray(ImageOps.fit(image, size, method, bleed=(1 - self.crop) / 2))
        return np.asarray(image.resize(size, method))

    def normalised(self, pixels: np.ndarray) -> np.ndarray:
        if self.dtype != "uint8":
            pixels = ((pixels * self.scale - self.mean) / self.deviation).astype(self.dtype)
        return pixels.transpose(2, 0, 1) if self.channels_first else pixels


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


# How an image is prepared for the user's model, read from a file in Hugging Face's form.


def read_preprocessing(model: Path, shape: list[int], dtype: str) -> Preprocessing:
    """`shape` is that of the model's input, with 0 where any length will do."""
    channels_first = shape[3] != 3
    height, width = shape[2:] if channels_first else shape[1:3]
    own = model.with_suffix(".json")
    # A Hugging Face repository keeps its ONNX files one folder down.
    above = [model.parent.parent / _PUBLISHED_NAME] if model.parent.name == "onnx" else []
    file = next((p for p in (own, model.with_name(_PUBLISHED_NAME), *above) if p.is_file()), None)
    try:
        config = json.loads(file.read_bytes()) if file else {}
        size, crop = _size_and_crop(config)
        normalise = config.get("do_normalize", True)
        if normalise and dtype != "uint8" and not {"image_mean", "image_std"} <= config.keys():
            warn(
                f"{model.name} is given ImageNet's mean and deviation. If it was trained with "
                f"others, put image_mean and image_std in {file or own}."
            )
        return Preprocessing(
            height or size[0],
            width or size[1],
            crop,
            config.get("resample", int(Image.Resampling.BICUBIC)),
            config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1,
            config.get("image_mean", _IMAGENET_MEAN) if normalise else (0,),
            config.get("image_std", _IMAGENET_DEVIATION) if normalise else (1,),
            channels_first,
            dtype,
            str(config.get("output", "")),
        )
    except (ValueError, TypeError, KeyError, AttributeError, ZeroDivisionError) as error:
        raise DtguiError(f"Cannot prepare images as {file or model} asks: {error}.") from error


def _size_and_crop(config: dict[str, Any]) -> tuple[tuple[int, int], float]:
    size = config.get("size", 224)
    resized = _sides(size)
    if "crop_size" in config and config.get("do_center_crop", True):
        cropped = _sides(config["crop_size"])
        return cropped, min(1, min(cropped) / min(resized))
    by_short_side = isinstance(size, dict) and "shortest_edge" in size
    return resized, config.get("crop_pct") or int(by_short_side)


def _sides(size: Any) -> tuple[int, int]:
    match size:
        case int(side) | {"shortest_edge": side}:
            return side, side
        case [height, width] | {"height": height, "width": width}:
            return height, width
    raise ValueError('a size looks like 224 or {"height": 224, "width": 224}')

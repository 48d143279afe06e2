"""How an image is prepared for the user's model, read from a file in Hugging Face's form."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from dtgui.errors import DtguiError, warn
from dtgui.imaging.decode import ImageSource, load_image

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

"""A metric that stands alone: from pixels to a vector, with no project behind it."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

import numpy as np
from PIL import Image

from dtgui.encoders.image.base import ImageEncoder
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.learners.transform_graph import TransformGraph
from dtgui.parallel import ordered_map

Picture = ImageSource | np.ndarray


class Metric:
    """Euclidean distance between rows of `embed` is the metric. It can be pickled."""

    def __init__(
        self, extractor: ImageEncoder, embedding: TransformGraph, manifest: dict[str, Any]
    ) -> None:
        self.extractor = extractor
        self.embedding = embedding
        self.manifest = manifest

    @property
    def dimensions(self) -> int:
        return self.embedding.dimensions

    def embed(self, images: Picture | Iterable[Picture]) -> np.ndarray:
        """One float32 row for each image: a path, a file's bytes, a Pillow image or RGB pixels."""
        sources = list(_each(images))
        vectors = np.empty((len(sources), self.dimensions), np.float32)
        with closing(self.embed_each(sources)) as results:
            for row, (source, result) in enumerate(zip(sources, results, strict=True)):
                if isinstance(result, ImageError):
                    name = source if isinstance(source, str | os.PathLike) else f"image {row}"
                    raise ImageError(f"Cannot use {name}: {result}.")
                vectors[row] = result
        return vectors

    def embed_each(
        self, images: Picture | Iterable[Picture]
    ) -> Generator[np.ndarray | ImageError, None, None]:
        """Stream each image's vector, in order, or the reason why it has none."""
        return ordered_map(self._vector_or_reason, _each(images))

    def distance(self, a: Picture, b: Picture) -> float:
        first, second = self.embed([a, b])
        return float(np.linalg.norm(first - second))

    def _vector_or_reason(self, image: Picture) -> np.ndarray | ImageError:
        try:
            source = _from_pixels(image) if isinstance(image, np.ndarray) else image
            return self.embedding.apply(self.extractor.extract(source)[None])[0]
        except ImageError as error:
            return ImageError(*error.args)  # without the traceback, which holds the pixels

    def __repr__(self) -> str:
        method = self.manifest.get("method")
        return f"<Metric {method} on {self.extractor.name} features, {self.dimensions} dimensions>"


def _each(images: Any) -> Iterable[Picture]:
    one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    is_one = one_array or isinstance(images, str | bytes | os.PathLike | Image.Image)
    return [images] if is_one else images


def _from_pixels(pixels: np.ndarray) -> Image.Image:
    if pixels.dtype != np.uint8 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise ImageError(
            "pixels must be uint8, as height × width with 3 or 4 channels or none, "
            f"and these are {pixels.dtype} of shape {pixels.shape}"
        )
    return Image.fromarray(pixels)

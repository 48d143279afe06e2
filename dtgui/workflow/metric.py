"""A metric that stands alone: from pixels to a vector, with no project behind it."""

import os
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

import numpy as np
from PIL import Image

from dtgui.features.decode import ImageError, ImageSource
from dtgui.features.extractor import Extractor
from dtgui.features.parallel import ordered_map
from dtgui.metrics.embedding import Embedding


class Metric:
    """Euclidean distance between rows of `embed` is the metric. It can be pickled."""

    def __init__(
        self, extractor: Extractor, embedding: Embedding, manifest: dict[str, Any]
    ) -> None:
        self.extractor = extractor
        self.embedding = embedding
        self.manifest = manifest

    @property
    def dimensions(self) -> int:
        return self.embedding.dimensions

    def embed(self, images: ImageSource | Iterable[ImageSource]) -> np.ndarray:
        """One float32 row for each image: a path, a Pillow image or an array of pixels."""
        sources = _listed(images)
        vectors = np.empty((len(sources), self.dimensions), np.float32)
        with closing(self.embed_each(sources)) as results:
            for row, (source, result) in enumerate(zip(sources, results, strict=True)):
                if isinstance(result, ImageError):
                    name = source if isinstance(source, str | os.PathLike) else f"image {row}"
                    raise ImageError(f"Cannot use {name}: {result}.")
                vectors[row] = result
        return vectors

    def embed_each(
        self, images: Iterable[ImageSource]
    ) -> Generator[np.ndarray | ImageError, None, None]:
        """Stream each image's vector, in order, or the reason why it has none."""
        return ordered_map(self._vector_or_reason, images)

    def distance(self, a: ImageSource, b: ImageSource) -> float:
        first, second = self.embed([a, b])
        return float(np.linalg.norm(first - second))

    def _vector_or_reason(self, source: ImageSource) -> np.ndarray | ImageError:
        try:
            return self.embedding.apply(self.extractor.extract(source)[None])[0]
        except ImageError as error:
            return ImageError(*error.args)  # without the traceback, which holds the pixels

    def __repr__(self) -> str:
        method = self.manifest.get("method")
        return f"<Metric {method} on {self.extractor.name} features, {self.dimensions} dimensions>"


def _listed(images: Any) -> list[ImageSource]:
    one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    if one_array or isinstance(images, str | bytes | os.PathLike | Image.Image):
        return [images]
    return list(images)

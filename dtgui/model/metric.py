"""A metric that stands alone: from pixels to a vector, with no project behind it."""

import os
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from dtgui.encoders.image.base import ImageEncoder, Outcome
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.learners.transform_graph import TransformGraph
from dtgui.parallel import core_count, single_threaded_libraries

_LARGEST_BATCH, _BATCH_SECONDS = 256, 0.4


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

    def embed(self, images: ImageSource | Iterable[ImageSource]) -> np.ndarray:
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
        self, images: ImageSource | Iterable[ImageSource]
    ) -> Generator[Outcome, None, None]:
        """Stream each image's vector, in order, or the reason why it has none."""
        remaining, size = iter(_each(images)), 2 * core_count()
        while batch := list(islice(remaining, size)):
            started = time.monotonic()
            outcomes = self._embedded(batch)
            # Large batches keep the cores busy, and small ones let the caller report and stop.
            if time.monotonic() - started < _BATCH_SECONDS:
                size = min(2 * size, _LARGEST_BATCH)
            yield from outcomes

    def distance(self, a: ImageSource, b: ImageSource) -> float:
        first, second = self.embed([a, b])
        return float(np.linalg.norm(first - second))

    def _embedded(self, images: list[ImageSource]) -> list[Outcome]:
        with single_threaded_libraries:
            outcomes = list(self.extractor.extract_each(images))
        rows = [one for one in outcomes if not isinstance(one, ImageError)]
        vectors = iter(self.embedding.apply(np.stack(rows)) if rows else ())
        return [one if isinstance(one, ImageError) else next(vectors) for one in outcomes]

    def __repr__(self) -> str:
        method = self.manifest.get("method")
        return f"<Metric {method} on {self.extractor.name} features, {self.dimensions} dimensions>"


def _each(images: Any) -> Iterable[ImageSource]:
    one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    is_one = one_array or isinstance(images, str | bytes | os.PathLike | Image.Image)
    return [images] if is_one else images

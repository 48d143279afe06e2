"""A metric that stands alone: from pixels to a vector, a search vector and labels."""

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from dtgui.encoders.image.base import ImageEncoder, Outcome
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.learners.transform_graph import TransformGraph
from dtgui.parallel import core_count, single_threaded_libraries

if TYPE_CHECKING:  # these load SciPy, which a plain metric does without
    from dtgui.encoders.text.tfidf import TextEncoder
    from dtgui.scoring.first_stage import FirstStage
    from dtgui.scoring.labelling.labeller import Labeller

_LARGEST_BATCH, _BATCH_SECONDS = 256, 0.4
_EXPORT_A_MODEL = "Export it with “--what model”"

Images = ImageSource | Iterable[ImageSource]


@dataclass(eq=False, repr=False)
class Metric:
    """Euclidean distance between rows of `embed` is the metric. It can be pickled.

    One that was exported as a whole model can also search and label.
    """

    extractor: ImageEncoder
    embedding: TransformGraph
    manifest: dict[str, Any]
    sketches: np.ndarray | None = None  # of the pictures that it was trained on, if they are known
    first_stage: "FirstStage | None" = None
    vocabulary: "TextEncoder | None" = None
    labellers: Mapping[str, "Labeller"] = field(default_factory=dict)  # by their groups' names

    @property
    def dimensions(self) -> int:
        return self.embedding.dimensions

    def embed(self, images: Images) -> np.ndarray:
        """One float32 row for each image: a path, a file's bytes, a Pillow image or RGB pixels."""
        return self._rows(list(_each(images)), self.embedding.apply, self.dimensions)

    def embed_each(self, images: Images) -> Generator[Outcome, None, None]:
        """Stream each image's vector, in order, or the reason why it has none."""
        return self._streamed(_each(images), self.embedding.apply)

    def distance(self, a: ImageSource, b: ImageSource) -> float:
        first, second = self.embed([a, b])
        return float(np.linalg.norm(first - second))

    def embed_for_search(self, images: Images) -> np.ndarray:
        """One float32 row for each image. Its inner product with a query's row ranks it."""
        pictures = self._stage().pictures
        return self._rows(list(_each(images)), pictures.apply, pictures.dimensions)

    def embed_queries(self, sentences: str | Iterable[str]) -> np.ndarray:
        """One float32 row for each sentence, to multiply with the rows of `embed_for_search`."""
        stage, tower = self._stage(), self.extractor.text_tower()
        if not (texts := [sentences] if isinstance(sentences, str) else list(sentences)):
            return np.empty((0, stage.pictures.dimensions), np.float32)
        general = tower.phrase_vectors(texts) if tower else None
        return stage.query_vectors(texts, general, self.vocabulary)

    def label(self, images: Images) -> list[dict[str, Any]]:
        """Each image's labels in every group, with `image`, `group`, `label` and `confidence`.

        `image` is its path or, if it was given without one, its position.
        """
        sources = list(_each(images))
        with closing(self.label_each(sources)) as results:
            return [row for rows in _raising(sources, results) for row in rows]

    def label_each(
        self, images: Images
    ) -> Generator[list[dict[str, Any]] | ImageError, None, None]:
        """Stream each image's rows, in order, or the reason why it has none."""
        if not self.labellers:
            raise DtguiError(
                f"This file holds no labeller. {_EXPORT_A_MODEL}, from a project with categories."
            )
        sources = list(_each(images))
        with closing(self._streamed(sources, self._labels)) as results:
            for at, (source, labels) in enumerate(zip(sources, results, strict=True)):
                name = os.fspath(source) if isinstance(source, str | os.PathLike) else at
                failed = isinstance(labels, ImageError)
                yield labels if failed else [{"image": name, **label} for label in labels]

    def _labels(self, features: np.ndarray) -> list[list[dict[str, Any]]]:
        vectors = self.embedding.apply(features)
        labels: list[list[dict[str, Any]]] = [[] for _ in features]
        for group, labeller in self.labellers.items():
            for row, label, confidence in labeller.labels(features, vectors):
                labels[row].append({"group": group, "label": label, "confidence": confidence})
        return labels

    def _stage(self) -> "FirstStage":
        if self.first_stage is None:
            raise DtguiError(
                f"This file holds no search. {_EXPORT_A_MODEL}, from a run that reads words."
            )
        return self.first_stage

    def _rows(
        self, sources: list[ImageSource], apply: Callable[[np.ndarray], np.ndarray], width: int
    ) -> np.ndarray:
        rows = np.empty((len(sources), width), np.float32)
        with closing(self._streamed(sources, apply)) as results:
            for at, row in enumerate(_raising(sources, results)):
                rows[at] = row
        return rows

    def _streamed(
        self, images: Iterable[ImageSource], apply: Callable[[np.ndarray], Iterable[Any]]
    ) -> Generator[Any, None, None]:
        """What `apply` makes of each image's features, or the `ImageError` that it has instead."""
        remaining, size = iter(images), 2 * core_count()
        while batch := list(islice(remaining, size)):
            started = time.monotonic()
            with single_threaded_libraries:
                outcomes = list(self.extractor.extract_each(batch))
            features = [one for one in outcomes if not isinstance(one, ImageError)]
            results = iter(apply(np.stack(features)) if features else ())
            # Large batches keep the cores busy, and small ones let the caller report and stop.
            if time.monotonic() - started < _BATCH_SECONDS:
                size = min(2 * size, _LARGEST_BATCH)
            yield from (one if isinstance(one, ImageError) else next(results) for one in outcomes)

    def __repr__(self) -> str:
        method = self.manifest.get("method")
        return f"<Metric {method} on {self.extractor.name} features, {self.dimensions} dimensions>"


def _each(images: Any) -> Iterable[ImageSource]:
    one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    is_one = one_array or isinstance(images, str | bytes | os.PathLike | Image.Image)
    return [images] if is_one else images


def _raising(sources: list[ImageSource], results: Iterable[Any]) -> Iterator[Any]:
    for at, (source, result) in enumerate(zip(sources, results, strict=True)):
        if isinstance(result, ImageError):
            name = source if isinstance(source, str | os.PathLike) else f"image {at}"
            raise ImageError(f"Cannot use {name}: {result}.")
        yield result

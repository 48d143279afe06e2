"""Finding the images nearest to one or more others."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.project.content.files import hash_of
from dtgui.workflow.index.vector_index import Hit, VectorIndex, is_large, nearest_images

_MOST_RANKED = 500  # in a large collection, where a whole ranking would read every vector


@dataclass(frozen=True, slots=True)
class Query:
    """Images of the project, or one from outside it: a file, or the bytes of one.

    A comparison also takes words in their place.
    """

    ids: tuple[int, ...] = ()
    outside: Path | bytes | None = None
    words: str = ""
    typical: bool = field(default=False, compare=False)  # chosen by `typical_query`


@dataclass(frozen=True)
class Ranking:
    index: VectorIndex
    hits: list[Hit]
    _vector: np.ndarray
    _allowed: np.ndarray

    @cached_property
    def _distances(self) -> np.ndarray:
        return np.where(self._allowed, self.index.squared_distances(self._vector), np.inf)

    @cached_property
    def _further(self) -> list[Hit]:
        return nearest_images(self.index, self._vector, _MOST_RANKED, self._allowed, silent)

    def rank_of(self, image: int) -> int | None:
        """An image's place in the whole ranking, from 1. A large collection has only the first."""
        for rank, hit in enumerate(self.hits, 1):
            if hit.id == image:
                return rank
        if is_large(self.index):
            ranks = (rank for rank, hit in enumerate(self._further, 1) if hit.id == image)
            return next(ranks, None)
        found = self._distances[self.index.rows_of([image])]
        if not np.isfinite(found).any():
            return None
        return max(int((self._distances < found[0]).sum()), len(self.hits)) + 1


def rank_images(
    index: VectorIndex,
    query: Query,
    count: int,
    held_out_only: bool = False,
    progress: Progress = silent,
    among: Sequence[int] | None = None,
) -> Ranking:
    """Several images query as their mean. No image is its own neighbour."""
    vector, own = query_vector(index, query, progress)
    allowed = index.held_out.copy() if held_out_only else np.ones(len(index.ids), bool)
    allowed[own] = False
    if among is not None:
        allowed &= np.isin(index.ids, among)
    return Ranking(index, nearest_images(index, vector, count, allowed, progress), vector, allowed)


def query_vector(
    index: VectorIndex, query: Query, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """With the rows of the query's own images."""
    outside = query.outside
    own = index.rows_of(query.ids) if outside is None else _rows_of_file(index, outside)
    if len(own):  # which spares loading a network, or a file of supplied vectors
        return index.vectors(own).mean(axis=0), own
    if outside is None:
        raise DtguiError("That image is missing from disk, or no longer in the project.")
    index.metric.extractor.prepare(progress)
    return index.metric.embed(outside)[0], own


def _rows_of_file(index: VectorIndex, source: Path | bytes) -> np.ndarray:
    """The row of the project image that is this very file, if there is one."""
    ids = []
    if isinstance(source, Path):
        with suppress(OSError):
            digest = hash_of(index.project, source)
            twins = index.samples[index.samples.hashes == digest.encode()]
            ids = [one.id for one in twins if source.samefile(index.project.locate(one.path))]
    return index.rows_of(ids)

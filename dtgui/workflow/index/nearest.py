"""The images nearest to a point, and to every image: exactly, or by way of an approximate index."""

from collections.abc import Iterator

import numpy as np

from dtgui.learners.linalg import chunks
from dtgui.progress import Progress, Step, repeating
from dtgui.scoring.neighbours import neighbour_lists
from dtgui.workflow.index.vector_index import Hit, VectorIndex

EXACT_UP_TO = 100_000  # images
_PROBES, _SPARE = 48, 340  # cells that a query searches, and candidates beyond those it needs
_BULK_PROBES, _BULK_SPARE = 16, 30  # fewer, as images that are close pool their candidates
_LEAST_SHARE = 0.05  # of the images. A filter that leaves fewer is searched exactly
_POOLED = 512
_HELD_NEIGHBOURS = 20_000_000


def is_large(index: VectorIndex) -> bool:
    """Whether it is searched by way of the approximate index."""
    return len(index.ids) > EXACT_UP_TO


def nearest_images(
    index: VectorIndex, query: np.ndarray, count: int, allowed: np.ndarray, progress: Progress
) -> list[Hit]:
    """The nearest of the images whose rows are `allowed`. Their distances are always exact."""
    share = np.count_nonzero(allowed) / max(len(allowed), 1)
    if is_large(index) and share >= _LEAST_SHARE and count < _LEAST_SHARE * len(allowed):
        needed, probes = 2 * count + _SPARE, round(_PROBES / share)
        rows = index.candidates(query[None], round(needed / share), probes, progress)
        rows = rows[allowed[rows]]
        if len(rows) >= needed // 2:  # otherwise what the filter allows lies far from the query
            return index.nearest_of(query, rows, count)
    distances = index.squared_distances(query)
    distances[~allowed] = np.inf
    return index.nearest(query, distances, count)


def all_neighbours(
    index: VectorIndex, queries: np.ndarray, count: int, progress: Progress
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each query row with its nearest other rows and their distances."""
    if not is_large(index):
        vectors = index.vectors(np.arange(len(index.ids)), progress)
        yield from neighbour_lists(vectors, queries, count, progress)
        return
    count = min(count, len(index.ids) - 1)
    for part in chunks(len(queries), max(_HELD_NEIGHBOURS // count, 1)):
        rows = queries[part]
        found, apart = np.full((len(rows), count), -1), np.zeros((len(rows), count), np.float32)
        order = np.argsort(index.cells(rows, progress), kind="stable")
        for pool in chunks(len(rows), _POOLED):
            progress(step := Step("Finding neighbours", part.start + pool.start, len(queries)))
            lists = _pooled(index, rows[order[pool]], count, repeating(progress, step))
            for at, (nearest, distances) in zip(order[pool], lists, strict=True):
                found[at, : len(nearest)], apart[at, : len(nearest)] = nearest, distances
        for row, nearest, distances in zip(rows.tolist(), found, apart, strict=True):
            yield row, nearest[nearest >= 0], distances[nearest >= 0]


def _pooled(
    index: VectorIndex, rows: np.ndarray, count: int, progress: Progress
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each of the images is measured against the candidates of them all."""
    probes = max(_BULK_PROBES, count // 10)
    pool = np.union1d(
        rows, index.candidates(index.vectors(rows), count + _BULK_SPARE, probes, progress)
    )
    lists = neighbour_lists(index.vectors(pool), np.searchsorted(pool, rows), count, progress)
    return ((pool[nearest], distances) for _, nearest, distances in lists)

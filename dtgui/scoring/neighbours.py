"""Exact nearest neighbours, by matrix products with stored norms."""

from collections.abc import Iterator

import numpy as np

from dtgui.progress import Progress, Step

_BLOCK_CELLS = 2**22  # distances worked out at once: 16 MB


def squared_norms(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)


def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the smallest finite values, in order. Ties go to the earlier."""
    if 0 < count < len(values):
        candidates = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    else:
        candidates = np.arange(len(values))
    candidates = candidates[np.isfinite(values[candidates])]
    return candidates[np.argsort(values[candidates], kind="stable")][:count]


def distance_rows(vectors: np.ndarray, queries: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each query row's squared distances to all rows, with infinity to itself."""
    norms = squared_norms(vectors)
    at_once = int(np.clip(_BLOCK_CELLS // max(len(vectors), 1), 1, 128))
    for start in range(0, len(queries), at_once):
        part = queries[start : start + at_once]
        for row, products in zip(part.tolist(), vectors[part] @ vectors.T, strict=True):
            distances = norms - 2 * products + norms[row]
            distances[row] = np.inf
            yield row, distances


def neighbour_lists(
    vectors: np.ndarray, queries: np.ndarray, count: int, progress: Progress
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each query row with its nearest other rows and their distances."""
    for done, (row, distances) in enumerate(distance_rows(vectors, queries)):
        if done % 32 == 0:
            progress(Step("Finding neighbours", done, len(queries)))
        nearest = smallest(distances, count)
        yield row, nearest, np.linalg.norm(vectors[nearest] - vectors[row], axis=1)

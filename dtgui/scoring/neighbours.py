"""Exact nearest neighbours, by matrix products with stored norms."""

from collections.abc import Callable, Iterator

import numpy as np

from dtgui.progress import Progress, Step

_BLOCK_CELLS = 2**22  # distances worked out at once: 16 MB

LEAF = 3000  # rows that are all compared with one another
_TREES = 4
_AXES = 96

Read = Callable[[np.ndarray], np.ndarray]  # from row numbers to their vectors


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


# Each row's nearest few others, in about n log n: exact for thousands, and likely beyond.


def close_pairs(read: Read, count: int, nearest: int, progress: Progress) -> np.ndarray:
    """Distinct rows (i, j) with i < j, of which one is among the other's nearest."""
    if count < 2:
        return np.empty((0, 2), int)
    points = _sketches(read, count, progress)
    found, distances = np.full((count, nearest), -1), np.full((count, nearest), np.inf, np.float32)
    rng, trees, done = np.random.default_rng(0), 1 if count <= LEAF else _TREES, 0
    for _ in range(trees):
        for rows in _leaves(points, np.arange(count), rng):
            progress(Step("Finding likely copies", done, trees * count))
            done += len(rows)
            others, apart = _nearest_within(points[rows].astype(np.float32), nearest)
            others = rows[others]
            apart[(others[:, :, None] == found[rows][:, None]).any(axis=2)] = np.inf
            others, apart = np.hstack([found[rows], others]), np.hstack([distances[rows], apart])
            best = apart.argsort(axis=1, kind="stable")[:, :nearest]
            found[rows] = np.take_along_axis(others, best, 1)
            distances[rows] = np.take_along_axis(apart, best, 1)
    pairs = np.column_stack([np.arange(count).repeat(nearest), found.ravel()])
    return np.unique(np.sort(pairs[np.isfinite(distances.ravel())]), axis=0)


def _sketches(read: Read, count: int, progress: Progress) -> np.ndarray:
    """The vectors along their main axes, at half precision: 192 bytes a row."""
    sample = read(np.unique(np.linspace(0, count - 1, 600).astype(int)))
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False)[2][:_AXES].T
    axes /= np.abs(sample - centre).max() + 1e-20
    points = np.empty((count, axes.shape[1]), np.float16)
    for start in range(0, count, 2000):
        progress(Step("Sketching the images", start, count))
        rows = np.arange(start, min(start + 2000, count))
        points[rows] = ((read(rows) - centre) @ axes).clip(-6e4, 6e4)
    return points


def _leaves(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Halve the rows along the line between two of them, again and again."""
    if len(rows) <= LEAF:
        yield rows
        return
    one, other = points[rng.choice(rows, 2, replace=False)].astype(np.float32)
    parts = np.array_split(rows, len(rows) // 20_000 + 1)
    along = np.concatenate([points[part].astype(np.float32) @ (one - other) for part in parts])
    for half in np.array_split(rows[along.argsort()], 2):
        yield from _leaves(points, half, rng)


def _nearest_within(points: np.ndarray, nearest: int) -> tuple[np.ndarray, np.ndarray]:
    norms, everyone = squared_norms(points), np.arange(len(points))
    costs = (-2 * points) @ points.T
    costs += norms
    np.fill_diagonal(costs, np.inf)
    others, apart = [], []
    for _ in range(nearest):  # for so few, faster than sorting
        others.append(costs.argmin(axis=1))
        apart.append(costs[everyone, others[-1]] + norms)
        costs[everyone, others[-1]] = np.inf
    return np.column_stack(others), np.column_stack(apart)

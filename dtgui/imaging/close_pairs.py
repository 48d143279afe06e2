"""Each row's nearest few others, by faiss: exact for thousands, and likely beyond."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dtgui.progress import Progress, Step

MOST_COMPARED = 10**9  # pairs of rows. With more, each row meets only those of a few cells
_PROBES = 4
_AXES = 96
_BLOCK = 2048

Read = Callable[[np.ndarray], np.ndarray]  # from row numbers to their vectors


def close_pairs(
    read: Read, count: int, nearest: int, progress: Progress, first: int = 0
) -> Iterator[np.ndarray]:
    """Blocks of pairs (i, j) with i < j: each row from `first` on with its nearest others."""
    if count < 2 or first >= count:
        return
    import faiss  # here, as it takes longer than most commands that only open a project

    sketch = _sketcher(read, count)
    width = sketch(np.arange(1)).shape[1]
    if count * (count - first) <= MOST_COMPARED:
        index: Any = faiss.IndexFlatL2(width)
    else:
        cells = round(2 * count**0.5)
        index = faiss.index_factory(width, f"IVF{cells},SQ8")
        index.nprobe, index.cp.niter, index.cp.min_points_per_centroid = _PROBES, 4, 1
        index.train(np.vstack([sketch(rows) for rows in _blocks(_spread(count, 20 * cells))]))
    for rows in _blocks(np.arange(count)):
        progress(Step("Finding likely copies", 0, count - first))
        index.add(sketch(rows))
    for rows in _blocks(np.arange(first, count)):
        progress(Step("Finding likely copies", int(rows[0]) - first, count - first))
        others = index.search(sketch(rows), nearest + 1)[1]
        pairs = np.column_stack([rows.repeat(nearest + 1), others.ravel()])
        yield np.sort(pairs[(pairs[:, 1] >= 0) & (pairs[:, 0] != pairs[:, 1])])


def _sketcher(read: Read, count: int) -> Read:
    """Reads many wide vectors along their main axes only."""
    if count <= _BLOCK or read(np.arange(1)).shape[1] <= _AXES:
        return read
    sample = read(_spread(count, 600))
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:_AXES].T
    return lambda rows: read(rows) @ axes


def _spread(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).astype(int))


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(_BLOCK, len(rows), _BLOCK))

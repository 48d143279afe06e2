"""Each row's nearest few others, by faiss: exact for thousands, and likely beyond."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dtgui.batches import chunks, evenly_spaced_rows
from dtgui.progress import Progress, Step

MOST_COMPARED = 2 * 10**8  # pairs of rows. With more, each row meets only those of a few cells
_CELL_ROWS, _PROBES, _MOST_MET = 10, 12, 2000
_AXES = 96
_BLOCK = 2048
_STAGE = "Finding likely copies"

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
        # A multi-index has as many cells as rows need, at the cost of their square root.
        bits = round(np.log2(count / _CELL_ROWS) / 2)
        index = faiss.index_factory(width, f"IMI2x{bits},SQ8")
        index.nprobe, index.max_codes = _PROBES, _MOST_MET
        sample = evenly_spaced_rows(count, 50 * 2**bits)
        index.train(np.vstack([sketch(sample[part]) for part in chunks(len(sample), _BLOCK)]))
    every, new = np.arange(count), np.arange(first, count)
    for part in chunks(count, _BLOCK):
        progress(Step(_STAGE, 0, len(new)))
        index.add(sketch(every[part]))
    for rows in (new[part] for part in chunks(len(new), _BLOCK, _STAGE, progress)):
        others = index.search(sketch(rows), nearest + 1)[1]
        row, other = rows.repeat(nearest + 1), others.ravel()
        pairs = np.column_stack([np.minimum(row, other), np.maximum(row, other)])
        yield pairs[(other >= 0) & (other != row)]


def _sketcher(read: Read, count: int) -> Read:
    """Reads many wide vectors along their main axes only. faiss is fastest on multiples of 16."""
    width = read(np.arange(1)).shape[1]
    if count <= _BLOCK or width <= _AXES:
        return lambda rows: np.pad(read(rows), ((0, 0), (0, -width % 16)))
    sample = read(evenly_spaced_rows(count, 600))
    axes = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][:_AXES].T
    return lambda rows: read(rows) @ axes

"""Finding the pictures that are copies of each other: resized, recompressed or brightened.

Coarse outlines propose a fixed number of candidates for each, and comparing miniatures decides.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from PIL import Image

from dtgui.imaging.copy_candidates import candidates
from dtgui.imaging.miniatures import OUTLINE_WIDTH, SIDE, are_copies, as_rows, outlines
from dtgui.progress import Progress, Step, silent

_BLOCK = 512
_CLOSEST = 6  # links that each picture keeps in a large group


def fingerprint(image: Image.Image) -> bytes:
    """769 bytes for an RGB image, which may be a thumbnail."""
    shape = 128 + round(127 * (image.width - image.height) / max(image.size))
    return bytes([shape]) + image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()


def near_copy_pairs(
    fingerprints: Sequence[bytes], progress: Progress = silent, first_new: int = 0
) -> list[tuple[int, int]]:
    """Pairs (i, j) of near-copies, with i < j and j ≥ `first_new`.

    A large group lists each picture's closest copies, and enough others to connect it.
    Only a few hundred fingerprints are held at a time, so they may be read as they are asked for.
    """
    count = len(fingerprints)
    if first_new >= count:
        return []

    def third(number: int) -> Callable[[float], None]:
        return lambda share: progress(Step("Finding near-copies", int(100 * (number + share)), 300))

    shapes, keys = np.empty((count, OUTLINE_WIDTH), np.int8), np.empty(count, np.int64)
    remaining = iter(fingerprints)
    for part in _blocks(count, third(0)):
        marks = list(islice(remaining, _BLOCK))
        shapes[part], keys[part] = outlines(as_rows(marks)), list(map(hash, marks))
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[kinds] != np.arange(count))
    pairs = [(int(firsts[kinds[one]]), one) for one in repeats[repeats >= first_new].tolist()]
    distinct = np.sort(firsts)
    shapes = shapes[distinct]
    likely = distinct[candidates(shapes, int(distinct.searchsorted(first_new)), third(1))]
    gaps = np.empty(len(likely), np.float32)
    for part in _blocks(len(likely), third(2)):
        gaps[part] = _gaps(*(_read(fingerprints, side) for side in likely[part].T.tolist()))
    confirmed = np.isfinite(gaps)
    return sorted([*pairs, *_thinned(likely[confirmed], gaps[confirmed], count)])


def _read(fingerprints: Sequence[bytes], positions: Iterable[int]) -> np.ndarray:
    return as_rows(fingerprints[position] for position in positions)


def _gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How far apart the copies are, and infinity for the other rows."""
    apart = np.abs(first.astype(np.int16) - second).mean(axis=1)
    return np.where(are_copies(first, second), apart, np.inf)


def _thinned(pairs: np.ndarray, gaps: np.ndarray, count: int) -> set[tuple[int, int]]:
    if not len(pairs):
        return set()
    # Imported here, as it takes longer than most commands that only open a project.
    from scipy.sparse import coo_matrix, csgraph

    tree = csgraph.minimum_spanning_tree(coo_matrix((gaps + 1, tuple(pairs.T)), (count, count)))
    order = np.lexsort((gaps.repeat(2), pairs.ravel()))
    ends = pairs.ravel()[order]
    closest = order[np.arange(len(ends)) - ends.searchsorted(ends) < _CLOSEST] // 2
    kept = np.vstack([pairs[closest], np.sort(np.column_stack(tree.nonzero()))])
    return {(one, other) for one, other in kept.tolist()}


def _blocks(count: int, report: Callable[[float], None]) -> Iterator[slice]:
    for start in range(0, count, _BLOCK):
        report(start / count)
        yield slice(start, start + _BLOCK)
    report(1)

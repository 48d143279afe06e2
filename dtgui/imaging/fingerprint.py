"""Finding the pictures that are copies of each other: resized, recompressed or brightened.

Coarse outlines propose a fixed number of candidates for each, and comparing miniatures decides.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from PIL import Image

from dtgui.imaging.copy_candidates import candidates
from dtgui.imaging.miniatures import SIDE, are_copies, outlines
from dtgui.progress import Progress, Step, silent

_BLOCK = 512
_LARGE_GROUP = 32


def fingerprint(image: Image.Image) -> bytes:
    """769 bytes for an RGB image, which may be a thumbnail."""
    shape = 128 + round(127 * (image.width - image.height) / max(image.size))
    return bytes([shape]) + image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()


def near_copy_pairs(
    fingerprints: Sequence[bytes], progress: Progress = silent, first_new: int = 0
) -> list[tuple[int, int]]:
    """Pairs (i, j) of near-copies, with i < j and j ≥ `first_new`.

    Not every pair within a group of copies is listed, but enough to connect the group.
    """
    if first_new >= len(fingerprints):
        return []
    first_seen: dict[bytes, int] = {}
    pairs = []
    for index, mark in enumerate(fingerprints):
        original = first_seen.setdefault(mark, index)
        if original != index and index >= first_new:
            pairs.append((original, index))
    marks, indices = list(first_seen), list(first_seen.values())

    def third(number: int) -> Callable[[float], None]:
        return lambda share: progress(Step("Finding near-copies", int(100 * (number + share)), 300))

    shapes = [outlines(_rows(marks[part])) for part in _blocks(len(marks), third(0))]
    likely = candidates(np.concatenate(shapes), bisect_left(indices, first_new), third(1))
    pairs += [(indices[i], indices[j]) for i, j in _confirmed(marks, likely, third(2))]
    return sorted(pairs)


def _confirmed(
    marks: list[bytes], likely: np.ndarray, report: Callable[[float], None]
) -> Iterator[tuple[int, int]]:
    groups = _Groups(len(marks))
    for part in _blocks(len(likely), report):
        block = likely[part]
        block = block[~groups.share_a_large_one(*block.T)]
        sides = (_rows(marks[index] for index in side) for side in block.T.tolist())
        for one, other in block[are_copies(*sides)].tolist():
            groups.join(one, other)
            yield one, other


def _rows(marks: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(marks), np.uint8).reshape(-1, 1 + 3 * SIDE**2)


def _blocks(count: int, report: Callable[[float], None]) -> Iterator[slice]:
    for start in range(0, count, _BLOCK):
        report(start / count)
        yield slice(start, start + _BLOCK)
    report(1)


class _Groups:
    """The groups found so far. Within a large one, further comparisons would add nothing."""

    def __init__(self, count: int) -> None:
        self._group = np.arange(count)
        self._sizes = np.ones(count, int)
        self._members: dict[int, list[int]] = {}

    def share_a_large_one(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        group = self._group[one]
        return (group == self._group[other]) & (self._sizes[group] >= _LARGE_GROUP)

    def join(self, one: int, other: int) -> None:
        small, large = sorted(self._group[[one, other]].tolist(), key=lambda g: self._sizes[g])
        if small != large:
            moved = self._members.pop(small, [small])
            self._members.setdefault(large, [large]).extend(moved)
            self._group[moved] = large
            self._sizes[large] += len(moved)

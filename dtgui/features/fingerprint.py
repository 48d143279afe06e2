"""Finding the pictures that are copies of each other: resized, recompressed or brightened.

A fingerprint is a 16 × 16 colour miniature and the picture's proportions. Hashing proposes a
fixed number of candidates for each, and comparing the miniatures decides.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from dtgui.progress import Progress, Step, silent

_SIDE = 16
_STAGE = "Finding near-copies"
_BLOCK = 1024
_GREY = np.array([0.3, 0.6, 0.1], np.float32)

_ORDERINGS, _NEIGHBOURS = 24, 3
_MIN_COSINE = 0.93
_LARGE_GROUP = 32

# In grey levels, except where named otherwise.
_MAX_SHAPE_GAP = 4
_MAX_GAIN = 1.2
_MAX_OFFSET = 24
_MAX_GREY_GAP = 20
_MAX_COLOUR_GAP = 48  # more, as JPEG smears colour across sharp edges
_MAX_MEAN_GAP = 8
_NOISE = 0.8
_MAX_UNEXPLAINED_DETAIL = 0.14  # as a share of the pictures' own detail


def fingerprint(image: Image.Image) -> bytes:
    """769 bytes for an RGB image, which may be a thumbnail."""
    shape = 128 + round(127 * (image.width - image.height) / max(image.size))
    return bytes([shape]) + image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR).tobytes()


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
    indices = np.fromiter(first_seen.values(), np.int64)
    marks = np.frombuffer(b"".join(first_seen), np.uint8).reshape(len(indices), -1)
    candidates = _candidates(marks, int(np.searchsorted(indices, first_new)), progress)
    pairs += [
        (int(indices[i]), int(indices[j])) for i, j in _confirmed(marks, candidates, progress)
    ]
    return sorted(pairs)


def _candidates(marks: np.ndarray, first_new: int, progress: Progress) -> np.ndarray:
    """Pairs that come close together when sorted by one of several random hashes."""
    outlines = np.concatenate([_outlines(marks[part]) for part in _blocks(len(marks))])
    rng = np.random.default_rng(0)
    found = []
    for ordering in range(_ORDERINGS):
        progress(Step(_STAGE, ordering, 2 * _ORDERINGS))
        sides = outlines @ rng.standard_normal((outlines.shape[1], 64), np.float32) > 0
        order = np.packbits(sides, axis=1).view(">u8").ravel().argsort(kind="stable")
        lined_up = outlines[order]
        for gap in range(1, _NEIGHBOURS + 1):
            alike = np.einsum("ij,ij->i", lined_up[:-gap], lined_up[gap:]) > _MIN_COSINE
            one, other = order[:-gap][alike], order[gap:][alike]
            earlier, later = np.minimum(one, other), np.maximum(one, other)
            found.append((earlier * len(marks) + later)[later >= first_new])
    codes = np.sort(np.concatenate(found))
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], len(marks)))


def _outlines(marks: np.ndarray) -> np.ndarray:
    """Unit vectors of coarse structure. In flat pictures, which have none, colour takes over."""
    miniatures = _miniatures(marks)
    frequency = np.arange(8)
    cosines = np.cos(np.outer(frequency, np.arange(_SIDE) + 0.5) * np.pi / _SIDE, dtype=np.float32)
    # Finer waves are weaker in every picture, and are what tells pictures apart.
    waves = cosines @ (miniatures @ _GREY) @ cosines.T * np.hypot(frequency[:, None], frequency)
    colour = 4 * (miniatures.mean(axis=(1, 2)) + 32)
    outlines = np.concatenate([waves.reshape(len(marks), -1), colour], axis=1, dtype=np.float32)
    return outlines / np.linalg.norm(outlines, axis=1, keepdims=True)


def _confirmed(
    marks: np.ndarray, candidates: np.ndarray, progress: Progress
) -> list[tuple[int, int]]:
    groups = _Groups(len(marks))
    pairs = []
    for part in _blocks(len(candidates)):
        done = _ORDERINGS + _ORDERINGS * part.start // len(candidates)
        progress(Step(_STAGE, done, 2 * _ORDERINGS))
        block = candidates[part]
        block = block[~groups.share_a_large_one(*block.T)]
        for one, other in block[_are_copies(*marks[block.T])].tolist():
            groups.join(one, other)
            pairs.append((one, other))
    progress(Step(_STAGE, 2 * _ORDERINGS, 2 * _ORDERINGS))
    return pairs


def _are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether, row by row, a slight change of brightness turns one miniature into the other."""
    same_shape = np.abs(first[:, 0].astype(int) - second[:, 0]) <= _MAX_SHAPE_GAP
    one, other = _miniatures(first), _miniatures(second)
    # The change is fitted against the pair's average, so that their order does not matter.
    level, change = (one + other) / 2, one - other
    mean_level, offset = _mean(level), _mean(change)
    spread = level - mean_level
    limit = 2 * (_MAX_GAIN - 1) / (_MAX_GAIN + 1)
    slope = (_mean(spread * change) / (_mean(spread * spread) + 1)).clip(-limit, limit)
    unexplained = change - offset.clip(-_MAX_OFFSET, _MAX_OFFSET) - slope * spread
    colour_gap, grey_change = np.abs(unexplained), unexplained @ _GREY
    return (
        same_shape
        & (colour_gap.max(axis=(1, 2, 3)) <= _MAX_COLOUR_GAP)
        & (colour_gap.mean(axis=(1, 2, 3)) <= _MAX_MEAN_GAP)
        & (np.abs(grey_change).max(axis=(1, 2)) <= _MAX_GREY_GAP)
        & (_detail(grey_change) <= _NOISE + _MAX_UNEXPLAINED_DETAIL * _detail(level @ _GREY))
    )


def _miniatures(marks: np.ndarray) -> np.ndarray:
    return marks[:, 1:].astype(np.float32).reshape(-1, _SIDE, _SIDE, 3)


def _mean(miniatures: np.ndarray) -> np.ndarray:
    return miniatures.mean(axis=(1, 2, 3), keepdims=True)


def _detail(grey: np.ndarray) -> np.ndarray:
    """The root mean square step in brightness between adjacent points."""
    return np.sqrt(sum((np.diff(grey, axis=axis) ** 2).mean(axis=(1, 2)) for axis in (1, 2)) / 2)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)]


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

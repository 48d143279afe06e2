"""Fingerprints, and the near-copies that they show: resized, recompressed, brightened or turned.

A fingerprint is a 16 × 16 colour miniature, after one byte for the proportions. Functions that
take many take them as the rows of a uint8 array. A *turn* is one of the eight ways to lay a picture
down, mirrored ones included, as a position in `TURNS`.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice

import numpy as np
from PIL import Image

from dtgui.batches import chunks
from dtgui.imaging.close_pairs import close_pairs
from dtgui.progress import Progress, Step, silent

SIDE = 16
GREY = np.array([0.3, 0.6, 0.1], np.float32)
TURNS = (None, *Image.Transpose)

# In grey levels, except where named otherwise.
_MAX_SHAPE_GAP = 4
_MAX_GAIN = 1.2
_MAX_OFFSET = 24
_MAX_GREY_GAP = 20
_MAX_COLOUR_GAP = 48  # more, as JPEG smears colour across sharp edges
_MAX_MEAN_GAP = 8
_NOISE = 0.8
_MAX_UNEXPLAINED_DETAIL = 0.14  # as a share of the pictures' own detail

_BLOCK = 512
_CANDIDATES = 16  # for each picture
_CLOSEST = 6  # links that each picture keeps in a large group

_WAVES = 8  # along each side of an outline
_OUTLINE_LENGTH = 127
_MIN_OUTLINE_COSINE = 0.93


def fingerprint(image: Image.Image) -> bytes:
    """769 bytes for an RGB image, which may be a thumbnail."""
    shape = 128 + round(127 * (image.width - image.height) / max(image.size))
    return bytes([shape]) + image.resize((SIDE, SIDE), Image.Resampling.BILINEAR).tobytes()


def as_rows(marks: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(marks), np.uint8).reshape(-1, 1 + 3 * SIDE**2)


def miniature(mark: bytes) -> np.ndarray:
    return _miniatures(as_rows([mark]))[0]


def aspect_ratio(mark: bytes) -> float:
    """Width over height, to within about a percent."""
    excess = min(abs(mark[0] - 128), 126) / 127
    return 1 / (1 - excess) if mark[0] > 128 else 1 - excess


def palettes(marks: np.ndarray) -> np.ndarray:
    """Each picture's mix of 64 colours, which a mirror leaves alone and a crop changes little."""
    levels = np.maximum(1 - np.abs(_miniatures(marks)[..., None] / 85 - np.arange(4)), 0)
    red, green, blue = levels.reshape(len(marks), -1, 3, 4).transpose(2, 0, 1, 3)
    pairs = (red[..., None] * green[..., None, :]).reshape(len(marks), -1, 16)
    mixes = (pairs.swapaxes(1, 2) @ blue).reshape(len(marks), -1)
    return np.sqrt(mixes / SIDE**2, dtype=np.float32)


def turned(marks: np.ndarray, turn: int) -> np.ndarray:
    order, on_its_side = _turn(turn)
    shapes = -marks[:, :1] if on_its_side else marks[:, :1]  # 128 + x wraps round to 128 − x
    return np.hstack([shapes, marks[:, order]])


def best_turns(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row by row, the turn that makes the second most like the first, and the second so turned."""
    tries = np.stack([turned(second, turn) for turn in range(len(TURNS))])
    change = np.subtract(tries, first, dtype=np.float32)
    unlike = change[..., 1:].var(axis=2) + 255**2 * (np.abs(change[..., 0]) > _MAX_SHAPE_GAP)
    unlike[1:] += _NOISE  # so that a symmetrical picture stays as it is
    turns = unlike.argmin(axis=0)
    return turns, tries[turns, np.arange(len(turns))]


def copy_gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row by row, how far apart near-copies are in grey levels, and infinity for other pairs."""
    gaps = np.empty(len(first), np.float32)
    for part in chunks(len(first), _BLOCK):
        one, other = first[part], best_turns(first[part], second[part])[1]
        apart = np.abs(one.astype(np.int16) - other).mean(axis=1)
        gaps[part] = np.where(_are_copies(one, other), apart, np.inf)
    return gaps


def _are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether, row by row, a slight change of brightness makes one miniature the other."""
    same_shape = np.abs(first[:, 0].astype(int) - second[:, 0]) <= _MAX_SHAPE_GAP
    one, other = _miniatures(first), _miniatures(second)
    # The change is fitted against the pair's average, so that their order does not matter.
    level, change = (one + other) / 2, one - other
    mean_level, offset = _mean(level), _mean(change)
    spread = level - mean_level
    limit = 2 * (_MAX_GAIN - 1) / (_MAX_GAIN + 1)
    slope = (_mean(spread * change) / (_mean(spread * spread) + 1)).clip(-limit, limit)
    unexplained = change - offset.clip(-_MAX_OFFSET, _MAX_OFFSET) - slope * spread
    colour_gap, grey_change = np.abs(unexplained), unexplained @ GREY
    return (
        same_shape
        & (colour_gap.max(axis=(1, 2, 3)) <= _MAX_COLOUR_GAP)
        & (colour_gap.mean(axis=(1, 2, 3)) <= _MAX_MEAN_GAP)
        & (np.abs(grey_change).max(axis=(1, 2)) <= _MAX_GREY_GAP)
        & (_detail(grey_change) <= _NOISE + _MAX_UNEXPLAINED_DETAIL * _detail(level @ GREY))
    )


@cache
def _turn(turn: int) -> tuple[np.ndarray, bool]:
    """Which of a fingerprint's bytes make the turned miniature, and whether the sides swap."""
    points, how = Image.frombytes("L", (SIDE, SIDE), bytes(range(SIDE**2))), TURNS[turn]
    order = np.asarray(points if how is None else points.transpose(how), int).ravel()
    return (1 + 3 * order[:, None] + np.arange(3)).ravel(), abs(order[1] - order[0]) > 1


def _miniatures(marks: np.ndarray) -> np.ndarray:
    return marks[:, 1:].astype(np.float32).reshape(-1, SIDE, SIDE, 3)


def _mean(miniatures: np.ndarray) -> np.ndarray:
    return miniatures.mean(axis=(1, 2, 3), keepdims=True)


def _detail(grey: np.ndarray) -> np.ndarray:
    """The root mean square step in brightness between adjacent points."""
    return np.sqrt(sum((np.diff(grey, axis=axis) ** 2).mean(axis=(1, 2)) for axis in (1, 2)) / 2)


# Finding the near-copies among many. Coarse outlines propose a few for each, and miniatures decide.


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

    def report(third: int, done: int, total: int) -> None:
        progress(Step("Finding near-copies", 100 * third + 100 * done // total, 300))

    outlines, keys = np.empty((count, _WAVES**2 + 3), np.int8), np.empty(count, np.int64)
    remaining = iter(fingerprints)
    for part in chunks(count, _BLOCK):
        report(0, part.start, count)
        marks = list(islice(remaining, _BLOCK))
        outlines[part], keys[part] = _outlines(as_rows(marks)), list(map(hash, marks))
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(firsts[kinds] != np.arange(count))
    pairs = [(int(firsts[kinds[one]]), one) for one in repeats[repeats >= first_new].tolist()]
    distinct = np.sort(firsts)
    likely = _likely_copies(
        outlines[distinct],
        int(distinct.searchsorted(first_new)),
        lambda step: report(1, step.done, step.total or 1),
    )
    likely, gaps = distinct[likely], np.empty(len(likely), np.float32)
    for part in chunks(len(likely), _BLOCK):
        report(2, part.start, len(likely))
        sides = likely[part].T.tolist()
        gaps[part] = copy_gaps(*(as_rows(fingerprints[one] for one in side) for side in sides))
    report(2, 1, 1)
    confirmed = np.isfinite(gaps)
    return sorted([*pairs, *_thinned(likely[confirmed], gaps[confirmed], count)])


def _outlines(marks: np.ndarray) -> np.ndarray:
    """Directions of coarse structure, in bytes. In flat pictures, colour takes over."""
    rows = marks[:, 1:].astype(np.float32) @ _outline_weights()
    rows[:, -3:] += 128  # so that black has a direction too
    rows *= _OUTLINE_LENGTH / np.linalg.norm(rows, axis=1, keepdims=True)
    return rows.round().astype(np.int8)


@cache
def _outline_weights() -> np.ndarray:
    """From a miniature's bytes to its 8 × 8 longest waves of brightness and its mean colour."""
    frequency = np.arange(_WAVES)
    cosines = np.cos(np.outer(frequency, np.arange(SIDE) + 0.5) * np.pi / SIDE)
    # Finer waves are weaker in every picture, and are what tells pictures apart.
    emphasis = np.hypot(frequency[:, None], frequency)
    waves = np.einsum("uy,vx,c,uv->yxcuv", cosines, cosines, GREY, emphasis)
    colour = np.tile(np.eye(3), (SIDE**2, 1)) * 4 / SIDE**2
    return np.concatenate([waves.reshape(len(colour), -1), colour], axis=1, dtype=np.float32)


def _likely_copies(outlines: np.ndarray, first_new: int, progress: Progress) -> np.ndarray:
    """Pairs whose outlines agree under some turn, which only swaps waves and changes signs."""
    down, across = np.divmod(np.arange(_WAVES**2), _WAVES)
    swapped = np.r_[across * _WAVES + down, -3:0]
    signs = np.ones((outlines.shape[1], 4), np.float32)
    signs[:-3, 1:] = (-1.0) ** np.column_stack([down, across, down + across])

    def whichever_way_up(rows: np.ndarray) -> np.ndarray:
        sizes = np.abs(outlines[rows].astype(np.float32))
        larger, smaller = np.maximum(sizes, sizes[:, swapped]), np.minimum(sizes, sizes[:, swapped])
        return np.where(np.r_[down < across, [True] * 3], larger, smaller)

    found = [np.empty((0, 2), int)]
    for pairs in close_pairs(whichever_way_up, len(outlines), _CANDIDATES, progress, first_new):
        one, other = outlines[pairs[:, 0]].astype(np.float32), outlines[pairs[:, 1]]
        products = np.maximum((one * other) @ signs, (one * other[:, swapped]) @ signs)
        found.append(pairs[products.max(axis=1) > _MIN_OUTLINE_COSINE * _OUTLINE_LENGTH**2])
    return np.unique(np.vstack(found), axis=0)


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

"""Finding the pictures that are copies of each other: resized, recompressed or brightened.

Coarse outlines propose a fixed number of candidates for each, and comparing miniatures decides.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np
from PIL import Image

from dtgui.progress import Progress, Step, silent

_BLOCK = 512
_CLOSEST = 6  # links that each picture keeps in a large group

SIDE = 16
OUTLINE_WIDTH, OUTLINE_LENGTH = 67, 127
GREY = np.array([0.3, 0.6, 0.1], np.float32)

# In grey levels, except where named otherwise.
_MAX_SHAPE_GAP = 4
_MAX_GAIN = 1.2
_MAX_OFFSET = 24
_MAX_GREY_GAP = 20
_MAX_COLOUR_GAP = 48  # more, as JPEG smears colour across sharp edges
_MAX_MEAN_GAP = 8
_NOISE = 0.8
_MAX_UNEXPLAINED_DETAIL = 0.14  # as a share of the pictures' own detail

_MIN_PRODUCT = 0.93 * OUTLINE_LENGTH**2
_OUTLINE_BLOCK = 20_000  # outlines that are turned into floats at a time
_ORDERINGS, _NEIGHBOURS = 24, 3
_FEW, _NEAREST = 200, 24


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


# What a fingerprint holds: a 16 × 16 colour miniature, after one byte for the proportions.
#
# The functions here take fingerprints as the rows of a uint8 array.


def as_rows(marks: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(marks), np.uint8).reshape(-1, 1 + 3 * SIDE**2)


def are_copies(first: np.ndarray, second: np.ndarray) -> np.ndarray:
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
    colour_gap, grey_change = np.abs(unexplained), unexplained @ GREY
    return (
        same_shape
        & (colour_gap.max(axis=(1, 2, 3)) <= _MAX_COLOUR_GAP)
        & (colour_gap.mean(axis=(1, 2, 3)) <= _MAX_MEAN_GAP)
        & (np.abs(grey_change).max(axis=(1, 2)) <= _MAX_GREY_GAP)
        & (_detail(grey_change) <= _NOISE + _MAX_UNEXPLAINED_DETAIL * _detail(level @ GREY))
    )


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


def outlines(marks: np.ndarray) -> np.ndarray:
    """Directions of coarse structure, in bytes. In flat pictures, colour takes over."""
    rows = marks[:, 1:].astype(np.float32) @ _outline_weights()
    rows[:, -3:] += 128  # so that black has a direction too
    rows *= OUTLINE_LENGTH / np.linalg.norm(rows, axis=1, keepdims=True)
    return rows.round().astype(np.int8)


@cache
def _outline_weights() -> np.ndarray:
    """From a miniature's bytes to its 8 × 8 longest waves of brightness and its mean colour."""
    frequency = np.arange(8)
    cosines = np.cos(np.outer(frequency, np.arange(SIDE) + 0.5) * np.pi / SIDE)
    # Finer waves are weaker in every picture, and are what tells pictures apart.
    emphasis = np.hypot(frequency[:, None], frequency)
    waves = np.einsum("uy,vx,c,uv->yxcuv", cosines, cosines, GREY, emphasis).reshape(-1, 64)
    colour = np.tile(np.eye(3), (SIDE**2, 1)) * 4 / SIDE**2
    return np.concatenate([waves, colour], axis=1, dtype=np.float32)


def _miniatures(marks: np.ndarray) -> np.ndarray:
    return marks[:, 1:].astype(np.float32).reshape(-1, SIDE, SIDE, 3)


def _mean(miniatures: np.ndarray) -> np.ndarray:
    return miniatures.mean(axis=(1, 2, 3), keepdims=True)


def _detail(grey: np.ndarray) -> np.ndarray:
    """The root mean square step in brightness between adjacent points."""
    return np.sqrt(sum((np.diff(grey, axis=axis) ** 2).mean(axis=(1, 2)) for axis in (1, 2)) / 2)


# Proposing a few likely copies for each picture, without comparing all pairs.


def candidates(outlines: np.ndarray, first_new: int, report: Callable[[float], None]) -> np.ndarray:
    """Sorted rows (i, j), with i < j and j ≥ `first_new`. Reports the share that is done."""
    count = len(outlines)
    few = count - first_new <= _FEW
    rounds = _by_scanning(outlines, first_new) if few else _by_hashing(outlines)
    found = [np.empty(0, np.int64)]
    for done, (one, other) in enumerate(rounds, 1):
        earlier, later = np.minimum(one, other), np.maximum(one, other)
        found.append((earlier * count + later)[later >= first_new])
        report(done / (count - first_new if few else _ORDERINGS))
    codes = np.sort(np.concatenate(found))
    return np.column_stack(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count))


def _by_scanning(outlines: np.ndarray, first_new: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each new picture with the earlier ones that are most like it."""
    for new in range(first_new, len(outlines)):
        products = np.einsum("ij,j->i", outlines[:new], outlines[new], dtype=np.int32)
        alike = np.flatnonzero(products > _MIN_PRODUCT)
        nearest = alike[products[alike].argsort()[-_NEAREST:]]
        yield nearest, np.full_like(nearest, new)


def _by_hashing(outlines: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs that come close together when sorted by one of several random hashes."""
    rng = np.random.default_rng(0)
    for _ in range(_ORDERINGS):
        planes = rng.standard_normal((outlines.shape[1], 64), np.float32)
        parts = np.split(outlines, range(_OUTLINE_BLOCK, len(outlines), _OUTLINE_BLOCK))
        codes = np.concatenate([np.packbits(part @ planes > 0, axis=1) for part in parts])
        order = codes.view(">u8").ravel().argsort(kind="stable")
        lined_up = outlines[order]
        ones, others = [], []
        for gap in range(1, _NEIGHBOURS + 1):
            products = np.einsum("ij,ij->i", lined_up[:-gap], lined_up[gap:], dtype=np.int32)
            alike = products > _MIN_PRODUCT
            ones.append(order[:-gap][alike])
            others.append(order[gap:][alike])
        yield np.concatenate(ones), np.concatenate(others)

"""What a fingerprint holds: a 16 × 16 colour miniature, after one byte for the proportions.

The functions here take fingerprints as the rows of a uint8 array.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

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

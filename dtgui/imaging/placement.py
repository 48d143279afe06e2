"""Where one picture would lie within another if it were cut from it, judged by fingerprints."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dtgui.imaging.miniatures import GREY, SIDE, aspect_ratio, miniature

_CELLS = 7  # along each side of the parts that are compared
_STEPS = 32  # the places and sizes that are tried, along a whole side
_SMALLEST = 0.45  # of a side
_LEAST_CORRELATION = 0.94
_MAX_COLOUR_GAP = 12  # in grey levels


class Placement(NamedTuple):
    correlation: float
    mirrored: bool
    box: tuple[float, float, float, float]  # left, top, width and height, as shares of the whole


def place(part: bytes, whole: bytes) -> Placement | None:
    """The likeliest place of one fingerprint within another, or None if it fits nowhere."""
    cut, uncut = miniature(part), miniature(whole)
    everything = _windows(_STEPS)[0]
    wanted = everything @ (cut @ GREY) @ everything.T
    wanted -= wanted.mean()
    wanted = np.stack([wanted, wanted[:, ::-1]], -1).reshape(-1, 2) / (np.linalg.norm(wanted) + 0.1)
    ratio, grey = aspect_ratio(part) / aspect_ratio(whole), uncut @ GREY
    best = (_LEAST_CORRELATION, 0, 0, 0, 0, 0)
    for size in range(_STEPS, 0, -2):
        width, height = round(size * min(ratio, 1)), round(size / max(ratio, 1))
        if min(width, height) < _SMALLEST * _STEPS:
            break
        down, across = _windows(height), _windows(width)
        views = (down.reshape(-1, SIDE) @ grey @ across.reshape(-1, SIDE).T).reshape(
            len(down), _CELLS, len(across), _CELLS
        )
        views = views.swapaxes(1, 2).reshape(-1, _CELLS**2)
        views -= views.mean(axis=1, keepdims=True)
        fits = views @ wanted / (np.sqrt(np.einsum("ij,ij->i", views, views))[:, None] + 0.1)
        at, mirrored = divmod(int(fits.argmax()), 2)
        best = max(best, (fits[at, mirrored], -mirrored, *divmod(at, len(across)), width, height))
    correlation, mirrored, top, left, width, height = best
    if not width:
        return None
    found = _windows(height)[top] @ uncut.transpose(2, 0, 1) @ _windows(width)[left].T
    gap = found - everything @ (cut[:, ::-1] if mirrored else cut).transpose(2, 0, 1) @ everything.T
    if np.abs(gap - gap.mean(axis=0)).max() > _MAX_COLOUR_GAP:
        return None
    box = (left / _STEPS, top / _STEPS, width / _STEPS, height / _STEPS)
    return Placement(float(correlation), bool(mirrored), box)


@cache
def _windows(size: int) -> np.ndarray:
    """For each start of a stretch of this many steps: the weights of its cells' means."""
    starts = np.arange(_STEPS - size + 1)[:, None]
    centres = (starts + (np.arange(_CELLS) + 0.5) * size / _CELLS) * SIDE / _STEPS
    # A miniature is blurred already, and a small window would show that more.
    reach = max(1.0, 1.5 * size / _STEPS * SIDE / _CELLS - 0.5)
    weights = np.maximum(reach - np.abs(centres[..., None] - np.arange(SIDE) - 0.5), 0)
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)

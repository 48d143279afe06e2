"""Judging by two fingerprints whether one picture was made from the other, and from which part."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from dtgui.imaging.fingerprint import (
    GREY,
    SIDE,
    TURNS,
    as_rows,
    aspect_ratio,
    copy_gaps,
    miniature,
    turned,
)

_STEPS = 32  # the places and sizes that are tried, along a whole side
_SMALLEST = 0.45  # of a side
_CELLS, _FINE_CELLS = 7, 10  # along each side of the parts that are compared
_LEAST_CORRELATION = 0.94
_MAX_PLACED_GAP = 30  # in grey levels

# The least correlation of the edges of a picture and its retouched self: uncropped, and cropped.
# Things on a plain ground share an outline with every other thing of their kind, so they need more.
_RETOUCHED, _RETOUCHED_ON_PLAIN_GROUND = (0.7, 0.85), (0.88, 0.96)
_PLAIN = 3  # grey levels by which half of the border is off its median, at most
_LEAST_TINT = 3  # grey levels. A picture with less is black and white


class Placement(NamedTuple):
    correlation: float
    mirrored: bool
    box: tuple[float, float, float, float]  # left, top, width and height, as shares of the whole


def place(part: bytes, whole: bytes) -> Placement | None:
    """Where one picture lies within another if it is a faithful cut from it, or else None."""
    found = _likeliest(part, whole)
    if found.correlation <= _LEAST_CORRELATION:
        return None
    gap = np.subtract(*_views(part, whole, found, _CELLS))
    return found if np.abs(gap - gap.mean(axis=2, keepdims=True)).max() <= _MAX_PLACED_GAP else None


def is_retouched(before: bytes, after: bytes) -> bool:
    """Whether they are one picture, with other tones, turned, cropped or partly painted over."""
    if np.isfinite(copy_gaps(as_rows([before]), as_rows([after]))[0]):
        return True
    plain = _is_on_plain_ground(before) and _is_on_plain_ground(after)
    least = _RETOUCHED_ON_PLAIN_GROUND if plain else _RETOUCHED
    return any(
        _correlation(_edges(one @ GREY), _edges(other @ GREY)) > least[cropped]
        and _same_hues(one, other)
        for cropped, one, other in _overlays(before, after)
    )


def _overlays(before: bytes, after: bytes) -> Iterator[tuple[bool, np.ndarray, np.ndarray]]:
    """The ways to lay one over the other, each after whether it crops."""
    tries = [turned(as_rows([after]), turn).tobytes() for turn in range(len(TURNS))]
    for mark in tries:
        yield False, miniature(before), miniature(mark)
    for part, whole in ((after, before), (before, after)):
        yield True, *_views(part, whole, _likeliest(part, whole), _FINE_CELLS)


def _edges(grey: np.ndarray) -> np.ndarray:
    """Steps in brightness, with the strongest tamed, so that a few new ones count for little."""
    steps = np.stack([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()], axis=1)
    return np.tanh(steps / (np.abs(steps).mean() + 1))


def _same_hues(one: np.ndarray, other: np.ndarray) -> bool:
    """Another white balance or saturation passes. Blue in place of red does not."""
    tints = [(view - (view @ GREY)[..., None]).reshape(-1, 3) for view in (one, other)]
    return min(tint.std(axis=0).max() for tint in tints) < _LEAST_TINT or _correlation(*tints) > 0


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(axis=0), other - other.mean(axis=0)
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 0.1))


def _is_on_plain_ground(mark: bytes) -> bool:
    grey = miniature(mark) @ GREY
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    return bool(np.median(np.abs(border - np.median(border))) <= _PLAIN)


def _likeliest(part: bytes, whole: bytes) -> Placement:
    everything = _windows(_STEPS, _CELLS)[0]
    wanted = everything @ (miniature(part) @ GREY) @ everything.T
    wanted -= wanted.mean()
    wanted = np.stack([wanted, wanted[:, ::-1]], -1).reshape(-1, 2) / (np.linalg.norm(wanted) + 0.1)
    ratio, grey = aspect_ratio(part) / aspect_ratio(whole), miniature(whole) @ GREY
    best = (-1.0, 0, 0, 0, _STEPS, _STEPS)
    for size in range(_STEPS, 0, -2):
        width, height = round(size * min(ratio, 1)), round(size / max(ratio, 1))
        if min(width, height) < _SMALLEST * _STEPS:
            break
        down, across = _windows(height, _CELLS), _windows(width, _CELLS)
        views = (down.reshape(-1, SIDE) @ grey @ across.reshape(-1, SIDE).T).reshape(
            len(down), _CELLS, len(across), _CELLS
        )
        views = views.swapaxes(1, 2).reshape(-1, _CELLS**2)
        views -= views.mean(axis=1, keepdims=True)
        fits = views @ wanted / (np.sqrt(np.einsum("ij,ij->i", views, views))[:, None] + 0.1)
        at, mirrored = divmod(int(fits.argmax()), 2)
        best = max(best, (fits[at, mirrored], -mirrored, *divmod(at, len(across)), width, height))
    correlation, mirrored, top, left, width, height = best
    box = (left / _STEPS, top / _STEPS, width / _STEPS, height / _STEPS)
    return Placement(float(correlation), bool(mirrored), box)


def _views(
    part: bytes, whole: bytes, placement: Placement, cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """The part, and its place in the whole, as colour pictures with this many cells a side."""

    def view(pixels: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
        left, top, width, height = (round(share * _STEPS) for share in box)
        down, across = _windows(height, cells)[top], _windows(width, cells)[left]
        return (down @ pixels.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0)

    cut = miniature(part)[:, ::-1] if placement.mirrored else miniature(part)
    return view(cut, (0, 0, 1, 1)), view(miniature(whole), placement.box)


@cache
def _windows(size: int, cells: int) -> np.ndarray:
    """For each start of a stretch of this many steps: the weights of its cells' means."""
    starts = np.arange(_STEPS - size + 1)[:, None]
    centres = (starts + (np.arange(cells) + 0.5) * size / cells) * SIDE / _STEPS
    # A miniature is blurred already, and a small window would show that more.
    reach = max(1.0, 1.5 * size / _STEPS * SIDE / cells - 0.5)
    weights = np.maximum(reach - np.abs(centres[..., None] - np.arange(SIDE) - 0.5), 0)
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)

"""Judging by two fingerprints whether one picture was made from the other, and from which part."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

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
_CELLS = 7  # along each side of the parts that are compared
_LEAST_CORRELATION = 0.94
_MAX_PLACED_GAP = 30  # in grey levels

# The least correlation of the edges of a picture and its retouched self: as is, and aligned.
# Things on a plain ground share an outline with every other thing of their kind, so they need more.
_RETOUCHED, _RETOUCHED_ON_PLAIN_GROUND = (0.8, 0.8), (0.88, 0.93)
_SAME_HUES_ON_PLAIN_GROUND = 0.5
_QUARTER_TURNS = (None, *(Image.Transpose[f"ROTATE_{angle}"] for angle in (90, 180, 270)))
_RIM = 3  # steps at each side that a frame or a tilt may have changed
_MAX_STRETCH = 1.06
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
    gap = np.subtract(*_views(part, whole, found))
    return found if np.abs(gap - gap.mean(axis=2, keepdims=True)).max() <= _MAX_PLACED_GAP else None


def is_retouched(before: bytes, after: bytes) -> bool:
    """Whether they are one picture: toned, turned, straightened, cropped or partly painted over."""
    if np.isfinite(copy_gaps(as_rows([before]), as_rows([after]))[0]):
        return True
    plain = _is_on_plain_ground(before) and _is_on_plain_ground(after)
    least = _RETOUCHED_ON_PLAIN_GROUND if plain else _RETOUCHED
    return any(
        _correlation(_edges(one @ GREY), _edges(other @ GREY)) > least[aligned]
        and _same_hues(one, other, plain)
        for aligned, one, other in _overlays(before, after)
    )


def _overlays(before: bytes, after: bytes) -> Iterator[tuple[bool, np.ndarray, np.ndarray]]:
    """The ways to lay one over the other, each after whether it had to be aligned."""
    tries = {how: turned(as_rows([after]), turn).tobytes() for turn, how in enumerate(TURNS)}
    for mark in tries.values():
        yield False, miniature(before), miniature(mark)
    for mark in (tries[how] for how in _QUARTER_TURNS):
        for part, whole in ((mark, before), (before, mark)):
            if views := _aligned(part, whole, _likeliest(part, whole)):
                yield True, *views


def _aligned(part: bytes, whole: bytes, guess: Placement) -> tuple[np.ndarray, np.ndarray] | None:
    """The part without its rim, and what lies under it once it is shifted and tilted to fit."""
    import cv2  # here, as it takes longer than most commands that only open a project

    cut, uncut = (
        cv2.resize(miniature(mark), (_STEPS, _STEPS), interpolation=cv2.INTER_CUBIC)
        for mark in (part, whole)
    )
    left, top, width, height = guess.box
    if (blur := 0.9 * (1 / (width * height) - 1) ** 0.5) > 0.3:  # the whole shows less detail
        cut = cv2.GaussianBlur(cut, (0, 0), blur)
    cut = (cut[:, ::-1] if guess.mirrored else cut)[_RIM:-_RIM, _RIM:-_RIM].copy()
    corner = np.multiply((left, top), _STEPS) + np.multiply((width, height), _RIM + 0.5) - 0.5
    start = np.column_stack([np.diag([width, height]), corner]).astype(np.float32)
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)
    try:
        _, warp = cv2.findTransformECC(
            cut @ GREY,
            uncut @ GREY,
            start,
            cv2.MOTION_AFFINE,
            stop,
            np.ones_like(uncut[..., 0], np.uint8),
            1,
        )
    except cv2.error:  # they have too little in common
        return None
    in_pixels = np.diag([aspect_ratio(whole), 1]) @ warp[:, :2] / (aspect_ratio(part), 1)
    if np.linalg.cond(in_pixels) > _MAX_STRETCH:
        return None
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    under = cv2.warpAffine(uncut, warp, cut.shape[1::-1], flags=flags, borderMode=border)
    return cut[::2, ::2], under[::2, ::2]


def _edges(grey: np.ndarray) -> np.ndarray:
    """Steps in brightness, with the strongest tamed, so that a few new ones count for little."""
    steps = np.stack([np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()], axis=1)
    return np.tanh(steps / (np.abs(steps).mean() + 1))


def _same_hues(one: np.ndarray, other: np.ndarray, plain: bool) -> bool:
    """Another white balance or saturation passes, as does sepia. Blue in place of red does not."""
    greys = [(view @ GREY).reshape(-1, 1) for view in (one, other)]
    tints = [view.reshape(-1, 3) - grey for view, grey in zip((one, other), greys, strict=True)]
    if min(tint.std(axis=0).max() for tint in tints) < _LEAST_TINT:
        return True
    if plain:  # a thing of one colour would pass for toned
        return _correlation(*tints) > _SAME_HUES_ON_PLAIN_GROUND
    return _correlation(*tints) > 0 or any(map(_is_toned, greys, tints))


def _is_toned(grey: np.ndarray, tint: np.ndarray) -> bool:
    """Whether its colour follows from its brightness."""
    powers = np.vander(grey.ravel() / 255, 4)
    rest = tint - powers @ np.linalg.lstsq(powers, tint)[0]
    return bool(rest.std(axis=0).max() < _LEAST_TINT / 2)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    one, other = one - one.mean(axis=0), other - other.mean(axis=0)
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 0.1))


def _is_on_plain_ground(mark: bytes) -> bool:
    grey = miniature(mark) @ GREY
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    return bool(np.median(np.abs(border - np.median(border))) <= _PLAIN)


def _likeliest(part: bytes, whole: bytes) -> Placement:
    everything = _windows(_STEPS)[0]
    wanted = everything @ (miniature(part) @ GREY) @ everything.T
    wanted -= wanted.mean()
    wanted = np.stack([wanted, wanted[:, ::-1]], -1).reshape(-1, 2) / (np.linalg.norm(wanted) + 0.1)
    ratio, grey = aspect_ratio(part) / aspect_ratio(whole), miniature(whole) @ GREY
    best = (-1.0, 0, 0, 0, _STEPS, _STEPS)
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
    box = (left / _STEPS, top / _STEPS, width / _STEPS, height / _STEPS)
    return Placement(float(correlation), bool(mirrored), box)


def _views(part: bytes, whole: bytes, placement: Placement) -> tuple[np.ndarray, np.ndarray]:
    """The part, and its place in the whole, as small colour pictures."""

    def view(pixels: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
        left, top, width, height = (round(share * _STEPS) for share in box)
        down, across = _windows(height)[top], _windows(width)[left]
        return (down @ pixels.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0)

    cut = miniature(part)[:, ::-1] if placement.mirrored else miniature(part)
    return view(cut, (0, 0, 1, 1)), view(miniature(whole), placement.box)


@cache
def _windows(size: int) -> np.ndarray:
    """For each start of a stretch of this many steps: the weights of its cells' means."""
    starts = np.arange(_STEPS - size + 1)[:, None]
    centres = (starts + (np.arange(_CELLS) + 0.5) * size / _CELLS) * SIDE / _STEPS
    # A miniature is blurred already, and a small window would show that more.
    reach = max(1.0, 1.5 * size / _STEPS * SIDE / _CELLS - 0.5)
    weights = np.maximum(reach - np.abs(centres[..., None] - np.arange(SIDE) - 0.5), 0)
    return (weights / weights.sum(axis=-1, keepdims=True)).astype(np.float32)

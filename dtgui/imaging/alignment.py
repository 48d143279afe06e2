"""Deciding by their pixels whether one picture is a copy of another, perhaps mirrored or cut.

Two shots of a product differ in fine detail, and its variants in colour. A copy does neither.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dtgui.imaging.fingerprint import GREY, SIDE, aspect_ratio, miniature

_SIDE = 80  # at which the two are compared, unless either has fewer pixels
_INNER = np.s_[2:-2, 2:-2]
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-5)
_UNCUT = 0.97  # of each side

_MAX_DISTORTION = 0.025
_MAX_OVERHANG = 0.006  # of a side
_MAX_NEW_DETAIL, _MAX_NEW_DETAIL_ANYWHERE = 0.16, 0.36  # as shares of the pictures' own
_MAX_GAIN = 1.2
# In grey levels, in the worst neighbourhood.
_MAX_GREY_GAP, _MAX_COLOUR_GAP = 18, 5

_CELLS = 7  # along each side of the parts that are compared
_STEPS = 32  # the places and sizes that are tried, along a whole side
_SMALLEST = 0.45  # of a side
_LEAST_CORRELATION = 0.94
_MAX_PLACED_GAP = 12  # in grey levels


class Placement(NamedTuple):
    correlation: float
    mirrored: bool
    box: tuple[float, float, float, float]  # left, top, width and height, as shares of the whole


def alteration(part: Image.Image, whole: Image.Image, placement: Placement) -> str | None:
    """How `part` came from `whole`: "copy", "mirrored", "cropped" or both. None if it did not."""
    left, top, width, height = placement.box
    fewest = min(max(part.size), max(whole.width * width, whole.height * height))
    scale = min(_SIDE, 0.8 * fewest) / max(part.size)
    size = np.maximum(np.rint(np.multiply(part.size, scale)), 8)
    room = np.rint(size / (width, height))
    cut, uncut = _pixels(part, size), _pixels(whole, room)
    if placement.mirrored:
        cut = cut[:, ::-1].copy()
    start = np.array([[1, 0, left * room[0]], [0, 1, top * room[1]]], np.float32)
    try:
        _, warp = cv2.findTransformECC(cut @ GREY, uncut @ GREY, start, cv2.MOTION_AFFINE, _STOP)
    except cv2.error:  # they have too little in common to be aligned
        return None
    shares = warp.diagonal() * size / room
    corner = (warp[:, 2] + 0.5 - warp.diagonal() / 2) / room
    stretch = shares * whole.size / part.size
    if max(abs(stretch[0] / stretch[1] - 1), abs(warp[0, 1]), abs(warp[1, 0])) > _MAX_DISTORTION:
        return None
    if max(*-corner, *(corner + shares - 1)) > _MAX_OVERHANG:
        return None
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    found = cv2.warpAffine(uncut, warp, cut.shape[1::-1], flags=flags, borderMode=border)
    gain = _gain(cut, found)
    if not 1 / _MAX_GAIN <= gain <= _MAX_GAIN:  # such as a black shoe, repainted as a grey one
        return None
    brightened = (cut * max(1 / gain, 1), found * max(gain, 1))
    one, other = (_blur(np.minimum(pixels, 255), 0.8)[_INNER] for pixels in brightened)
    if not (_same_detail(one @ GREY, other @ GREY) and _same_colours(one, other)):
        return None
    changes = ["mirrored"] * placement.mirrored + ["cropped"] * bool(shares.min() < _UNCUT)
    return " and ".join(changes) or "copy"


def _gain(one: np.ndarray, other: np.ndarray) -> float:
    """How much brighter the first is, where neither is cut off at black or white."""
    usable = (np.minimum(one, other) > 20) & (np.maximum(one, other) < 235)
    return float(np.median(one[usable] / other[usable])) if usable.any() else 1.0


def _same_detail(one: np.ndarray, other: np.ndarray) -> bool:
    first, second = one - _blur(one, 2), other - _blur(other, 2)
    sizes = [np.linalg.norm(detail) + 1e-3 for detail in (first, second)]
    new = first / sizes[0] - second / sizes[1]
    own = (_strength(first) + _strength(second)) / 2 + 4  # noise is no detail
    return bool(
        np.linalg.norm(new) <= _MAX_NEW_DETAIL
        and (_strength(new * np.mean(sizes)) / own).max() <= _MAX_NEW_DETAIL_ANYWHERE
    )


def _same_colours(one: np.ndarray, other: np.ndarray) -> bool:
    one, other = _blur(one, 2.5), _blur(other, 2.5)
    first, second = one @ GREY, other @ GREY
    grey_gap = np.abs(first - second)
    tint, other_tint = one - first[..., None], other - second[..., None]
    colour_gap = np.linalg.norm(tint - other_tint, axis=2)
    colour_gap -= 0.1 * np.linalg.norm(tint + other_tint, axis=2)  # JPEG smears strong colours
    return bool(grey_gap.max() <= _MAX_GREY_GAP and colour_gap.max() <= _MAX_COLOUR_GAP)


def _strength(detail: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(_blur(detail * detail, 2.5), 0))


def _blur(pixels: np.ndarray, radius: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), radius)


def _pixels(image: Image.Image, size: np.ndarray) -> np.ndarray:
    resized = image.resize((int(size[0]), int(size[1])), Image.Resampling.BICUBIC)
    return np.asarray(resized, np.float32)


# Where one picture would lie within another if it were cut from it, judged by fingerprints.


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
    if np.abs(gap - gap.mean(axis=0)).max() > _MAX_PLACED_GAP:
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

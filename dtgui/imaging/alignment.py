"""Deciding by their pixels whether one picture is a copy of another, perhaps mirrored or cut.

Two shots of a product differ in detail, its variants in colour, and two bills in small print. A
copy does none of these.
"""

import cv2
import numpy as np
from PIL import Image

from dtgui.imaging.fingerprint import GREY
from dtgui.imaging.placement import Placement

_SIDE = 80  # at which the two are compared first, unless either has fewer pixels
FINE_SIDE = 1280  # and then, which makes a page's print legible
_INNER = np.s_[2:-2, 2:-2]
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-5)
_WHOLE = (0.0, 0.0, 1.0, 1.0)

_MAX_DISTORTION = 0.025
_MAX_OVERHANG = 0.006  # of a side
_MAX_NEW_DETAIL, _MAX_NEW_DETAIL_ANYWHERE = 0.16, 0.36  # as shares of the pictures' own
_MAX_GAIN = 1.2
# In grey levels, in the worst neighbourhood.
_MAX_GREY_GAP, _MAX_COLOUR_GAP = 18, 5
_FINE_NOISE = 12
_MAX_FINE_OUTLIER = 8  # times the usual difference at an edge


def align(part: Image.Image, whole: Image.Image, guess: Placement) -> Placement | None:
    """Exactly where `part` lies in `whole`, or None if a look at thumbnails shows it is no copy."""
    cut, uncut = _at_one_scale(part, whole, guess, _SIDE)
    if not (aligned := _aligned(cut, uncut, guess)):
        return None
    found, warp = aligned
    room = np.array(uncut.shape[1::-1])
    shares = warp.diagonal() * cut.shape[1::-1] / room
    corner = (warp[:, 2] + 0.5 - warp.diagonal() / 2) / room
    stretch = shares * whole.size / part.size
    if max(abs(stretch[0] / stretch[1] - 1), abs(warp[0, 1]), abs(warp[1, 0])) > _MAX_DISTORTION:
        return None
    if max(*-corner, *(corner + shares - 1)) > _MAX_OVERHANG:
        return None
    if not 1 / _MAX_GAIN <= _gain(cut, found) <= _MAX_GAIN:  # a black shoe, repainted as a grey one
        return None
    one, other = (_blur(pixels, 0.8)[_INNER] for pixels in _equally_bright(cut, found))
    if not (_same_detail(one @ GREY, other @ GREY) and _same_colours(one, other)):
        return None
    is_whole = shares.min() > 1 - _MAX_OVERHANG
    return guess._replace(box=_WHOLE if is_whole else (*corner, *shares))


def same_up_close(part: Image.Image, whole: Image.Image, placement: Placement) -> bool:
    """The second look, at pictures of up to `FINE_SIDE` that `align` has placed."""
    cut, found = _at_one_scale(part, whole, placement, FINE_SIDE)
    if placement.box != _WHOLE:
        if not (aligned := _aligned(cut, found, placement)):
            return False
        found = aligned[0]
    return _same_fine_detail(*(pixels @ GREY for pixels in _equally_bright(cut, found)))


def _at_one_scale(
    part: Image.Image, whole: Image.Image, placement: Placement, side: int
) -> tuple[np.ndarray, np.ndarray]:
    _, _, width, height = placement.box
    fewest = min(max(part.size), max(whole.width * width, whole.height * height))
    scale = min(side, 0.8 * fewest) / max(part.size)
    size = np.maximum(np.rint(np.multiply(part.size, scale)), 8)
    cut, uncut = _pixels(part, size), _pixels(whole, np.rint(size / (width, height)))
    return cut[:, ::-1].copy() if placement.mirrored else cut, uncut


def _aligned(
    cut: np.ndarray, uncut: np.ndarray, guess: Placement
) -> tuple[np.ndarray, np.ndarray] | None:
    """The pixels of the whole that lie under the part, and the warp that found them."""
    left, top = np.multiply(guess.box[:2], uncut.shape[1::-1])
    start = np.array([[1, 0, left], [0, 1, top]], np.float32)
    try:
        _, warp = cv2.findTransformECC(cut @ GREY, uncut @ GREY, start, cv2.MOTION_AFFINE, _STOP)
    except cv2.error:  # they have too little in common to be aligned
        return None
    flags, border = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    return cv2.warpAffine(uncut, warp, cut.shape[1::-1], flags=flags, borderMode=border), warp


def _equally_bright(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gain = _gain(one, other)
    return np.minimum(one * max(1 / gain, 1), 255), np.minimum(other * max(gain, 1), 255)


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


def _same_fine_detail(one: np.ndarray, other: np.ndarray) -> bool:
    """Resizing and compression disturb all edges alike. Another word disturbs a few far more."""
    first, second = (_blur(grey, 1) - _blur(grey, 3) for grey in (one, other))
    new, own = np.abs(first - second)[_INNER], np.abs(first + second)[_INNER] / 2
    usual = np.median(new[own >= np.quantile(own, 0.995) / 2])
    return bool(new.max() <= _FINE_NOISE + _MAX_FINE_OUTLIER * usual)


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

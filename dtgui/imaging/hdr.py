"""Showing HDR pictures (PQ or HLG, ITU-R BT.2100) on an ordinary screen."""

import numpy as np
from PIL import Image

_PQ = 16  # a code point of H.273, as are the keys below: BT.2020 and Display P3
_TO_SRGB_PRIMARIES = {
    9: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    12: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_WHITE_NITS = 203  # paper white, by BT.2408
_KNEE = 0.6  # of white. Brighter tones make room for the highlights
_STRIP_ROWS = 256

Coding = tuple[int, int]  # the primaries and the transfer function


def tone_mapped(picture: Image.Image, coding: Coding) -> Image.Image:
    """From an RGB picture's signal to sRGB. Tones up to the knee stay as they were meant."""
    signal = np.asarray(picture)
    step = max(1, max(picture.size) // 64)
    peak = max(1.0, float(np.quantile(_light(signal[::step, ::step], coding).max(axis=2), 0.999)))
    room, strips = 1 - _KNEE, []
    for top in range(0, picture.height, _STRIP_ROWS):
        light = _light(signal[top : top + _STRIP_ROWS], coding)
        brightest = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
        over = (brightest - _KNEE) / room
        # Reinhard's extended curve, which takes the peak to white.
        eased = over * (1 + over * (room / (peak - _KNEE)) ** 2) / (1 + over)
        light = np.minimum(light * (_KNEE + room * eased) / brightest, 1)
        srgb = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        strips.append(np.rint(255 * srgb).astype(np.uint8))
    return Image.fromarray(np.vstack(strips))


def _light(signal: np.ndarray, coding: Coding) -> np.ndarray:
    """Linear, in sRGB's primaries, with white at 1."""
    primaries, transfer = coding
    level = np.linspace(0, 1, 256, dtype=np.float32)
    if transfer == _PQ:
        root = level ** (1 / 78.84375)
        curve = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
        nits = 10_000 * curve[signal]
    else:
        upper = (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
        scene = np.where(level <= 0.5, level**2 / 3, upper)[signal]
        luminance = scene @ np.array([0.2627, 0.6780, 0.0593], np.float32)
        nits = 1000 * scene * luminance[..., None] ** 0.2  # on the reference display
    matrix = np.array(_TO_SRGB_PRIMARIES.get(primaries, np.eye(3)), np.float32)
    return np.maximum(nits @ matrix.T, 0) / _WHITE_NITS

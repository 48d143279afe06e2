"""Descriptors of the patches on a regular grid: gradients (dense SIFT) and colours.

A patch is 4 × 4 cells. Neighbouring patches overlap, so each plane is pooled once for the whole
image, at half its resolution, and a descriptor is only a gathering of 16 of the pooled points.
"""

from functools import cache, lru_cache

import cv2
import numpy as np

STEP = 6  # pixels between patches
SIFT_CELLS = (4, 8)  # pixels across a cell
COLOUR_CELL = 4
SMALLEST_SIDE = 4 * max(SIFT_CELLS)

_ORIENTATIONS = 8
# Added to a patch's gradient mass, in grey levels, so that flat patches fade to zero
# instead of having their compression noise blown up to unit length.
_NOISE_FLOOR = 4.0


def dense_sift(grey: np.ndarray) -> np.ndarray:
    """RootSIFT rows of 128 for an 8-bit grey image, at each cell size in turn."""
    planes = cv2.pyrDown(_orientation_planes(grey))
    rows = np.concatenate([_patches(_pooled(planes, cell), cell) for cell in SIFT_CELLS])
    mass = rows @ np.ones(rows.shape[1], np.float32)
    rows *= (1 / (mass + _NOISE_FLOOR))[:, None]
    return np.sqrt(rows, out=rows)


def colour_statistics(rgb: np.ndarray) -> np.ndarray:
    """Rows of 96 for an 8-bit RGB image: each cell's mean and deviation in Lab."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab).astype(np.float32)
    lab -= 128
    lab *= 1 / 128
    mean, mean_square = (_pooled(cv2.pyrDown(planes), COLOUR_CELL) for planes in (lab, lab * lab))
    deviation = np.sqrt(np.maximum(mean_square - mean * mean, 0))
    return _patches(cv2.merge([mean, deviation]), COLOUR_CELL)


def _orientation_planes(grey: np.ndarray) -> np.ndarray:
    """Each pixel's gradient magnitude, shared between the two orientations beside its own."""
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 8)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 8)
    magnitude, angle = (plane.ravel() for plane in cv2.cartToPolar(across, down))
    angle = angle * (_ORIENTATIONS / (2 * np.pi))
    whole = np.floor(angle)
    upper_share = (angle - whole) * magnitude
    lower = whole.astype(np.intp)
    planes = np.zeros(grey.size * _ORIENTATIONS, np.float32)
    pixel = np.arange(0, planes.size, _ORIENTATIONS)
    wrap = _ORIENTATIONS - 1  # a mask, as % is several times slower
    planes[pixel + (lower & wrap)] = magnitude - upper_share
    planes[pixel + ((lower + 1) & wrap)] = upper_share
    return planes.reshape(*grey.shape, _ORIENTATIONS)


def _pooled(half_planes: np.ndarray, cell: int) -> np.ndarray:
    return cv2.sepFilter2D(half_planes, -1, _triangle(cell), _triangle(cell))


@cache
def _triangle(cell: int) -> np.ndarray:
    """SIFT's bilinear weighting around a point, which reaches the next cells."""
    weights = np.bartlett(cell + 1)[1:-1].astype(np.float32)
    return weights / weights.sum()


def _patches(pooled: np.ndarray, cell: int) -> np.ndarray:
    height, width, channels = pooled.shape
    cells = pooled.reshape(-1, channels).take(_cell_indices(height, width, cell), axis=0)
    return cells.reshape(-1, 16 * channels)


@lru_cache(maxsize=128)
def _cell_indices(height: int, width: int, cell: int) -> np.ndarray:
    """The 16 pooled points of each patch that lies wholly inside the image, on a centred grid."""
    gap, step = cell // 2, STEP // 2

    def along(side: int) -> np.ndarray:
        steps, spare = divmod(side - 4 * gap, step)
        return (gap + spare) // 2 + step * np.arange(steps + 1)[:, None] + gap * np.arange(4)

    return (along(height)[:, None, :, None] * width + along(width)[:, None]).ravel()

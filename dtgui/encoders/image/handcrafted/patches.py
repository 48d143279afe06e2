"""Descriptors of the patches on a regular grid: gradients (dense SIFT) and colours.

A patch is 4 × 4 cells. Neighbouring patches overlap, so each plane is pooled once for the whole
image, at half its resolution, and a descriptor is only a gathering of 16 of the pooled points.
Calls are few and large, as threads queue for the GIL after each one.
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
_ONES = np.ones(16 * _ORIENTATIONS, np.float32)
_THIS_AND_NEXT = np.array([[0], [1]], np.uint8)
_LEVELS = np.arange(-128, 128, dtype=np.float32) / 128
_LEVELS_AND_SQUARES = (_LEVELS, _LEVELS**2)


def dense_sift(grey: np.ndarray) -> np.ndarray:
    """RootSIFT rows of 128 for an 8-bit grey image, at each cell size in turn."""
    planes = cv2.pyrDown(_orientation_planes(grey))
    pooled = np.empty((len(SIFT_CELLS), *planes.shape), np.float32)
    for cell, target in zip(SIFT_CELLS, pooled, strict=True):
        _pooled(planes, cell, target)
    rows = _patches(pooled, SIFT_CELLS)
    rows /= (rows @ _ONES + _NOISE_FLOOR)[:, None]
    return np.sqrt(rows, out=rows)


def colour_statistics(rgb: np.ndarray) -> np.ndarray:
    """Rows of 96 for an 8-bit RGB image: each cell's mean and deviation in Lab."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    mean, mean_square = (
        _pooled(cv2.pyrDown(cv2.LUT(lab, table)), COLOUR_CELL) for table in _LEVELS_AND_SQUARES
    )
    deviation = np.sqrt(np.maximum(mean_square - mean * mean, 0))
    return _patches(cv2.merge([mean, deviation])[None], (COLOUR_CELL,))


def _orientation_planes(grey: np.ndarray) -> np.ndarray:
    """Each pixel's gradient magnitude, shared between the two orientations beside its own."""
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=1 / 8)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1, scale=1 / 8)
    magnitude, angle = (plane.ravel() for plane in cv2.cartToPolar(across, down))
    np.multiply(angle, _ORIENTATIONS / (2 * np.pi), out=angle)
    lower = angle.astype(np.uint8)
    shares = np.empty((2, grey.size), np.float32)
    np.multiply(angle - lower, magnitude, out=shares[1])
    np.subtract(magnitude, shares[1], out=shares[0])
    planes = np.zeros(grey.size * _ORIENTATIONS, np.float32)
    beside = (lower + _THIS_AND_NEXT) & (_ORIENTATIONS - 1)  # % is several times slower
    planes[(np.arange(0, planes.size, _ORIENTATIONS) + beside).ravel()] = shares.ravel()
    return planes.reshape(*grey.shape, _ORIENTATIONS)


def _pooled(half_planes: np.ndarray, cell: int, target: np.ndarray | None = None) -> np.ndarray:
    return cv2.sepFilter2D(half_planes, -1, _triangle(cell), _triangle(cell), target)


@cache
def _triangle(cell: int) -> np.ndarray:
    """SIFT's bilinear weighting around a point, which reaches the next cells."""
    weights = np.bartlett(cell + 1)[1:-1].astype(np.float32)
    return weights / weights.sum()


def _patches(pooled: np.ndarray, cells: tuple[int, ...]) -> np.ndarray:
    """`pooled` holds one image for each cell size."""
    _, height, width, channels = pooled.shape
    points = pooled.reshape(-1, channels).take(_cell_indices(height, width, cells), axis=0)
    return points.reshape(-1, 16 * channels)


@lru_cache(maxsize=256)
def _cell_indices(height: int, width: int, cells: tuple[int, ...]) -> np.ndarray:
    """The 16 pooled points of each patch that lies wholly inside the image, on a centred grid."""

    def along(side: int, cell: int) -> np.ndarray:
        gap, step = cell // 2, STEP // 2
        steps, spare = divmod(side - 4 * gap, step)
        return (gap + spare) // 2 + step * np.arange(steps + 1)[:, None] + gap * np.arange(4)

    grids = [
        (image * height + along(height, cell)[:, None, :, None]) * width
        + along(width, cell)[:, None]
        for image, cell in enumerate(cells)
    ]
    return np.concatenate(grids, axis=None)

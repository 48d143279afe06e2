"""Features that need no download: histograms of visual words."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, cached_property, lru_cache
from types import MappingProxyType

import cv2
import numpy as np
from PIL import Image

from dtgui.encoders.image.base import ImageEncoder
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource, load_image
from dtgui.parallel import ordered_map, single_threaded_libraries
from dtgui.progress import Progress, Step

SIDE = 192
_WORDS, _CENTRES, _SIFT_AXES, _COLOUR_AXES = 500, 32, 48, 24
_HSV_BINS = (12, 4, 4)

_MAX_SIDE = 512
_DESCRIPTOR_LENGTH = 512  # the Euclidean length that OpenCV scales descriptors to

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

_SAMPLED_IMAGES = 400
_SAMPLED_DESCRIPTORS = 48_000
_ROUNDS = 15
_BLOCK_ROWS = 2_000


class VisualWords:
    def __init__(self, centres: np.ndarray) -> None:
        self._centres = centres
        self._nearness = np.vstack([centres.T, np.vecdot(centres, centres) / -2])

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The index of each point's nearest centre."""
        return (points @ self._nearness).argmax(axis=1)

    def counts(self, points: np.ndarray) -> np.ndarray:
        return np.bincount(self.nearest(points), minlength=len(self._centres))

    def vlad(self, points: np.ndarray) -> np.ndarray:
        """For each centre, the summed offsets of the points nearest to it."""
        one_hot = np.eye(len(self._centres), dtype=np.float32)
        sums = one_hot.take(self.nearest(points), axis=0).T @ points
        return (sums[:, :-1] - sums[:, -1:] * self._centres).ravel()


class ClassicEncoder(ImageEncoder):
    """Four blocks of unit length: SIFT words, SIFT VLAD, colour VLAD and an HSV histogram."""

    name = "classic"
    dimensions = _WORDS + _CENTRES * (_SIFT_AXES + _COLOUR_AXES) + int(np.prod(_HSV_BINS))
    needs_fit = True
    codebook_shapes = MappingProxyType(
        {
            "sift_axes": (128, _SIFT_AXES),
            "sift_words": (_WORDS, _SIFT_AXES),
            "sift_centres": (_CENTRES, _SIFT_AXES),
            "colour_axes": (96, _COLOUR_AXES),
            "colour_centres": (_CENTRES, _COLOUR_AXES),
        }
    )

    def extract(self, source: ImageSource) -> np.ndarray:
        codebooks = self.arrays()
        rgb = _working_copy(source)
        gradients, colours = _descriptors(rgb)
        gradients = as_points(gradients, codebooks["sift_axes"])
        words, sift_centres, colour_centres = self._visual_words
        return _unit_roots(
            words.counts(gradients),
            sift_centres.vlad(gradients),
            colour_centres.vlad(as_points(colours, codebooks["colour_axes"])),
            _hsv_counts(rgb),
        )

    @cached_property
    def _visual_words(self) -> list[VisualWords]:
        names = ("sift_words", "sift_centres", "colour_centres")
        return [VisualWords(self._codebooks[name]) for name in names]

    def _learn_codebooks(
        self, images: Sequence[ImageSource], rng: np.random.Generator, progress: Progress
    ) -> dict[str, np.ndarray]:
        vars(self).pop("_visual_words", None)
        learner = CodebookLearner(images, 3, rng, progress)
        gradients, colours = learner.sample(lambda source: _descriptors(_working_copy(source)))
        sift_axes = principal_axes(gradients, _SIFT_AXES)
        colour_axes = principal_axes(colours, _COLOUR_AXES)
        gradients = gradients @ sift_axes
        return {
            "sift_axes": sift_axes,
            "sift_words": learner.k_means(gradients, _WORDS),
            "sift_centres": learner.k_means(gradients, _CENTRES),
            "colour_axes": colour_axes,
            "colour_centres": learner.k_means(colours @ colour_axes, _CENTRES),
        }


def _working_copy(source: ImageSource) -> np.ndarray:
    """Small images are enlarged and slivers widened, so that patches mean the same in all."""
    image = load_image(source, SIDE)
    scale = SIDE / max(image.size)
    width, height = (max(SMALLEST_SIDE, round(side * scale)) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))


def _descriptors(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return dense_sift(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), colour_statistics(rgb)


def _hsv_counts(rgb: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)
    return cv2.calcHist([hsv], [0, 1, 2], None, _HSV_BINS, [0, 180, 0, 256, 0, 256]).ravel()


def _unit_roots(*blocks: np.ndarray) -> np.ndarray:
    """Signed square roots, each block at unit length, so no one texture drowns the rest."""
    lengths = [len(block) for block in blocks]
    values = np.concatenate(blocks, dtype=np.float32)
    sizes = np.abs(values)
    totals = np.add.reduceat(sizes, np.cumsum([0, *lengths[:-1]]))
    return np.copysign(np.sqrt(sizes / np.maximum(totals, 1e-6).repeat(lengths)), values)


# The paper's features: a histogram of the visual words at SIFT keypoints.


class SiftEncoder(ImageEncoder):
    name = "sift"
    dimensions = 500
    histograms = True
    needs_fit = True
    codebook_shapes = MappingProxyType({"words": (dimensions, 128)})

    def extract(self, source: ImageSource) -> np.ndarray:
        counts = VisualWords(self.arrays()["words"]).counts(as_points(_sift_descriptors(source)))
        return (counts / counts.sum()).astype(np.float32)

    def _learn_codebooks(
        self, images: Sequence[ImageSource], rng: np.random.Generator, progress: Progress
    ) -> dict[str, np.ndarray]:
        learner = CodebookLearner(images, 1, rng, progress)
        (rows,) = learner.sample(lambda source: [_sift_descriptors(source)])
        return {"words": learner.k_means(rows, self.dimensions)}


def _sift_descriptors(source: ImageSource) -> np.ndarray:
    grey = np.asarray(load_image(source, _MAX_SIDE).convert("L"))
    keypoints, rows = cv2.SIFT.create().detectAndCompute(grey, None)
    if not keypoints:  # count one featureless patch, so that it is still a histogram
        return np.zeros((1, 128), np.float32)
    return rows / _DESCRIPTOR_LENGTH


# Descriptors of the patches on a regular grid: gradients (dense SIFT) and colours.
#
# A patch is 4 × 4 cells. Neighbouring patches overlap, so each plane is pooled once for the whole
# image, at half its resolution, and a descriptor is only a gathering of 16 of the pooled points.
# Calls are few and large, as threads queue for the GIL after each one.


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


# Describing an image by the centres that its local descriptors are nearest to.
#
# A point is a descriptor with a 1 appended. The 1 folds −‖c‖²/2 into the product with the centres,
# which saves a pass over its large result, and counts the points wherever they are summed.


def as_points(rows: np.ndarray, axes: np.ndarray | None = None) -> np.ndarray:
    """The descriptors as points, after projection on the axes if there are any."""
    width = (rows if axes is None else axes).shape[1]
    points = np.ones((len(rows), width + 1), np.float32)
    if axes is None:
        points[:, :-1] = rows
    else:
        np.matmul(rows, axes, out=points[:, :-1])
    return points


# Learning visual words from images' local descriptors.


class CodebookLearner:
    """The steps of learning an extractor's codebooks, reported as one stage."""

    def __init__(
        self,
        images: Sequence[ImageSource],
        codebooks: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._images, self._rng, self._progress = images, rng, progress
        self._wanted = min(len(images), _SAMPLED_IMAGES)
        self._done, self._total = 0, self._wanted + codebooks * _ROUNDS

    def sample(self, describe: Callable[[ImageSource], Sequence[np.ndarray]]) -> list[np.ndarray]:
        """Random rows of each kind of descriptor that `describe` gives, from random images."""

        def attempt(index: int) -> Sequence[np.ndarray] | None:
            try:
                return describe(self._images[index])
            except ImageError:
                return None

        self._advance(0)
        found: list[list[np.ndarray]] = []
        order = self._rng.permutation(len(self._images)).tolist()
        with single_threaded_libraries, closing(ordered_map(attempt, order)) as results:
            for kinds in results:
                if kinds is not None:
                    found.append([self._share_of(rows) for rows in kinds])
                self._advance(kinds is not None)
                if len(found) == self._wanted:
                    break
        if not found:
            raise DtguiError("There is no readable image to learn the image features from.")
        self._advance(self._wanted - len(found))
        return [np.concatenate(kind) for kind in zip(*found, strict=True)]

    def k_means(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Lloyd's algorithm. Unlike scikit-learn's, it can be cancelled and takes too few rows."""
        centres = self._first_centres(rows, count)
        columns = np.ascontiguousarray(rows.T)
        blocks = np.array_split(as_points(rows), len(rows) // _BLOCK_ROWS + 1)
        for _ in range(_ROUNDS):
            owner = np.concatenate(list(map(VisualWords(centres).nearest, blocks)))
            sizes = np.bincount(owner, minlength=count)
            sums = np.column_stack([np.bincount(owner, column, count) for column in columns])
            used = sizes > 0
            centres[used] = sums[used] / sizes[used, None]
            self._advance(1)
        return centres

    def _first_centres(self, rows: np.ndarray, count: int) -> np.ndarray:
        # Flat areas repeat one descriptor, and equal centres would stay equal.
        drawn = rows[self._rng.permutation(len(rows))[: 8 * count]]
        distinct = self._rng.permutation(np.unique(drawn, axis=0))[:count]
        spare = self._rng.normal(0, 0.05, (count - len(distinct), rows.shape[1]))
        return np.concatenate([distinct, spare], dtype=np.float32)

    def _share_of(self, rows: np.ndarray) -> np.ndarray:
        return rows[self._rng.permutation(len(rows))[: _SAMPLED_DESCRIPTORS // self._wanted]]

    def _advance(self, units: int) -> None:
        self._done += units
        self._progress(Step("Learning codebooks", self._done, self._total))


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """The directions of most variance, as columns."""
    centred = rows - rows.mean(axis=0)
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1]
    return np.ascontiguousarray(axes[:, ::-1][:, :count], np.float32)

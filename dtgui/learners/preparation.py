"""The compact image and text coordinates from which every learned method starts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtgui.learners.base import CannotLearn, Training, checked_texts
from dtgui.learners.linalg import (
    Tick,
    chunks,
    eigenpairs,
    principal_axes,
    row_lengths,
    sample,
    unit_rows,
)
from dtgui.learners.transform_graph import OPS, GraphBuilder, unit
from dtgui.progress import Progress, Step, silent

IMAGE_AXES = 384
TEXT_AXES = 256
# Principal axes settle long before this many rows; every row is then projected on them.
AXES_SAMPLE = 8192
SAME_TEXTS = (
    "The training images' texts all say the same, so nothing can be learned. "
    "Give different images different words."
)

_MAIN_AXES = 32
_PAIRS = 2000


@dataclass(frozen=True)
class ImageSpace:
    """Principal axes, partly whitened, with rows scaled to unit length."""

    rooted: bool
    mean: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, training: Training, rooted: bool, axes: int = IMAGE_AXES) -> Self:
        chosen = sample(len(training.images), AXES_SAMPLE, training.rng)
        rows = OPS["sqrt"](training.images[chosen]) if rooted else training.images[chosen]
        mean = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        variances, vectors = principal_axes(rows, mean, axes, training.rng, training.tick)
        if not variances.size:
            raise CannotLearn("The training images all look the same, so nothing can be learned.")
        return cls(rooted, mean, vectors * (variances / variances[0]) ** -0.125)

    def project(self, training: Training) -> np.ndarray:
        points = np.empty((len(training.images), self.projection.shape[1]), np.float32)
        for part in chunks(len(points)):
            training.tick()
            rows = training.images[part]
            rows = OPS["sqrt"](rows) if self.rooted else rows
            points[part] = unit((rows - self.mean) @ self.projection)
        return points

    def write(self, program: GraphBuilder) -> str:
        value = program.step("sqrt", "features") if self.rooted else "features"
        value = program.step("matmul", program.step("add", value, -self.mean), self.projection)
        return program.step("unit", value, name="appearance")


@dataclass(frozen=True)
class TextSpace:
    """Latent semantic axes of texts that were scaled to unit length and centred."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def fit(cls, training: Training, axes: int = TEXT_AXES) -> Self:
        texts = training.all_texts
        rows = unit_rows(texts[sample(texts.shape[0], AXES_SAMPLE, training.rng)])
        mean = np.asarray(rows.mean(axis=0, dtype=np.float64), np.float32).ravel()
        variances, vectors = principal_axes(rows, mean, axes, training.rng, training.tick)
        if not variances.size or variances[0] < 1e-9:
            raise CannotLearn(SAME_TEXTS)
        return cls(mean, vectors)

    def project(self, texts: Any, training: Training | None = None) -> np.ndarray:
        """Unit-length coordinates, or zeros for a text with no known word."""
        points = np.empty((texts.shape[0], self.axes.shape[1]), np.float32)
        centre = self.mean @ self.axes
        for part in chunks(len(points), 256):
            if training:
                training.tick()
            rows = unit_rows(texts[part])
            points[part] = unit(rows @ self.axes - np.outer(row_lengths(rows), centre))
        return points


# What the other pairs predict of each image's text, by leave-one-out ridge regression.


class _Regression:
    """From unit-length images to texts, for any ridge."""

    def __init__(self, images: np.ndarray, texts: np.ndarray, tick: Tick) -> None:
        self._images, self._texts = images, texts
        gram = np.zeros((images.shape[1], images.shape[1]))
        moments = np.zeros((images.shape[1], texts.shape[1]))
        for part in chunks(len(images)):
            tick()
            gram += images[part].T @ images[part]
            moments += images[part].T @ texts[part]
        values, vectors = np.linalg.eigh(gram)
        self._values, self._vectors = values.astype(np.float32), vectors.astype(np.float32)
        self._moments = (vectors.T @ moments).astype(np.float32)

    def left_out(self, rows: slice, ridge: float) -> np.ndarray:
        turned, gains = self._images[rows] @ self._vectors, 1 / (self._values + ridge)
        leverage = (np.square(turned) @ gains)[:, None]
        return ((turned * gains) @ self._moments - leverage * self._texts[rows]) / (1 - leverage)


def predicted_share(images: np.ndarray, texts: np.ndarray, training: Training) -> float:
    """How much of the variance on the texts' main axes the images predict, from 0 to 1."""
    rows = sample(len(images), _PAIRS, training.rng)
    main = texts[rows, :_MAIN_AXES] - texts[rows, :_MAIN_AXES].mean(axis=0)
    regression = _Regression(images[rows], main, training.tick)
    least = total = max(float(np.square(main).sum()), 1e-12)
    for ridge in (0.25, 1.0, 4.0, 16.0):
        least = min(least, float(np.square(main - regression.left_out(slice(None), ridge)).sum()))
    return 1 - least / total


def caption_fits(
    images: np.ndarray, texts: Any, *, histograms: bool = False, progress: Progress = silent
) -> np.ndarray:
    """The cosine of each text with what the other pairs predict for its image; NaN if it is empty.

    A trained metric has learned its own pairs, wrong ones too, so it is a poor judge of them.
    """
    stage = Step("Checking captions")
    run = Training(images, checked_texts(texts), np.random.default_rng(0), progress, step=stage)
    points = ImageSpace.fit(run, histograms).project(run)
    words = TextSpace.fit(run).project(run.texts, run)
    regression, fits = _Regression(points, words, run.tick), np.empty(len(images), np.float32)
    for part in chunks(len(images)):
        run.tick()
        fits[part] = (unit(regression.left_out(part, 1.0)) * words[part]).sum(axis=1)
    return np.where(words.any(axis=1), fits, np.nan)


# The directions in which images and their texts vary together.


@dataclass(frozen=True)
class Canonical:
    """Axes in the space of the first points, with their squared correlations, highest first."""

    axes: np.ndarray
    squared_correlations: np.ndarray


def canonical_axes(
    points: np.ndarray, others: np.ndarray, ridge: float, count: int, tick: Tick
) -> Canonical:
    """Both must be centred. `ridge` is in units of the mean eigenvalue."""
    own, theirs = _whitening(points, ridge), _whitening(others, ridge)
    tick()
    cross = own.T @ (points.T @ others) @ theirs
    squared_correlations, axes = eigenpairs(cross @ cross.T, count)
    return Canonical(own @ axes, squared_correlations)


def _whitening(points: np.ndarray, ridge: float) -> np.ndarray:
    values, vectors = eigenpairs(points.T @ points, points.shape[1])
    return vectors / np.sqrt(values + ridge * values.sum() / points.shape[1])

"""The compact image and text coordinates from which every learned method starts."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dtgui.batches import chunks
from dtgui.learners.base import FEWEST_IMAGES, CannotLearn, Training, checked_texts
from dtgui.learners.linalg import Tick, eigenpairs, principal_axes, row_lengths, sample, unit_rows
from dtgui.learners.transform_graph import OPS, GraphBuilder, unit
from dtgui.parallel import single_threaded_libraries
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
_RIDGES = (0.25, 1.0, 4.0, 16.0)
_LOOK_AXES = 128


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

    def widened(self, rng: np.random.Generator) -> Self:
        """With random axes for what new images have and a few training images lack.

        N images span only N − 1 axes. A random projection of the rest keeps its distances.
        """
        features, axes = self.projection.shape
        spare = min(features, IMAGE_AXES) - axes
        if spare <= 0:
            return self
        basis, drawn = unit(self.projection.T), rng.standard_normal((features, spare), np.float32)
        rest = np.linalg.qr(drawn - basis.T @ (basis @ drawn))[0]
        scale = np.float32((features - axes) / spare) ** 0.5
        return replace(self, projection=np.hstack([self.projection, scale * rest]))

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
        written = np.flatnonzero(training.has_text)
        if not written.size:
            raise CannotLearn(SAME_TEXTS)
        chosen = written[sample(len(written), AXES_SAMPLE, training.rng)]
        rows = unit_rows(training.all_texts[chosen])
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


def text_space_if_any(training: Training) -> TextSpace | None:
    """None if the texts tell no two images apart, so that the pictures alone must teach."""
    if len(training.pairs) >= FEWEST_IMAGES:
        with suppress(CannotLearn):
            return TextSpace.fit(training)
    return None


def main_looks(images: np.ndarray) -> np.ndarray:
    """Unit rows that describe images as a text would: their leading axes, evened out further."""
    main = images[:, :_LOOK_AXES]
    return unit(main * np.maximum(main.var(axis=0), 1e-12) ** -0.25)


# Predicting an image's text from the image, by ridge regression.


class _Regression:
    """From unit-length images to texts, with an intercept, for any ridge."""

    def __init__(self, images: np.ndarray, texts: np.ndarray, rows: np.ndarray, tick: Tick) -> None:
        self._images, self._texts, self._count = images, texts, len(rows)
        gram = np.zeros((images.shape[1], images.shape[1]))
        moments = np.zeros((images.shape[1], texts.shape[1]))
        self._centre, self.mean = images[rows].mean(axis=0), texts[rows].mean(axis=0)
        for part in chunks(len(rows)):
            tick()
            centred = images[rows[part]] - self._centre
            gram += centred.T @ centred
            moments += centred.T @ texts[rows[part]]
        values, vectors = np.linalg.eigh(gram)
        self._values, self._vectors = values.astype(np.float32), vectors.astype(np.float32)
        self._moments = (vectors.T @ moments).astype(np.float32)

    def predicted(self, rows: np.ndarray, ridge: float) -> np.ndarray:
        """How the texts of these images should differ from the mean text."""
        return self._turned(rows) / (self._values + ridge) @ self._moments

    def left_out(self, rows: np.ndarray, ridge: float) -> np.ndarray:
        """The same for images that it learned from, each as if it had been left out."""
        turned, gains = self._turned(rows), 1 / (self._values + ridge)
        leverage = (np.square(turned) @ gains)[:, None] + 1 / self._count
        own = self._texts[rows] - self.mean
        return ((turned * gains) @ self._moments - leverage * own) / (1 - leverage)

    def _turned(self, rows: np.ndarray) -> np.ndarray:
        return (self._images[rows] - self._centre) @ self._vectors


def predicted_share(
    images: np.ndarray, texts: np.ndarray, pairs: np.ndarray, training: Training
) -> float:
    """The evidence for the texts: the leave-one-out R² of their main axes, from 0 to 1."""
    rows = pairs[sample(len(pairs), _PAIRS, training.rng)]
    regression = _Regression(images, texts[:, :_MAIN_AXES], rows, training.tick)
    main = texts[rows, :_MAIN_AXES] - regression.mean
    least = total = max(float(np.square(main).sum()), 1e-12)
    for ridge in _RIDGES:
        least = min(least, float(np.square(main - regression.left_out(rows, ridge)).sum()))
    return 1 - least / total


def fill_in_texts(images: np.ndarray, texts: np.ndarray, training: Training) -> None:
    """Give each image without text the row that the pairs predict for it.

    It is not scaled up: the less the pairs say about such an image, the shorter its row.
    """
    blank = np.flatnonzero(~training.has_text[: len(images)])
    if blank.size:
        regression = _Regression(images, texts, training.pairs, training.tick)
        for part in chunks(len(blank)):
            training.tick()
            texts[blank[part]] = regression.predicted(blank[part], 1.0)


def caption_fits(
    images: np.ndarray, texts: Any, *, histograms: bool = False, progress: Progress = silent
) -> np.ndarray:
    """The cosine of each text with what the other pairs predict for its image; NaN if it is empty.

    A trained metric has learned its own pairs, wrong ones too, so it is a poor judge of them.
    """
    stage = Step("Checking captions")
    run = Training(images, checked_texts(texts), np.random.default_rng(0), progress, step=stage)
    with single_threaded_libraries:
        points = ImageSpace.fit(run, histograms).project(run)
        words = TextSpace.fit(run).project(run.texts, run)
        fits, rows = np.empty(len(images), np.float32), np.arange(len(images))
        regression = _Regression(points, words, rows, run.tick)
        for part in chunks(len(images)):
            run.tick()
            fits[part] = (unit(regression.left_out(rows[part], 1.0)) * words[part]).sum(axis=1)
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

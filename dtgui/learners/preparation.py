"""The compact image and text coordinates from which every learned method starts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.linalg import chunks, principal_axes, row_lengths, sample, unit_rows
from dtgui.learners.training import CannotLearn, Training
from dtgui.learners.transform_graph import OPS, unit

IMAGE_AXES = 384
TEXT_AXES = 256
# Principal axes settle long before this many rows; every row is then projected on them.
AXES_SAMPLE = 8192
SAME_TEXTS = (
    "The training images' texts all say the same, so nothing can be learned. "
    "Give different images different words."
)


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

"""Canonical correlation analysis between images and their texts."""

from typing import Any

import numpy as np

from dtgui.metrics.embedding import Embedding
from dtgui.metrics.learner import MetricLearner
from dtgui.metrics.linalg import eigenpairs
from dtgui.metrics.preparation import ImageSpace, TextSpace
from dtgui.metrics.program import Program
from dtgui.metrics.training import UNRELATED, CannotLearn, Training
from dtgui.progress import Progress


class CanonicalCorrelation(MetricLearner):
    """Axes are weighted by squared correlation. `ridge` is in units of the mean eigenvalue."""

    def __init__(
        self,
        *,
        ridge: float = 1.0,
        n_components: int = 64,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.ridge = ridge
        self.n_components = n_components
        self.histograms = histograms
        self.progress = progress
        self.random_state = random_state

    def _learn(self, training: Training) -> Embedding:
        space = ImageSpace.fit(training, self.histograms)
        images = space.project(training)
        texts = TextSpace.fit(training).project(training.texts, training)
        training.learning(0, 1)
        mean = images.mean(axis=0)
        images -= mean
        texts -= texts.mean(axis=0)
        from_images, from_texts = self._whitening(images), self._whitening(texts)
        training.tick()
        cross = from_images.T @ (images.T @ texts) @ from_texts
        squared_correlations, axes = eigenpairs(cross @ cross.T, self.n_components)
        if not axes.size:
            raise CannotLearn(UNRELATED)
        program = Program()
        centred = program.step("add", space.write(program), -mean)
        projected = program.step("matmul", centred, from_images @ axes * squared_correlations)
        program.step("unit", projected, name="vector")
        training.learning(1, 1)
        return program.finished()

    def _whitening(self, points: np.ndarray) -> np.ndarray:
        values, vectors = eigenpairs(points.T @ points, points.shape[1])
        return vectors / np.sqrt(values + self.ridge * values.sum() / points.shape[1])


# The class cannot bear this name: scikit-learn's checks would take it for their own CCA.
CCA = CanonicalCorrelation

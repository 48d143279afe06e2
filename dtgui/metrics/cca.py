"""Canonical correlation analysis between images and their texts."""

from typing import Any

from dtgui.metrics.canonical import canonical_axes
from dtgui.metrics.embedding import Embedding
from dtgui.metrics.learner import MetricLearner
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
        found = canonical_axes(images, texts, self.ridge, self.n_components, training.tick)
        if not found.axes.size:
            raise CannotLearn(UNRELATED)
        program = Program()
        centred = program.step("add", space.write(program), -mean)
        projected = program.step("matmul", centred, found.axes * found.squared_correlations)
        program.step("unit", projected, name="vector")
        training.learning(1, 1)
        return program.finished()


# The class cannot bear this name: scikit-learn's checks would take it for their own CCA.
CCA = CanonicalCorrelation

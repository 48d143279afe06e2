"""Canonical correlation analysis between images and their texts."""

from typing import Any

from dtgui.learners.base import MetricLearner
from dtgui.learners.canonical import canonical_axes
from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.preparation import ImageSpace, TextSpace
from dtgui.learners.training import UNRELATED, CannotLearn, Training
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress


class CanonicalCorrelation(MetricLearner):
    """The directions in which images and texts vary together, weighted by squared correlation.

    Parameters
    ----------
    ridge : float, default=1.0
        Higher trusts faint image detail less. In units of the mean eigenvalue.
    n_components : int, default=64
        How many directions are kept.
    histograms, progress, random_state
        As for `MetricLearner`.
    """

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
        super().__init__(histograms=histograms, progress=progress, random_state=random_state)

    def _learn(self, training: Training) -> TransformGraph:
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
        program = GraphBuilder()
        centred = program.step("add", space.write(program), -mean)
        projected = program.step("matmul", centred, found.axes * found.squared_correlations)
        program.step("unit", projected, name="vector")
        training.learning(1, 1)
        return program.finished()


# The class cannot bear this name: scikit-learn's checks would take it for their own CCA.
CCA = CanonicalCorrelation

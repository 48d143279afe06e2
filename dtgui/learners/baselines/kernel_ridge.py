"""Kernel ridge regression from an image to its text."""

from typing import Any

import numpy as np

from dtgui.learners.base import MetricLearner
from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.linalg import conjugate_gradients, gaussian
from dtgui.learners.preparation import ImageSpace, TextSpace
from dtgui.learners.training import Training
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress

MOST_PAIRS = 4000


class KernelRidge(MetricLearner):
    """Images are as near as the texts that are predicted for them.

    Parameters
    ----------
    ridge : float, default=0.3
        Higher trusts each single pair less.
    sharpness : float, default=2.0
        The image kernel is exp(sharpness · (cos − 1)).
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    def __init__(
        self,
        *,
        ridge: float = 0.3,
        sharpness: float = 2.0,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.ridge = ridge
        self.sharpness = sharpness
        super().__init__(histograms=histograms, progress=progress, random_state=random_state)

    def _learn(self, training: Training) -> TransformGraph:
        space = ImageSpace.fit(training, self.histograms)
        pairs = training.capped_pairs(MOST_PAIRS, "Kernel ridge")
        images = space.project(training)[pairs]
        texts = TextSpace.fit(training).project(training.texts[pairs], training)
        training.learning(0, 1)
        kernel = gaussian(images, self.sharpness)
        kernel[np.diag_indices(len(kernel))] += self.ridge
        times = kernel.dot
        weights = conjugate_gradients(times, texts - texts.mean(axis=0), training.tick)
        program = GraphBuilder()
        likeness = program.gaussian(space.write(program), images, self.sharpness)
        program.step("unit", program.step("matmul", likeness, weights), name="vector")
        training.learning(1, 1)
        return program.finished()

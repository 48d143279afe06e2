"""Heterogeneous transfer learning (Zhu et al., 2011), reconstructed from its description."""

from typing import Any

import numpy as np

from dtgui.learners.base import MetricLearner
from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.linalg import eigenpairs
from dtgui.learners.preparation import ImageSpace, TextSpace
from dtgui.learners.training import UNRELATED, CannotLearn, Training
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress


class HTL(MetricLearner):
    """Factorises the image-word matrix G = U Vᵀ jointly with the text-word matrix F = W Vᵀ.

    An image x becomes x U.

    Parameters
    ----------
    n_components : int, default=50
        How many shared factors are kept.
    text_weight : float, default=0.25
        The weight of F beside G, both at unit norm.
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    def __init__(
        self,
        *,
        n_components: int = 50,
        text_weight: float = 0.25,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.text_weight = text_weight
        super().__init__(histograms=histograms, progress=progress, random_state=random_state)

    def _learn(self, training: Training) -> TransformGraph:
        space = ImageSpace.fit(training, self.histograms)
        images = space.project(training)
        texts = TextSpace.fit(training).project(training.all_texts, training)
        training.learning(0, 1)
        cooccurrence = images.T @ texts[: len(images)]
        # The right singular vectors of G stacked on F, from the sum of their Gram matrices.
        grams = [matrix.T @ matrix for matrix in (cooccurrence, texts)]
        paired, alone = (gram / max(float(np.trace(gram)), 1e-30) for gram in grams)
        values, words = eigenpairs(paired + self.text_weight * alone, self.n_components)
        if not values.size:
            raise CannotLearn(UNRELATED)
        program = GraphBuilder()
        factors = cooccurrence @ words / np.sqrt(values)
        program.step("unit", program.step("matmul", space.write(program), factors), name="vector")
        training.learning(1, 1)
        return program.finished()

"""KML-DML (Qi, Hua and Zhang, 2009), reconstructed from its description."""

from typing import Any

import numpy as np

from dtgui.learners.base import MetricLearner
from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.linalg import (
    gaussian,
    laplacian,
    leading_eigenpairs,
    neighbour_graph,
)
from dtgui.learners.preparation import ImageSpace, TextSpace
from dtgui.learners.training import UNRELATED, CannotLearn, Training
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress

MOST_PAIRS = 4000
AXES = 400
NEIGHBOURS = 10


class KMLDML(MetricLearner):
    """Shrinks the kernel principal axes along which images with like texts differ.

    Parameters
    ----------
    text_weight : float, default=10000
        How strongly images with like texts are drawn together.
    image_weight : float, default=0
        How strongly images that look alike are drawn together.
    sharpness : float, default=2.0
        The image kernel is exp(sharpness · (cos − 1)).
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    def __init__(
        self,
        *,
        text_weight: float = 1e4,
        image_weight: float = 0.0,
        sharpness: float = 2.0,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.text_weight = text_weight
        self.image_weight = image_weight
        self.sharpness = sharpness
        super().__init__(histograms=histograms, progress=progress, random_state=random_state)

    def _learn(self, training: Training) -> TransformGraph:
        space = ImageSpace.fit(training, self.histograms)
        pairs = training.rng.permutation(training.capped_pairs(MOST_PAIRS, "KML-DML"))
        images = space.project(training)[pairs]
        texts = TextSpace.fit(training).project(training.texts[pairs], training)
        training.learning(0, 2)
        kernel = gaussian(images, self.sharpness)
        mean = kernel.mean(axis=0)
        kernel -= mean
        kernel -= kernel.mean(axis=1, keepdims=True)
        times = kernel.dot
        values, vectors = leading_eigenpairs(times, len(kernel), AXES, training.rng, training.tick)
        if not values.size:
            raise CannotLearn(UNRELATED)
        to_axes = (vectors - vectors.mean(axis=0)) / np.sqrt(values)
        features = times(to_axes)
        training.learning(1, 2)
        graph = self.text_weight * laplacian(neighbour_graph(texts, NEIGHBOURS, training.tick))
        if self.image_weight:
            graph += self.image_weight * laplacian(
                neighbour_graph(images, NEIGHBOURS, training.tick)
            )
        spreads, directions = np.linalg.eigh(features.T @ (graph @ features))
        root = directions / np.sqrt(1 + np.maximum(spreads, 0))
        program = GraphBuilder()
        likeness = program.gaussian(space.write(program), images, self.sharpness)
        projected = program.step("matmul", program.step("add", likeness, -mean), to_axes @ root)
        program.step("unit", projected, name="vector")
        training.learning(2, 2)
        return program.finished()

"""The methods that Distance Transfer is compared with."""

from typing import Any, Self

import numpy as np

from dtgui.learners.base import UNRELATED, CannotLearn, MetricLearner, Training
from dtgui.learners.linalg import (
    conjugate_gradients,
    eigenpairs,
    gaussian,
    laplacian,
    leading_eigenpairs,
    neighbour_graph,
)
from dtgui.learners.preparation import (
    ImageSpace,
    canonical_axes,
    fill_in_texts,
    main_looks,
    text_space_if_any,
)
from dtgui.learners.transform_graph import GraphBuilder, TransformGraph, identity, unit
from dtgui.progress import Progress, silent

MOST_PAIRS = 4000
AXES = 400
NEIGHBOURS = 10


class Euclidean(MetricLearner):
    """Learns nothing. It takes the other methods' arguments so that it can stand in for them.

    Parameters
    ----------
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    needs_text = False

    def fit(self, X: Any, y: Any = None, *, landmarks: Any = None) -> Self:
        images = self._checked_images(X, reset=True)
        self._check_values(
            Training(images, None, np.random.default_rng(0), self.progress or silent)
        )
        self.embedding_ = identity(images.shape[1])
        self.notes_ = []
        return self


def _prepared(training: Training, histograms: bool) -> tuple[ImageSpace, np.ndarray, np.ndarray]:
    """The images' space, their points, and a description for each row of `all_texts`.

    As in Distance Transfer, an image without text gets a predicted one, and its looks stand beside
    it. The looks count by the share of such images, so on pairs alone a method is as published.
    """
    space, text_space = ImageSpace.fit(training, histograms), text_space_if_any(training)
    images = space.project(training)
    if text_space is None:
        return space, images, main_looks(images)
    texts = text_space.project(training.all_texts, training)
    if blank_share := 1 - len(training.pairs) / len(images):
        fill_in_texts(images, texts, training)
        looks = np.pad(main_looks(images), ((0, len(texts) - len(images)), (0, 0)))
        texts = unit(np.hstack([texts, blank_share**0.5 * looks]))
    return space, images, texts


# KML-DML (Qi, Hua and Zhang, 2009), reconstructed from its description.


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

    needs_text = False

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
        space, images, texts = _prepared(training, self.histograms)
        rows = training.rng.permutation(training.capped(len(images), MOST_PAIRS, "KML-DML"))
        images, texts = images[rows], texts[rows]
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


# Heterogeneous transfer learning (Zhu et al., 2011), reconstructed from its description.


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

    needs_text = False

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
        space, images, texts = _prepared(training, self.histograms)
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


# Canonical correlation analysis between images and their texts.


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

    needs_text = False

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
        space, images, texts = _prepared(training, self.histograms)
        texts = texts[: len(images)]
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


# Kernel ridge regression from an image to its text.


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

    needs_text = False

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
        space, images, texts = _prepared(training, self.histograms)
        rows = training.capped(len(images), MOST_PAIRS, "Kernel ridge")
        images, texts = images[rows], texts[rows]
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

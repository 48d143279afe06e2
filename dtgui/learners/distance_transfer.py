"""Distance Transfer (Qi, Aggarwal and Huang, 2012)."""

from math import ceil
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from dtgui.batches import chunks
from dtgui.learners.base import CannotLearn, MetricLearner, Training, checked_texts
from dtgui.learners.linalg import sample
from dtgui.learners.transfer.contrastive import fit_contrastive
from dtgui.learners.transfer.objective import (
    MOST_LANDMARKS,
    TransferOptions,
    check_kernel,
    kernel_root,
)
from dtgui.learners.transfer.published import fit_published
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress

OBJECTIVES = {"contrastive": fit_contrastive, "published": fit_published}


class DistanceTransfer(MetricLearner):
    """Images are as near as the landmark texts that are relevant to them.

    It learns from every image, with or without text. After `fit`, `landmark_rows_` numbers the
    landmark texts among the rows of `y` and then of `landmarks`, `topic_landmarks_` places each
    on the latent topics, `objective_curve_` has the objective after each step and `epsilon_` the
    final ε.

    Parameters
    ----------
    kernel : {"cosine", "linear"}, callable or matrix, default="cosine"
        Compares landmarks. A function takes two sets of text features; a matrix covers the rows
        of `y` and then of `landmarks`.
    objective : {"contrastive", "published"}, default="contrastive"
        The corrected objective, or the paper's as printed.
    centre : bool, default=False
        Centre the features, which stops the published objective from collapsing.
    regularisation : float, default=0.03
        λ, as a share of the value at which nothing is learned. Higher keeps fewer topics.
    eta : float, default=0
        How strongly images that look alike are held together, whatever their texts say.
    epsilon : float, default=0
        The share of texts thought not to belong to their image.
    n_landmarks : int, default=2000
        The most texts and pictures that an image is described by.
    smoothing : float, default=0.75
        How much each text borrows from the pairs most like it.
    picture_weight : float, default=0.8
        How much a landmark's own picture counts beside its words.
    sharpness : float, default=2.0
        Higher describes an image by its few best landmarks, lower by many.
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    needs_text = False

    def __init__(
        self,
        *,
        kernel: Any = "cosine",
        objective: str = "contrastive",
        centre: bool = False,
        regularisation: float = 0.03,
        eta: float = 0.0,
        epsilon: float = 0.0,
        n_landmarks: int = 2000,
        smoothing: float = 0.75,
        picture_weight: float = 0.8,
        sharpness: float = 2.0,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.objective = objective
        self.centre = centre
        self.regularisation = regularisation
        self.eta = eta
        self.epsilon = epsilon
        self.n_landmarks = n_landmarks
        self.smoothing = smoothing
        self.picture_weight = picture_weight
        self.sharpness = sharpness
        super().__init__(histograms=histograms, progress=progress, random_state=random_state)

    def pair_scores(self, X: Any, y: Any) -> np.ndarray:
        """xᵀ S y for each image and its text: higher fits better."""
        check_is_fitted(self, "embedding_")
        if self._text_points is None:
            raise CannotLearn("It learned from the pictures alone, so it cannot score texts.")
        texts = checked_texts(y)
        if texts.shape != (len(X), self._n_text_features):
            raise CannotLearn(
                f"Each of the {len(X)} images needs a text of {self._n_text_features} features, "
                f"but the texts have the shape {texts.shape}."
            )
        topics = self.embedding_.apply(X, stop="topics")
        for part in chunks(len(topics)):
            topics[part] *= self._text_points(texts[part]) @ self._topic_axes
        return topics.sum(axis=1)

    def _learn(self, training: Training) -> TransformGraph:
        rows, root = self._landmarks(training)
        options = TransferOptions(
            linear=root is None and self.kernel == "linear",
            root=root,
            landmark_rows=rows,
            centre=self.centre,
            regularisation=float(self.regularisation),
            eta=float(self.eta),
            epsilon=float(self.epsilon),
            smoothing=float(self.smoothing),
            picture_weight=float(self.picture_weight),
            sharpness=float(self.sharpness),
        )
        model = OBJECTIVES[self.objective](training, options, self.histograms)
        has_text = training.has_text[rows]
        self.landmark_rows_ = rows[has_text]
        self.topic_landmarks_ = model.topics.landmarks[has_text]
        self.objective_curve_, self.epsilon_ = model.objective_curve, model.epsilon
        self._text_points, self._topic_axes = model.text_points, model.topics.from_texts
        self._n_text_features = training.all_texts.shape[1]
        return model.embedding

    def _landmarks(self, training: Training) -> tuple[np.ndarray, np.ndarray | None]:
        """The landmarks' rows, and the root of the kernel between them if it is the user's own."""
        check_kernel(self.kernel, len(training.has_text))
        texts, blank = np.flatnonzero(training.has_text), np.flatnonzero(~training.has_text)
        most, rng = self.n_landmarks, training.rng
        if isinstance(self.kernel, str):
            if self.objective == "published":
                blank = blank[:0]
            # In proportion, but texts get half of the places if they can fill them.
            share = max(0.5, len(texts) / max(len(texts) + len(blank), 1))
            texts = texts[sample(len(texts), max(ceil(share * most), most - len(blank)), rng)]
            return np.union1d(texts, blank[sample(len(blank), most - len(texts), rng)]), None
        if not texts.size:
            raise CannotLearn("A kernel of your own compares texts, and there are none.")
        if min(len(texts), most) > MOST_LANDMARKS:
            training.notes.append(
                "A kernel of your own is formed whole, so it has "
                f"a random {MOST_LANDMARKS:,} of the {len(texts):,} texts as landmarks."
            )
        rows = texts[sample(len(texts), min(most, MOST_LANDMARKS), rng)]
        return rows, kernel_root(self.kernel, rows, training)

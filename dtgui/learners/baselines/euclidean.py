"""ED, the baseline: Euclidean distance on the image features as they are."""

from typing import Any, Self

import numpy as np
from sklearn.utils import Tags

from dtgui.learners.base import MetricLearner
from dtgui.learners.graph_builder import identity
from dtgui.learners.training import Training
from dtgui.progress import silent


class Euclidean(MetricLearner):
    """Learns nothing. It takes the other methods' arguments so that it can stand in for them.

    Parameters
    ----------
    histograms, progress, random_state
        As for `MetricLearner`.
    """

    def fit(self, X: Any, y: Any = None, *, landmarks: Any = None) -> Self:
        images = self._checked_images(X, reset=True)
        self._check_values(
            Training(images, None, np.random.default_rng(0), self.progress or silent)
        )
        self.embedding_ = identity(images.shape[1])
        self.notes_ = []
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

"""What both objectives are given, and what they give back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.training import UNRELATED, CannotLearn
from dtgui.learners.transform_graph import TransformGraph

_FAINT = 1e-3  # A singular value this far under the largest is rounding, not a topic.


@dataclass(frozen=True)
class TransferOptions:
    """The estimator's settings. `root` is that of the user's own kernel, if there is one."""

    linear: bool
    root: np.ndarray | None
    landmark_rows: np.ndarray
    centre: bool
    regularisation: float
    eta: float
    epsilon: float
    smoothing: float
    picture_weight: float
    sharpness: float


@dataclass(frozen=True)
class LatentTopics:
    """S = from_images · from_textsᵀ, strongest topic first. `landmarks` is Y · from_texts."""

    from_images: np.ndarray
    from_texts: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def of(cls, S: np.ndarray, landmarks: np.ndarray) -> Self:
        left, values, right = np.linalg.svd(S, full_matrices=False)
        if not values[0] > 0:
            raise CannotLearn(UNRELATED)
        kept = values > _FAINT * values[0]
        places = landmarks @ right[kept].T
        # An SVD leaves signs open. A topic points to where a few texts stand out.
        signs = np.where((places**3).sum(axis=0) < 0, -1, 1).astype(S.dtype)
        return cls(left[:, kept] * values[kept] * signs, right[kept].T * signs, places * signs)

    def write(self, program: GraphBuilder, images: str, bias: float, sharpness: float = 1.0) -> str:
        """Append the values "topics" and "relevance", and return the scores between them."""
        topics = program.step("matmul", images, self.from_images, name="topics")
        scores = program.step("matmul", topics, sharpness * self.landmarks.T)
        scores = program.step("add", scores, bias)
        program.step("sigmoid", scores, name="relevance")
        return scores


@dataclass(frozen=True)
class Model:
    """`text_points` takes text features to the space that S multiplies on the right."""

    embedding: TransformGraph
    topics: LatentTopics
    text_points: Callable[[Any], np.ndarray]
    objective_curve: list[float]
    epsilon: float

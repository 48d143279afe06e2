"""What a classifier is told of images, and of the answers that people have given."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dtgui.learners.linalg import Tick, principal_axes
from dtgui.learners.transform_graph import unit

MOST_AXES = 384


class Clues(NamedTuple):
    points: np.ndarray  # images by axes, from a `JointSpace`
    names: np.ndarray  # images by categories by 2: how well each name fits, zero-shot and in words
    mentions: np.ndarray  # images by categories: the one that the image's own text names, if any

    def take(self, rows: np.ndarray | slice) -> "Clues":
        return Clues(*(array[rows] for array in self))

    def joined(self, other: "Clues") -> "Clues":
        return Clues(*map(np.concatenate, zip(self, other, strict=True)))


class Answers(NamedTuple):
    """Images of which something is known. `yes` and `no` are images by categories."""

    clues: Clues
    as_unseen: Clues  # the same, as they would be had the metric not been trained on them
    yes: np.ndarray
    no: np.ndarray
    from_caption: np.ndarray  # rows that nobody labelled, whose text names a category


@dataclass(frozen=True)
class JointSpace:
    """Several views of an image side by side, such as its features and its learned vector."""

    means: list[np.ndarray]
    axes: np.ndarray

    @classmethod
    def fit(cls, views: list[np.ndarray], tick: Tick) -> Self:
        means = [view.mean(axis=0) for view in views]
        joined = _side_by_side(views, means)
        origin = np.zeros(joined.shape[1], np.float32)
        _, axes = principal_axes(joined, origin, MOST_AXES, np.random.default_rng(0), tick)
        return cls(means, axes.astype(np.float32))

    def points(self, views: list[np.ndarray]) -> np.ndarray:
        return _side_by_side(views, self.means) @ self.axes


def _side_by_side(views: list[np.ndarray], means: list[np.ndarray]) -> np.ndarray:
    units = [unit(view - mean) for view, mean in zip(views, means, strict=True)]
    return np.hstack(units) / np.float32(np.sqrt(len(views)))

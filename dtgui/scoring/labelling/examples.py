"""Evidence from examples: ridge regression from an image's point to its categories."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from dtgui.learners.linalg import Tick
from dtgui.scoring.labelling.clues import Answers, Clues

RIDGE = 0.5
FOLDS = 5
LEAST_CONFIDENCE = 1e-20  # so that 0 is left for what a person has rejected


class Ridge:
    """For fixed points, each with a weight, and any targets."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, ridge: float) -> None:
        self._weighted = points.T * weights.astype(np.float32)
        gram = (self._weighted @ points).astype(np.float64)
        self._factor = cho_factor(gram + ridge * np.eye(len(gram)))

    def coefficients(self, targets: np.ndarray) -> np.ndarray:
        moments = self._weighted @ targets.astype(np.float32)
        return cho_solve(self._factor, moments).astype(np.float32)


@dataclass(frozen=True)
class Likeness:
    """How like each category's examples an image is: about 1 for its own, and 0 for the others."""

    coefficients: np.ndarray  # axes by categories
    from_names: np.ndarray  # categories by 2: what stands in where a category has no example

    @classmethod
    def fit(cls, answers: Answers, rows: np.ndarray, sample: Clues) -> Self:
        """Learn from the answers in `rows`. `sample` is of the collection."""
        points, yes, no = answers.clues.points[rows], answers.yes[rows], answers.no[rows]
        weights, settled = balancing_weights(yes), yes.any(axis=1) | no.all(axis=1)
        coefficients = Ridge(points[settled], weights[settled], RIDGE).coefficients(yes[settled])
        if not settled.all():  # a “no” alone says nothing of the other categories
            targets = np.where(settled[:, None] | no, yes, points @ coefficients)
            coefficients = Ridge(points, weights, RIDGE).coefficients(targets)
        shown, from_names = yes.any(axis=0), np.zeros((yes.shape[1], 2), np.float32)
        if shown.any() and not shown.all():
            scores = sample.points @ coefficients[:, shown]
            fits = sample.names[:, shown].reshape(-1, 2)
            from_names[~shown] = np.maximum(np.linalg.lstsq(fits, scores.ravel())[0], 0)
        return cls(coefficients, from_names)

    def evidence(self, clues: Clues) -> np.ndarray:
        """Images by categories by 3: the two fits of the name, and the likeness."""
        likeness = clues.points @ self.coefficients + np.vecdot(clues.names, self.from_names)
        return np.dstack([clues.names, likeness])


class LeftOut:
    """The evidence about each answer, from the examples in the other folds alone."""

    def __init__(self, answers: Answers, sample: Clues, tick: Tick) -> None:
        given, yes = ~answers.from_caption, answers.yes
        fold_of = np.empty(len(yes), int)
        fold_of[np.lexsort([yes.argmax(axis=1), given])] = np.arange(len(yes)) % FOLDS
        self.evidence = np.zeros((*yes.shape, 3), np.float32)
        self.folds: list[tuple[np.ndarray, Likeness]] = []
        for inside in (fold_of == fold for fold in range(FOLDS)):
            tick()
            likeness = Likeness.fit(answers, given & ~inside, sample)
            self.evidence[inside] = likeness.evidence(answers.as_unseen.take(inside))
            self.folds.append((inside, likeness))
        # A category's only example is no fair test: without it, there is nothing to be like.
        self.fair = given & ~(yes & (yes[given].sum(axis=0) == 1)).any(axis=1)


def balancing_weights(yes: np.ndarray) -> np.ndarray:
    """People label one category at a time, so thousands of examples must not drown out a few."""
    counts = yes.sum(axis=0)
    most = 4 * np.median(counts[counts > 0]) if counts.any() else 1
    weights = (yes * np.minimum(most / np.maximum(counts, 1), 1)).max(axis=1)
    return np.where(weights > 0, weights, 1)


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's highest scores, best first."""
    count = min(count, scores.shape[1])
    chosen = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(scores, chosen, axis=1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, axis=1)

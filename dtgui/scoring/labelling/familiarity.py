"""Whether an image belongs to the category that suits it best, or to one that nobody named."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from dtgui.scoring.labelling.examples import Ridge

# Scores here are relative: 1 is what a category's clear members get, and 0 the average image.
_CLEAR, _STRANGE = 0.75, 0.35
# Log-odds of belonging: the score, nearness to the clear members, the strangers' log-odds, and 1.
WEIGHTS = (6.0, 6.0, -0.8, -8.0)
_FEWEST_STRANGERS = 0.01


@dataclass(frozen=True)
class Familiarity:
    """The more images are far from every category, the nearer one must be to count as a member."""

    typical_scores: np.ndarray
    directions: np.ndarray  # axes by categories: where each one's clear members lie
    strangers: float  # the share of the collection that seems to have no category

    @classmethod
    def fit(cls, points: np.ndarray, scores: np.ndarray, ridge: Ridge, named: np.ndarray) -> Self:
        """`ridge` is over `points`. `named` are left-out scores of images that have a category."""
        best = scores == scores.max(axis=1, keepdims=True)
        typical = _typical(scores, best)
        directions = ridge.coefficients(best * expit(15 * (scores / typical - _CLEAR)))
        directions /= _typical(points @ directions, best)
        # Where the categories are hard to see, even their members often look strange.
        strange, by_chance = (
            ((one / typical).max(axis=1) < _STRANGE).sum() / (len(one) + 1)
            for one in (scores, named)
        )
        strangers = max((strange - by_chance) / (1 - by_chance), 0)
        return cls(typical, directions, min(strangers + _FEWEST_STRANGERS, 0.95))

    def evidence(self, points: np.ndarray, scores: np.ndarray) -> list:
        return [scores / self.typical_scores, points @ self.directions, logit(self.strangers), 1]

    def of(self, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Images by categories."""
        evidence = self.evidence(points, scores)
        return expit(sum(weight * one for weight, one in zip(WEIGHTS, evidence, strict=True)))


def _typical(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """A mean that favours high scores, as most images nearest to a category may be strangers."""
    own = np.maximum(scores, 0) * best
    typical = (own**3).sum(axis=0) / np.maximum((own**2).sum(axis=0), 1e-9)
    return np.maximum(typical, max(np.median(typical) / 2, 1e-6))

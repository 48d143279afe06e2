"""Whether an image belongs to the category that suits it best, or to one that nobody named."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from dtgui.scoring.labelling.examples import Ridge

# Scores here are relative: 1 is what a category's clear members get, and 0 the average image.
_CLEAR, _STRANGE = 0.75, 0.35
_USUAL_SCORE = 8.0  # of a clear member, before it is made relative
# The log-odds of belonging start from the share of strangers, and rise with the nearness.
OFFSET, STRANGERS_WEIGHT, FEWEST_STRANGERS = -0.64, 0.9, 0.012
BORDER, STEEPNESS, STEEPNESS_POWER = 0.43, 3.3, 1.3
SCORE_SHARE = 0.25  # of the nearness; the rest is by the directions
ALONE = 1.5


@dataclass(frozen=True)
class Familiarity:
    """The more images are far from every category, the nearer one must be to count as a member."""

    typical_scores: np.ndarray  # of each category's clear members
    directions: np.ndarray  # axes by categories: where those members lie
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
        return cls(typical, directions, np.clip((strange - by_chance) / (1 - by_chance), 0, 0.95))

    def of(self, points: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Images by categories."""
        nearness = (1 - SCORE_SHARE) * points @ self.directions
        nearness += SCORE_SHARE * scores / self.typical_scores
        # With one category, no rival shows how clearly its members stand out.
        clearness = np.median(self.typical_scores) / _USUAL_SCORE if scores.shape[1] > 1 else ALONE
        before = OFFSET - STRANGERS_WEIGHT * logit(self.strangers + FEWEST_STRANGERS)
        return expit(before + STEEPNESS * clearness**STEEPNESS_POWER * (nearness - BORDER))


def _typical(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """A mean that favours high scores, as most images nearest to a category may be strangers."""
    own = np.maximum(scores, 0) * best
    typical = (own**3).sum(axis=0) / np.maximum((own**2).sum(axis=0), 1e-9)
    return np.maximum(typical, max(np.median(typical) / 2, 1e-6))

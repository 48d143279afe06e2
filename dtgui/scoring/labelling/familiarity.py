"""Whether an image belongs to the category that suits it best, or to one that nobody named."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from dtgui.scoring.labelling.examples import Ridge

# Scores here are relative: 1 is what a category's clear members get, and 0 the average image.
_CLEAR, _STRANGE = 0.75, 0.35
_USUAL_LOGIT = 8.0  # of a clear member
BORDER, STEEPNESS, STEEPNESS_POWER = 0.4, 3.3, 2.0
STRANGERS_WEIGHT, FEWEST_STRANGERS, OFFSET = 0.95, 0.002, -0.45


@dataclass(frozen=True)
class Familiarity:
    """The more images are far from every category, the nearer one must be to count as a member."""

    directions: np.ndarray  # axes by categories: where each one's clear members lie
    clearness: float  # how far the members stand out, relative to the usual
    strangers: float  # the share of the collection that seems to have no category

    @classmethod
    def fit(cls, points: np.ndarray, logits: np.ndarray, ridge: Ridge) -> Self:
        """`points` are a sample of the collection, and `ridge` is over them."""
        best = logits == logits.max(axis=1, keepdims=True)
        typical = _typical(logits, best)
        relative = logits / typical
        directions = ridge.coefficients(best * expit(15 * (relative - _CLEAR)))
        directions /= _typical(points @ directions, best)
        strangers = (relative.max(axis=1) < _STRANGE).mean()
        return cls(directions, np.median(typical) / _USUAL_LOGIT, min(strangers, 0.95))

    def of(self, points: np.ndarray) -> np.ndarray:
        """Images by categories."""
        steepness = STEEPNESS * self.clearness**STEEPNESS_POWER
        before = OFFSET - STRANGERS_WEIGHT * logit(self.strangers + FEWEST_STRANGERS)
        return expit(before + steepness * (points @ self.directions - BORDER))


def _typical(scores: np.ndarray, best: np.ndarray) -> np.ndarray:
    """A mean that favours high scores, as most images nearest to a category may be strangers."""
    own = np.maximum(scores, 0) * best
    typical = (own**3).sum(axis=0) / np.maximum((own**2).sum(axis=0), 1e-9)
    return np.maximum(typical, max(np.median(typical) / 2, 1e-6))

"""How far a figure could differ with other pictures and other draws. See docs/method.md.

The pictures fall into random groups, and the figure is worked out again without each group in turn:
a delete-a-group jackknife. The variance between the draws of known examples is added to that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

GROUPS = 20
CONFIDENCE = 0.95


def groups_of(keys: np.ndarray) -> np.ndarray:
    return (keys % np.uint64(GROUPS)).astype(int)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its resamples. The difference of two on the same pictures is a paired one."""

    value: float
    without_group: np.ndarray
    # A row for each category: its part of the figure, in each draw.
    by_draw: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    # For each row, the share of its variance that no number of draws averages out, as they all
    # take their known examples from one pool of pictures.
    overlap: np.ndarray = field(default_factory=lambda: np.empty(0))
    # The variance from one picture more or less. Where no picture is wrong, the next may be.
    least_variance: float = 0.0

    def __sub__(self, other: Self) -> "Estimate":
        return Estimate(
            self.value - other.value,
            self.without_group - other.without_group,
            self.by_draw - other.by_draw,
            self.overlap,
            self.least_variance,
        )

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        shared = 1 + 1 / (len(parts) - 1) if parts[1:] else 1  # one's members are others' outsiders
        return cls(
            float(np.mean([part.value for part in parts])),
            np.mean([part.without_group for part in parts], axis=0),
            np.vstack([part.by_draw for part in parts]) / len(parts),
            np.concatenate([part.overlap for part in parts]) * shared,
            sum(part.least_variance for part in parts) / len(parts) ** 2,
        )

    def interval(self) -> tuple[float, float]:
        error, freedom = self._standard_error()
        margin = float(stdtrit(freedom, (1 + CONFIDENCE) / 2)) * error
        return self.value - margin, self.value + margin

    def p_value(self) -> float:
        """Two-sided, against a true value of 0. It is under 0.05 just if the interval lacks 0."""
        error, freedom = self._standard_error()
        return (
            float(2 * stdtr(freedom, -abs(self.value) / error)) if error else float(not self.value)
        )

    def _standard_error(self) -> tuple[float, float]:
        """With its degrees of freedom, by Welch and Satterthwaite."""
        pictures = (GROUPS - 1) * self.without_group.var()
        draws = self.by_draw.var(axis=1, ddof=1) * (1 / self.by_draw.shape[1] + self.overlap)
        variance = max(float(pictures + draws.sum()), self.least_variance)
        noise = pictures**2 / (GROUPS - 1) + (draws**2).sum() / (self.by_draw.shape[1] - 1)
        return variance**0.5, min(variance**2 / noise, 1e6) if noise else GROUPS - 1


def means_without_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group, the mean of the values outside it; or of all, if it has them all."""
    counts = len(values) - np.bincount(groups, minlength=GROUPS)
    sums = values.sum() - np.bincount(groups, values, GROUPS)
    return np.where(counts, sums / np.maximum(counts, 1), values.mean())

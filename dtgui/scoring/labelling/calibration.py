"""From a person's checks of random proposals to confidences, and to a range for the share right."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri, softmax

from dtgui.batches import evenly_spaced_rows

# What is expected before any check, as the centre and scale of Student's t distribution.
LOG_SLOPE, INTERCEPT = (0.2, 0.5), (0.5, 1.5)
LOG_SHORTFALL = (-4.5, 1.3)  # of the ceiling from 1: some sure labels are wrong in any collection
FREEDOM = 4  # its heavy tails let the checks overrule it
TAIL = 0.01  # left out at each end of a range. It is small, as the curve's shape is a guess too
MOST_CHECKS = 1000
_GRID = np.linspace(-4, 4, 41)  # in those scales
_QUANTILES = (np.arange(400) + 0.5) / 400
_MOST_LABELS = 500  # that stand for the rest in a range


class Calibration(NamedTuple):
    """Platt scaling under a ceiling."""

    slope: float
    intercept: float
    ceiling: float

    def apply(self, log_odds: np.ndarray) -> np.ndarray:
        return self.ceiling * expit(self.slope * log_odds + self.intercept)


class Accuracy(NamedTuple):
    """The share of some labels that is right, with its credible interval."""

    share: float
    low: float
    high: float
    checks: int

    def __str__(self) -> str:
        """The range is rounded outward, and the share never reads 100%."""
        low, high = np.floor(100 * self.low), np.ceil(100 * self.high)
        return (
            f"{min(self.share, 0.99):.0%} right ({low:.0f} to {high:.0f}), "
            f"from your {self.checks:,} check{'s' * (self.checks != 1)}"
        )


class Checks:
    """The calibrations that some checks make plausible.

    Each has the log-odds of a proposal from a labeller that had not learned from that check. If
    that is another proposal than the person saw, its verdict may be `unknown`. It then counts as
    wrong, except for the top of a range. `weights` say how many checks each counts for.
    """

    def __init__(
        self, log_odds: np.ndarray, right: np.ndarray, unknown: np.ndarray, weights: np.ndarray
    ) -> None:
        self.count = len(right)
        self.calibration, self._low = _posterior(log_odds, right, weights)
        self._high = self._low
        if unknown.any():
            self._high = _posterior(log_odds, right | unknown, weights)[1]

    def accuracy(self, log_odds: np.ndarray, labels: int) -> Accuracy:
        """Of so many labels, which have these log-odds or of which these are a sample."""
        share = float(self.calibration.apply(log_odds).mean())
        some = np.sort(log_odds)[evenly_spaced_rows(len(log_odds), _MOST_LABELS)]
        # Even under a known calibration, the share among few labels is partly luck.
        luck = np.random.default_rng(0).permutation(ndtri(_QUANTILES))

        def end(draws: np.ndarray, quantile: float) -> float:
            chances = Calibration(*draws).apply(some)
            spread = np.sqrt((chances * (1 - chances)).mean(axis=1) / labels)
            return float(np.quantile(chances.mean(axis=1) + luck * spread, quantile).clip(0, 1))

        low, high = end(self._low, TAIL), end(self._high, 1 - TAIL)
        return Accuracy(share, min(low, share), max(high, share), self.count)

    def least_confidence(
        self, log_odds: np.ndarray, confidences: np.ndarray, share: float
    ) -> float:
        """The lowest whole percent down to which this share of the labels is right; else 1.

        Sure labels may carry doubtful ones, but none that is more likely wrong than right.
        """
        order = np.argsort(-confidences, kind="stable")
        totals = np.r_[0, self.calibration.apply(log_odds[order].astype(float)).cumsum()]
        bounds = np.arange(round(100 * min(share, 0.5)), 100) / 100
        counts = np.searchsorted(-confidences[order], -bounds, "right")
        return float(bounds[totals[counts] >= share * counts].min(initial=1))


def _posterior(
    log_odds: np.ndarray, right: np.ndarray, counts: np.ndarray
) -> tuple[Calibration, np.ndarray]:
    """Its mean, and draws from it. With three parameters, a grid does."""
    kept = evenly_spaced_rows(len(right), MOST_CHECKS)
    log_odds, right, counts = log_odds[kept], right[kept], counts[kept]
    steps = _GRID, _GRID, _GRID[12:-5:2]
    slopes = np.exp(LOG_SLOPE[0] + LOG_SLOPE[1] * steps[0])
    intercepts = INTERCEPT[0] + INTERCEPT[1] * steps[1]
    ceilings = 1 - np.exp(LOG_SHORTFALL[0] + LOG_SHORTFALL[1] * steps[2])
    chances = expit(slopes[:, None, None] * log_odds + intercepts[:, None])
    logs = (np.log(chances[..., right] + 1e-12) @ counts[right])[..., None]
    logs = logs + counts[right].sum() * np.log(ceilings)
    logs += np.log1p(-chances[:, :, None, ~right] * ceilings[:, None]) @ counts[~right]
    squares = np.square(np.meshgrid(*steps, indexing="ij"))
    weights = softmax(logs - (FREEDOM + 1) / 2 * np.log1p(squares / FREEDOM).sum(axis=0)).ravel()
    grid = np.reshape(np.meshgrid(slopes, intercepts, ceilings, indexing="ij"), (3, -1))
    draws = grid[:, np.searchsorted(weights.cumsum(), _QUANTILES), None]
    return Calibration(*(grid @ weights).tolist()), draws

"""The paper's Algorithm 1: proximal gradient steps on a smooth loss plus the trace norm."""

from collections.abc import Callable, Sequence

import numpy as np

Term = Callable[[np.ndarray], tuple[float, np.ndarray]]  # A smooth loss and its gradient at S.

GROWTH = 2.0
_MOST_TESTS = 60
_ROUNDING = 1e-6  # Losses are sums of float32, so a test may miss by this share.


def shrunk(matrix: np.ndarray, threshold: float) -> tuple[np.ndarray, float]:
    """`matrix` with `threshold` taken off each singular value, and the result's trace norm."""
    # The Gram matrix gives the same as an SVD in a fraction of the time.
    precise = matrix.astype(np.float64)
    squares, right = np.linalg.eigh(precise.T @ precise)
    values = np.sqrt(np.maximum(squares, 0))
    right, values = right[:, values > threshold], values[values > threshold]
    shrinking = (right * (1 - threshold / values)) @ right.T
    return matrix @ shrinking.astype(matrix.dtype), float((values - threshold).sum())


class ProximalGradient:
    """Minimises the sum of `terms` plus penalty · ‖S‖_*, from `zeros`. No step raises that sum.

    The penalty is `regularisation` times the least at which S = 0 is optimal. The paper's α is
    kept between steps and grows only after a failed test, and the threshold is penalty / α:
    the printed algorithm errs in both. Its first step would move S by `reach` in spectral norm.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        zeros: np.ndarray,
        regularisation: float,
        reach: float,
        accelerated: bool = False,
    ) -> None:
        self._terms, self._accelerated = terms, accelerated
        self.S = self._previous = zeros
        self._trace_norm, self._run = 0.0, 0
        self.refresh()
        self.steepness = float(np.linalg.norm(self._gradient, 2))
        self.penalty = regularisation * self.steepness
        self._alpha = max(self.steepness, 1e-12) / reach

    @property
    def objective(self) -> float:
        return self._loss + self.penalty * self._trace_norm

    def refresh(self) -> None:
        """Take note that a term has changed, as the likelihood does with ε."""
        self._loss, self._gradient = self._smooth(self.S)

    def step(self) -> None:
        if self._accelerated and self._run:
            ahead = self.S + self._run / (self._run + 3) * (self.S - self._previous)
            if self._descend(ahead, *self._smooth(ahead)):
                return
            self._run = 0  # The loss need not be convex, so momentum that overshoots is dropped.
        self._descend(self.S, self._loss, self._gradient)

    def _descend(self, start: np.ndarray, start_loss: float, slope: np.ndarray) -> bool:
        for _ in range(_MOST_TESTS):
            new, norm = shrunk(start - slope / self._alpha, self.penalty / self._alpha)
            loss, gradient = self._smooth(new)
            move = new - start
            bound = start_loss + float(np.vdot(slope + self._alpha / 2 * move, move))
            if loss <= bound + _ROUNDING * abs(start_loss):
                break
            self._alpha *= GROWTH
        if not loss + self.penalty * norm <= self.objective:
            return False
        self._previous, self.S, self._run = self.S, new, self._run + 1
        self._trace_norm, self._loss, self._gradient = norm, loss, gradient
        return True

    def _smooth(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradients = zip(*(term(S) for term in self._terms), strict=True)
        return sum(losses), sum(gradients[1:], gradients[0])

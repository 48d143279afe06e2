"""Weighing kinds of evidence so that the probabilities which they give are honest.

Evidence is an array of images by categories by kinds. Each weight starts at its usual value, and
moves by as large a factor as the answers justify.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

# How far the logarithms of the weights are expected to stray: all together, and each by itself.
# The usual weights of a softmax follow the evidence's skill, so they need less room.
SOFTMAX_STRAY, SIGMOID_STRAY = (0.1, 0.2), (0.2, 0.3)
TEMPERING = 0.85
FLATTER, LOWER = 0.6, 0.25  # what a doubt of 1 takes from that factor, and from the log-odds
_MOST_DEVIATIONS = 20

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from logits to a value and its slopes


def weigh_one_of(
    evidence: np.ndarray, possible: np.ndarray, counts: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Weights for a softmax. Each image is one of its `possible` categories, `counts` times."""

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(logits, axis=1)
        among_possible = log_softmax(np.where(possible, logits, -np.inf), axis=1)
        best = among_possible.argmax(axis=1)[:, None]
        losses = np.take_along_axis(among_possible - logs, best, axis=1)[:, 0]
        return counts @ losses, counts[:, None] * (np.exp(logs) - np.exp(among_possible))

    return _fit(evidence, loss, usual, *SOFTMAX_STRAY)


def weigh_each(
    evidence: np.ndarray, truth: np.ndarray, counts: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Weights for a sigmoid. `counts` says how much each entry of `truth` matters."""

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        losses = np.logaddexp(0, logits) - truth * logits
        return (counts * losses).sum(), counts * (expit(logits) - truth)

    return _fit(evidence, loss, usual, *SIGMOID_STRAY)


def tempered(shares: np.ndarray, doubt: float) -> np.ndarray:
    """Each row's best share, brought down: a softmax underrates how often a sure case is wrong.

    It does so the more, the higher the collection's `doubt`: 1 less its mean best share.
    """
    if shares.shape[1] < 2:
        return shares
    power = TEMPERING - FLATTER * doubt
    best = np.clip(shares.max(axis=1, keepdims=True).astype(float), 1e-9, 1 - 1e-6)
    lower = np.minimum(expit(power * logit(best) - LOWER * doubt), best)
    others = np.minimum(shares * (1 - lower) / (1 - best), lower * (shares / best) ** power)
    return np.where(shares >= best, lower, others)


def _fit(
    evidence: np.ndarray, loss: Loss, usual: np.ndarray, together: float, apart: float
) -> np.ndarray:
    if not evidence.size:
        return usual.astype(np.float32)
    flat = evidence.reshape(-1, len(usual)).astype(np.float64)
    spread = np.vstack([np.full(len(usual), together), apart * np.eye(len(usual))])

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        weights = usual * np.exp(steps @ spread)
        value, slopes = loss((flat @ weights).reshape(evidence.shape[:-1]))
        return value + steps @ steps / 2, spread @ (slopes.ravel() @ flat * weights) + steps

    bounds = [(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)] * len(spread)
    found = minimize(objective, np.zeros(len(spread)), jac=True, bounds=bounds, tol=1e-5)
    return (usual * np.exp(found.x @ spread)).astype(np.float32)

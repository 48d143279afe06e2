"""Fitting a labeller's weights: to names, to a person's answers, and to the collection's shape.

The constants were chosen on folds of training files; docs/method.md explains the steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import logsumexp

from dtgui.learners.linalg import Tick
from dtgui.learners.transform_graph import unit
from dtgui.scoring.labelling.labeller import best_columns, shares_of

PRIOR_RIDGE = 0.1
LEVEL, LEVELLING = 3.2, 0.4  # the usual score of a name on its own pictures, and the pull to it
# Standard deviations in the examples' logistic regression. That of a weight rises from the first
# to the second with the share of the examples that the priors get wrong.
WEIGHT_DEVIATIONS, FACTOR_DEVIATION = (3.0, 8.0), 0.5
FULL_CATEGORY = 10  # more examples than this share that weight, so that no album drowns the rest
ROUNDS, SHARPNESS, CONSENSUS_WEIGHT, CONSENSUS_RIDGE = 3, 2.0, 5.0, 3.0
STRANGERS = 0.5  # the share of pictures with only a “no” that are taken to have no category
FOLDS = 5
_CANDIDATES, _CLOSENESS = 400, 4  # for the order of the questions
_ITERATIONS = 15
_NEVER = -1e4  # the score of a category that a person has ruled out


class Linear(NamedTuple):
    weights: np.ndarray  # axes by categories
    bias: np.ndarray

    def scores(self, points: np.ndarray) -> np.ndarray:
        return points @ self.weights + self.bias


def linear_prior(points: np.ndarray, scores: np.ndarray) -> Linear:
    """Any scores of a sample of the collection, such as the names', as a function of its points."""
    mean = scores.mean(axis=0)
    weights = cho_solve(_factor(points, PRIOR_RIDGE), points.T @ (scores - mean))
    return Linear(weights.astype(np.float32), mean.astype(np.float32))


def levelling(scores: np.ndarray) -> np.ndarray:
    """What to add to each name's standardised scores, or 0 if it has none.

    A rare thing stands out further than a broad one, and would take the pictures near it too.
    """
    shares = shares_of(SHARPNESS * (scores - _none(scores.shape[1])))
    usual = (shares * scores).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-20)
    return LEVELLING * (LEVEL - usual) * scores.any(axis=0)


class Fitter:
    """`points` hold a sample of the collection and every picture that has an answer.

    The `priors` are kinds of evidence, which add up. `yes` and `no` are points by categories.
    """

    def __init__(
        self, points: np.ndarray, priors: Sequence[Linear], multiple: bool, tick: Tick
    ) -> None:
        self.points, self._multiple, self._tick = points, multiple, tick
        self._priors, self._biases = map(np.stack, zip(*priors, strict=True))
        self._ridge = _factor(points, CONSENSUS_RIDGE)

    def fit(self, yes: np.ndarray, no: np.ndarray) -> Linear:
        none = _none(yes.shape[1])
        answered = np.flatnonzero((yes | no).any(axis=1))
        yes, no = yes[answered], no[answered]
        taught = self._taught(self.points[answered], yes, no, none)
        first = taught.scores(self.points)
        # But where each category is a large part of the collection, no score stands out far.
        none = min(none, float(np.quantile(first.max(axis=1), 0.98)) / 2)
        # Self-training: ridge regression to the guesses pulls each category onto its cluster.
        scores = first - none
        for _ in range(ROUNDS):
            self._tick()
            guesses = shares_of(SHARPNESS * scores)
            guesses[answered] = _targets(SHARPNESS * scores[answered], yes, no)
            if self._multiple:  # labels that fit equally well need not share
                best = guesses.max(axis=1, keepdims=True)
                guesses *= guesses.sum(axis=1, keepdims=True) / np.maximum(best, 1e-20)
            consensus = cho_solve(self._ridge, self.points.T @ guesses).astype(np.float32)
            bias = taught.bias + CONSENSUS_WEIGHT * guesses.mean(axis=0) - none
            found = Linear(taught.weights + CONSENSUS_WEIGHT * consensus, bias)
            scores = found.scores(self.points)
        return found

    def left_out(self, yes: np.ndarray, no: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The scores of these points, each from a fit that lacked its answers."""
        distinct, places = np.unique(rows, return_inverse=True)
        scores = np.empty((len(distinct), yes.shape[1]), np.float32)
        for fold in range(min(FOLDS, len(distinct))):
            inside, told = distinct[fold::FOLDS], np.ones((len(yes), 1), bool)
            told[inside] = False
            scores[fold::FOLDS] = self.fit(yes & told, no & told).scores(self.points[inside])
        return scores[places]

    def _taught(self, points: np.ndarray, yes: np.ndarray, no: np.ndarray, none: float) -> Linear:
        """Logistic regression that starts from the priors, and learns how far to trust each."""
        kinds, *shape = self._priors.shape
        labelled, of_priors = yes.any(axis=1), points @ self._priors + self._biases[:, None]
        balance = np.minimum(FULL_CATEGORY / np.maximum(yes.sum(axis=0), 1), 1)
        counts = np.where(labelled, (yes * balance).max(axis=1), 1).astype(np.float32)
        missed = labelled & ~yes[np.arange(len(yes)), of_priors.sum(axis=0).argmax(axis=1)]
        deviation = float(np.interp(missed.sum(), (0, max(labelled.sum(), 1)), WEIGHT_DEVIATIONS))

        def unpacked(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            steps = steps.astype(np.float32)
            own = deviation * steps[kinds:].reshape(shape)
            return 1 + FACTOR_DEVIATION * steps[:kinds], own

        def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
            self._tick()
            factors, own = unpacked(steps)
            scores = np.tensordot(factors, of_priors, 1) + points @ own - none
            targets = _targets(scores, yes, no)
            allowed = (1 - STRANGERS) * _log_total(np.where(no, _NEVER, scores))
            losses = _log_total(scores) - np.where(labelled, np.vecdot(scores, targets), allowed)
            errors = counts[:, None] * (shares_of(scores) - targets)
            slopes = np.r_[
                FACTOR_DEVIATION * np.tensordot(of_priors, errors),
                deviation * (points.T @ errors).ravel(),
            ]
            return counts @ losses + steps @ steps / 2, slopes + steps

        steps = np.zeros(kinds + self._priors[0].size)
        if len(points):
            options = {"maxiter": _ITERATIONS}
            steps = minimize(objective, steps, jac=True, method="L-BFGS-B", options=options).x
        factors, own = unpacked(steps)
        factors = np.maximum(factors, 0)
        return Linear(np.tensordot(factors, self._priors, 1) + own, factors @ self._biases)


def question_order(points: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """The rows, with the most informative first: in doubt, and like many others in doubt."""
    best = np.take_along_axis(confidences, best_columns(confidences, 3), axis=1)
    doubt = (best * (1 - best)).sum(axis=1)
    order = np.argsort(-doubt, kind="stable")
    leading, points = order[:_CANDIDATES], unit(points)
    reach = np.maximum(points[leading] @ points.T, 0) ** _CLOSENESS @ doubt
    order[:_CANDIDATES] = leading[np.argsort(-doubt[leading] * np.sqrt(reach), kind="stable")]
    return order


def _none(categories: int) -> float:
    """The score of “none of these”, which is likelier the fewer categories are named."""
    return 1 + 3 / categories**0.5


def _targets(scores: np.ndarray, yes: np.ndarray, no: np.ndarray) -> np.ndarray:
    """A picture's labels share 1. A “no” alone leaves the other categories to the scores."""
    labels = yes.sum(axis=1, keepdims=True, dtype=np.float32)
    others = (1 - STRANGERS) * shares_of(np.where(no, _NEVER, scores))
    return np.where(labels, yes / np.maximum(labels, 1), others)


def _log_total(scores: np.ndarray) -> np.ndarray:
    return np.logaddexp(logsumexp(scores, axis=1), 0)


def _factor(points: np.ndarray, ridge: float) -> tuple[np.ndarray, bool]:
    return cho_factor((points.T @ points).astype(np.float64) + ridge * np.eye(points.shape[1]))

"""What each kind of evidence is usually worth, given how often it is right by itself.

The kinds are zero-shot, the user's words, and likeness to the examples. The constants were fitted
on folds of the training files; see docs/method.md.
"""

import numpy as np

UNTESTED = np.array([0.35, 0.7, 0.45])  # the skill that is assumed until something tests it
WEIGHTS = np.array([1.75, 3.2, 12.5])  # of a kind that is always right, and stands alone
POWERS = np.array([0.8, 1.6, 0.3])  # how fast its weight falls with its skill
RIVALRY, OVERLAP = 0.1, 0.88  # how much the better kinds take, and how much the kinds repeat
_UNTESTED_COUNTS = 4
_LEAST_SKILL = 0.02


def skills(evidence: np.ndarray, truth: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How often each kind's best category is true, from 0 (chance) to 1.

    `counts` is images by kinds: how much each image says about each.
    """
    right = np.take_along_axis(truth, evidence.argmax(axis=1), axis=1)
    chance = truth.mean(axis=1, keepdims=True)
    beyond = (counts * (right - chance)).sum(axis=0) + _UNTESTED_COUNTS * UNTESTED
    possible = (counts * (1 - chance)).sum(axis=0) + _UNTESTED_COUNTS
    return np.maximum(beyond / possible, _LEAST_SKILL)


def usual_weights(skill: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`present` is the share of the categories of which each kind says anything."""
    claims = skill**RIVALRY
    shares = claims / (claims + claims @ present - claims * present)
    return WEIGHTS * skill**POWERS * shares**OVERLAP

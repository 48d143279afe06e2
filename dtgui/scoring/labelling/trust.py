"""What each kind of evidence is usually worth, given how often it is right by itself.

The kinds are zero-shot, the user's words, and likeness to the examples. The constants were fitted
on folds of the training files; see docs/method.md.
"""

import numpy as np

UNTESTED = np.array([0.4, 0.75, 0.5])  # the skill that is assumed until something tests it
WEIGHTS = np.array([1.8, 3.8, 15.0])  # of a kind that is always right, and stands alone
POWERS = np.array([0.8, 1.7, 0.8])  # how fast its weight falls with its skill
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
    others = skill @ present - skill * present  # good kinds say much the same, so they share
    return WEIGHTS * skill**POWERS / (1 + others)

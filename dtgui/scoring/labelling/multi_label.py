"""Giving an image any number of a group's categories, each with a confidence of its own."""

import numpy as np
from scipy.special import expit, logit

from dtgui.learners.linalg import Tick
from dtgui.scoring.labelling.calibration import weigh_each
from dtgui.scoring.labelling.clues import Answers, Clues
from dtgui.scoring.labelling.examples import LEAST_CONFIDENCE, LeftOut, Likeness

# Zero-shot, the user's words, likeness to the examples, the category's log-odds, and −1.
USUAL_WEIGHTS = np.array([0.3, 0.6, 3.0, 0.8, 2.0])


class MultiLabelModel:
    """An example is taken to have all its categories, so a missing one counts as a “no”."""

    def __init__(self, sample: Clues, answers: Answers, tick: Tick) -> None:
        given, yes, crowd = ~answers.from_caption, answers.yes, sample.joined(answers.clues)
        settled, left_out = given & yes.any(axis=1), LeftOut(answers, crowd, tick)
        odds = np.zeros(yes.shape, np.float32)
        for inside, _ in left_out.folds:
            odds[inside] = _log_odds(yes[settled & ~inside])
        evidence, counts = _with_odds(left_out.evidence, odds), settled[:, None] | answers.no
        self._weights = weigh_each(evidence[given], yes[given], counts[given], USUAL_WEIGHTS)
        self._likeness, self._odds = Likeness.fit(answers, given, crowd), _log_odds(yes[settled])

    def confidences(self, clues: Clues, rejected: np.ndarray) -> np.ndarray:
        """Images by categories."""
        evidence = _with_odds(self._likeness.evidence(clues), self._odds)
        return np.maximum(expit(evidence @ self._weights), LEAST_CONFIDENCE) * ~rejected


def _log_odds(yes: np.ndarray) -> np.ndarray:
    return logit((yes.sum(axis=0) + 0.5) / (len(yes) + 1)).astype(np.float32)


def _with_odds(evidence: np.ndarray, odds: np.ndarray) -> np.ndarray:
    odds = np.broadcast_to(odds, evidence.shape[:2])
    return np.dstack([evidence, odds, np.full_like(odds, -1)])

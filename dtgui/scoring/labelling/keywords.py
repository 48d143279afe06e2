"""Proposing keywords for an image: kernel ridge from images to the keywords that they have."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from dtgui.learners.linalg import Tick, chunks, evenly_spaced_rows
from dtgui.scoring.labelling.calibration import weigh_each
from dtgui.scoring.labelling.examples import best_columns
from dtgui.scoring.word_model import MANY_CENTRES, WordModel

# A rare keyword says more, so it is favoured once its score is plausible. Below that, common
# ones are the safer guess.
RARITY, PLAUSIBLE = 0.7, 0.2
_TESTED, _CANDIDATES = 2000, 10  # images, and keywords of each, that fit the confidence
_USUAL_WEIGHTS = np.array([2.0, 2.0, 0.2, 2.0])


class KeywordModel:
    def __init__(self, points: np.ndarray, as_unseen: np.ndarray, has: Any, tick: Tick) -> None:
        """`has` is a sparse matrix of images by keywords. `as_unseen` is as in `Answers`."""
        has = sparse.csr_array(has, dtype=np.float32)
        self._ridge = WordModel.fit(points, has, False, tick, MANY_CENTRES)
        codes, self._shares = self._ridge.pair_codes, has.mean(axis=0)
        self._coefficients = (has.T @ codes).T
        tested, found, truths = evenly_spaced_rows(len(points), _TESTED), [], []
        for rows in (tested[part] for part in chunks(len(tested), 256)):
            tick()
            truth, asked = has[rows].toarray(), self._ridge.codes(as_unseen[rows])
            # Exactly what a fit without the image would give.
            leverage, influence = (
                self._ridge.influence(codes[rows], one)[:, None] for one in (codes[rows], asked)
            )
            residuals = (truth - self._scores(codes[rows])) / (1 - leverage)
            scores = self._scores(asked) - influence * residuals
            columns, evidence = self._best(scores, _CANDIDATES)
            found.append(evidence)
            truths.append(np.take_along_axis(truth, columns, axis=1))
        truth = np.concatenate(truths)
        self._weights = weigh_each(np.concatenate(found), truth, np.ones(1), _USUAL_WEIGHTS)

    def propose(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each image's keywords as columns, the surest first, and their confidences."""
        columns, evidence = self._best(self._scores(self._ridge.codes(points)), count)
        confidences = expit(evidence @ self._weights)
        order = best_columns(confidences, count)
        return np.take_along_axis(columns, order, 1), np.take_along_axis(confidences, order, 1)

    def _scores(self, codes: np.ndarray) -> np.ndarray:
        return codes @ self._coefficients + self._shares

    def _best(self, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        columns = best_columns((scores - PLAUSIBLE) / self._shares**RARITY, count)
        best = np.maximum(np.take_along_axis(scores, columns, axis=1), 0)
        rarity = -np.log(self._shares[columns])
        return columns, np.dstack([best, np.log(best + 0.02) / 2, rarity, -np.ones_like(best)])

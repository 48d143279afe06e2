"""Proposing keywords for a picture: kernel ridge from pictures to the keywords that they have."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaincc, logit
from sklearn.linear_model import LogisticRegression

from dtgui.batches import chunks, evenly_spaced_rows
from dtgui.learners.linalg import Tick
from dtgui.learners.transform_graph import softmax
from dtgui.scoring.labelling.labeller import LEAST_LISTED, best_columns
from dtgui.scoring.word_model import MANY_CENTRES, WordModel

# A rare keyword says more, so it is favoured once its score is plausible. Below that, common
# ones are the safer guess.
RARITY, PLAUSIBLE = 0.7, 0.2
FEWEST_PICTURES, SIGNIFICANCE = 2, 0.01  # that make a keyword visible
LEAST_EFFECT = 0.5  # standard deviations, by which zero-shot must favour a keyword's pictures
# Where the general model could see a keyword and does not, it may be a name that only goes with
# something. Then this share of the pictures that it ranks first must have it (its R-precision).
LEAST_PRECISION = 0.3
# A score falls by this exponent for each standard deviation that the picture's zero-shot score
# lies under those of the keyword's own pictures. Reading a keyword takes time, so not all are.
ZERO_SHOT_WEIGHT, MOST_READ = 0.7, 400
# Ridge regression knows little of a rare keyword. So a softmax of the zero-shot scores, with this
# sharpness, is added to it, with this weight over the root of the number of the keyword's pictures.
ZERO_SHOT_SHARPNESS, ZERO_SHOT_SHARE = 2.0, 0.5
_TESTED, _CANDIDATES = 2000, 10  # pictures, and keywords of each, that fit the log-odds


class KeywordModel:
    """It knows only the `visible` keywords: those that it finds on pictures that it left out."""

    def __init__(
        self,
        features: np.ndarray,
        has: Any,
        histograms: bool,
        read: Callable[[np.ndarray], np.ndarray],
        tick: Tick,
    ) -> None:
        """`has` is a sparse matrix of pictures by keywords.

        `read` gives some of its columns' vectors for zero-shot scores, or zeros.
        """
        has = sparse.csc_array(has, dtype=np.float32)
        self._ridge = WordModel.fit(features, has, histograms, tick, MANY_CENTRES)
        self._shares = np.maximum(has.mean(axis=0), 1e-6)
        self._vectors = has.T @ self._ridge.pair_codes
        self.visible = np.diff(has.indptr) >= FEWEST_PICTURES
        tested = evenly_spaced_rows(len(features), _TESTED)
        scores = np.zeros((len(tested), has.shape[1]), np.float32)
        precise = np.zeros(has.shape[1], bool)
        for part in chunks(has.shape[1], 256):
            tick()
            truth = has[:, part].toarray().T
            left_out = self._ridge.left_out(truth)
            self.visible[part] &= _p_values(left_out, truth) < SIGNIFICANCE
            precise[part] = _precisions(left_out, truth) >= LEAST_PRECISION
            scores[:, part] = left_out.T[tested] + self._shares[part]
        commonest = np.argsort(-self._shares, kind="stable")[:MOST_READ]
        self._fit_zero_shot(features, has[:, commonest].toarray().T, commonest, read(commonest))
        if len(self._read):
            self.visible &= precise
        self.visible[self._read] = True  # the general model never saw these pictures either
        rows, columns = self._best(self._sharpened(scores, features[tested]), _CANDIDATES)
        truth = has.tocsr()[tested].toarray()[rows, columns]
        # With one plain case of each kind, so that there is a fit however few are visible.
        evidence = _evidence(np.r_[scores[rows, columns], 0, 1], np.r_[self._shares[columns], 1, 1])
        fitted = LogisticRegression().fit(evidence, np.r_[truth, 0, 1])
        self._weights, self._intercept = fitted.coef_[0], fitted.intercept_[0]

    def log_odds(self, features: np.ndarray, count: int | None = None) -> np.ndarray:
        """Pictures by keywords. With a `count`, all but so many plausible ones get −∞."""
        scores = self._ridge.products(features, self._vectors).T + self._shares
        scores = self._sharpened(scores, features)
        odds = np.full(scores.shape, -np.inf, np.float32)
        rows, columns = self._best(scores, count) if count else np.nonzero(np.isfinite(scores))
        evidence = _evidence(scores[rows, columns], self._shares[columns])
        odds[rows, columns] = evidence @ self._weights + self._intercept
        return np.where(odds < logit(LEAST_LISTED), -np.inf, odds) if count else odds

    def _fit_zero_shot(
        self, features: np.ndarray, truth: np.ndarray, columns: np.ndarray, vectors: np.ndarray
    ) -> None:
        """Only for the keywords that the general model understands as the user does."""
        cosines = vectors @ features.T
        deviations, counts = np.maximum(cosines.std(axis=1), 1e-12), truth.sum(axis=1)
        mean, usual = (cosines.mean(axis=1), np.vecdot(cosines, truth) / counts) / deviations
        agreed = (_p_values(cosines, truth) < SIGNIFICANCE) & (usual - mean > LEAST_EFFECT)
        self._read, self._directions = columns[agreed], (vectors.T / deviations)[:, agreed]
        self._mean, self._usual, self._counts = mean[agreed], usual[agreed], counts[agreed]

    def _sharpened(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        if len(self._read):
            general = features @ self._directions
            shares = softmax(ZERO_SHOT_SHARPNESS * (general - self._mean))
            scores[:, self._read] += ZERO_SHOT_SHARE * shares / np.sqrt(self._counts)
            scores[:, self._read] *= np.exp(ZERO_SHOT_WEIGHT * np.minimum(general - self._usual, 1))
        return scores

    def _best(self, scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        worth = np.where(self.visible, (scores - PLAUSIBLE) / self._shares**RARITY, -np.inf)
        columns = best_columns(worth, count)
        kept = self.visible[columns]
        return np.nonzero(kept)[0], columns[kept]


def _evidence(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    scores = np.maximum(scores, 0)
    return np.column_stack([scores, np.log(scores + 0.02), np.log(shares)])


def _precisions(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each row with n true entries, their share among its n highest scores."""
    hits, counts = np.take_along_axis(truth, np.argsort(-scores, axis=1), axis=1), truth.sum(axis=1)
    return np.vecdot(hits, np.arange(hits.shape[1]) < counts[:, None]) / counts


def _p_values(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each row, the chance that luck ranks its true entries so high.

    This is Fisher's sum of log ranks, with its variance for draws without replacement.
    """
    hits = np.take_along_axis(truth, np.argsort(-scores, axis=1), axis=1)
    total, drawn = hits.shape[1], hits.sum(axis=1)
    logs = -np.log(np.arange(1, total + 1) / total)
    rate = logs.mean() * total / (logs.var() * np.maximum(total - drawn, 1e-6))
    return gammaincc(rate * drawn * logs.mean(), rate * (hits @ logs))

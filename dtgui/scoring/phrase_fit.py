"""How well a phrase fits an image: the general model's score, corrected by the user's words.

Each correction is weighted by the evidence for it, so that a few pairs do no harm. The constants
were chosen on folds of training files; docs/method.md gives the formulas.
"""

from typing import NamedTuple, Self

import numpy as np

from dtgui.scoring.neighbours import smallest
from dtgui.scoring.word_model import Phrase, WordModel

_MOST_TERMS = 16  # of a long phrase, the rarest

_WORDS_WEIGHT = 0.7
# A term that an image's text would lack counts against it. One that is likely enough counts no
# further, which leaves the order among such images to the general model.
_LEAST_CHANCE, _LIKELY_ENOUGH = 0.05, 0.4
_SKILL_PRIOR = 0.02  # average precision that is taken for noise

_FEEDBACK_WEIGHT = 8.0
_ENOUGH_PAIRS = 400  # at which feedback gets half its weight
_KNOWN_DISCOUNT = 0.8  # known words need little feedback
_BEST_PAIRS = 0.7  # times the root of their number
_FEEDBACK_SHARPNESS = 8  # the power that leaves only the most telling terms
_ALIKE_ENOUGH = 0.75


class Standardiser(NamedTuple):
    mean: float
    deviation: float

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        return cls(float(sample.mean()), max(float(sample.std()), 1e-12))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return (values - self.mean) / self.deviation


class PhraseFit:
    """Scores any image from its `cosine` with `vector` and its code's products with `word_vectors`.

    Parameters
    ----------
    phrase : Phrase
    vector : ndarray or None
        The general model's, as wide as the features.
    model : WordModel or None
        Without `vector`, it must know a term of the phrase.
    features, codes : ndarray
        Of a sample of the collection, over which the scores are standardised.
    """

    def __init__(
        self,
        phrase: Phrase,
        vector: np.ndarray | None,
        model: WordModel | None,
        features: np.ndarray,
        codes: np.ndarray,
    ) -> None:
        self.phrase, self.vector, self._terms = phrase, vector, min(len(phrase.terms), _MOST_TERMS)
        cosines = np.zeros(len(features)) if vector is None else features @ vector
        self._general = Standardiser.of(cosines)
        self.word_vectors, self._means = np.zeros((0, codes.shape[1]), np.float32), np.zeros(0)
        self.vouched = False  # by a training text that has the whole phrase
        if model is not None:
            targets = self._targets(model)
            self.word_vectors, self._means = model.query_vector(targets), targets.mean(axis=1)
        products = self.word_vectors @ codes.T
        self._whole = (
            Standardiser.of(products[self._terms]) if len(products) > self._terms else None
        )
        self._standardised = Standardiser.of(self._raw_scores(cosines, products))
        self.usual = self.scores(cosines, products)  # the sample's

    def scores(self, cosines: np.ndarray, products: np.ndarray) -> np.ndarray:
        """`products` has a row for each of `word_vectors`, and a column for each image."""
        return self._standardised(self._raw_scores(cosines, products))

    def _targets(self, model: WordModel) -> np.ndarray:
        """Rows with a value for each pair: for each term, the whole phrase, and the feedback."""
        counts = np.diff(model.pair_terms.indptr)[self.phrase.terms]
        uses = model.having(self.phrase.terms[smallest(counts, _MOST_TERMS)])
        whole = uses.prod(axis=0) * bool(self._terms)
        self.vouched = bool(whole.any()) and self.phrase.known == 1
        if self.vector is None:
            return uses
        of_pairs = model.pair_features @ self.vector
        self._trust = _trust(model, whole, of_pairs)
        self._feedback = _FEEDBACK_WEIGHT / (1 + (_ENOUGH_PAIRS / len(of_pairs)) ** 2)
        self._feedback *= 1 - _KNOWN_DISCOUNT * self.phrase.known
        return np.vstack([uses, whole, _translation(model, of_pairs)])

    def _raw_scores(self, cosines: np.ndarray, products: np.ndarray) -> np.ndarray:
        chances, terms = products + self._means[:, None], self._terms
        if self.vector is None:  # the geometric mean
            return np.exp(np.log(np.maximum(chances, 0) + _LEAST_CHANCE).mean(axis=0))
        scores = self._general(cosines)
        if self._whole is not None:
            each = np.log(np.clip(chances[:terms], 0, _LIKELY_ENOUGH) + _LEAST_CHANCE).sum(axis=0)
            whole = self._trust * self._whole(products[terms]) / max(terms, 1)
            words = _WORDS_WEIGHT * self.phrase.weight * (each + whole) / max(terms, 1) ** 0.5
            scores = scores + words + self._feedback * np.minimum(chances[-1], _ALIKE_ENOUGH)
        return scores


class ProductFit:
    """As `PhraseFit`, by the first stage alone: `query` and `codes` are its vectors."""

    def __init__(
        self, phrase: Phrase, vector: np.ndarray | None, query: np.ndarray, codes: np.ndarray
    ) -> None:
        self.vector, self.word_vectors, self.vouched = vector, query[None], phrase.known == 1
        products = codes @ query
        self._standardised = Standardiser.of(products)
        self.usual = self._standardised(products)

    def scores(self, cosines: np.ndarray, products: np.ndarray) -> np.ndarray:
        return self._standardised(products[0])


Fit = PhraseFit | ProductFit


def _trust(model: WordModel, whole: np.ndarray, general: np.ndarray) -> float:
    """From 0 to 4: how much better than the general model the words find the phrase's pairs."""
    if not whole.any():
        return 0.0
    words, rival = _skill(model.left_out(whole), whole), _skill(general, whole)
    return (2 * words / (words + rival + _SKILL_PRIOR)) ** 2


def _skill(scores: np.ndarray, right: np.ndarray) -> float:
    """Average precision above chance."""
    ranks = np.flatnonzero(right[np.argsort(-scores)]) + 1
    return max(float(np.mean(np.arange(1, len(ranks) + 1) / ranks) - right.mean()), 0)


def _translation(model: WordModel, general: np.ndarray) -> np.ndarray:
    """Pseudo-relevance feedback, which brings the user's words to bear on a foreign phrase.

    It is how much each pair has of the terms that mark the pairs which the general model likes
    best. Theirs is 1 on average.
    """
    terms, best = model.pair_terms, np.zeros(len(general), np.float32)
    best[smallest(-general, round(_BEST_PAIRS * len(general) ** 0.5))] = 1
    best /= best.sum()
    marked = np.maximum((best - 1 / len(best)) @ terms, 0)
    target = terms @ (marked / max(marked.max(), 1e-12)) ** _FEEDBACK_SHARPNESS
    return target / max(target @ best, 1e-12)

"""How well a phrase fits each image: the general model's score, corrected by the user's words.

Each correction is weighted by the evidence for it, so that a few pairs do no harm. The constants
were chosen on folds of training files; docs/method.md gives the formulas.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtgui.scoring.neighbours import smallest
from dtgui.scoring.word_model import WordModel

_MOST_TERMS = 16  # of a long phrase, the rarest

# A term that an image's text would lack counts against it. One that is likely enough counts no
# further, which leaves the order among such images to the general model.
_TERMS_WEIGHT = 0.7
_LIKELY_ENOUGH = 0.4
_LEAST_CHANCE = 0.05
_ENOUGH_AGREEMENT = 0.5  # the mean general score of a term's pairs, at which it counts in full
_ENOUGH_SKILL = 0.5
_FEW_PAIRS = 30  # at which terms get half their weight

_WHOLE_WEIGHT = 0.7
_ENOUGH_USES = 7.5  # texts with the whole phrase, at which it gets half its weight

_TRANSLATION_WEIGHT = 6.0
_NEIGHBOURS_WEIGHT = 3.0
_ENOUGH_PAIRS = 400  # at which those two get half their weight
_KNOWN_DISCOUNT = 0.8  # known words need little feedback
_SHORT_PHRASE = 30  # bytes. A longer one asks for details, which feedback would blur
_BEST_IMAGES = 15
_ALIKE_ENOUGH = 0.75


@dataclass(frozen=True)
class Phrase:
    text: str
    terms: np.ndarray  # the columns of those of its terms that the training texts have
    unknown: int  # how many others it has

    @property
    def known(self) -> float:
        return len(self.terms) / max(len(self.terms) + self.unknown, 1)


@dataclass(frozen=True)
class PhraseFit:
    """The two functions give a value for every image of the collection."""

    model: WordModel
    products: Callable[[np.ndarray], np.ndarray]  # of the images' codes with query vectors
    likeness: Callable[[np.ndarray], np.ndarray] | None  # to some rows, under the learned metric

    def by_words(self, phrase: Phrase) -> np.ndarray:
        """The geometric mean of the chances that an image's text would have each term."""
        chances = np.clip(self._expected(self._uses(phrase)), 0, None)
        return np.exp(np.log(chances + _LEAST_CHANCE).mean(axis=0))

    def direction(self, phrase: Phrase) -> np.ndarray:
        """One query vector, whose products put the best images in about the order of `by_words`."""
        uses = self._uses(phrase)
        vectors = self.model.query_vector(uses)
        # The slope of each term's logarithm, at the chance that its own pairs get on average.
        chances = np.vecdot(vectors, vectors) / uses.sum(axis=1) + uses.mean(axis=1)
        return 1 / (chances + _LEAST_CHANCE) @ vectors

    def with_general(self, phrase: Phrase, cosines: np.ndarray, of_pairs: np.ndarray) -> np.ndarray:
        """From the general model's cosines for the collection, and for the training pairs."""
        scores = standardised(cosines)
        of_pairs = (of_pairs - cosines.mean()) / max(cosines.std(), 1e-12)
        if len(phrase.terms):
            uses = self._uses(phrase)
            whole, left_out = uses.prod(axis=0), [self._left_out(one) for one in uses]
            meant = _meant(phrase, uses, left_out, of_pairs)
            weight = meant.min() * self._trust(whole, of_pairs) / len(uses) ** 1.5
            of_whole, *of_terms = self._expected(np.vstack([whole, uses]))
            scores += _WHOLE_WEIGHT * weight * standardised(of_whole)
            scores += _term_evidence(uses, meant, of_terms)
            of_pairs += _term_evidence(uses, meant, left_out)
        return self._with_feedback(phrase, scores, of_pairs)

    def _with_feedback(
        self, phrase: Phrase, scores: np.ndarray, of_pairs: np.ndarray
    ) -> np.ndarray:
        """Raise what resembles the best results so far: in its words, and under the metric."""
        weight = 1 / (1 + (_ENOUGH_PAIRS / len(of_pairs)) ** 2)
        weight *= 1 - _KNOWN_DISCOUNT * phrase.known
        weight *= (_SHORT_PHRASE / max(len(phrase.text.encode()), _SHORT_PHRASE)) ** 2
        alike = self._expected(self._translation(of_pairs))
        scores += _TRANSLATION_WEIGHT * weight * np.minimum(alike, _ALIKE_ENOUGH)
        if self.likeness is not None:
            best = smallest(-scores, _BEST_IMAGES)
            alike = standardised(self.likeness(best))
            alike /= max(alike[best].mean(), 1)
            scores += _NEIGHBOURS_WEIGHT * weight * np.minimum(alike, _ALIKE_ENOUGH)
        return scores

    def _uses(self, phrase: Phrase) -> np.ndarray:
        """For each term, which pairs have it."""
        counts = np.diff(self.model.pair_terms.indptr)[phrase.terms]
        columns = self.model.pair_terms[:, phrase.terms[smallest(counts, _MOST_TERMS)]]
        return (columns.toarray().T > 0).astype(np.float32)

    def _expected(self, target: np.ndarray) -> np.ndarray:
        return self.products(self.model.query_vector(target)) + target.mean(-1, keepdims=True)

    def _left_out(self, target: np.ndarray) -> np.ndarray:
        return self.model.left_out(target) + target.mean()

    def _trust(self, whole: np.ndarray, general: np.ndarray) -> float:
        """From 0 to 4: how much better than the general model the words find the phrase's pairs."""
        if not (count := whole.sum()):
            return 0.0
        words, rival = _skill(self._left_out(whole), whole), _skill(general, whole)
        return count / (count + _ENOUGH_USES) * (2 * words / (words + rival + 0.02)) ** 2

    def _translation(self, of_pairs: np.ndarray) -> np.ndarray:
        """How much each pair has of the terms that mark the pairs which fit best; theirs is 1."""
        terms = self.model.pair_terms
        best = smallest(-of_pairs, max(3, round(0.7 * len(of_pairs) ** 0.5)))
        marked = np.maximum(terms[best].mean(axis=0) - terms.mean(axis=0), 0)
        target = terms @ (marked / max(marked.max(), 1e-12)) ** 5
        return target / max(target[best].mean(), 1e-12)


def standardised(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / max(scores.std(), 1e-12)


def _meant(
    phrase: Phrase, uses: np.ndarray, left_out: list[np.ndarray], of_pairs: np.ndarray
) -> np.ndarray:
    """From 0 to 1 for each term: how safely the phrase can be taken to mean what the texts do.

    In "camisa color azul", the one word that a shop's titles know is from "United Colors". So among
    other words, a term must be plain to see, or the general model must like its pairs.
    """
    enough = len(of_pairs) / (len(of_pairs) + _FEW_PAIRS)
    if len(phrase.terms) + phrase.unknown == 1:
        return np.array([enough])
    counts = uses.sum(axis=1)
    visible = (list(map(_skill, left_out, uses)) * counts / (counts + 3) / _ENOUGH_SKILL) ** 2
    agreed = uses @ of_pairs / counts / _ENOUGH_AGREEMENT
    return enough * phrase.known**2 * np.clip(np.maximum(visible, agreed), 0, 1)


def _term_evidence(uses: np.ndarray, meant: np.ndarray, chances: list[np.ndarray]) -> np.ndarray:
    counts = uses.sum(axis=1)
    logs = np.log(np.clip(chances, 0, _LIKELY_ENOUGH) + _LEAST_CHANCE)
    return _TERMS_WEIGHT * (meant * counts / (counts + 2)) @ logs / len(uses) ** 0.5


def _skill(scores: np.ndarray, right: np.ndarray) -> float:
    """Average precision above chance."""
    ranks = np.flatnonzero(right[np.argsort(-scores)]) + 1
    return max(float(np.mean(np.arange(1, len(ranks) + 1) / ranks) - right.mean()), 0)

"""Scoring every image of an index by a phrase, whether or not the image has any text."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.scoring.phrase_fit import Phrase, PhraseFit
from dtgui.workflow.index.vector_index import VectorIndex, is_large
from dtgui.workflow.search.phrase_vectors import phrase_vectors
from dtgui.workflow.search.phrases import PhraseScorer
from dtgui.workflow.search.shortlists import Shortlist, shortlists
from dtgui.workflow.search.text_explainer import TextExplainer, features_of

_LEAST_BELIEF = 0.001  # the general model's best belief, below which nothing is a match


class WordRanker:
    """Uses what the run has: the general model, the user's words, or both."""

    def __init__(self, index: VectorIndex, progress: Progress) -> None:
        self._index, self._progress = index, progress
        self._scorer = PhraseScorer(index, progress)
        self._tower = index.metric.extractor.text_tower()
        self._best_cosines: dict[str, float] = {}  # kept, as finding one reads every image's row
        # A run from format 1 has no word model.
        self.by_landmarks = self._scorer.has_words and self._scorer.model is None

    def read_ahead(self, phrases: list[str]) -> None:
        """Many phrases are read faster together than one by one."""
        if self._tower is not None:
            phrase_vectors(self._index.metric.extractor, phrases, self._progress)

    def scores(self, text: str) -> np.ndarray | None:
        """One for each row of the index, or None if the run makes nothing of the phrase."""
        if self.by_landmarks:
            return TextExplainer(self._index).word_cosines(text, self._progress)
        if self._tower is None:
            if self._fit is None or not len((phrase := self._phrase(text)).terms):
                return None
            return self._fit.by_words(phrase)
        cosines = self._cosines(vector := self._vector(text))
        self._best_cosines[text] = float(cosines.max())
        if self._fit is None:
            return cosines
        of_pairs = self._fit.model.pair_features @ vector
        return self._fit.with_general(self._phrase(text), cosines, of_pairs)

    def shortlists(self, text: str, sure: list[int]) -> Iterator[Shortlist]:
        """Of a large collection, if one vector tells which images will score well.

        None does where the general model and the user's words correct each other.
        """
        if not is_large(self._index) or self.by_landmarks:
            return
        if self._tower is not None and self._fit is None:
            yield from shortlists(
                self._index, self._features, self._vector(text), sure, self._progress
            )
        elif self._tower is None and self._fit and len((phrase := self._phrase(text)).terms):
            direction = self._fit.direction(phrase)
            yield from shortlists(self._index, self._codes, direction, sure, self._progress)

    def scores_at(self, text: str, rows: np.ndarray) -> np.ndarray:
        """`scores` for some rows, the best among them. The phrase must have `shortlists`."""
        if self._fit is not None:
            fit = replace(self._fit, products=self._products_at(self._codes, rows))
            return fit.by_words(self._phrase(text))
        cosines = self._products_at(self._features, rows)(self._vector(text))
        self._best_cosines[text] = float(cosines.max())
        return cosines

    def unknown(self, text: str) -> list[str]:
        """The words that play no part. The general model reads them all."""
        if self._tower is not None or not self._scorer.has_words:
            return []
        return self._index.text_encoder.unknown_words(text)

    def shows(self, text: str) -> bool:
        """Whether there is reason to think that any image shows this."""
        if self._scorer.has_words and self._phrase(text).known == 1:
            return True
        if self._tower is None:
            return self._scorer.has_words and self._phrase(text).known > 0
        best = self._best_cosines.get(text) or self._cosines(self._vector(text)).max()
        return bool(self._tower.match_probability(best) >= _LEAST_BELIEF)

    def _vector(self, text: str) -> np.ndarray:
        return phrase_vectors(self._index.metric.extractor, [text], self._progress)[0]

    def _phrase(self, text: str) -> Phrase:
        encoder = self._index.text_encoder
        terms, model = encoder.encode([text]).indices, self._scorer.model
        # A term may occur only in texts without an image, or in pairs beyond the model's cap.
        used = terms if model is None else terms[np.diff(model.pair_terms.indptr)[terms] > 0]
        return Phrase(text, used, len(encoder.unknown_words(text)) + len(terms) - len(used))

    @cached_property
    def _features(self) -> VectorStore:
        return features_of(self._index, self._index.samples, self._progress)

    @cached_property
    def _codes(self) -> VectorStore:
        return self._scorer.code_store(self._index.samples)

    @cached_property
    def _cosines(self) -> Callable[[np.ndarray], np.ndarray]:
        return self._products(self._features)

    @cached_property
    def _fit(self) -> PhraseFit | None:
        index, model = self._index, self._scorer.model
        if model is None:
            return None

        def likeness(rows: np.ndarray) -> np.ndarray:
            return -index.squared_distances(index.vectors(rows).mean(axis=0))

        products = self._products(self._codes)
        # A metric that is steered by colour, say, does not tell what a phrase is about.
        return PhraseFit(model, products, None if index.run.blocks else likeness)

    def _products(self, store: VectorStore) -> Callable[[np.ndarray], np.ndarray]:
        slots = self._index.slots_in(store)
        return lambda vector: store.products(vector).take(slots, axis=-1)

    def _products_at(
        self, store: VectorStore, rows: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        return partial(store.products_at, self._index.slots_in(store)[rows] % store.size)

"""How well a phrase fits each image of an index: by the general model, and by the user's words."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from dtgui.learners.linalg import chunks, evenly_spaced_rows
from dtgui.progress import Progress, Step, silent
from dtgui.scoring.word_model import Phrase
from dtgui.workflow.index.vector_index import VectorIndex

_SAMPLE = 2048  # images that fix the mean and deviation of a score
_MOST_REMEMBERED = 2000  # phrases' vectors, so that refining a search does not read it again
_remembered: dict[tuple[str, str], np.ndarray] = {}
_remembering = threading.Lock()


def scorer_of(index: VectorIndex) -> "Scorer":
    """The one that is kept with the index."""
    index.scorer = index.scorer or Scorer(index)
    return index.scorer


class Scorer:
    """Serves search and labelling, with what the run has: the general model, words, or both."""

    def __init__(self, index: VectorIndex) -> None:
        self._index = index
        self.tower = index.metric.extractor.text_tower()
        self.word_model = index.word_model
        self.sample = evenly_spaced_rows(len(index.ids), _SAMPLE)

    @property
    def has_zero_shot(self) -> bool:
        return self.tower is not None

    def features(self, rows: np.ndarray, progress: Progress = silent) -> np.ndarray:
        return self._index.features(rows, progress)

    def zero_shot(
        self, phrases: Sequence[str], rows: np.ndarray, progress: Progress = silent
    ) -> np.ndarray:
        """Rows by phrases: the general model's standardised score, or zeros without that model."""
        vectors = self.phrase_vectors(phrases, progress)
        return self._standardised(lambda features: features @ vectors.T, rows, progress)

    def words(
        self, phrases: Sequence[str], rows: np.ndarray, progress: Progress = silent
    ) -> np.ndarray:
        """Rows by phrases: the word model's standardised score, or zeros for unknown words."""
        if (model := self.word_model) is None:
            return np.zeros((len(rows), len(phrases)), np.float32)
        vectors = self.word_vectors(phrases)
        return self._standardised(lambda some: model.products(some, vectors).T, rows, progress)

    def phrase_vectors(self, phrases: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """A row for each phrase, whose product with an image's features is their cosine."""
        encoder = self._index.metric.extractor
        rows = np.zeros((len(phrases), encoder.dimensions), np.float32)
        if self.tower is None or not phrases:
            return rows
        key = self._index.run.features_key
        with _remembering:
            known = {one: _remembered[key, one] for one in phrases if (key, one) in _remembered}
        if due := [one for one in dict.fromkeys(phrases) if one not in known]:
            known.update(zip(due, self.tower.phrase_vectors(due, progress), strict=True))
            with _remembering:
                if len(_remembered) > _MOST_REMEMBERED:
                    _remembered.clear()
                _remembered.update({(key, one): known[one] for one in due})
        rows[:, self.tower.columns] = [known[phrase] for phrase in phrases]
        return rows

    def word_vectors(self, phrases: Sequence[str]) -> np.ndarray:
        """A row for each phrase, whose product with an image's code is the word model's score."""
        if (model := self.word_model) is None:
            return np.zeros((len(phrases), 0), np.float32)
        asked = self._index.text_encoder.encode(phrases)
        return model.query_vector((asked @ model.pair_terms.T).toarray())

    def text_counts(self, phrases: Sequence[str]) -> np.ndarray:
        """For each phrase, the number of training texts that have all its terms."""
        counts = np.zeros(len(phrases), int)
        for at, text in enumerate(phrases):
            if self.word_model is not None and (phrase := self._read(text)).known == 1:
                counts[at] = self.word_model.having(phrase.terms).all(axis=0).sum()
        return counts

    def _read(self, text: str) -> Phrase:
        if self.word_model is None:
            return Phrase(np.empty(0, int), 0)
        return Phrase.read(text, self._index.text_encoder, self.word_model.used)

    @cached_property
    def _sample_features(self) -> np.ndarray:
        return self.features(self.sample)

    def _standardised(
        self, score: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, progress: Progress
    ) -> np.ndarray:
        usual = score(self._sample_features)
        scores = np.empty((len(rows), usual.shape[1]), np.float32)
        for part in chunks(len(rows), _SAMPLE):
            progress(Step("Scoring the images", part.start, len(rows)))
            scores[part] = score(self.features(rows[part]))
        return (scores - usual.mean(axis=0)) / np.maximum(usual.std(axis=0), 1e-12)

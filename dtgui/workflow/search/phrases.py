"""How well phrases fit the images of an index: by the general model, and by the user's words."""

from collections.abc import Callable, Sequence

import numpy as np

from dtgui.learners.linalg import chunks, evenly_spaced_rows, unit_rows
from dtgui.progress import Progress, Step, silent
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.scorer import scorer_of

_SAMPLE = 2048  # images that fix the mean and deviation of a score

Score = Callable[[Sequence[str], np.ndarray], np.ndarray]


class PhraseScorer:
    """Scores have a row for each of `rows` of the index and a column for each phrase.

    Each column is standardised over the collection, or all zeros where it says nothing.
    """

    def __init__(self, index: VectorIndex, progress: Progress = silent) -> None:
        self.index, self._progress = index, progress
        self.model = index.word_model
        self._sample = evenly_spaced_rows(len(index.ids), _SAMPLE)
        self._known_moments: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    @property
    def has_zero_shot(self) -> bool:
        """Whether the features come with a text tower."""
        return self.index.metric.extractor.text_tower() is not None

    @property
    def has_words(self) -> bool:
        """Whether the run links images to the words of its training texts."""
        return self.model is not None

    @property
    def terms(self) -> list[str]:
        """The columns of `term_weights`, each in its commonest spelling."""
        return self.index.text_encoder.words if self.has_words else []

    def zero_shot(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """How well the general model finds that each phrase describes the image."""
        if not self.has_zero_shot:
            return np.zeros((len(rows), len(phrases)), np.float32)
        return self._standardised(self._cosines, phrases, rows)

    def zero_shot_spread(self, phrases: Sequence[str]) -> np.ndarray:
        """What one unit of each phrase's `zero_shot` is worth in the model's own log-odds."""
        tower = self.index.metric.extractor.text_tower()
        if tower is None:
            return np.zeros(len(phrases), np.float32)
        return tower.scale * self._moments(self._cosines, phrases)[1]

    def words(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """How much of each phrase's terms the image's text is expected to hold."""
        if not self.has_words:
            return np.zeros((len(rows), len(phrases)), np.float32)
        return self._standardised(self._expected, phrases, rows)

    def words_left_out(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """`words` for training images, as the other pairs alone would give it. Needs `model`."""
        assert self.model is not None
        encoder, codes = self.index.text_encoder, self._codes(rows)
        asked = encoder.encode(phrases)
        own = unit_rows(encoder.encode([self.index.samples[row].text for row in rows])) @ asked.T
        surprise = own.toarray() - asked @ self.model.pair_terms.mean(axis=0)
        leverage = self.model.influence(codes, codes)[:, None]
        mean, deviation = self._moments(self._expected, phrases)
        left_out = (self._expected(phrases, rows) - leverage * surprise) / (1 - leverage)
        return (left_out - mean) / deviation

    def term_weights(self, rows: np.ndarray) -> np.ndarray:
        """The tf-idf weight that each image's text is expected to give each of `terms`.

        The result is dense, so ask for a few hundred rows at a time.
        """
        if self.model is not None:
            return self.model.term_weights(self._codes(rows))
        if not self.has_words:
            return np.zeros((len(rows), 0), np.float32)
        return np.zeros((len(rows), 0), np.float32)

    def _codes(self, rows: np.ndarray) -> np.ndarray:
        assert self.model is not None
        return self.model.codes(self.index.features(np.asarray(rows, int), self._progress))

    def _cosines(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        vectors = scorer_of(self.index).phrase_vectors(phrases, self._progress)
        return self.index.features(np.asarray(rows, int), self._progress) @ vectors.T

    def _expected(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        asked = self.index.text_encoder.encode(phrases)
        if self.model is None:
            return self.term_weights(rows) @ asked.T
        targets = (asked @ self.model.pair_terms.T).toarray()
        return self._codes(rows) @ self.model.query_vector(targets).T

    def _moments(self, score: Score, phrases: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        key = (score.__name__, *phrases)
        if key not in self._known_moments:
            usual = score(phrases, self._sample)
            self._known_moments[key] = usual.mean(axis=0), np.maximum(usual.std(axis=0), 1e-12)
        return self._known_moments[key]

    def _standardised(self, score: Score, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        mean, deviation = self._moments(score, phrases)
        scores = np.empty((len(rows), len(phrases)), np.float32)
        for part in chunks(len(rows), _SAMPLE):
            self._progress(Step("Scoring the images", part.start, len(rows)))
            scores[part] = (score(phrases, rows[part]) - mean) / deviation
        return scores

"""How well phrases fit the images of an index: by the general model, and by the user's words."""

from collections.abc import Callable, Sequence

import numpy as np

from dtgui.learners.linalg import chunks, evenly_spaced_rows, unit_rows
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import VectorStore, open_store
from dtgui.project.content.samples import Samples
from dtgui.scoring.word_model import WordModel
from dtgui.workflow.index.extraction import derive_missing
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.phrase_vectors import phrase_vectors
from dtgui.workflow.search.text_explainer import TextExplainer, features_of

_SAMPLE = 2048  # images that fix the mean and deviation of a score

Score = Callable[[Sequence[str], np.ndarray], np.ndarray]


class PhraseScorer:
    """Scores have a row for each of `rows` of the index and a column for each phrase.

    Each column is standardised over the collection, or all zeros where it says nothing.
    """

    def __init__(self, index: VectorIndex, progress: Progress = silent) -> None:
        self.index, self._progress = index, progress
        self.model = WordModel.restore(index.record.arrays) if index.run.uses_text else None
        self._sample = evenly_spaced_rows(len(index.ids), _SAMPLE)
        self._known_moments: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    @property
    def has_zero_shot(self) -> bool:
        """Whether the features come with a text tower."""
        return self.index.metric.extractor.text_tower() is not None

    @property
    def has_words(self) -> bool:
        """Whether the run links images to the words of its training texts."""
        return self.model is not None or self.index.run.landmarks > 0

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
        # Runs from format 1 have no word model, but their landmarks link images to words too.
        explainer = TextExplainer(self.index)
        topics, lengths = (one[rows] for one in explainer.topics(self._progress))
        expected = explainer.relevance_of_topics(topics) @ explainer.landmark_words
        return expected / np.maximum(lengths, 1e-30)[:, None]

    def code_store(self, samples: Samples) -> VectorStore:
        """The word model's codes of at least these images."""
        index, model = self.index, self.model
        assert model is not None
        place = f"vectors/{index.run.id}/words"
        store = index.kept_store("words", lambda: open_store(index.project, place, model.width))
        if due := index.lacking_in(store, samples):
            features = features_of(index, due, self._progress)
            derive_missing(features, store, due.hashes, model.codes, self._progress)
        return store

    def _codes(self, rows: np.ndarray) -> np.ndarray:
        samples = self.index.samples[np.asarray(rows, int)]
        store = self.code_store(samples)
        return store.rows_for(samples.hashes)

    def _cosines(self, phrases: Sequence[str], rows: np.ndarray) -> np.ndarray:
        samples = self.index.samples[np.asarray(rows, int)]
        store = features_of(self.index, samples, self._progress)
        vectors = phrase_vectors(self.index.metric.extractor, phrases, self._progress)
        return store.rows_for(samples.hashes) @ vectors.T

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

"""What Distance Transfer reads in an image: its topics, its landmark texts and their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from dtgui.errors import DtguiError
from dtgui.learners.linalg import chunks
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import VectorStore, open_store
from dtgui.project.content.samples import Sample, Samples
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.index.extraction import derive_missing, extract_missing, feature_store
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.by_image import Query

_ROWS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Gloss:
    words: list[str]
    landmarks: list[tuple[str, float]]  # each text with its relevance, the highest being 1


def features_of(index: VectorIndex, samples: Sequence[Sample], progress: Progress) -> VectorStore:
    """The store of the image features behind an index, holding at least these images."""
    project, extractor = index.project, index.metric.extractor
    if not index.run.learned:
        return index.store
    store = index.kept_store("features", lambda: feature_store(project, extractor))
    extract_missing(
        project, extractor, store, index.lacking_in(store, Samples.of(samples)), progress
    )
    return store


class TextExplainer:
    """The text side of a Distance Transfer space."""

    def __init__(self, index: VectorIndex) -> None:
        self.index = index
        self.encoder = index.text_encoder
        self._embedding = index.metric.embedding
        stored = index.record.arrays
        self._texts: list[str] = stored["landmark_texts"].tolist()
        self.landmark_topics = stored["landmark_topics"]
        self.landmark_words = sparse.csr_array(
            (stored["landmark_weights"], stored["landmark_columns"], stored["landmark_starts"]),
            shape=(len(self._texts), len(self.encoder.words)),
        )

    def topics(self, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """Every image's topic values, and the length of its word profile."""
        index, project = self.index, self.index.project
        width = self._embedding.widths["topics"] + 1
        place = f"vectors/{index.run.id}/topics"
        store = index.kept_store("topics", lambda: open_store(project, place, width))
        if due := index.samples[store.lacking(index.samples.hashes)]:
            features = features_of(index, due, progress)
            derive_missing(features, store, due.hashes, self._described, progress)
        slots = store.slots(index.samples.hashes)
        rows = np.zeros((len(slots), width), np.float32)
        rows[slots >= 0] = store.take(slots[slots >= 0], progress)
        return rows[:, :-1], rows[:, -1]

    def relevance_of_topics(self, topics: np.ndarray) -> np.ndarray:
        return self._embedding.apply(topics, "topics", "relevance")

    def word_cosines(self, text: str, progress: Progress) -> np.ndarray | None:
        """Of a text with the words expected of each image. None if no landmark has its words."""
        query = self.encoder.encode([text]).toarray()[0]
        fits = self.landmark_words @ query
        if not fits.any():
            return None
        topics, lengths = self.topics(progress)
        cosines = np.empty(len(topics), np.float32)
        for part in chunks(len(topics)):
            progress(Step("Searching", part.start, len(topics)))
            cosines[part] = self.relevance_of_topics(topics[part]) @ fits
        return cosines / np.maximum(lengths * np.linalg.norm(query), 1e-30)

    def relevance(self, query: Query, progress: Progress) -> np.ndarray:
        """How well each landmark text fits the query."""
        index, extractor = self.index, self.index.metric.extractor
        if query.outside is not None:
            features = extractor.extract(query.outside)[None]
        else:
            samples = index.samples[index.rows_of(query.ids)]
            store = features_of(index, samples, progress)
            slots = store.slots(samples.hashes)
            if not (slots >= 0).any():
                raise DtguiError("That image is missing from disk, or no longer in the project.")
            features = store.take(slots[slots >= 0])
        return self._embedding.apply(features, stop="relevance").mean(axis=0)

    def gloss(self, *relevances: np.ndarray, words: int = 6, landmarks: int = 5) -> Gloss:
        """The words and landmark texts that all of these images have in common."""
        shares = [one / max(one.sum(), 1e-30) for one in relevances]
        lifts = np.min(
            [share @ self.landmark_words - self._usual_words for share in shares], axis=0
        )
        shared = np.min([one / max(one.max(), 1e-30) for one in relevances], axis=0)
        texts: dict[str, float] = {}
        for row in smallest(-shared, 40 * landmarks):
            texts.setdefault(self._texts[row], float(shared[row]))
        fitting = [(text, value) for text, value in texts.items() if value > 0.02]
        return Gloss(self.top_words(lifts, words), fitting[:landmarks])

    def top_words(self, weights: np.ndarray, count: int) -> list[str]:
        floor = max(0.12 * weights.max(), 1e-3)  # below this a word is noise
        return [self.encoder.words[at] for at in smallest(-weights, count) if weights[at] > floor]

    @cached_property
    def _usual_words(self) -> np.ndarray:
        return self.landmark_words.mean(axis=0)

    def _described(self, features: np.ndarray) -> np.ndarray:
        topics = self._embedding.apply(features, stop="topics")
        used = self.landmark_words[:, np.unique(self.landmark_words.indices)]
        lengths = [
            np.linalg.norm(self.relevance_of_topics(part) @ used, axis=1)
            for part in np.split(topics, range(_ROWS_AT_ONCE, len(topics), _ROWS_AT_ONCE))
        ]
        return np.column_stack([topics, np.concatenate(lengths)])

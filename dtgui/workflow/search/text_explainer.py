"""What Distance Transfer reads in an image: its topics, its landmark texts and their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import open_store
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.index.extraction import derive_missing
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.query import Example
from dtgui.workflow.search.ranking import GONE, split_examples

MOST_TOPICS = 40


@dataclass(frozen=True, slots=True)
class Gloss:
    words: list[str]
    landmarks: list[tuple[str, float]]  # each text with its relevance, the highest being 1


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

    def topics(self, progress: Progress) -> np.ndarray:
        """Every image's topic values."""
        index, width = self.index, self._embedding.widths["topics"]
        store = open_store(index.project, f"vectors/{index.run.id}/topic_values", width)
        if len(store.lacking(index.samples.hashes)):
            features, topics = (
                index.feature_rows(progress),
                partial(self._embedding.apply, stop="topics"),
            )
            derive_missing(features.store, store, index.samples.hashes, topics, progress)
        return store.rows_for(index.samples.hashes, progress)

    def relevance(self, examples: Sequence[Example], progress: Progress) -> np.ndarray:
        """How well each landmark text fits the examples."""
        rows, outside = split_examples(self.index, examples)
        features = [*self.index.features(rows, progress)]
        features += map(self.index.metric.extractor.extract, outside)
        if not features:
            raise DtguiError(GONE)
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


# The latent topics of S, each as words and images.


@dataclass(frozen=True, slots=True)
class Pole:
    words: list[str]
    images: list[int]


@dataclass(frozen=True, slots=True)
class Topic:
    """A topic is an axis: its images and words lie at one end, and their opposites at the other."""

    share: float  # of the variation along all topics
    poles: tuple[Pole, Pole]  # the more marked one first


def find_topics(
    explainer: TextExplainer, images: int = 12, progress: Progress = silent
) -> list[Topic]:
    values = explainer.topics(progress)
    if not len(values):
        return []
    texts = explainer.landmark_topics - explainer.landmark_topics.mean(axis=0)
    strengths = values.std(axis=0) * texts.std(axis=0)
    strongest = [axis for axis in smallest(-strengths, MOST_TOPICS) if strengths[axis] > 0]
    topics = []
    for done, axis in enumerate(strongest):
        progress(Step("Describing topics", done, len(strongest)))
        along = texts[:, axis] / np.linalg.norm(texts[:, axis])
        sign = 1 if (along**3).sum() >= 0 else -1
        first, second = (
            Pole(
                explainer.top_words(side * along @ explainer.landmark_words, 6),
                explainer.index.ids[smallest(-side * values[:, axis], images)].tolist(),
            )
            for side in (sign, -sign)
        )
        topics.append(Topic(float(strengths[axis] / strengths.sum()), (first, second)))
    return topics

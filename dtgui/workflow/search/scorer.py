"""How well a phrase fits each image of an index: by the general model, and by the user's words."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from dtgui.batches import chunks, evenly_spaced_rows
from dtgui.encoders.text.base import TextTower
from dtgui.learners.transform_graph import softmax, unit
from dtgui.progress import Progress, silent
from dtgui.project.cache.vector_store import open_store
from dtgui.scoring.first_stage import FirstStage
from dtgui.scoring.phrase_fit import Fit, PhraseFit, ProductFit
from dtgui.scoring.relevance import reference_mask
from dtgui.scoring.word_model import Phrase, WordModel
from dtgui.workflow.index.extraction import derive_missing
from dtgui.workflow.index.vector_index import StoredRows, VectorIndex

_SAMPLE = 2048  # images that fix the mean and deviation of a score
# An image may show a thing if the general model gives that these log-odds more than it gives the
# empty phrase on average. That level differs by collection, as for drawings or for tiny pictures.
_EMPTY_PHRASE, _PLAUSIBLE_LOG_ODDS = "a photo", 2.6
# An everyday word, such as "people", is so like the empty phrase that it cannot gain as much.
# Within this cosine distance of it, a phrase needs less in proportion, down to half.
_PARTICULAR = 0.13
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
        # What links images to the user's words. An opened model brings only its first stage.
        stage = None if self.word_model else index.first_stage
        self._words = self.word_model or (stage if stage and stage.term_rows.size else None)
        self.sample = evenly_spaced_rows(len(index.ids), _SAMPLE)
        self._codes: StoredRows | None = None

    @property
    def has_zero_shot(self) -> bool:
        return self.tower is not None

    def features(self, rows: np.ndarray, progress: Progress = silent) -> np.ndarray:
        return self._index.features(rows, progress)

    @cached_property
    def sample_features(self) -> np.ndarray:
        return self.features(self.sample)

    @cached_property
    def reference(self) -> np.ndarray:
        """Which images say where the matches end."""
        return reference_mask(self._index.seen & self._index.samples.has_text)

    def fits(self, texts: Sequence[str], progress: Progress) -> list[Fit | None]:
        """For each phrase, what scores it. None if it is empty, or the run makes nothing of it."""
        self._index.feature_rows(progress)
        given, fits = list(filter(None, texts)), dict[str, Fit]()
        for text, vector in zip(given, self.phrase_vectors(given, progress), strict=True):
            phrase, general = self._read(text), vector if self.tower else None
            if not (len(phrase.terms) or self.tower):
                continue
            codes = self._sample_codes
            if isinstance(self._words, FirstStage):
                query = self.query_vector(self._words, text, progress)
                fits[text] = ProductFit(phrase, general, query, codes)
            else:
                fits[text] = PhraseFit(phrase, general, self._words, self.sample_features, codes)
        return list(map(fits.get, texts))

    def scores(
        self, fits: Sequence[Fit], rows: np.ndarray | None, progress: Progress
    ) -> np.ndarray:
        """Phrases by 2 by images: the score and the general model's cosine, of some rows or all."""
        model, count = self._words, len(self._index.ids if rows is None else rows)
        scores = np.zeros((len(fits), 2, count))
        if not fits:
            return scores
        vectors = np.array([fit.vector for fit in fits if fit.vector is not None])
        words = np.vstack([fit.word_vectors for fit in fits])
        products = np.zeros((len(words), count), np.float32)
        if rows is None:
            if self.tower:
                scores[:, 1] = self._index.feature_rows(progress).products(vectors)
            if model:
                products = self._code_rows(model, progress).products(words)
        else:  # a large collection keeps no codes, as only a few are ever needed
            for part in chunks(count, _SAMPLE, "Scoring the images", progress):
                features = self.features(rows[part])
                if self.tower:
                    scores[:, 1, part] = vectors @ features.T
                if model:
                    products[:, part] = model.products(features, words)
        ends = np.cumsum([len(fit.word_vectors) for fit in fits])
        for fit, own, of_words in zip(fits, scores, np.split(products, ends[:-1]), strict=True):
            own[0] = fit.scores(own[1], of_words)
        return scores

    def plausible(self, fit: Fit, cosines: np.ndarray, progress: Progress) -> np.ndarray | None:
        """Whether each image may show a phrase at all. None if the training texts vouch for it."""
        if self.tower is None or fit.vector is None or fit.vouched:
            return None
        empty = self.phrase_vectors([_EMPTY_PHRASE], progress)[0]
        needed = _PLAUSIBLE_LOG_ODDS * np.clip((1 - fit.vector @ empty) / _PARTICULAR, 0.5, 1)
        return self.tower.scale * (cosines - (self.sample_features @ empty).mean()) > needed

    def query_vector(self, stage: FirstStage, text: str, progress: Progress) -> np.ndarray:
        """A phrase's vector in the first stage."""
        tower, encoder = self.tower, self._index.text_encoder if self._words else None
        general = self.phrase_vectors([text], progress)[:, tower.columns] if tower else None
        return stage.query_vectors([text], general, encoder)[0]

    def unknown_words(self, text: str) -> list[str]:
        """Those that play no part. The general model reads them all."""
        if self.tower or self._words is None:
            return []
        return self._index.text_encoder.unknown_words(text)

    # For labelling, which weighs the two models itself.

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
        tower, parts = self.tower, [self.tower.parts(phrase, progress) for phrase in phrases]
        known = self._part_vectors(tower, [part for some in parts for part in some], progress)
        for row, some in zip(rows, parts, strict=True):
            vectors = np.array([known[part] for part in some])
            if len(some) > 1:  # of a long text, the parts that describe some image count most
                best = (self.sample_features[:, tower.columns] @ vectors.T).max(axis=0)
                vectors = unit(softmax(tower.scale * best[None] / 2) @ vectors)
            row[tower.columns] = vectors[0]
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

    def _part_vectors(
        self, tower: TextTower, parts: list[str], progress: Progress
    ) -> dict[str, np.ndarray]:
        key = self._index.run.features_key
        with _remembering:
            known = {one: _remembered[key, one] for one in parts if (key, one) in _remembered}
        if due := [one for one in dict.fromkeys(parts) if one not in known]:
            known.update(zip(due, tower.phrase_vectors(due, progress), strict=True))
            with _remembering:
                if len(_remembered) > _MOST_REMEMBERED:
                    _remembered.clear()
                _remembered.update({(key, one): known[one] for one in due})
        return known

    def _read(self, text: str) -> Phrase:
        if self._words is None:
            return Phrase(np.empty(0, int), 0)
        return Phrase.read(text, self._index.text_encoder, self._words.used)

    @cached_property
    def _sample_codes(self) -> np.ndarray:
        model, features = self._words, self.sample_features
        return features[:, :0] if model is None else model.codes(features)

    def _code_rows(self, model: WordModel | FirstStage, progress: Progress) -> StoredRows:
        """The codes of all the images, from the cache."""
        if self._codes is None or not self._codes.store.intact():
            index = self._index
            store = open_store(index.project, f"vectors/{index.run.id}/words", model.width)
            features = index.feature_rows(progress).store
            derive_missing(features, store, index.samples.hashes, model.codes, progress)
            self._codes = StoredRows(store, store.slots(index.samples.hashes))
        return self._codes

    def _standardised(
        self, score: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, progress: Progress
    ) -> np.ndarray:
        usual = score(self.sample_features)
        scores = np.empty((len(rows), usual.shape[1]), np.float32)
        for part in chunks(len(rows), _SAMPLE, "Scoring the images", progress):
            scores[part] = score(self.features(rows[part]))
        return (scores - usual.mean(axis=0)) / np.maximum(usual.std(axis=0), 1e-12)

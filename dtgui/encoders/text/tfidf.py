"""Text features: sublinear tf-idf of stemmed words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Self, TypeVar

import numpy as np
import Stemmer
from scipy import sparse

from dtgui.encoders.text.base import BaseTextEncoder
from dtgui.encoders.text.languages import AUTO, LANGUAGES, detect_language, stop_words
from dtgui.encoders.text.words import join_initials, split_words
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent

MOST_WORDS = 50_000
# From this many texts on, a word that only one of them uses is left out.
ENOUGH_TEXTS = 50
STAGE = "Reading the texts"
# These end a word, so a bigram with one of them in it would be none.
_CHINESE_PARTICLES = str.maketrans("的了是", "   ")
# Chinese has no endings, but its texts often hold English words.
_STEMMERS = {"chinese": "english", AUTO: "none"}

Item = TypeVar("Item")


class NoWords(DtguiError):
    """The texts hold nothing to make a vocabulary of."""


class TextEncoder(BaseTextEncoder):
    """Learns a vocabulary from training texts and turns any text into a row of weights.

    Parameters
    ----------
    language : str, default="english"
        Whose stems and stop words to use. With "auto", `fit` detects it and sets `language` to it.
        "none" leaves words as they are.
    """

    def __init__(self, language: str = "english") -> None:
        if language not in LANGUAGES:
            raise DtguiError(f"Unknown language '{language}'. Choose from: {', '.join(LANGUAGES)}.")
        self.language = language
        self.words: list[str] = []
        self._columns: dict[str, int] = {}
        self._idf = np.zeros(0, np.float32)
        self._detects = language == AUTO
        self._stop_words = set(stop_words(language))
        self._joins_initials = True

    @property
    def dimensions(self) -> int:
        return len(self.words)

    def fit(self, texts: Sequence[str], progress: Progress = silent) -> Self:
        if self._detects:
            progress(Step(STAGE, 0, len(texts)))
            self.language = detect_language(texts)
            self._stop_words = set(stop_words(self.language))
        terms = _Terms(self.language)
        texts_with: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        for text in _reported(texts, progress):
            words = self._words(text)
            uses.update(words)
            texts_with.update({terms[word] for word in words})
        if not texts_with:
            raise NoWords(
                "There is no text to learn from: the training images' texts are empty, "
                "or hold only punctuation and words such as 'the'."
            )
        finishing = partial(progress, Step(STAGE, len(texts), len(texts)))
        kept = _vocabulary(_ticking(texts_with.items(), finishing), len(texts))
        self._columns = {term: column for column, term in enumerate(kept)}
        counts = np.array([texts_with[term] for term in kept])
        self._idf = (1 + np.log((1 + len(texts)) / (1 + counts))).astype(np.float32)
        spellings: dict[str, list[str]] = {term: [] for term in kept}
        for word in _ticking(uses, finishing):
            spellings.get(terms[word], []).append(word)
        self.words = [min(spellings[term], key=lambda w: (-uses[w], len(w), w)) for term in kept]
        finishing()
        return self

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> sparse.csr_matrix:
        """One row for each text, not scaled to unit length. Unknown words count for nothing."""
        terms = _Terms(self.language)
        rows = [np.zeros((0, 2), np.int32)]
        for text in _reported(texts, progress):
            found = Counter(self._columns.get(terms[word], -1) for word in self._words(text))
            found.pop(-1, None)
            rows.append(np.array(sorted(found.items()), np.int32).reshape(-1, 2))
        columns, counts = np.concatenate(rows).T
        weights = (1 + np.log(counts, dtype=np.float32)) * self._idf[columns]
        starts = np.cumsum([len(row) for row in rows])
        return sparse.csr_matrix(
            (weights, columns.copy(), starts), shape=(len(texts), len(self.words))
        )

    def unknown_words(self, text: str) -> list[str]:
        """The words of `text` that the vocabulary lacks, once each, in order."""
        terms = _Terms(self.language)
        return [w for w in dict.fromkeys(self._words(text)) if terms[w] not in self._columns]

    @property
    def stemmer(self) -> str:
        """Snowball's name for it, or "none"."""
        return _STEMMERS.get(self.language, self.language)

    def stems(self, words: Iterable[str] | None = None) -> list[str]:
        """Of these words or else of the stop words, once each."""
        terms = _Terms(self.language)
        return sorted({terms[word] for word in (self._stop_words if words is None else words)})

    def arrays(self) -> dict[str, np.ndarray]:
        """All that `restore` needs, in a form that `numpy.savez` stores without pickle."""
        return {
            "language": np.array(self.language),
            "terms": np.array(list(self._columns), np.str_),
            "words": np.array(self.words, np.str_),
            "idf": self._idf,
            "joins_initials": np.array(self._joins_initials),
        }

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            encoder = cls(str(arrays["language"]))
            encoder._columns = {str(term): column for column, term in enumerate(arrays["terms"])}
            encoder.words = [str(word) for word in arrays["words"]]
            encoder._idf = np.asarray(arrays["idf"], np.float32)
            # One from format 1 knew fewer stop words, and must go on reading texts as it did.
            encoder._joins_initials = bool(arrays.get("joins_initials", False))
            encoder._stop_words -= set(encoder.words)
        except (KeyError, TypeError, ValueError) as error:
            raise DtguiError("The stored vocabulary is damaged.") from error
        if not encoder._idf.shape == (len(encoder.words),) == (len(encoder._columns),):
            raise DtguiError("The stored vocabulary is damaged.")
        return encoder

    def _words(self, text: str) -> list[str]:
        if self._joins_initials:
            text = join_initials(text)
        if self.language == "chinese":
            text = text.translate(_CHINESE_PARTICLES)
        return [word for word in split_words(text) if word not in self._stop_words]


class _Terms(dict[str, str]):
    """Each word's stem, worked out once. One for each call, as a stemmer is not thread-safe."""

    def __init__(self, language: str) -> None:
        language = _STEMMERS.get(language, language)
        self._stem = str if language == "none" else Stemmer.Stemmer(language, 0).stemWord

    def __missing__(self, word: str) -> str:
        self[word] = term = self._stem(word).casefold()
        return term


def _reported(texts: Sequence[str], progress: Progress) -> Iterator[str]:
    for done, text in enumerate(texts):
        if done % 32 == 0 or len(text) > 1000:
            progress(Step(STAGE, done, len(texts)))
        yield text


def _ticking(items: Iterable[Item], tick: Callable[[], None]) -> Iterator[Item]:
    """Long texts without spaces have millions of bigrams."""
    for done, item in enumerate(items):
        if done % 20_000 == 0:
            tick()
        yield item


def _vocabulary(texts_with: Iterable[tuple[str, int]], texts: int) -> list[str]:
    by_count: dict[int, list[str]] = {}
    for term, count in texts_with:
        by_count.setdefault(count, []).append(term)
    if len(by_count) > 1 and texts >= ENOUGH_TEXTS:
        by_count.pop(1, None)
    kept: list[str] = []
    for count in sorted(by_count, reverse=True):
        if len(kept) < MOST_WORDS:
            kept += sorted(by_count[count])
    return sorted(kept[:MOST_WORDS])

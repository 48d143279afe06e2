"""What the names of a group's categories say of each image."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations, pairwise

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError
from dtgui.learners.linalg import unit_rows
from dtgui.project.settings import setting
from dtgui.workflow.curation.predicting.views import ImageViews
from dtgui.workflow.search.phrases import PhraseScorer

_MOST_CAPTIONS = 2000
_RUN_TOGETHER = re.compile(r"[^\W\d_]{6,30}")
_SHORTEST_PART = 3


class CategoryNames:
    def __init__(self, views: ImageViews, names: Sequence[str]) -> None:
        self._views, self.names = views, list(names)
        self._scorer = scorer = PhraseScorer(views.index, lambda step: views.progress(step))
        self.captioned = views.first_of(views.has_text, _MOST_CAPTIONS)
        self._encoder = views.index.text_encoder if scorer.has_words else None
        if scorer.has_zero_shot and self._encoder is None:  # the texts can still test the names
            with suppress(DtguiError):
                language = setting(views.index.project, "language")
                texts = [views.index.samples[row].text for row in self.captioned]
                self._encoder = TextEncoder(language).fit(texts, views.progress)
        self._phrases = [spelled_out(name, self._encoder) for name in names]
        self.understood = np.full(len(names), scorer.has_zero_shot)
        if scorer.has_words:
            self.understood |= views.index.text_encoder.encode(self._phrases).getnnz(axis=1) > 0

    def fits(self, rows: np.ndarray) -> np.ndarray:
        """Images by categories by 2: the zero-shot score, and that of the user's words."""
        scorer, phrases = self._scorer, self._phrases
        # In the model's own log-odds, which are faint for names that mean nothing to it.
        zero_shot = scorer.zero_shot(phrases, rows) * scorer.zero_shot_spread(phrases).mean()
        return np.dstack([zero_shot, scorer.words(phrases, rows)]).astype(np.float32)

    def unseen_word_fits(self, rows: np.ndarray) -> np.ndarray:
        """The score of the user's words for training images, without their own texts' help."""
        if self._scorer.model is None:
            return self._views.as_unseen(rows, partial(self._scorer.words, self._phrases))
        return self._scorer.words_left_out(self._phrases, rows)

    def mentions(self, rows: np.ndarray) -> np.ndarray:
        """Images by categories: of the names that the image's text holds whole, the best."""
        found = np.zeros((len(rows), len(self.names)), bool)
        if self._encoder is None or not (worded := self._views.has_text[rows]).any():
            return found
        samples = self._views.index.samples
        texts = self._encoder.encode([samples[row].text for row in rows[worded]])
        terms = unit_rows(self._encoder.encode(self._phrases)).tocsr()
        shared = (texts.sign() @ terms.sign().T).toarray()
        cosines = (texts @ terms.T).toarray() * (shared == np.diff(terms.indptr))
        found[worded] = (cosines > 0) & (cosines == cosines.max(axis=1, keepdims=True))
        return found


def spelled_out(name: str, encoder: TextEncoder | None) -> str:
    """Folders are often named “tenniscourt” or “tennis_court” where texts say “tennis court”."""
    name = name.replace("_", " ")
    if encoder is None or not _RUN_TOGETHER.fullmatch(name) or not encoder.unknown_words(name):
        return name
    cuts = range(_SHORTEST_PART, len(name) - _SHORTEST_PART + 1)
    for chosen in (*combinations(cuts, 1), *combinations(cuts, 2)):
        parts = [name[start:end] for start, end in pairwise((0, *chosen, len(name)))]
        if min(map(len, parts)) >= _SHORTEST_PART and encoder.encode(parts).getnnz(axis=1).all():
            return " ".join(parts)
    return name

"""Turning the training texts into what the methods learn from."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from dtgui.encoders.networks.weights import WeightsUnavailable
from dtgui.encoders.text.tfidf import NoWords, TextEncoder
from dtgui.errors import warn
from dtgui.learners.base import FEWEST_IMAGES
from dtgui.learners.linalg import row_lengths, unit_rows
from dtgui.progress import Progress, silent

# A text tower helps where words seldom recur. Few texts gain nothing by it, and it reads only
# about ten a second.
_RARE_WORDS = 0.2
_READ_TEXTS = range(200, 2001)
_TOWER_WEIGHT = 2.0
# A text is a tag if so many images have it that it fills their lists of neighbours.
_TAG_IMAGES, _TAG_SHARE = 5, 1 / 60


@dataclass(frozen=True)
class TextSource:
    """The texts as rows of features: one for each training image, then those without an image."""

    encoder: TextEncoder
    texts: list[str]
    terms: Any  # tf-idf. The row of an image without text is empty
    features: Any  # what the methods get: the terms, and maybe a text tower's vectors beside them

    @property
    def has_many_tags(self) -> bool:
        """Whether a third of the texts are shared by many images, as brands and album names are."""
        counts = np.array(list(Counter(filter(None, self.texts)).values()))
        tags = counts >= max(_TAG_IMAGES, _TAG_SHARE * counts.sum())
        return bool(counts[tags].sum() > counts.sum() / 3)


def text_source(
    captions: Sequence[str],
    lone_texts: Sequence[str],
    language: str,
    tower: Callable[[list[str]], np.ndarray] | None,
    progress: Progress = silent,
) -> TextSource | None:
    """None if no words tell the images apart. `captions` has "" for an image without text."""
    texts = [*captions, *lone_texts]
    rows = [row for row, text in enumerate(texts) if text]
    written = [texts[row] for row in rows]
    if len(written) - len(lone_texts) < FEWEST_IMAGES or len(set(written)) == 1:
        return None
    try:
        encoder = TextEncoder(language).fit(written, progress)
    except NoWords:
        return None
    features = terms = encoder.encode(texts, progress)
    if tower and len(rows) in _READ_TEXTS and _rare_share(encoder, written) > _RARE_WORDS:
        try:
            features = _side_by_side(terms, tower(written), rows)
        except WeightsUnavailable as error:
            warn(f"The texts were read by your own words alone. {error}")
    return TextSource(encoder, texts, terms, features)


def _rare_share(encoder: TextEncoder, texts: list[str]) -> float:
    """The mean share of a text's words that are too rare for the vocabulary."""
    rare = np.array([len(encoder.unknown_words(text)) for text in texts])
    return float(np.mean(rare / np.maximum(rare + encoder.encode(texts).getnnz(axis=1), 1)))


def _side_by_side(terms: Any, vectors: np.ndarray, rows: list[int]) -> Any:
    """Each vector is scaled with its text's terms, whose length DT-Lin goes by."""
    lengths = _TOWER_WEIGHT * np.maximum(row_lengths(terms[rows]), 1)
    scaled = sparse.csr_array(lengths[:, None] * unit_rows(vectors - vectors.mean(axis=0)))
    to_rows = sparse.eye_array(terms.shape[0], dtype=np.float32, format="csc")[:, rows]
    return sparse.hstack([terms, to_rows @ scaled], format="csr")

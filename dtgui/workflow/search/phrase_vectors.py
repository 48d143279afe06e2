"""Phrases as the general model reads them."""

import threading
from collections.abc import Sequence

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.learners.transform_graph import unit
from dtgui.progress import Progress

_PROMPTS = ("{}", "this is a photo of {}.")
_MOST_KEPT = 2000
_kept: dict[tuple[str, str], np.ndarray] = {}  # so that refining a search does not read it again
_keeping = threading.Lock()


def phrase_vectors(encoder: ImageEncoder, phrases: Sequence[str], progress: Progress) -> np.ndarray:
    """A row for each phrase, whose product with an image's features is their cosine."""
    tower, key = encoder.text_tower(), encoder.key()
    assert tower is not None
    with _keeping:
        known = {one: _kept[key, one] for one in phrases if (key, one) in _kept}
    if due := [one for one in dict.fromkeys(phrases) if one not in known]:
        read = tower.encode([prompt.format(one) for one in due for prompt in _PROMPTS], progress)
        known.update(zip(due, unit(read.reshape(len(due), len(_PROMPTS), -1).sum(1)), strict=True))
        with _keeping:
            if len(_kept) > _MOST_KEPT:
                _kept.clear()
            _kept.update({(key, one): known[one] for one in due})
    rows = np.zeros((len(phrases), encoder.dimensions), np.float32)
    for row, phrase in zip(rows, phrases, strict=True):
        row[tower.columns] = known[phrase]
    return rows

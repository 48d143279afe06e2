"""Gathering what is known of images, and keeping it from one answer to the next."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dtgui.scoring.labelling.clues import Clues
from dtgui.workflow.curation.predicting.names import CategoryNames
from dtgui.workflow.curation.predicting.views import ImageViews

_MOST_KEPT = 24_000


class ClueReader:
    def __init__(self, views: ImageViews, names: Sequence[str]) -> None:
        self.views, self.names = views, CategoryNames(views, names)
        self._kept: dict[bool, tuple[np.ndarray, Clues]] = {}

    @cached_property
    def captions(self) -> tuple[np.ndarray, np.ndarray]:
        """Some rows whose text names a category, and their `mentions`."""
        mentions = self.names.mentions(rows := self.names.captioned)
        return rows[mentions.any(axis=1)], mentions[mentions.any(axis=1)]

    def read(self, rows: np.ndarray) -> Clues:
        return Clues(self.views.points(rows), self.names.fits(rows), self.names.mentions(rows))

    def recall(self, rows: np.ndarray, as_unseen: bool = False) -> Clues:
        """`read`, for the few thousand images that are asked for again and again."""
        read = self._read_as_unseen if as_unseen else self.read
        known, clues = self._kept.get(as_unseen) or (rows, read(rows))
        if len(missing := np.setdiff1d(rows, known)):
            stay = np.isin(known, rows) | (len(known) < _MOST_KEPT)
            known, clues = np.r_[known[stay], missing], clues.take(stay).joined(read(missing))
        self._kept[as_unseen] = known, clues
        order = np.argsort(known)
        return clues.take(order[np.searchsorted(known, rows, sorter=order)])

    def _read_as_unseen(self, rows: np.ndarray) -> Clues:
        clues = self.recall(rows)
        if (seen := self.views.trained_on(rows)).any():
            clues.points[seen] = self.views.unseen_points(rows[seen])
            clues.names[seen, :, 1] = self.names.unseen_word_fits(rows[seen])
        return clues

"""A label group's classifier, fitted on the labels as they stand."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from dtgui.errors import DtguiError
from dtgui.learners.linalg import evenly_spaced_rows
from dtgui.project.content.label_groups import LabelGroup
from dtgui.project.content.predictions import group_labels
from dtgui.scoring.labelling.clues import Answers
from dtgui.scoring.labelling.examples import best_columns
from dtgui.scoring.labelling.multi_label import MultiLabelModel
from dtgui.scoring.labelling.single_label import SingleLabelModel
from dtgui.wording import quoted
from dtgui.workflow.curation.predicting.clue_reader import ClueReader
from dtgui.workflow.curation.predicting.predictions import Predictions

POOL = 4096  # images that the window's estimates and questions come from
MOST_EXAMPLES = 4000
_MOST_CAPTIONS = 500
_CROWD = 4096
_FEWEST_TESTS = 10
_SEVERAL = 0.1  # a group is multi-label if this share of its examples has several labels
_MOST_LABELS, _LEAST_LISTED = 10, 0.1  # of an image in a multi-label group, unless asked for more


class NothingKnown(DtguiError):
    """These categories have no example, and their names mean nothing to the run."""

    def __init__(self, names: Sequence[str]) -> None:
        which = (
            f"at least one image “{names[0]}”" if len(names) == 1 else "an image of each category"
        )
        super().__init__(
            f"Label {which} first. A name alone is enough only with SigLIP 2 features, "
            "or if the texts that the metric learned from use it."
        )


class GroupModel:
    """Columns are in the order of `categories`, in which 0 stands for one that is not made yet."""

    def __init__(self, reader: ClueReader, group: LabelGroup, categories: Sequence[int]) -> None:
        self.reader, self.group, self.categories = reader, group, list(categories)
        self.index, self.names, views = reader.views.index, reader.names.names, reader.views
        labels = group_labels(self.index.project, group.id)
        self.yes, predicted, no = (self._matrix(*pairs) for pairs in labels)
        self.no = no > self.yes
        labelled, refused = np.diff(self.yes.indptr), np.diff(self.no.indptr)
        self.examples = np.bincount(self.yes.indices, minlength=len(categories))
        self.unknown = ~reader.names.understood & (self.examples == 0)
        if self.unknown.all():
            raise NothingKnown(self.names)
        self.open = (labelled + np.diff(predicted.indptr) == 0) & (refused < (~self.unknown).sum())
        # Whether a person's labels or the texts have put the confidence to any test.
        self.tested = len(reader.captions[0]) >= _FEWEST_TESTS or (
            self.examples[self.examples > 1].sum() >= _FEWEST_TESTS
        )
        several = (labelled > 1).sum()
        self.multi_label = several >= max(_SEVERAL * (labelled > 0).sum(), 2)
        given = self._chosen_examples(labelled > 0, refused > 0)
        captioned, named = reader.captions
        kept = np.flatnonzero(labelled[captioned] + refused[captioned] == 0)
        kept = kept[evenly_spaced_rows(len(kept), _MOST_CAPTIONS)]
        rows = np.r_[given, captioned[kept]]
        sample = reader.recall(np.setdiff1d(views.order[:_CROWD], rows))
        answers = Answers(
            reader.recall(rows),
            reader.recall(rows, as_unseen=True),
            np.vstack([self.yes[given].toarray(), named[kept]]),
            self.no[rows].toarray(),
            np.arange(len(rows)) >= len(given),
        )
        kind = MultiLabelModel if self.multi_label else SingleLabelModel
        self._model = kind(sample, answers, views.tick)

    @property
    def notes(self) -> list[str]:
        """What a person should know before trusting the predictions."""
        notes = []
        if unknown := [self.names[column] for column in np.flatnonzero(self.unknown)]:
            more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
            notes.append(
                f"Nothing is known of {quoted(unknown[:3])}{more}. Label an image of each."
            )
        if not self.tested:
            notes.append(
                "The confidences are a rough guess, as nothing has tested them yet. "
                "Label a few images of each category."
            )
        return notes

    def confidences(self, rows: np.ndarray, recall: bool = False) -> np.ndarray:
        """Images by categories. `recall` is for rows that will be asked for again."""
        clues = self.reader.recall(rows) if recall else self.reader.read(rows)
        return self._model.confidences(clues, self.no[rows].toarray() | self.unknown)

    def pool(self) -> np.ndarray:
        """The open rows or a sample of them, which an answer shortens but does not refill."""
        order, length = self.reader.views.order, POOL
        while length < len(order) and self.open[order[:length]].sum() < POOL:
            length += length // 2
        return np.sort(order[:length][self.open[order[:length]]])

    def predict(self, count: int | None = None, sample: bool = False) -> Predictions:
        """The best `count` labels of each image that has none, or of a sample of those images."""
        listed = count or (_MOST_LABELS if self.multi_label else 1)

        def rank(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            confidences = self.confidences(rows, recall=sample)
            confidences[self.no[rows].toarray() | self.unknown] = -1
            columns = best_columns(confidences, listed)
            best = np.take_along_axis(confidences, columns, axis=1)
            if count is None:
                best[:, 1:][best[:, 1:] < _LEAST_LISTED] = -1
            return columns, best

        rows = self.pool() if sample else np.flatnonzero(self.open)
        progress = self.reader.views.progress
        found = Predictions.gather(
            self.group.name, self.multi_label, self.names, self.index.ids, rows, rank, progress
        )
        return replace(found, weight=self.open.sum() / max(len(rows), 1))

    def _matrix(self, images: list[int], categories: list[int]) -> sparse.csr_array:
        ids, order = self.index.ids, np.argsort(self.categories)
        kept = np.isin(images, ids) & np.isin(categories, self.categories)
        rows = np.searchsorted(ids, np.array(images, int)[kept])
        places = np.searchsorted(self.categories, np.array(categories, int)[kept], sorter=order)
        shape = (len(ids), len(order))
        return sparse.csr_array((np.ones(len(rows), bool), (rows, order[places])), shape=shape)

    def _chosen_examples(self, labelled: np.ndarray, refused: np.ndarray) -> np.ndarray:
        """If there are too many, the largest categories give way."""
        order = self.reader.views.order
        rows = order[(labelled | refused)[order]]
        if len(rows) > MOST_EXAMPLES:
            firsts = np.r_[self.yes.indices, -1][self.yes.indptr[rows]]
            kinds = np.where(labelled[rows], firsts, -1)
            by_kind = np.argsort(kinds, kind="stable")
            turns = np.arange(len(rows)) - np.searchsorted(kinds[by_kind], kinds[by_kind])
            rows = rows[by_kind[np.argsort(turns, kind="stable")[:MOST_EXAMPLES]]]
        return np.sort(rows)

"""Proposed labels, whether of a group or keywords, and what a person's checks say of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from dtgui.batches import chunks
from dtgui.progress import Progress
from dtgui.project.content.conditions import Label
from dtgui.project.content.predictions import (
    GroupLabels,
    Pairs,
    Prediction,
    Sample,
    Target,
    accept_predictions,
    checked_scopes,
    packed,
)
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.project.project import Project
from dtgui.scoring.labelling.calibration import Accuracy, Calibration, Checks
from dtgui.scoring.labelling.labeller import LEAST_LISTED, proposals, rounded
from dtgui.wording import counted
from dtgui.workflow.index.vector_index import VectorIndex

POOL = 4096  # images that the window's estimates, questions and checks come from
ROWS_AT_ONCE = 2048
FEWEST_CHECKS = 16
USUAL_SHARE = 0.95
_COVERED = 0.99  # of some images must be among those that the checks were drawn from


@dataclass(frozen=True)
class Predictions:
    """Labels that are not stored yet. The four arrays run side by side, an image's best first."""

    target: Target
    names: Sequence[str]  # of the columns
    images: np.ndarray
    columns: np.ndarray
    log_odds: np.ndarray
    confidences: np.ndarray
    checks: Checks | None = None  # if any vouch for these images
    weight: float = 1.0  # how many images each stands for, if these are a sample

    def __len__(self) -> int:
        return len(self.images)

    def __iter__(self) -> Iterator[Prediction]:
        labels = map(self.names.__getitem__, self.columns.tolist())
        return map(Prediction, self.images.tolist(), labels, self.confidences.tolist())

    @property
    def firsts(self) -> np.ndarray:
        """Whether each is its image's best."""
        return np.diff(self.images, prepend=-1) != 0

    @property
    def image_count(self) -> int:
        return round(self.weight * self.firsts.sum())

    @property
    def accuracy(self) -> Accuracy | None:
        if self.checks is None or not len(self):
            return None
        return self.checks.accuracy(self.log_odds, round(self.weight * len(self)))

    @property
    def in_words(self) -> str:
        """Such as “1,240 images; 95% right (91 to 98), from your 96 checks”."""
        words = "about " * (self.weight > 1) + counted(self.image_count, "image")
        if self.target.multiple and not self.firsts.all():
            words += f" with {counted(round(self.weight * len(self)), 'label')}"
        return f"{words}; {accuracy}" if (accuracy := self.accuracy) else words

    def where(self, kept: np.ndarray) -> Self:
        arrays = ("images", "columns", "log_odds", "confidences")
        return replace(self, **{name: getattr(self, name)[kept] for name in arrays})

    def at_least(self, confidence: float) -> Self:
        """Those that the slider takes at this confidence."""
        kept = self.where((self.confidences >= confidence) & (self.target.multiple | self.firsts))
        return replace(kept, target=self.target._replace(accepted_at=confidence))

    def short_of(self, confidence: float) -> Self:
        """Those of the images that it leaves."""
        return self.where(~np.isin(self.images, self.at_least(confidence).images))

    def confidence_for(self, share: float) -> float:
        """How far down to accept, for this share to be right. Unchecked, each must be so sure."""
        if self.checks is None:
            return share
        every = self.at_least(0)
        return self.checks.least_confidence(every.log_odds, every.confidences, share)

    def surest_first(self) -> list[int]:
        """The images, by their best label."""
        best = self.where(self.firsts)
        return best.images[np.argsort(-best.log_odds, kind="stable")].tolist()

    def of_image(self, image: int) -> list[Prediction]:
        return list(self.where(self.images == image))

    def store(self, project: Project) -> int:
        return accept_predictions(project, (self.target, list(self)))


class Proposer:
    """What a group's model and the keywords' have in common. Matrices are images by `names`.

    A subclass gives `log_odds` and `left_out`, and sets `unchecked`, the calibration until there
    are checks.
    """

    unchecked: Calibration
    usual_count: int | None = None  # of labels for each image
    fixed_names = True  # whether a person chose them, so that a new one is a new question

    def __init__(
        self,
        index: VectorIndex,
        target: Target,
        group: int,
        categories: dict[str, int],
        labels: GroupLabels,
        progress: Progress,
    ) -> None:
        """A group or category that is not made yet has the id 0."""
        self.index, self.target, self.group, self.progress = index, target, group, progress
        self.names, self.categories = list(categories), list(categories.values())
        given, self.confirmed, self.predicted, rejected, self.checked = map(self._matrix, labels)
        self.yes = given + self.confirmed
        self.no = (rejected + self.checked) > self.yes
        # Where an image may have several labels, one that dtgui proposed leaves room for more.
        self.unlabelled = ~has_any(given > self.checked if target.multiple else self.yes)
        self.open = self.unlabelled & (target.multiple | ~has_any(self.predicted))

    @property
    def notes(self) -> list[str]:
        """What a person should know before trusting the predictions."""
        return []

    def log_odds(self, rows: np.ndarray, count: int | None = None) -> np.ndarray:
        """Before calibration, and −∞ for what is not among the `count` to propose."""
        raise NotImplementedError

    def left_out(self, rows: np.ndarray) -> np.ndarray:
        """`log_odds`, had nothing been learned from these images."""
        raise NotImplementedError

    @cached_property
    def calibration(self) -> Calibration:
        return self._all_checks.calibration if self._all_checks else self.unchecked

    def confidences(self, rows: np.ndarray) -> np.ndarray:
        """0 for what a person has rejected."""
        return self._confidences(rows[:, None], self.log_odds(rows)) * ~self.no[rows].toarray()

    def pool(self, scope: Scope) -> np.ndarray:
        """The open rows of a scope that have no label at all, or a sample of them."""
        return self._some_of(self.open & ~has_any(self.yes + self.predicted) & self._mask(scope))

    def predict(
        self,
        scope: Scope = EVERYTHING,
        count: int | None = None,
        sample: bool = False,
        as_before: bool = False,
    ) -> Predictions:
        """The best `count` labels of each image that has none, or of a sample of those images.

        `as_before` gives all of them the confidences that the checked images would have.
        """
        wanted = self.open & self._mask(scope)
        rows = self._some_of(wanted) if sample else np.flatnonzero(wanted)
        weight = int(wanted.sum()) / len(rows) if len(rows) else 1
        found = self._gather(rows, count, self.predicted)
        if as_before:
            found = replace(found, confidences=rounded(self.calibration.apply(found.log_odds)))
        return replace(found, checks=self._checks_for(scope, wanted), weight=weight)

    def draw(self, scope: Scope, count: int, seed: int) -> Sample:
        """Random labels to check, by category: both proposals and unconfirmed accepted ones."""
        rng, wanted = np.random.default_rng(seed), self._mask(scope) & self._checkable
        if not self.target.multiple:
            wanted &= ~has_any(self.checked)
        rows = np.sort(rng.permutation(np.flatnonzero(wanted))[: POOL + count])
        found = list(self._gather(rows[self.open[rows]], None, self.predicted))
        for part in chunks(len(accepted := rows[has_any(self.predicted)[rows]]), ROWS_AT_ONCE):
            some = accepted[part]
            places, columns = self.predicted[some].nonzero()
            odds = self.log_odds(some)[places, columns]
            found += self._predictions(some[places], columns, odds)
        drawn = [found[at] for at in rng.permutation(len(found))[:count]]
        drawn.sort(key=lambda one: (one.label.casefold(), one.image))
        chance = len(drawn) / len(found) * len(rows) / int(wanted.sum()) if drawn else 0
        wanted[self.checked.nonzero()[0][self._checks_in(scope)]] = True  # it adds to these
        return Sample(self.target, drawn, chance, self.names, packed(self.index.ids[wanted]))

    def count_checks(self, scope: Scope) -> int:
        """How many checks drawn from a scope would be worth those that speak for it."""
        wanted = self._checkable & self._mask(scope)
        return round(self._weights(self._checks_in(scope), wanted).sum())

    def checked_accuracy(self, confidence: float) -> Accuracy | None:
        """Of the labels at least this sure, for the images that the checks were drawn from."""
        rows = self._some_of(self._checkable & self._covered)
        found = self._gather(rows, None, sparse.csr_array(self.yes.shape, dtype=bool))
        return replace(found, checks=self._all_checks).at_least(confidence).accuracy

    @property
    def _checkable(self) -> np.ndarray:
        return self.unlabelled & (self.open | has_any(self.predicted))

    def _gather(
        self, rows: np.ndarray, count: int | None, accepted: sparse.csr_array
    ) -> Predictions:
        multiple, listed, held = (
            self.target.multiple,
            count or self.usual_count,
            self.yes + accepted,
        )
        parts = [(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))]
        for part in chunks(len(rows), ROWS_AT_ONCE, "Predicting", self.progress):
            odds = self.log_odds(some := rows[part], listed)
            odds[(held[some] + self.no[some]).toarray()] = -np.inf
            labelled = has_any(held[some])[:, None]  # so its best label is taken already
            odds[labelled & (self.calibration.apply(odds) < LEAST_LISTED)] = -np.inf
            places, columns = proposals(odds, self.calibration, multiple, listed)
            parts.append((some[places], columns, odds[places, columns]))
        return self._predictions(*map(np.concatenate, zip(*parts, strict=True)))

    def _predictions(self, rows: np.ndarray, columns: np.ndarray, odds: np.ndarray) -> Predictions:
        confidences = rounded(self._confidences(rows, odds))
        return Predictions(
            self.target, self.names, self.index.ids[rows], columns, odds, confidences
        )

    def _confidences(self, rows: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """Checks raise only those of the images that they were drawn from."""
        checked = self.calibration.apply(odds)
        return np.where(self._covered[rows], checked, checked.clip(max=self.unchecked.apply(odds)))

    @cached_property
    def _verdicts(self) -> tuple[np.ndarray, ...]:
        """Each check's log-odds, whether it was right, and whether that is unknown."""
        rows, columns = self.checked.nonzero()
        odds, yes = self.left_out(rows), self.yes[rows].toarray()
        if not self.target.multiple:
            # Learning may change an image's proposal, and it is today's that must be judged.
            columns = odds.argmax(axis=1)
        each = np.arange(len(rows)), columns
        unknown = ~yes.any(axis=1) & ~self.no[rows].toarray()[each]
        return odds[each].clip(-20, 20), yes[each], unknown

    @cached_property
    def _all_checks(self) -> Checks | None:
        return self._weighed(self._all_weights)

    @cached_property
    def _all_weights(self) -> np.ndarray:
        return self._weights(np.ones(self.checked.nnz, bool), self._covered)

    def _checks_for(self, scope: Scope, wanted: np.ndarray) -> Checks | None:
        weights = self._weights(self._checks_in(scope), wanted)
        same = np.allclose(weights, self._all_weights)
        return self._all_checks if same else self._weighed(weights)

    def _weighed(self, weights: np.ndarray) -> Checks | None:
        if round(weights.sum()) < FEWEST_CHECKS:
            return None
        return Checks(*(one[weights > 0] for one in (*self._verdicts, weights)))

    def _weights(self, inside: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Of each check, so that those `inside` stand for some images, or else zeros.

        A part that was sampled more densely must not outvote the rest, so a weight is inverse to
        the chance of being drawn. Their sum is the effective size of the sample.
        """
        of_images, of_checks = self._chances
        weights, drawn = np.zeros(len(inside)), of_images[wanted & self._covered]
        inside = inside & (of_checks > 0)
        if inside.any() and len(drawn) >= max(_COVERED * wanted.sum(), 1):
            weights[inside] = 1 / of_checks[inside] / (1 / drawn).mean()
            weights *= min(1, weights.sum() / (weights @ weights))
        return weights

    def _checks_in(self, scope: Scope) -> np.ndarray:
        """A check changes its image's labels, so conditions on those would pick by the verdict."""
        rows, columns = self.checked.nonzero()
        if not len(rows):
            return np.zeros(0, bool)
        own = [
            one for one in scope.conditions if isinstance(one, Label) and one.group == self.group
        ]
        show = "all" if scope.show in ("unlabelled", "predicted") else scope.show
        inside = self._mask(replace(scope.without(*own), show=show))[rows]
        for one in own:
            if one.categories:
                inside &= np.isin(np.take(self.categories, columns), one.categories) != one.negated
        return inside

    @cached_property
    def _chances(self) -> tuple[np.ndarray, np.ndarray]:
        """That each image's labels had to be drawn in some sample, and that each check had.

        With one label an image, a check judges whatever is proposed today. With several, it judges
        its own label, so a sample says nothing of the categories that came after it.
        """
        rows, columns = self.checked.nonzero()
        of_images, of_checks = np.zeros(len(self.index.ids)), np.zeros(len(rows))
        for chance, categories, images in checked_scopes(self.index.project, self.group):
            inside, known = np.isin(self.index.ids, images), np.ones(len(self.names), bool)
            if self.target.multiple and self.fixed_names:
                known = np.isin(self.categories, categories or ())
            of_images += chance * inside * known.all()
            of_checks += chance * inside[rows] * known[columns]
        return of_images, of_checks

    @cached_property
    def _covered(self) -> np.ndarray:
        return self._chances[0] > 0

    def _mask(self, scope: Scope) -> np.ndarray:
        return scope_mask(self.index.project, scope, self.index.ids, self.progress)

    def _some_of(self, wanted: np.ndarray) -> np.ndarray:
        return np.sort(self.index.samples.first_by_content(wanted, POOL))

    def _matrix(self, pairs: Pairs) -> sparse.csr_array:
        images, categories = (np.array(one, int) for one in pairs)
        ids, order = self.index.ids, np.argsort(self.categories)
        kept = np.isin(images, ids) & np.isin(categories, self.categories)
        rows = np.searchsorted(ids, images[kept])
        columns = order[np.searchsorted(self.categories, categories[kept], sorter=order)]
        shape = (len(ids), len(order))
        return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def has_any(matrix: sparse.csr_array) -> np.ndarray:
    """For each row."""
    return np.diff(matrix.indptr) > 0

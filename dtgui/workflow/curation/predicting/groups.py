"""A label group's labeller, fitted on a project's labels as they stand."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError
from dtgui.learners.linalg import unit_rows
from dtgui.model.metric_file import load_metric
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories, valid_name
from dtgui.project.content.label_groups import LabelGroup, group_known_by
from dtgui.project.content.predictions import (
    Target,
    accepted_at,
    count_predicted,
    group_labels,
    takes_several,
)
from dtgui.project.content.scope import EVERYTHING, Scope
from dtgui.project.runs.registry import list_runs, transform_path
from dtgui.project.runs.run import Run
from dtgui.project.settings import setting
from dtgui.scoring.labelling.fitting import Fitter, Linear, levelling, linear_prior, question_order
from dtgui.scoring.labelling.labeller import Labeller, Space, log_odds, unchecked
from dtgui.scoring.neighbours import smallest
from dtgui.sources.record import label_key
from dtgui.wording import quoted
from dtgui.workflow.curation.predicting.proposals import POOL, Predictions, Proposer, has_any
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import naming_on_failure
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.scorer import scorer_of

MOST_CATEGORIES, MOST_EXAMPLES = 1000, 4000
HALF_TRUST = 2  # texts with a name, at which the word model's score of it gets half its weight
BROUGHT_WEIGHT = 0.5  # of a labeller from a file, whose scores hold one round of self-training
MENTION = 6.0  # added to the score of a category that an image's text names, if such texts agree
_NEVER = -30.0  # the score of a category of which nothing is known
_NONE_LIKELY = 0.25
_RUN_TOGETHER, _SHORTEST_PART = re.compile(r"[^\W\d_]{6,30}"), 3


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


class Predictor:
    """The way in, for one thread at a time. It keeps what is slow from one answer to the next."""

    def __init__(self, indexes: IndexCache) -> None:
        self.indexes = indexes
        self._collection: Collection | None = None
        self._names: Names | None = None
        self._names_for: object = None

    def index(self, run: Run, progress: Progress = silent) -> VectorIndex:
        index = self.indexes.of(run, progress)
        if len(index.ids) < 2:
            raise DtguiError("Predicting needs at least two images. Import some first.")
        return index

    def model(
        self,
        run: Run,
        group: LabelGroup,
        more_categories: Sequence[str] = (),
        progress: Progress = silent,
        only: int | None = None,
        multiple: bool = False,
    ) -> "GroupModel":
        """`more_categories` are the names of categories that the group may not have yet.

        With `only`, the model knows that one category alone. `multiple` overrides the group's kind.
        """
        project = self.indexes.project
        stored = list_categories(project, group.id)
        categories = {
            label_key(one.name): (one.name, one.id) for one in stored if only in (None, one.id)
        }
        for name in map(valid_name, more_categories):
            categories.setdefault(label_key(name), (name, 0))
        if not categories:
            raise DtguiError(f"“{group.name}” has no categories yet. Name some first.")
        if len(categories) > MOST_CATEGORIES:
            raise DtguiError(
                f"“{group.name}” has {len(categories):,} categories, and dtgui predicts at most "
                f"{MOST_CATEGORIES:,}. For more, use keywords."
            )
        index, ids = self.index(run, progress), dict(categories[key] for key in sorted(categories))
        if self._collection is None or self._collection.index is not index:
            self._collection, self._names = Collection(index, progress), None
        models = _models_for(run, list_runs(project))
        if self._names is None or self._names_for != (group.name, list(ids), models):
            brought = self._brought(
                models, group.name, index.ids[self._collection.sample], progress
            )
            self._names = Names(self._collection, list(ids), brought, progress)
            self._names_for = group.name, list(ids), models
        target = Target(
            group.name, multiple or takes_several(project, group), tuple(more_categories)
        )
        return GroupModel(self._names, target, group.id, ids, progress)

    def _brought(
        self, models: Sequence[Run], group: str, images: np.ndarray, progress: Progress
    ) -> dict[str, np.ndarray]:
        """The images' scores by category, from the first of the models that labels this group."""
        project = self.indexes.project
        for run in models:
            with naming_on_failure(run):
                labellers = load_metric(transform_path(project, run.id)).labellers
            for name, key in group_known_by(project, labellers).items():
                if key == label_key(group):
                    index, labeller = self.indexes.of(run, progress), labellers[name]
                    scores = np.zeros((len(images), len(labeller.categories)), np.float32)
                    views = _views(index, index.rows_of(images), progress)
                    scores[np.isin(images, index.ids)] = labeller.scores(*views)
                    return dict(zip(map(label_key, labeller.categories), scores.T, strict=True))
        return {}


class GroupModel(Proposer):
    def __init__(
        self,
        names: "Names",
        target: Target,
        group: int,
        categories: dict[str, int],
        progress: Progress,
    ) -> None:
        self.collection, self._evidence = names.collection, names
        index = self.collection.index
        labels = group_labels(index.project, group)
        super().__init__(index, target, group, categories, labels, progress)
        self.unknown = ~names.understood & (self.yes.sum(axis=0) == 0)
        if self.unknown.all():
            raise NothingKnown(self.names)
        self.open &= (self.yes + self.no) @ (~self.unknown).astype(int) < (~self.unknown).sum()
        self._rows = self._rows_to_learn_from()
        self._fitter = Fitter(
            self.collection.points(self._rows), names.priors, target.multiple, _ticks(progress)
        )
        fitted = self._fit()
        fitted.bias[self.unknown] = _NEVER
        scores = fitted.scores(self.collection.sample_points)
        self.unchecked = unchecked(scores)
        # A text counts as far as the pictures bear out what such texts say.
        named = names.mentions(self.collection.sample, multiple=False)
        agreed = named[np.arange(len(named)), scores.argmax(axis=1)].sum()
        self._mention = MENTION * float(agreed / max(named.sum(), 1))
        space = self.collection.space._replace(axes=self.collection.space.axes @ fitted.weights)
        self._labeller = Labeller(
            tuple(self.names), target.multiple, space, fitted.bias, self.unchecked
        )

    def labeller(self) -> Labeller:
        """To save. An image without text or answers gets from it what `predict` gives."""
        least = accepted_at(self.index.project, self.group)
        return replace(
            self._labeller,
            calibration=self.calibration,
            least_confidence=least,
            accuracy=self.checked_accuracy(least or 0),
        )

    @property
    def notes(self) -> list[str]:
        if not (unknown := [self.names[column] for column in np.flatnonzero(self.unknown)]):
            return []
        more = f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
        return [f"Nothing is known of {quoted(unknown[:3])}{more}. Label an image of each."]

    def log_odds(self, rows: np.ndarray, count: int | None = None) -> np.ndarray:
        return self._with_texts(rows, self._labeller.scores(*self.collection.views(rows)))

    def left_out(self, rows: np.ndarray) -> np.ndarray:
        scores = self._fitter.left_out(self._yes, self._no, np.searchsorted(self._rows, rows))
        return self._with_texts(rows, np.where(self.unknown, _NEVER, scores))

    def _with_texts(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        multiple = self.target.multiple
        scores[self._evidence.mentions(rows, multiple)] += self._mention
        return np.where(self.unknown, -np.inf, log_odds(scores, multiple))

    def _fit(self) -> Linear:
        """Labels that were confirmed in bulk are the labeller's own, and only its easy cases.

        Learning from them would cost the categories that got few. So a category's are examples
        only if the labeller could no longer find most of them, as under another run.
        """
        confirmed = (self.confirmed > self.checked)[self._rows].toarray()
        self._yes, self._no = self.yes[self._rows].toarray(), self.no[self._rows].toarray()
        self._yes &= ~confirmed
        fitted = self._fitter.fit(self._yes, self._no)
        scores = fitted.scores(self._fitter.points)
        found = (scores == scores.max(axis=1, keepdims=True)) | (scores > 0) & self.target.multiple
        found &= self._evidence.understood | self._yes.any(axis=0)
        lost = confirmed & (2 * (found & confirmed).sum(axis=0) < confirmed.sum(axis=0))
        self._yes |= lost
        return self._fitter.fit(self._yes, self._no) if lost.any() else fitted

    def _rows_to_learn_from(self) -> np.ndarray:
        """The sample, the checks and the examples. Of too many, the largest categories give way."""
        told = has_any(self.yes > self.confirmed) | has_any(self.no)
        rows = self.index.samples.first_by_content(told, len(told))
        if len(rows) > MOST_EXAMPLES:
            firsts = np.r_[self.yes.indices, -1][self.yes.indptr[rows]]
            kinds = np.where(has_any(self.yes)[rows], firsts, -1)
            by_kind = np.argsort(kinds, kind="stable")
            turns = np.arange(len(rows)) - np.searchsorted(kinds[by_kind], kinds[by_kind])
            rows = rows[by_kind[np.argsort(turns, kind="stable")[:MOST_EXAMPLES]]]
        return np.unique(np.r_[self.collection.sample, self.checked.nonzero()[0], rows])


@dataclass(frozen=True)
class PredictionPreview:
    """What the window shows of a group: the predictions for a sample, and what to ask."""

    predictions: Predictions
    categories: list[int]
    ids: np.ndarray  # of the sample, rising
    confidences: np.ndarray  # its images by `categories`
    queue: list[int]  # its ids, the most informative first
    strangers: list[int]  # its ids that most likely have no category, the strangest first
    predicted: int  # stored labels that nobody has confirmed
    notes: list[str]

    @classmethod
    def of(cls, model: GroupModel, scope: Scope = EVERYTHING) -> "PredictionPreview":
        rows = model.pool(scope)
        confidences, ids = model.confidences(rows), model.index.ids[rows]
        order = question_order(model.collection.points(rows), confidences)
        fitting = confidences.sum(axis=1)
        strangers = smallest(np.where(fitting < _NONE_LIKELY, fitting, np.inf), len(ids))
        return cls(
            model.predict(scope, sample=True),
            model.categories,
            ids,
            confidences,
            ids[order].tolist(),
            ids[strangers].tolist(),
            count_predicted(model.index.project, model.group, scope),
            model.notes,
        )

    def __contains__(self, image: int) -> bool:
        return image in self.ids

    def candidates(self, image: int, most: int) -> dict[int, float]:
        """Its likeliest categories with their confidences, less those that were answered."""
        own = self.confidences[np.searchsorted(self.ids, image)]
        return {self.categories[at]: float(own[at]) for at in smallest(-own, most) if own[at] > 0}

    def may_be(self, image: int, category: int) -> bool:
        """Whether nobody has answered that question."""
        return image in self and category in self.candidates(image, len(self.categories))


class Collection:
    """An index's images as points. Those of a random sample are kept."""

    def __init__(self, index: VectorIndex, progress: Progress) -> None:
        self.index = index
        self.sample = np.sort(index.samples.first_by_content(np.ones(len(index.ids), bool), POOL))
        index.feature_rows(progress)
        views = self.views(self.sample)
        self.space = Space.fit(views, index.metric.extractor.histograms, _ticks(progress))
        self.sample_points = self.space.points(views)

    def views(self, rows: np.ndarray) -> list[np.ndarray]:
        return _views(self.index, rows)

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self.recall(rows, self.sample_points, lambda new: self.space.points(self.views(new)))

    def recall(
        self, rows: np.ndarray, of_sample: np.ndarray, work_out: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """A value for each row, which is worked out only if the row is not in the sample."""
        places = np.searchsorted(self.sample, rows).clip(max=len(self.sample) - 1)
        found, new = of_sample[places], self.sample[places] != rows
        if new.any():
            found[new] = work_out(rows[new])
        return found

    @cached_property
    def text_encoder(self) -> TextEncoder | None:
        """The run's, or else one from some of the texts. None if there are none."""
        index = self.index
        if index.word_model is not None:
            return index.text_encoder
        texts = index.samples.texts[index.samples.first_by_content(index.samples.has_text, POOL)]
        with suppress(DtguiError):
            return TextEncoder(setting(index.project, "language")).fit(texts.tolist())
        return None


class Names:
    """What the names of a group's categories say of each image, before anyone has answered."""

    def __init__(
        self,
        collection: Collection,
        names: Sequence[str],
        brought: Mapping[str, np.ndarray],
        progress: Progress,
    ) -> None:
        """`brought` has a model file's scores of the collection's sample, by category."""
        self.collection = collection
        scorer, sample = scorer_of(collection.index), collection.sample
        self._phrases = phrases = [spelled_out(name, collection.text_encoder) for name in names]
        uses = np.maximum(scorer.text_counts(phrases), 1)
        scores = [
            scorer.zero_shot(phrases, sample, progress),
            scorer.words(phrases, sample, progress) * (uses / (uses + HALF_TRUST)),
        ]
        scores[0] += levelling(scores[0] + scores[1])
        if brought:
            own = np.column_stack([brought.get(label_key(one), 0 * sample) for one in names])
            scores = [*(one * ~own.any(axis=0) for one in scores), BROUGHT_WEIGHT * own]
        self.understood = np.any(scores, axis=(0, 1))
        self.priors = [linear_prior(collection.sample_points, one) for one in scores]
        self._of_sample = self._cosines(sample)

    def mentions(self, rows: np.ndarray, multiple: bool) -> np.ndarray:
        """Images by categories: the names that each text holds whole, or the best of them."""
        cosines = self.collection.recall(rows, self._of_sample, self._cosines)
        return (cosines > 0) & (multiple | (cosines == cosines.max(axis=1, keepdims=True)))

    def _cosines(self, rows: np.ndarray) -> np.ndarray:
        encoder, texts = self.collection.text_encoder, self.collection.index.samples.texts[rows]
        cosines, worded = np.zeros((len(rows), len(self._phrases)), np.float32), texts.astype(bool)
        if encoder is not None and worded.any():
            terms = encoder.encode(texts[worded].tolist())
            asked = unit_rows(encoder.encode(self._phrases)).tocsr()
            whole = (terms.sign() @ asked.sign().T).toarray() == np.diff(asked.indptr)
            cosines[worded] = (terms @ asked.T).toarray() * whole
        return cosines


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


def _models_for(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The opened files whose labellers a run uses: its own, and then the latest. ED has no more."""
    others = [one for one in reversed(runs) if one.id != run.id] if run.learned else []
    return [one for one in (run, *others) if one.opened]


def _views(index: VectorIndex, rows: np.ndarray, progress: Progress = silent) -> list[np.ndarray]:
    learned = [index.vectors(rows)] if index.run.learned else []
    return [index.features(rows, progress), *learned]


def _ticks(progress: Progress) -> Callable[[], None]:
    return lambda: progress(Step("Learning the categories"))

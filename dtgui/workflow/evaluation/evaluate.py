"""Scoring runs, on held-out images that none of them has seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError, warn
from dtgui.learners.catalogue import METHODS
from dtgui.learners.transform_graph import TransformGraph
from dtgui.learners.tuning import SCORED_IMAGES, text_agreement
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import known_labels
from dtgui.project.content.label_groups import LabelGroup, choose_group
from dtgui.project.content.photos import are_keywords_in_text
from dtgui.project.content.samples import Samples, families_of
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.project.project import Project
from dtgui.project.runs.choice import baseline_of, with_controls
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.project.settings import setting, valid_draws
from dtgui.scoring import protocol
from dtgui.scoring.uncertainty import Estimate
from dtgui.workflow.evaluation.scores import Error, Evaluation, Mistake, Score, ScoredCategory
from dtgui.workflow.evaluation.tables import control_figures
from dtgui.workflow.index.copy_search import cut_from_seen
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import RunDamaged, TrainingRecord, load_run, load_text_encoder
from dtgui.workflow.index.vector_index import VectorIndex

MOST_SCORED = 50_000  # labelled images, whose vectors are held at once. More are sampled
_FEWEST_TEXTS = 10


def evaluate(
    indexes: IndexCache,
    progress: Progress = silent,
    only: Sequence[Run] | None = None,
    group: LabelGroup | None = None,
    scope: Scope = EVERYTHING,
    draws: int | None = None,
) -> Evaluation:
    """Score every run, or `only` these, beside their EDs and controls.

    The label group is this one or the first. Only the scope's held-out images are scored.
    Labels are read afresh, so the figures follow them without retraining.
    `draws` overrules the project's setting.
    """
    project = indexes.project
    runs, active = runs_and_active(project)
    if only is not None:
        baselines = [baseline_of([*only, *runs], run) for run in only]
        runs = list({run.id: run for run in (*baselines, *only)}.values())
    if not runs:
        raise DtguiError(f"{project.name} has no metric yet. Train one first.")
    group = group or choose_group(project)
    tainted = {run.features_key for run in runs if run.everything and not run.learned}
    unscored = [run for run in runs if run.everything or run.features_key in tainted]
    scored = _in_table_order([run for run in runs if run not in unscored])
    samples = indexes.samples()
    unseen = held_out = samples[
        samples.held_out & scope_mask(project, scope, samples.ids, progress)
    ]
    for run in list(scored):
        try:
            index = indexes.of(run, progress)
        except RunDamaged as error:
            # An old run that is lost must not hide the figures of the one in use.
            if only is not None or active is None or run in (active, baseline_of(runs, active)):
                raise
            warn(f"The run “{run.name}” was left out. {error}")
            scored.remove(run)
            continue
        unseen = unseen[np.isin(unseen.ids, index.ids[~index.seen])]
    spaces = [indexes.of(run, progress) for run in scored]
    unseen = unseen[~np.isin(unseen.ids, cut_from_seen(indexes, spaces, progress))]
    controls = {}
    for control in (run for run in with_controls(scored) if run not in scored):
        try:
            record = TrainingRecord.load(project, control)
            controls[control.id] = load_run(project, control).embedding
        except RunDamaged:
            warn("A run’s control, “Pictures alone”, is damaged. Train the run again to renew it.")
            continue
        seen = families_of(project, record.hashes, record.ids)
        unseen = unseen[~np.isin(unseen.families, list(seen))]
    scored = _in_table_order(
        [run for run in with_controls(scored) if run in scored or run.id in controls]
    )
    worded = next((run for run in reversed(runs) if run.uses_text and run in scored), None)
    encoder = load_text_encoder(project, worded) if worded else None
    questions = EvaluationSet(project, unseen, group, encoder, progress, draws)
    scores: list[Score] = []
    for done, run in enumerate(scored):
        tick = partial(progress, Step("Scoring", done, len(scored)))
        # A control places only the scored images, and is as old as the run that has it.
        transform = controls.get(run.id)
        index = indexes.of(baseline_of(runs, run) if transform else run, progress)
        stale = not transform and indexes.out_of_date(run)
        score = questions.score(run, partial(_vectors, index, transform), tick, stale)
        if run.learned:
            score = score.against(next(one for one in reversed(scores) if not one.run.learned))
        scores.append(score)
    return Evaluation(
        group=group,
        categories=questions.categories,
        scores=scores,
        unscored=unscored,
        held_out=len(held_out),
        outside_scope=int(samples.held_out.sum()) - len(held_out),
        left_out=len(held_out) - len(unseen),
        labelled=len(questions.labelled),
        with_text=len(questions.with_text),
        sampled_from=questions.sampled_from,
        labels=questions.labels,
        suggested_labels=questions.suggested_labels,
        group_is_text=are_keywords_in_text(project, group),
        draws=questions.draws,
        active=active,
    )


def figures_of(
    indexes: IndexCache, runs: Sequence[Run], progress: Progress, group: LabelGroup | None = None
) -> dict[str, dict[str, Any]]:
    """By the id of each run that can be scored: its figures, beside ED's on the same images."""
    evaluation = evaluate(indexes, progress, runs, group)
    return {
        score.run.id: {
            **score.figures(),
            "group": evaluation.group and evaluation.group.name,
            "learned_from_group": evaluation.taught(score),
            "scored_images": evaluation.labelled,
            "suggested_labels": evaluation.suggested_labels,
            "ed": evaluation.baseline_of(score).figures(),
            **control_figures(evaluation, score),
        }
        for score in evaluation.without_controls
    }


def scored_by(
    indexes: IndexCache, runs: Sequence[Run], group: LabelGroup | None, progress: Progress
) -> list[Run]:
    """The runs with their figures for this group: those that training stored, or else today's."""
    due = due_for_scoring(runs, group)
    figures = figures_of(indexes, due, progress, group) if due else {}
    return [replace(run, figures=figures.get(run.id)) if run in due else run for run in runs]


def due_for_scoring(runs: Sequence[Run], group: LabelGroup | None) -> list[Run]:
    """None if training stored figures that can stand side by side, and else all that can have some.

    They cannot if they are of another group, or if images were labelled between two trainings.
    """
    scorable = [run for run in runs if not run.everything]
    stored = [run.figures or {} for run in scorable]
    bases = {(one.get("group"), one.get("scored_images")) for one in stored}
    if group is None or (
        len(bases) == 1 and all(name == group.name and images for name, images in bases)
    ):
        return []
    return scorable


def _in_table_order(runs: list[Run]) -> list[Run]:
    keys = [run.features_key for run in runs]
    methods = [*METHODS, *(run.method for run in runs)]
    return sorted(
        runs,
        key=lambda run: (
            keys.index(run.features_key),
            run.learned,
            run.control is not None,
            methods.index(run.method),
        ),
    )


def _vectors(index: VectorIndex, transform: TransformGraph | None, samples: Samples) -> np.ndarray:
    rows = index.rows_of(samples.ids)
    if len(rows) != len(samples):
        raise DtguiError("The project's images changed while they were scored. Try again.")
    return transform.apply(index.vectors(rows)) if transform else index.vectors(rows)


# The questions that every compared metric gets: the same unseen images, and the same draws.


class EvaluationSet:
    def __init__(
        self,
        project: Project,
        unseen: Samples,
        group: LabelGroup | None,
        encoder: TextEncoder | None,
        progress: Progress,
        draws: int | None = None,
    ) -> None:
        self.draws = valid_draws(setting(project, "draws") if draws is None else draws)
        group_id = group.id if group else None
        given = known_labels(project, group_id)
        # An unlabelled image may belong to any category, so it is nobody's negative.
        labelled = np.isin(unseen.ids, [image for image, _, _ in given])
        self.labelled = unseen[np.sort(unseen.first_by_content(labelled, MOST_SCORED))]
        self.sampled_from = int(labelled.sum()) if labelled.sum() > MOST_SCORED else 0
        ids = set(self.labelled.ids.tolist())
        labels = [label for label in given if label[0] in ids]
        self.labels = len(labels)
        self.suggested_labels = sum(origin == "suggested" for _, _, origin in labels)
        self._keys = np.array([int(one[:16], 16) for one in self.labelled.hashes], np.uint64)
        row_of = {image: row for row, image in enumerate(self.labelled.ids.tolist())}
        rows: dict[int, list[int]] = {}
        for image, category, _ in labels:
            rows.setdefault(category, []).append(row_of[image])
        self._members = {category: np.array(found) for category, found in rows.items()}
        self.categories: list[ScoredCategory] = []
        self._draws: dict[int, list[protocol.Draw]] = {}
        for one in list_categories(project, group_id):
            progress(Step("Drawing examples"))
            members = self._members.get(one.id, np.empty(0, int))
            if drawn := protocol.draws_for(members, self._keys, one.id, self.draws):
                self._draws[one.id] = drawn
            known = len(drawn[0].known) // 2 if drawn else 0
            self.categories.append(ScoredCategory(one.id, one.name, len(members), known))
        self.with_text = unseen[:0]
        if encoder is not None:
            pairs = unseen[unseen.first_by_content(unseen.has_text, SCORED_IMAGES)]
            texts = encoder.encode(pairs.texts.tolist(), progress)
            worded = np.flatnonzero(texts.getnnz(axis=1))
            if len(worded) >= _FEWEST_TEXTS:
                self.with_text, self._texts = pairs[worded], texts[worded]

    def score(
        self,
        run: Run,
        vectors_of: Callable[[Samples], np.ndarray],
        tick: Callable[[], None],
        out_of_date: bool = False,
    ) -> Score:
        vectors = vectors_of(self.labelled)
        results = {}
        for category, draws in self._draws.items():
            tick()
            results[category] = protocol.classify(vectors, draws)
        found = protocol.retrieve(vectors, list(self._members.values()), self._keys, tick)
        # With nothing to tell apart, every ranking is perfect.
        ranked = bool(results) and len(found.queries) > 0
        queries = [self.labelled[row].id for row in found.queries] if ranked else []
        return Score(
            run=run,
            out_of_date=out_of_date,
            errors={category: _error([one]) for category, one in results.items()},
            mistakes={key: self._mistakes(key, one.mistakes) for key, one in results.items()},
            nn_error=_error(list(results.values())) if results else None,
            average_precision=dict(zip(queries, found.average_precision.tolist(), strict=False)),
            map=fmean(found.average_precision) if ranked else None,
            map_estimate=found.map if ranked else None,
            precision_at_10=fmean(found.precision_at_10) if ranked else None,
            text_agreement=(
                text_agreement(vectors_of(self.with_text), self._texts) if self.with_text else None
            ),
        )

    def nn_error(self, vectors: np.ndarray) -> Error:
        """Of vectors with a row for each of `labelled`."""
        return _error([protocol.classify(vectors, one) for one in self._draws.values()])

    def _mistakes(self, category: int, misled: Counter[tuple[int, int]]) -> list[Mistake]:
        """Each image once, beside the neighbour that misled it most often."""
        draws, culprit = Counter[int](), dict[int, int]()
        for (row, neighbour), count in misled.most_common():
            draws[row] += count
            culprit.setdefault(row, neighbour)
        members, labelled = set(self._members[category].tolist()), self.labelled
        return [
            Mistake(labelled[row].id, labelled[culprit[row]].id, row in members, count)
            for row, count in draws.most_common(200)
        ]


def _error(categories: Sequence[protocol.CategoryResult]) -> Error:
    """Their mean."""
    by_draw = np.mean([one.errors for one in categories], axis=0)
    estimate = Estimate.mean([one.error for one in categories])
    return Error(float(by_draw.mean()), float(by_draw.std(ddof=1)), estimate)

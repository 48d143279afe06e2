"""Scoring runs, on held-out images that none of them has seen."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dtgui.errors import DtguiError, warn
from dtgui.learners.catalogue import METHODS
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.labels.label_groups import LabelGroup, choose_group
from dtgui.project.content.sample_table import Samples
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.workflow.evaluation.evaluation_set import EvaluationSet
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import RunDamaged, load_text_encoder
from dtgui.workflow.index.vector_index import VectorIndex


def evaluate(
    indexes: IndexCache,
    progress: Progress = silent,
    only: Sequence[Run] | None = None,
    group: LabelGroup | None = None,
) -> Evaluation:
    """Score every run, or `only` these and their EDs, by one label group: this one or the first.

    Labels are read afresh, so the figures follow them without retraining.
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
    unseen = held_out = samples[samples.held_out]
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
    worded = next((run for run in reversed(runs) if run.uses_text and run in scored), None)
    encoder = load_text_encoder(project, worded) if worded else None
    questions = EvaluationSet(project, unseen, group, encoder, progress)
    scores: list[Score] = []
    for done, run in enumerate(scored):
        tick = partial(progress, Step("Scoring", done, len(scored)))
        vectors_of = partial(_vectors, indexes.of(run, progress))
        score = questions.score(run, vectors_of, tick, indexes.out_of_date(run))
        if run.learned:
            score = score.against(next(one for one in reversed(scores) if not one.run.learned))
        scores.append(score)
    return Evaluation(
        group=group,
        categories=questions.categories,
        scores=scores,
        unscored=unscored,
        held_out=len(held_out),
        left_out=len(held_out) - len(unseen),
        labelled=len(questions.labelled),
        with_text=len(questions.with_text),
        sampled_from=questions.sampled_from,
        labels=questions.labels,
        suggested_labels=questions.suggested_labels,
    )


def figures_of(
    indexes: IndexCache, runs: Sequence[Run], progress: Progress
) -> dict[str, dict[str, Any]]:
    """By the id of each run that can be scored: its figures, beside ED's on the same images."""
    evaluation = evaluate(indexes, progress, runs)
    return {
        score.run.id: {
            **score.figures(),
            "group": evaluation.group and evaluation.group.name,
            "learned_from_group": evaluation.taught(score),
            "scored_images": evaluation.labelled,
            "suggested_labels": evaluation.suggested_labels,
            "ed": evaluation.baseline_of(score).figures(),
        }
        for score in evaluation.scores
    }


def _in_table_order(runs: list[Run]) -> list[Run]:
    keys = [run.features_key for run in runs]
    methods = [*METHODS, *(run.method for run in runs)]
    return sorted(
        runs, key=lambda run: (keys.index(run.features_key), run.learned, methods.index(run.method))
    )


def _vectors(index: VectorIndex, samples: Samples) -> np.ndarray:
    rows = index.rows_of(samples.ids)
    if len(rows) != len(samples):
        raise DtguiError("The project's images changed while they were scored. Try again.")
    return index.vectors(rows)

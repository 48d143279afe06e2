"""Scoring the trained metrics, on held-out images that none of them has seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.samples import Sample
from dtgui.project.runs import Run, baseline_of, list_runs
from dtgui.scoring.protocol import paired_interval
from dtgui.workflow.evaluation.evaluation_set import EvaluationSet
from dtgui.workflow.evaluation.scores import Evaluation, Gain, Score
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.training_record import TrainingRecord
from dtgui.workflow.index.vector_index import VectorIndex


def evaluate(
    indexes: IndexCache, progress: Progress = silent, only: Run | None = None
) -> Evaluation:
    """Labels are read afresh, so the figures follow them without retraining."""
    project = indexes.project
    metrics = list_runs(project)
    if not metrics:
        raise DtguiError(f"{project.name} has no metric yet. Train one first.")
    if only is not None:
        metrics = [one for one in metrics if one in (only, baseline_of(metrics, only))]
    tainted = {one.features_key for one in metrics if one.everything and not one.learned}
    unscored = [one for one in metrics if one.everything or one.features_key in tainted]
    scored = _in_table_order([one for one in metrics if one not in unscored])
    held_out = [sample for sample in indexes.samples() if sample.held_out]
    unseen = held_out
    for metric in scored:
        index = indexes.of(metric, progress)
        allowed = set(index.ids[~index.seen].tolist())
        unseen = [sample for sample in unseen if sample.id in allowed]
    newest = next((one for one in reversed(metrics) if one.learned and one in scored), None)
    evaluation_set = EvaluationSet(
        project, unseen, TrainingRecord.load(project, newest).encoder if newest else None, progress
    )
    scores: list[Score] = []
    for done, metric in enumerate(scored):
        tick = partial(progress, Step("Scoring", done, len(scored)))
        vectors_of = partial(_vectors, indexes.of(metric, progress))
        score = evaluation_set.score(metric, vectors_of, tick, indexes.out_of_date(metric))
        if metric.learned:
            baseline = next(one for one in reversed(scores) if not one.metric.learned)
            score = replace(score, gain=_gain(baseline, score))
        scores.append(score)
    return Evaluation(
        categories=evaluation_set.categories,
        scores=scores,
        unscored=unscored,
        held_out=len(held_out),
        left_out=len(held_out) - len(unseen),
        labelled=len(evaluation_set.labelled),
        with_text=len(evaluation_set.with_text),
        labels=evaluation_set.labels,
        suggested_labels=evaluation_set.suggested_labels,
    )


def _in_table_order(metrics: list[Run]) -> list[Run]:
    keys, methods = [one.features_key for one in metrics], list(METHODS)
    return sorted(
        metrics,
        key=lambda one: (keys.index(one.features_key), one.learned, methods.index(one.method)),
    )


def _vectors(index: VectorIndex, samples: Sequence[Sample]) -> np.ndarray:
    rows = index.rows_of(sample.id for sample in samples)
    if len(rows) != len(samples):
        raise DtguiError("The project's images changed while they were scored. Try again.")
    return index.vectors(rows)


def _gain(baseline: Score, score: Score) -> Gain | None:
    if baseline.nn_error is None:
        return None
    gains = np.array([baseline.errors[key].mean - one.mean for key, one in score.errors.items()])
    share = gains.mean() / baseline.nn_error.mean if baseline.nn_error.mean else 0.0
    return Gain(float(gains.mean()), float(share), paired_interval(gains))

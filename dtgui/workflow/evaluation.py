"""Scoring the trained metrics, on held-out images that none of them has seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dtgui.errors import DtguiError
from dtgui.metrics.catalogue import METHODS
from dtgui.metrics.evaluation import paired_interval
from dtgui.progress import Progress, Step, silent
from dtgui.project.roster import Member
from dtgui.project.trained import TrainedMetric, baseline_of, trained_metrics
from dtgui.workflow.exam import Exam
from dtgui.workflow.memory import Memory
from dtgui.workflow.scores import Evaluation, Gain, Score
from dtgui.workflow.space import Space
from dtgui.workflow.spaces import Spaces


def evaluate(
    spaces: Spaces, progress: Progress = silent, only: TrainedMetric | None = None
) -> Evaluation:
    """Labels are read afresh, so the figures follow them without retraining."""
    project = spaces.project
    metrics = trained_metrics(project)
    if not metrics:
        raise DtguiError(f"{project.name} has no metric yet. Train one first.")
    if only is not None:
        metrics = [one for one in metrics if one in (only, baseline_of(metrics, only))]
    tainted = {one.features_key for one in metrics if one.everything and not one.learned}
    unscored = [one for one in metrics if one.everything or one.features_key in tainted]
    scored = _in_table_order([one for one in metrics if one not in unscored])
    held_out = [member for member in spaces.members() if member.held_out]
    unseen = held_out
    for metric in scored:
        space = spaces.of(metric, progress)
        allowed = set(space.ids[~space.seen].tolist())
        unseen = [member for member in unseen if member.id in allowed]
    newest = next((one for one in reversed(metrics) if one.learned and one in scored), None)
    exam = Exam(project, unseen, Memory.load(project, newest).encoder if newest else None, progress)
    scores: list[Score] = []
    for done, metric in enumerate(scored):
        tick = partial(progress, Step("Scoring", done, len(scored)))
        vectors_of = partial(_vectors, spaces.of(metric, progress))
        score = exam.score(metric, vectors_of, tick, spaces.out_of_date(metric))
        if metric.learned:
            baseline = next(one for one in reversed(scores) if not one.metric.learned)
            score = replace(score, gain=_gain(baseline, score))
        scores.append(score)
    return Evaluation(
        categories=exam.categories,
        scores=scores,
        unscored=unscored,
        held_out=len(held_out),
        left_out=len(held_out) - len(unseen),
        labelled=len(exam.labelled),
        with_text=len(exam.with_text),
        labels=exam.labels,
        suggested_labels=exam.suggested_labels,
    )


def _in_table_order(metrics: list[TrainedMetric]) -> list[TrainedMetric]:
    keys, methods = [one.features_key for one in metrics], list(METHODS)
    return sorted(
        metrics,
        key=lambda one: (keys.index(one.features_key), one.learned, methods.index(one.method)),
    )


def _vectors(space: Space, members: Sequence[Member]) -> np.ndarray:
    rows = space.rows_of(member.id for member in members)
    if len(rows) != len(members):
        raise DtguiError("The project's images changed while they were scored. Try again.")
    return space.vectors(rows)


def _gain(baseline: Score, score: Score) -> Gain | None:
    if baseline.nn_error is None:
        return None
    gains = np.array([baseline.errors[key].mean - one.mean for key, one in score.errors.items()])
    share = gains.mean() / baseline.nn_error.mean if baseline.nn_error.mean else 0.0
    return Gain(float(gains.mean()), float(share), paired_interval(gains))

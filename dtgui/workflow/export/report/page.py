"""Exporting one web page that holds a metric's figures, charts and example queries."""

from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from dtgui.atomic import replacing
from dtgui.bundled import RESOURCES
from dtgui.encoders.image.catalogue import features_title
from dtgui.learners.catalogue import METHODS, Method
from dtgui.progress import Progress, Step
from dtgui.project.content.labels.label_groups import LabelGroup
from dtgui.project.content.samples import training_digest, training_pairs
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.wording import counted
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.evaluation.summary import PROTOCOL, caveats, summary
from dtgui.workflow.evaluation.tables import category_rows, summary_rows
from dtgui.workflow.export.report import charts
from dtgui.workflow.export.report.examples import examples
from dtgui.workflow.export.report.queries import choose_queries, merits
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.training.landmark_curve import last_curve


def write_report(
    indexes: IndexCache,
    trained: Run,
    path: Path,
    progress: Progress,
    group: LabelGroup | None = None,
) -> None:
    evaluation = evaluate(indexes, progress, group=group)
    scores = _featured_scores(evaluation, trained)
    subject = scores[-1].run if scores else trained
    baseline = baseline_of(list_runs(indexes.project), subject)
    metrics = [baseline, subject] if subject.learned else [subject]
    sides = [indexes.of(metric, progress) for metric in metrics]
    group_id = evaluation.group.id if evaluation.group else None
    choice = choose_queries(sides, scores, group_id)
    shown = examples(sides, choice, group_id, progress)
    progress(Step("Writing the report"))
    page = _template().render(
        project=indexes.project.name,
        images=len(indexes.samples()),
        trained=trained,
        method=METHODS.get(trained.method) or Method(trained.title, "", ""),
        subject=subject,
        metrics=metrics,
        evaluation=evaluation,
        scores=scores,
        summary=_headline(evaluation, trained, scores),
        caveats=_caveats(indexes, evaluation, trained),
        choice=choice,
        examples=shown,
        **_charts(evaluation, scores),
        **_curve(indexes),
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))  # a folder's name need not be valid Unicode


def _featured_scores(evaluation: Evaluation, trained: Run) -> list[Score]:
    """ED's and the metric's. A held-out run of the same kind stands in for one that has none."""
    twins = (
        score
        for score in reversed(evaluation.scores)
        if (score.run.title, score.run.features) == (trained.title, trained.features)
    )
    score = evaluation.score_of(trained) or next(twins, None)
    return [] if score is None else evaluation.with_baseline(score)


def _headline(evaluation: Evaluation, trained: Run, scores: list[Score]) -> str:
    if not trained.learned:
        return "ED is the baseline: it compares image features as they are, and learns nothing."
    if not scores:
        return f"{trained.title} saw held-out images too, so it has no figures of its own."
    return summary(evaluation, scores[-1])


def _caveats(indexes: IndexCache, evaluation: Evaluation, trained: Run) -> list[str]:
    """The evaluation's, and those of a metric that it left out."""
    notes = caveats(evaluation)
    if trained in evaluation.unscored:
        notes += [f"{trained.full_title}: {note}" for note in trained.notes]
        if indexes.out_of_date(trained):
            notes.append(f"Out of date, as the images or texts have changed: {trained.full_title}.")
    return notes


def _charts(evaluation: Evaluation, scores: list[Score]) -> dict[str, Any]:
    changes = [change for _, change in merits(scores)] if len(scores) > 1 else []
    return {
        "groups": [
            (group, category_rows(evaluation, group), totals, charts.method_bars(group))
            for group in evaluation.by_features()
            if (totals := summary_rows(evaluation, group))
        ],
        "category_chart": charts.category_chart(evaluation, scores),
        "changes": changes,
        "change_chart": charts.change_chart(changes) if changes else None,
    }


def _curve(indexes: IndexCache) -> dict[str, Any]:
    if (curve := last_curve(indexes.project)) is None:
        return {"curve": None}
    digest = training_digest(indexes.project, training_pairs(indexes.samples(), everything=False))
    return {
        "curve": curve,
        "curve_chart": charts.curve_chart(curve),
        "curve_out_of_date": curve.digest != digest,
    }


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    constants = {"version": version("dtgui"), "today": date.today(), "protocol": PROTOCOL}
    named = {"features_title": features_title}
    return environment.get_template("report.html", globals=constants | named)

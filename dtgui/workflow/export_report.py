"""Exporting one web page that holds a metric's figures, charts and example queries."""

from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from dtgui.atomic import replacing
from dtgui.bundled import RESOURCES
from dtgui.features.catalogue import FEATURES
from dtgui.metrics.catalogue import METHODS
from dtgui.progress import Progress, Step
from dtgui.project.roster import training_digest, training_pairs
from dtgui.project.trained import TrainedMetric, baseline_of, trained_metrics
from dtgui.wording import counted
from dtgui.workflow import report_charts as charts
from dtgui.workflow.evaluation import evaluate
from dtgui.workflow.landmark_curve import last_curve
from dtgui.workflow.report_choice import choose_queries, merits
from dtgui.workflow.report_examples import examples
from dtgui.workflow.scores import Evaluation, Score
from dtgui.workflow.spaces import Spaces
from dtgui.workflow.tables import category_rows, summary_rows
from dtgui.workflow.verdict import PROTOCOL, caveats, verdict


def write_report(spaces: Spaces, trained: TrainedMetric, path: Path, progress: Progress) -> None:
    evaluation = evaluate(spaces, progress)
    scores = _featured_scores(evaluation, trained)
    subject = scores[-1].metric if scores else trained
    baseline = baseline_of(trained_metrics(spaces.project), subject)
    metrics = [baseline, subject] if subject.learned else [subject]
    sides = [spaces.of(metric, progress) for metric in metrics]
    choice = choose_queries(sides, scores)
    shown = examples(sides, choice, progress)
    progress(Step("Writing the report"))
    page = _template().render(
        project=spaces.project.name,
        images=len(spaces.members()),
        trained=trained,
        method=METHODS[trained.method],
        subject=subject,
        metrics=metrics,
        evaluation=evaluation,
        scores=scores,
        verdict=_headline(evaluation, trained, scores),
        caveats=_caveats(spaces, evaluation, trained),
        choice=choice,
        examples=shown,
        **_charts(evaluation, scores),
        **_curve(spaces),
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))  # a folder's name need not be valid Unicode


def _featured_scores(evaluation: Evaluation, trained: TrainedMetric) -> list[Score]:
    """ED's and the metric's. A held-out run of the same kind stands in for one that has none."""
    twins = (
        score
        for score in reversed(evaluation.scores)
        if (score.metric.title, score.metric.features) == (trained.title, trained.features)
    )
    score = evaluation.score_of(trained) or next(twins, None)
    return [] if score is None else evaluation.with_baseline(score)


def _headline(evaluation: Evaluation, trained: TrainedMetric, scores: list[Score]) -> str:
    if not trained.learned:
        return "ED is the baseline: it compares image features as they are, and learns nothing."
    if not scores:
        return f"{trained.title} saw held-out images too, so it has no figures of its own."
    return verdict(evaluation, scores[-1])


def _caveats(spaces: Spaces, evaluation: Evaluation, trained: TrainedMetric) -> list[str]:
    """The evaluation's, and those of a metric that it left out."""
    notes = caveats(evaluation)
    if trained in evaluation.unscored:
        notes += [f"{trained.full_title}: {note}" for note in trained.notes]
        if spaces.out_of_date(trained):
            notes.append(f"Out of date, as the images or texts have changed: {trained.full_title}.")
    return notes


def _charts(evaluation: Evaluation, scores: list[Score]) -> dict[str, Any]:
    changes = [change for _, change in merits(scores)] if len(scores) > 1 else []
    return {
        "groups": [
            (group, category_rows(evaluation, group), summary, charts.method_bars(group))
            for group in evaluation.groups()
            if (summary := summary_rows(evaluation, group))
        ],
        "category_chart": charts.category_chart(evaluation, scores),
        "changes": changes,
        "change_chart": charts.change_chart(changes) if changes else None,
    }


def _curve(spaces: Spaces) -> dict[str, Any]:
    if (curve := last_curve(spaces.project)) is None:
        return {"curve": None}
    digest = training_digest(spaces.project, training_pairs(spaces.members(), everything=False))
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
    return environment.get_template("report.html", globals=constants | {"features": FEATURES})

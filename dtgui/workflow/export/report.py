"""Exporting one web page that holds a metric's figures, charts and example queries."""

import base64
import io
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from dtgui.atomic import replacing
from dtgui.batches import evenly_spaced_rows
from dtgui.bundled import RESOURCES
from dtgui.encoders.image.catalogue import features_title
from dtgui.imaging.decode import ImageError
from dtgui.learners.catalogue import METHODS, Method
from dtgui.progress import Progress, Step
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import ImageRow, image_rows, known_labels
from dtgui.project.content.label_groups import LabelGroup
from dtgui.project.content.scope import Scope
from dtgui.project.project import Project
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.wording import counted
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.evaluation.tables import (
    category_rows,
    caveats,
    credit,
    protocol_note,
    summary,
    summary_rows,
)
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank
from dtgui.workflow.training.train import LandmarkCurve, curve_out_of_date, last_curve

_MOST_CATEGORIES = 40
_MOST_STEPS = 200
_FIGURES: dict[tuple[str, str], Callable[[Score], float | None]] = {
    ("Mean NN error", "lower"): lambda score: score.figures()["nn_error"],
    ("mAP", "higher"): lambda score: score.map,
    ("Text agreement", "higher"): lambda score: score.text_agreement,
}

_NEIGHBOURS = 5
_SIDE = 200  # twice the size shown, for print and dense screens

_EACH = 2
_UNRANKED = 4


def write_report(
    indexes: IndexCache,
    trained: Run,
    path: Path,
    progress: Progress,
    group: LabelGroup | None = None,
    images: Sequence[int] | None = None,
) -> None:
    evaluation = evaluate(indexes, progress, group=group, scope=Scope.of(images))
    scores = _featured_scores(evaluation, trained)
    subject = scores[-1].run if scores else trained
    baseline = baseline_of(list_runs(indexes.project), subject)
    metrics = [baseline, subject] if subject.learned else [subject]
    sides = [indexes.of(metric, progress) for metric in metrics]
    group_id = evaluation.group.id if evaluation.group else None
    choice = choose_queries(sides, scores, group_id, images)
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
        control=evaluation.score_of(subject.control),
        credit=credit(evaluation, scores[-1]) if scores else "",
        caveats=_caveats(indexes, evaluation, trained),
        protocol=protocol_note(evaluation),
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
        for score in reversed(evaluation.without_controls)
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
            (group, own, category_rows(evaluation, group, own), totals, method_bars(group))
            for group in evaluation.by_features()
            for own in [_subject(evaluation, group, scores)]
            if (totals := summary_rows(evaluation, group, own))
        ],
        "category_chart": category_chart(evaluation, scores),
        "changes": changes,
        "change_chart": change_chart(changes) if changes else None,
    }


def _subject(evaluation: Evaluation, group: list[Score], featured: list[Score]) -> Score | None:
    """The score whose gains a table gives by category."""
    if not group[1:] or not group[0].nn_error:
        return None
    runs = [score.run for score in featured]
    return next((one for one in group[1:] if one.run in runs), evaluation.subject_of(group))


def _curve(indexes: IndexCache) -> dict[str, Any]:
    if (curve := last_curve(indexes.project)) is None:
        return {"curve": None}
    return {
        "curve": curve,
        "curve_chart": curve_chart(curve),
        "curve_out_of_date": curve_out_of_date(indexes.project, curve, indexes.samples()),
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
    constants = {"version": version("dtgui"), "today": date.today()}
    named = {"features_title": features_title}
    return environment.get_template("report.html", globals=constants | named)


# Where the marks of the report's charts go. The template draws them, and escapes their text.
#
# Positions are percentages of the plot, from its left or its top.


@dataclass(frozen=True, slots=True)
class Axis:
    ticks: Sequence[float]  # the first lies at 0%, and the last at 100%

    @classmethod
    def around(cls, values: Sequence[float]) -> "Axis":
        span = max(max(values) - min(values), 0.02)
        power = 10 ** math.floor(math.log10(span / 7))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= span / 7)
        first = math.floor(round(min(values) / step, 6))
        last = max(math.ceil(round(max(values) / step, 6)), first + 1)
        return cls([round(count * step, 6) for count in range(first, last + 1)])

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(100 * min(max(share, 0), 1), 2)

    def label(self, tick: float) -> str:
        decimals = max(len(f"{one:g}".partition(".")[2]) for one in self.ticks)
        return f"{tick:.{decimals}f}".replace("-", "−")

    def upward(self) -> "Axis":
        return Axis(self.ticks[::-1])


class Bars(NamedTuple):
    title: str
    better: str
    axis: Axis
    values: list[tuple[Score, float]]


class CategoryChart(NamedTuple):
    axis: Axis
    rows: list[tuple[int, str]]  # each category's id and name
    total: int


class Lines(NamedTuple):
    axis: Axis
    labels: list[tuple[float, str]]  # along the bottom
    lines: dict[str, list[tuple[float, float]]]
    error_bars: Sequence[list[tuple[float, float, float]]] = ()  # of each line: x, and both ends


def method_bars(scores: Sequence[Score]) -> list[Bars]:
    charts = []
    for (title, better), figure in _FIGURES.items():
        values = [(score, value) for score in scores if (value := figure(score)) is not None]
        if len(values) > 1:
            charts.append(Bars(title, better, Axis.around([0, *(v for _, v in values)]), values))
    return charts


def category_chart(evaluation: Evaluation, shown: Sequence[Score]) -> CategoryChart | None:
    """Greatest gain first. Of many categories, some at even steps through that order."""
    scored = [(one.id, one.name) for one in evaluation.categories if one.known]
    if not scored or not shown:
        return None
    before, after = shown[0].errors, shown[-1].errors
    scored.sort(key=lambda row: (after[row[0]].mean - before[row[0]].mean, after[row[0]].mean))
    tops = [error.mean + error.sd for score in shown for error in score.errors.values()]
    rows = [scored[at] for at in evenly_spaced_rows(len(scored), _MOST_CATEGORIES)]
    return CategoryChart(Axis.around([0, 0.5, *tops]), rows, len(scored))


def change_chart(changes: Sequence[float]) -> Lines:
    """The falling changes as two outlines to fill, one on each side of zero."""
    axis, rows = Axis.around([0, *changes]).upward(), evenly_spaced_rows(len(changes), _MOST_STEPS)
    steps = [
        (round(100 * (at + side) / len(rows), 2), axis.at(changes[row]))
        for at, row in enumerate(rows)
        for side in (0, 1)
    ]
    labels = [(float(share), f"{share}%") for share in range(0, 101, 25)]
    zero = axis.at(0)
    outline = [(0, zero), *steps, (100, zero)]
    gains, losses = ([(x, bound(y, zero)) for x, y in outline] for bound in (min, max))
    return Lines(axis, labels, {"gains": gains, "losses": losses})


def curve_chart(curve: LandmarkCurve) -> Lines:
    ends = [end for spans in curve.intervals.values() for span in spans for end in span]
    axis = Axis.around([*ends, *(one for line in curve.errors.values() for one in line)]).upward()
    logs = np.log(curve.landmarks)
    across = (50 + 92 * (logs - (logs[0] + logs[-1]) / 2) / (np.ptp(logs) or 1)).round(2).tolist()
    return Lines(
        axis,
        [(x, f"{count:,}") for x, count in zip(across, curve.landmarks, strict=True)],
        {
            title: list(zip(across, map(axis.at, errors), strict=True))
            for title, errors in curve.errors.items()
        },
        [
            [(x, axis.at(low), axis.at(high)) for x, (low, high) in zip(across, spans, strict=True)]
            for spans in curve.intervals.values()
        ],
    )


# The report's example queries, each with its neighbours under ED and the metric.


@dataclass(frozen=True, slots=True)
class Figure:
    id: int
    source: str  # a data: address, or empty if the file cannot be read
    text: str
    categories: list[str]  # those shared with the query first
    right: bool


@dataclass(frozen=True, slots=True)
class Example:
    why: str
    query: Figure
    neighbours: list[list[Figure]]  # for each side


@dataclass(frozen=True)
class ExampleQueries:
    queries: list[tuple[str, int]]  # why each image is shown, and its id
    pool: np.ndarray  # the ids that may be neighbours
    marked: bool  # whether neighbours are judged right or wrong
    rule: str


def examples(
    sides: Sequence[VectorIndex], choice: ExampleQueries, group: int | None, progress: Progress
) -> list[Example]:
    names = {one.id: one.name for one in list_categories(sides[0].project, group)}
    found = []
    for done, (why, image) in enumerate(choice.queries):
        tick = partial(progress, Step("Finding examples", done, len(choice.queries)))
        found.append(_example(sides, choice.pool, names, why, image, tick))
    return found


def _example(
    sides: Sequence[VectorIndex],
    pool: np.ndarray,
    names: dict[int, str],
    why: str,
    image: int,
    tick: Callable[[], None],
) -> Example:
    project = sides[0].project
    (query,) = image_rows(project, [image])

    def tile(shown: int) -> Figure:
        tick()
        (row,) = image_rows(project, [shown])
        shared = names.keys() & row.known & set(query.known)
        keys = sorted(row.known, key=lambda key: key not in shared)
        own = [names[key] for key in keys if key in names]
        return Figure(row.id, _embedded(project, row), row.text, own, bool(shared))

    neighbours = [list(map(tile, _nearest(index, image, pool))) for index in sides]
    return Example(why, tile(image), neighbours)


def _nearest(index: VectorIndex, image: int, pool: np.ndarray) -> list[int]:
    query = Query(like=(image,), scope=Scope.of(pool.tolist()), by_distance=True)
    return [hit.id for hit in rank(index, query, _NEIGHBOURS).hits(_NEIGHBOURS)]


def _embedded(project: Project, row: ImageRow) -> str:
    try:
        picture = thumbnail(project, row.path, row.hash, _SIDE)
    except ImageError:
        return ""
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()


# Which queries the report shows: chosen by a rule, which the report states.


def choose_queries(
    sides: Sequence[VectorIndex],
    scores: Sequence[Score],
    group: int | None,
    images: Sequence[int] | None = None,
) -> ExampleQueries:
    """`sides` are ED and any learned metric; `scores` are theirs, or empty."""
    chosen = sides[0].ids if images is None else np.intersect1d(sides[0].ids, images)
    unseen = np.intersect1d(*(one.ids[one.held_out & ~one.seen] for one in (sides[0], sides[-1])))
    unseen = np.intersect1d(unseen, chosen)
    if scores and scores[-1].average_precision:
        labelled = [image for image, _, _ in known_labels(sides[0].project, group)]
        return _by_rank(scores, np.intersect1d(unseen, labelled))
    rule = "Taken blindly, in the order of their files’ checksums, as there are "
    if scores and len(unseen) > 1:
        pool = unseen
        rule += "too few labels to rank them by. Queries and neighbours are all held out."
    else:
        pool = np.intersect1d(chosen, sides[-1].ids)
        rule += "no figures to rank them by."
        if sides[-1].run.learned:
            rule += (
                " They include images whose text the metric was trained on, where it looks far "
                "better than it will on new ones."
            )
    samples = (sides[0].samples[row] for row in sides[0].rows_of(pool))
    first = sorted(samples, key=lambda sample: sample.hash)[: _UNRANKED if len(pool) > 1 else 0]
    return ExampleQueries([("", sample.id) for sample in first], pool, False, rule)


def merits(scores: Sequence[Score]) -> list[tuple[int, float]]:
    """Each query's gain in average precision over ED, or ED's own precision. Highest first."""
    before = scores[0].average_precision if len(scores) > 1 else {}
    after = scores[-1].average_precision
    return sorted(((i, after[i] - before.get(i, 0)) for i in after), key=lambda row: -row[1])


def _by_rank(scores: Sequence[Score], pool: np.ndarray) -> ExampleQueries:
    ranked = np.array([image for image, _ in merits(scores)])
    order = ranked[np.isin(ranked, pool)].tolist()  # one may have been removed since it was scored
    each = min(_EACH, len(order) // 3)
    starts = {"Best": 0, "Typical": (len(order) - each) // 2, "Worst": len(order) - each}
    measure = "their average precision"
    if len(scores) > 1:
        measure = f"how much {scores[-1].run.title} raises their average precision over ED’s"
    return ExampleQueries(
        [(why, image) for why, at in starts.items() for image in order[at : at + each]],
        pool,
        True,
        f"The {counted(len(order), 'scored query', 'scored queries')} were ranked by {measure}. "
        f"Shown are the first {each}, the middle {each} and the last {each}. Queries and "
        "neighbours are all held out and labelled; a neighbour is right if it shares a category.",
    )

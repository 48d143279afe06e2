"""An evaluation as rows and columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dtgui.wording import duration
from dtgui.workflow.evaluation.scores import Error, Evaluation, Score
from dtgui.workflow.evaluation.summary import caveats

TOO_FEW = "too few"
ERROR_COLUMNS = (
    "category",
    "held_out_images",
    "known_each_side",
    "features",
    "method",
    "nn_error",
    "nn_error_sd",
    "run",
    "group",
)


@dataclass(frozen=True, slots=True)
class Row:
    title: str
    cells: list[str]  # one for each score
    best: frozenset[int] = frozenset()
    category: int | None = None
    images: str = ""
    known: str = ""
    hint: str = ""


def category_rows(evaluation: Evaluation, scores: Sequence[Score]) -> list[Row]:
    rows = []
    for one in evaluation.categories:
        errors = [score.errors.get(one.id) for score in scores]
        cells = [str(error or TOO_FEW) for error in errors]
        known = f"{one.known} + {one.known}" if one.known else ""
        rows.append(Row(one.name, cells, _lowest(errors), one.id, f"{one.images:,}", known))
    return rows


def summary_rows(evaluation: Evaluation, scores: Sequence[Score]) -> list[Row]:
    """Only the figures that exist. Gains are over the first of the scores."""
    first = evaluation.titles(scores)[0]
    errors = [score.nn_error for score in scores]
    rows = [
        Row(
            "Mean NN error",
            [str(error or "") for error in errors],
            _lowest(errors),
            images=f"{evaluation.labelled:,}",
            hint="The mean over categories. Lower is better.",
        ),
        Row(
            f"Gain over {first}",
            ["", *(str(score.against(scores[0]).gain or "") for score in scores[1:])],
            hint=f"{first}’s error minus this one, with a 95% interval paired over categories.",
        ),
        _higher("mAP", scores, lambda s: s.map, "How early a query’s own category comes, 0 to 1."),
        _higher(
            "Precision at 10",
            scores,
            lambda score: score.precision_at_10,
            "The share of the ten nearest images that share a category with the query.",
        ),
        _higher(
            "Text agreement",
            scores,
            lambda score: score.text_agreement,
            "How well near images agree in their unseen texts: 0 is chance, 1 is perfect. "
            "It needs no labels.",
        ),
        _time("Training time", [s.run.fit_seconds for s in scores], "Without the features."),
        _time("Tuning time", [s.run.tune_seconds for s in scores], "Two-fold cross-validation."),
    ]
    return [row for row in rows if any(row.cells)]


def error_records(evaluation: Evaluation) -> Iterator[tuple[object, ...]]:
    """Rows under ERROR_COLUMNS."""
    group = evaluation.group.name if evaluation.group else ""
    for score in evaluation.scores:
        for one in evaluation.categories:
            error = score.errors.get(one.id)
            figures = (round(error.mean, 4), round(error.sd, 4)) if error else (TOO_FEW, "")
            names = (score.run.features, score.run.title)
            yield (one.name, one.images, one.known, *names, *figures, score.run.name, group)


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "group": evaluation.group and evaluation.group.name,
        "held_out_images": evaluation.held_out,
        "scored_images": evaluation.labelled,
        "labels": evaluation.labels,
        "suggested_labels": evaluation.suggested_labels,
        "methods": [_score_as_json(evaluation, score) for score in evaluation.scores],
        "notes": caveats(evaluation),
    }


def _score_as_json(evaluation: Evaluation, score: Score) -> dict[str, Any]:
    run = score.run
    return {
        "run": run.name,
        "method": run.method,
        "features": run.features,
        "settings": run.settings,
        "tuned": run.tuned,
        "learned_from_group": evaluation.taught(score),
        "out_of_date": score.out_of_date,
        "fit_seconds": run.fit_seconds,
        **score.figures(),
        "categories": [
            {
                "category": one.name,
                "images": one.images,
                "known": one.known,
                "nn_error": score.errors[one.id].mean if one.known else None,
                "nn_error_sd": score.errors[one.id].sd if one.known else None,
            }
            for one in evaluation.categories
        ],
    }


def _lowest(errors: Sequence[Error | None]) -> frozenset[int]:
    return _highest([-error.mean if error else None for error in errors])


def _highest(values: Sequence[float | None]) -> frozenset[int]:
    """Values that print alike are alike; where all are, none is best."""
    shown = {at: round(value, 3) for at, value in enumerate(values) if value is not None}
    best = frozenset(at for at, value in shown.items() if value == max(shown.values()))
    return best if len(best) < len(shown) else frozenset()


def _higher(
    title: str, scores: Sequence[Score], figure: Callable[[Score], float | None], hint: str
) -> Row:
    values = [figure(score) for score in scores]
    cells = ["" if value is None else f"{value:.3f}" for value in values]
    return Row(title, cells, _highest(values), hint=hint)


def _time(title: str, seconds: Sequence[float], hint: str) -> Row:
    return Row(title, [duration(one) if one else "" for one in seconds], hint=hint)

"""An evaluation as rows and columns, and in plain words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from dtgui.encoders.image.catalogue import without_folders
from dtgui.scoring.protocol import DRAWS, FEWEST_IMAGES, MOST_QUERIES
from dtgui.wording import counted, duration, quoted
from dtgui.workflow.evaluation.scores import Error, Evaluation, Score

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

PROTOCOL = (
    "NN error: for each category, a few held-out members and as many outsiders are known; every "
    f"other image takes the side of its nearest known one. Mean ± sd of {DRAWS} draws. Lower is "
    "better, and guessing gives 0.5."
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
            names = (without_folders(score.run.features), score.run.title)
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


# An evaluation in plain words, the same in the window, the commands and the report.


def summary(evaluation: Evaluation, score: Score, other: Score | None = None) -> str:
    """Whether this run beats another, by default its ED."""
    other = other or evaluation.baseline_of(score)
    (rival, title), gain = evaluation.titles([other, score]), score.against(other).gain
    no_help = "" if other.run.learned or not score.run.learned else "Learning does not help here: "
    if gain is None:
        return _by_text(score, other, title, rival, no_help)
    if gain.mean <= 0:
        return f"{no_help}{title} makes no fewer errors than {rival}."
    if round(gain.share, 2) == 0:
        return f"{title} makes about as many errors as {rival}."
    found = f"{title} makes {gain.share:.0%} fewer errors than {rival}"
    if gain.interval is None or gain.interval[0] <= 0:
        return f"{found}, but with so few categories or images that may be chance."
    return f"{found} on unseen images."


def caveats(evaluation: Evaluation) -> list[str]:
    """What a reader needs to know to trust the figures, or why there are none."""
    notes = [_why_no_figures(evaluation)] if evaluation.scores else []
    if evaluation.outside_scope and evaluation.held_out:
        every = evaluation.held_out + evaluation.outside_scope
        notes.append(f"Only the chosen {evaluation.held_out:,} of {every:,} held-out images count.")
    if stale := [score.run.name for score in evaluation.scores if score.out_of_date]:
        notes.append(
            f"Out of date, as the training images, texts or labels have changed: {quoted(stale)}. "
            "Train again."
        )
    taught = [score.run.name for score in evaluation.scores if evaluation.taught(score)]
    if taught and evaluation.group:
        notes.append(
            f"† {quoted(taught)} learned from the labels in “{evaluation.group.name}” on training "
            "images. The scored images are unseen, but their categories were taught."
        )
    if evaluation.scores and evaluation.suggested_labels:
        notes.append(
            f"{evaluation.suggested_labels:,} of the {counted(evaluation.labels, 'label')} scored "
            "came from accepted suggestions, which favours the metric that suggested them."
        )
    if evaluation.sampled_from:
        notes.append(
            f"The figures are for a random {evaluation.labelled:,} of the "
            f"{evaluation.sampled_from:,} labelled held-out images."
        )
    if evaluation.left_out:
        notes.append(
            f"Not scored: {counted(evaluation.left_out, 'held-out image')} that a metric was "
            "trained on earlier, or that cannot be read."
        )
    if evaluation.scores and evaluation.labelled > MOST_QUERIES:
        notes.append(f"mAP and precision at 10 use a fixed sample of {MOST_QUERIES:,} queries.")
    for metric in evaluation.unscored:
        seen = "it learned from" if metric.learned else "its codebooks came from"
        notes.append(f"{metric.full_title} has no figures of its own: {seen} held-out images too.")
    for score in evaluation.scores:
        notes += [f"{score.run.full_title}: {note}" for note in score.run.notes]
    return list(filter(None, dict.fromkeys(notes)))


def _by_text(score: Score, other: Score, title: str, rival: str, no_help: str) -> str:
    if score.text_agreement is None or other.text_agreement is None:
        return "There is nothing to score yet."
    figures = f"{score.text_agreement:.3f} against {other.text_agreement:.3f}"
    if round(score.text_agreement, 3) <= round(other.text_agreement, 3):
        return f"{no_help}{title}’s text agreement is {figures} for {rival}."
    return f"{title}’s neighbours agree more in their texts than {rival}’s: {figures}."


def _why_no_figures(evaluation: Evaluation) -> str:
    if any(category.known for category in evaluation.categories):
        return ""
    if evaluation.outside_scope:
        return (
            f"NN error needs a category with at least {FEWEST_IMAGES} held-out images, and as many "
            "outside it. The chosen images have too few: choose more."
        )
    if not evaluation.held_out:
        return "No image is held out, so nothing can be scored. Hold some out and train again."
    return (
        f"NN error needs a category with at least {FEWEST_IMAGES} held-out images, and as many "
        "labelled images outside it. Label more held-out images; there is no need to train again."
    )

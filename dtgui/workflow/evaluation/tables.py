"""An evaluation as rows and columns, and in plain words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from dtgui.encoders.image.catalogue import without_folders
from dtgui.scoring.protocol import FEWEST_IMAGES, MOST_QUERIES
from dtgui.sources.sheets import Sheet
from dtgui.wording import counted, duration, quoted
from dtgui.workflow.evaluation.scores import Error, Evaluation, Gain, Score, gain_figures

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
    *("gain", "gain_low", "gain_high", "gain_p"),
    # These are the run's, and the same in all of its rows.
    *("mean_nn_error", "mean_gain", "mean_gain_low", "mean_gain_high", "mean_gain_p"),
    *("map", "map_gain", "map_gain_low", "map_gain_high", "map_gain_p"),
    *("p10", "training_seconds", "draws"),
)
GAIN_COLUMNS = ("Gain", "95% interval", "p")
MEAN, MAP = "Mean NN error", "mAP"


@dataclass(frozen=True, slots=True)
class Row:
    title: str
    cells: list[str]  # one for each score
    best: frozenset[int] = frozenset()
    category: int | None = None
    images: str = ""
    known: str = ""
    hint: str = ""
    gain: Gain | None = None  # of the table's subject


def protocol_note(evaluation: Evaluation) -> str:
    return (
        "NN error: for each category, a few held-out members and as many outsiders are known; "
        "every other image takes the side of its nearest known one. Mean ± sd of "
        f"{evaluation.draws} draws. Lower is better, and guessing gives 0.5. A gain whose interval "
        "includes 0 may be chance."
    )


def category_rows(
    evaluation: Evaluation, scores: Sequence[Score], subject: Score | None = None
) -> list[Row]:
    """Each with the gain of `subject` over the first of the scores."""
    rows, gains = [], subject.against(scores[0]).gains if subject else {}
    for one in evaluation.categories:
        errors = [score.errors.get(one.id) for score in scores]
        cells = [str(error or TOO_FEW) for error in errors]
        known, images = f"{one.known} + {one.known}" if one.known else "", f"{one.images:,}"
        gain = gains.get(one.id)
        rows.append(Row(one.name, cells, _lowest(errors), one.id, images, known, gain=gain))
    return rows


def summary_rows(
    evaluation: Evaluation, scores: Sequence[Score], subject: Score | None = None
) -> list[Row]:
    """Only the figures that exist. Gains are over the first of the scores.

    They have rows of their own, unless `subject` is the only other score.
    """
    first = evaluation.titles(scores)[0]
    errors = [score.nn_error for score in scores]
    own = subject and subject.against(scores[0])
    others = [] if own and len(scores) == 2 else [one.against(scores[0]) for one in scores[1:]]
    early = "How early a query’s own category comes, 0 to 1."
    rows = [
        Row(
            MEAN,
            [str(error or "") for error in errors],
            _lowest(errors),
            images=f"{evaluation.labelled:,}",
            hint="The mean over categories. Lower is better.",
            gain=own.gain if own else None,
        ),
        *gain_rows(
            f"Gain over {first}", [one.gain for one in others], f"{first}’s error minus this one"
        ),
        replace(_higher(MAP, scores, lambda s: s.map, early), gain=own.map_gain if own else None),
        *gain_rows("Gain in mAP", [one.map_gain for one in others], f"This mAP minus {first}’s"),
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


def gain_rows(title: str, gains: Sequence[Gain | None], meaning: str) -> list[Row]:
    """`gains` are those of all scores but the first."""
    p_values = [gain.cells()[2] if gain else "" for gain in gains]
    chance = "The chance of so large a gain or loss, if the two were equally good."
    return [
        Row(
            title,
            ["", *(str(gain or "") for gain in gains)],
            hint=f"{meaning}, with its 95% interval.",
        ),
        Row(f"p of the {title[0].lower()}{title[1:]}", ["", *p_values], hint=chance),
    ]


def sheet_of(
    evaluation: Evaluation,
    scores: Sequence[Score],
    parts: Sequence[Sequence[Row]],
    subject: Score | None = None,
) -> Sheet:
    """The rows under their headings, with the best of each in bold."""
    leading = [evaluation.group.name if evaluation.group else "Category", "Images", "Known"]
    titles, rows = evaluation.titles(scores), [row for part in parts for row in part]
    gains = list(GAIN_COLUMNS) if any(row.gain for row in rows) else []
    if gains and subject and len(scores) > 2:
        gains[0] = f"Gain of {titles[[one.run for one in scores].index(subject.run)]}"

    def cells(row: Row) -> list[str]:
        gain = row.gain.cells() if row.gain else [""] * len(gains)
        return [row.title, row.images, row.known, *row.cells, *gain]

    return Sheet(
        [*leading, *titles, *gains],
        list(map(cells, rows)),
        frozenset((at, len(leading) + best) for at, row in enumerate(rows) for best in row.best),
        frozenset(accumulate(map(len, parts))),
    )


def whole_sheet(evaluation: Evaluation, scores: Sequence[Score]) -> Sheet:
    """Of scores that share their features: each category, and then the summary."""
    subject = evaluation.subject_of(scores) if scores[1:] else None
    parts = [rows(evaluation, scores, subject) for rows in (category_rows, summary_rows)]
    return sheet_of(evaluation, scores, parts, subject)


def error_records(evaluation: Evaluation) -> Iterator[tuple[object, ...]]:
    """Rows under ERROR_COLUMNS. Gains are over each run's ED."""

    def rounded(*values: float | None) -> list[float | None]:
        return [None if value is None else round(value, 4) for value in values]

    def gained(gain: Gain | None) -> list[float | None]:
        if gain is None:
            return [None] * 4
        return [*rounded(gain.mean, *gain.interval), float(f"{gain.p_value:.3g}")]

    group = evaluation.group.name if evaluation.group else ""
    for score in evaluation.scores:
        run = score.run
        of_the_run = (
            *(*rounded(score.nn_error.mean if score.nn_error else None), *gained(score.gain)),
            *(*rounded(score.map), *gained(score.map_gain)),
            *rounded(score.precision_at_10, run.fit_seconds if run.learned else None),
            evaluation.draws,
        )
        for one in evaluation.categories:
            error = score.errors.get(one.id)
            yield (
                *(one.name, one.images, one.known, without_folders(run.features), run.title),
                *(rounded(error.mean, error.sd) if error else (TOO_FEW, "")),
                *(run.name, group, *gained(score.gains.get(one.id)), *of_the_run),
            )


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "group": evaluation.group and evaluation.group.name,
        "held_out_images": evaluation.held_out,
        "scored_images": evaluation.labelled,
        "draws": evaluation.draws,
        "labels": evaluation.labels,
        "suggested_labels": evaluation.suggested_labels,
        "methods": [_score_as_json(evaluation, score) for score in evaluation.without_controls],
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
        **control_figures(evaluation, score),
        "categories": [
            {
                "category": one.name,
                "images": one.images,
                "known": one.known,
                "nn_error": score.errors[one.id].mean if one.known else None,
                "nn_error_sd": score.errors[one.id].sd if one.known else None,
                **gain_figures("gain_over_ed", score.gains.get(one.id)),
            }
            for one in evaluation.categories
        ],
    }


def control_figures(evaluation: Evaluation, score: Score) -> dict[str, Any]:
    """The figures of a run's control, and its gains over them. All are None if it has none."""
    control = evaluation.score_of(score.run.control)
    over = control and score.against(control)
    return {
        "pictures_alone": control and control.figures(),
        **gain_figures("gain_over_pictures_alone", over.gain if over else None),
        **gain_figures("map_gain_over_pictures_alone", over.map_gain if over else None),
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
    if gain is None or score.nn_error is None or other.nn_error is None:
        return _by_text(score, other, title, rival, no_help)
    if round(gain.mean, 3) == 0 or (gain.share and round(gain.share, 2) == 0):
        return f"{title} makes about as many errors as {rival}."
    if gain.mean > 0:
        found = f"{title} makes {gain.share:.0%} fewer errors than {rival}"
    else:
        more = f"{-gain.share:.0%} more" if gain.share else "more"
        errors = f"{score.nn_error.mean:.3f} against {other.nn_error.mean:.3f}"
        found = f"{no_help}{title} is worse than {rival}, with {more} errors ({errors})"
    if gain.may_be_chance:
        return f"{found}, but with so few images or draws that may be chance."
    if score.run.unknown_training or other.run.unknown_training:
        return f"{found}, on images that may have been trained on."
    if score.run.opened or other.run.opened:  # its notes say what its file cannot tell
        return f"{found} on held-out images."
    return f"{found} on unseen images."


def credit(evaluation: Evaluation, score: Score) -> str:
    """What a run owes to its text or labels, and not to the pictures. "" if that is not known."""
    if (control := evaluation.score_of(score.run.control)) is None:
        return ""
    run, ed, gain = score.run, evaluation.baseline_of(score), score.against(control).map_gain
    taught = " and ".join(["the text"] * run.uses_text + ["the labels"] * bool(run.groups))
    name, figures = "mAP", [one.map for one in (ed, control, score)]
    if gain is None:
        name, figures = "Text agreement", [one.text_agreement for one in (ed, control, score)]
    if None in figures:
        return ""
    plain, alone, own = (f"{value:.3f}" for value in figures)
    steps = f"{name} is {plain} under ED, {alone} from the pictures alone and {own} with {taught}"
    if gain is None:
        return f"{steps}."
    if gain.may_be_chance:
        return f"{steps}. That last step may be chance."
    if gain.mean < 0:
        return f"{steps}. For these categories, the pictures alone do better."
    return f"{steps}. That last step is {gain}."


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
        what = f"learned from the labels in “{evaluation.group.name}” on training images"
        if evaluation.group_is_text:
            what = f"saw the labels in “{evaluation.group.name}” as the text of training images"
        notes.append(
            f"† {quoted(taught)} {what}. The scored images are unseen, but their categories were "
            "taught."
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
            f"Not scored: {counted(evaluation.left_out, 'held-out image')} that training saw, "
            "perhaps as a copy or a crop, or that cannot be read."
        )
    if evaluation.scores and evaluation.labelled > MOST_QUERIES:
        notes.append(f"mAP and precision at 10 use a fixed sample of {MOST_QUERIES:,} queries.")
    for metric in evaluation.unscored:
        seen = "it learned from" if metric.learned else "its codebooks came from"
        notes.append(f"{metric.full_title} has no figures of its own: {seen} held-out images too.")
    for run in (score.run for score in evaluation.scores):
        notes += [f"{run.name if run.opened else run.full_title}: {note}" for note in run.notes]
    return list(filter(None, dict.fromkeys(notes)))


def _by_text(score: Score, other: Score, title: str, rival: str, no_help: str) -> str:
    if score.text_agreement is None or other.text_agreement is None:
        return "There is nothing to score yet."
    figures = f"{score.text_agreement:.3f} against {other.text_agreement:.3f}"
    if round(score.text_agreement, 3) == round(other.text_agreement, 3):
        return f"{no_help}{title}’s text agreement is {figures} for {rival}."
    if score.text_agreement < other.text_agreement:
        return f"{no_help}{title} is worse than {rival}, with a text agreement of {figures}."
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
    if evaluation.group and not evaluation.labelled:  # as in a group that an opened model brought
        return (
            f"No held-out image has a confirmed label in “{evaluation.group.name}”. Label more "
            "held-out images, or score by another group; there is no need to train again."
        )
    return (
        f"NN error needs a category with at least {FEWEST_IMAGES} held-out images, and as many "
        "labelled images outside it. Label more held-out images; there is no need to train again."
    )

"""An evaluation in plain words, the same in the window, the commands and the report."""

from dtgui.scoring.protocol import DRAWS, FEWEST_IMAGES, MOST_QUERIES
from dtgui.wording import counted, quoted
from dtgui.workflow.evaluation.scores import Evaluation, Score

PROTOCOL = (
    "NN error: for each category, a few held-out members and as many outsiders are known; every "
    f"other image takes the side of its nearest known one. Mean ± sd of {DRAWS} draws. Lower is "
    "better, and guessing gives 0.5."
)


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
    if not evaluation.held_out:
        return "No image is held out, so nothing can be scored. Hold some out and train again."
    return (
        f"NN error needs a category with at least {FEWEST_IMAGES} held-out images, and as many "
        "labelled images outside it. Label more held-out images; there is no need to train again."
    )

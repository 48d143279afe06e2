"""An evaluation in plain words, the same in the window, the commands and the report."""

from dtgui.scoring.protocol import DRAWS, FEWEST_IMAGES, MOST_QUERIES
from dtgui.wording import counted
from dtgui.workflow.evaluation.scores import Evaluation, Score

PROTOCOL = (
    "NN error: for each category, a few held-out members and as many outsiders are known; every "
    f"other image takes the side of its nearest known one. Mean ± sd of {DRAWS} draws. Lower is "
    "better, and guessing gives 0.5."
)


def summary(evaluation: Evaluation, score: Score) -> str:
    """Whether this learned metric beats ED."""
    title, gain = score.metric.title, score.gain
    if gain is None:
        return _by_text(evaluation, score)
    if gain.mean <= 0:
        return f"Learning does not help here: {title} makes no fewer errors than ED."
    found = f"{title} makes {gain.share:.0%} fewer errors than ED"
    if gain.interval is None or gain.interval[0] <= 0:
        return f"{found}, but with so few categories or images that may be chance."
    return f"{found} on unseen images."


def caveats(evaluation: Evaluation) -> list[str]:
    """What a reader needs to know to trust the figures, or why there are none."""
    notes = [_why_no_figures(evaluation)] if evaluation.scores else []
    if stale := [score.metric.full_title for score in evaluation.scores if score.out_of_date]:
        notes.append(
            f"Out of date, as the training images or texts have changed: {', '.join(stale)}. "
            "Train again."
        )
    if evaluation.scores and evaluation.suggested_labels:
        notes.append(
            f"{evaluation.suggested_labels:,} of the {counted(evaluation.labels, 'label')} scored "
            "came from accepted suggestions, which favours the metric that suggested them."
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
        notes += [f"{score.metric.full_title}: {note}" for note in score.metric.notes]
    return [note for note in notes if note]


def _by_text(evaluation: Evaluation, score: Score) -> str:
    baseline = evaluation.baseline_of(score)
    if score.text_agreement is None or baseline.text_agreement is None:
        return "There is nothing to score yet."
    figures = f"{score.text_agreement:.3f} against {baseline.text_agreement:.3f}"
    if round(score.text_agreement, 3) <= round(baseline.text_agreement, 3):
        return f"Learning does not help here: text agreement is {figures} for ED."
    return f"{score.metric.title}’s neighbours agree more in their texts than ED’s: {figures}."


def _why_no_figures(evaluation: Evaluation) -> str:
    if any(category.known for category in evaluation.categories):
        return ""
    if not evaluation.held_out:
        return "No image is held out, so nothing can be scored. Hold some out and train again."
    return (
        f"NN error needs a category with at least {FEWEST_IMAGES} held-out images, and as many "
        "labelled images outside it. Label more held-out images; there is no need to train again."
    )

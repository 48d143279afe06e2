"""The results of an evaluation."""

from dataclasses import dataclass
from typing import Any

from dtgui.project.runs import Run


@dataclass(frozen=True, slots=True)
class ScoredCategory:
    id: int
    name: str
    images: int  # held out
    known: int  # examples a side; 0 if there are too few images to score


@dataclass(frozen=True, slots=True)
class Error:
    mean: float
    sd: float  # over the draws

    def __str__(self) -> str:
        return f"{self.mean:.3f} ± {self.sd:.3f}"


@dataclass(frozen=True, slots=True)
class Mistake:
    image: int
    neighbour: int  # the known example that misled it
    missed: bool  # a member taken for an outsider, rather than the reverse
    draws: int


@dataclass(frozen=True, slots=True)
class Gain:
    """How much lower the NN error is than ED's."""

    mean: float
    share: float  # of ED's error
    interval: tuple[float, float] | None  # 95%, paired over categories

    def __str__(self) -> str:
        span = " [{:+.3f}, {:+.3f}]".format(*self.interval) if self.interval else ""
        return f"{self.mean:+.3f}{span}"


@dataclass(frozen=True)
class Score:
    metric: Run
    out_of_date: bool
    errors: dict[int, Error]  # by category
    mistakes: dict[int, list[Mistake]]
    nn_error: Error | None
    average_precision: dict[int, float]  # by query image
    map: float | None
    precision_at_10: float | None
    text_agreement: float | None
    gain: Gain | None = None

    def figures(self) -> dict[str, Any]:
        return {
            "nn_error": self.nn_error and self.nn_error.mean,
            "nn_error_sd": self.nn_error and self.nn_error.sd,
            "map": self.map,
            "p10": self.precision_at_10,
            "text_agreement": self.text_agreement,
            "gain_over_ed": self.gain and self.gain.mean,
            "gain_over_ed_interval": self.gain and self.gain.interval,
        }


@dataclass(frozen=True)
class Evaluation:
    categories: list[ScoredCategory]
    scores: list[Score]  # each set of features has its ED first
    unscored: list[Run]  # these saw held-out images
    held_out: int
    left_out: int  # held out now, but trained on earlier
    labelled: int  # the images that were scored by category
    with_text: int  # the images that were scored by text agreement
    labels: int
    suggested_labels: int

    def score_of(self, metric: Run | None) -> Score | None:
        return next((score for score in self.scores if score.metric == metric), None)

    def groups(self) -> list[list[Score]]:
        """The scores that share their image features, and so their ED."""
        groups: dict[str, list[Score]] = {}
        for score in self.scores:
            groups.setdefault(score.metric.features_key, []).append(score)
        return list(groups.values())

    def group_of(self, score: Score) -> list[Score]:
        return next(group for group in self.groups() if score in group)

    def baseline_of(self, score: Score) -> Score:
        """ED's score on the same image features."""
        return self.group_of(score)[0]

    def with_baseline(self, score: Score) -> list[Score]:
        """ED's score and then this one, or only this one if it is ED's."""
        return [self.baseline_of(score), score] if score.metric.learned else [score]

    def changes(self, score: Score) -> list[tuple[int, float, float]]:
        """Each query with its average precision under ED and this metric, greatest gain first."""
        before = self.baseline_of(score).average_precision
        rows = [(image, before[image], after) for image, after in score.average_precision.items()]
        return sorted(rows, key=lambda row: row[1] - row[2])

"""The results of an evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from dtgui.project.content.label_groups import LabelGroup
from dtgui.project.runs.registry import short_title
from dtgui.project.runs.run import Run
from dtgui.scoring.protocol import DRAWS
from dtgui.scoring.uncertainty import Estimate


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
    estimate: Estimate = field(compare=False)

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
    """How much better a figure is than another run's on the same images. Below 0, it is worse."""

    mean: float
    share: float  # of the other's figure, or 0 if that is 0
    interval: tuple[float, float]  # 95%, for other pictures and other draws
    p_value: float

    @classmethod
    def of(cls, difference: Estimate, others: float) -> Self:
        share = difference.value / others if others else 0.0
        return cls(difference.value, share, difference.interval(), difference.p_value())

    @property
    def may_be_chance(self) -> bool:
        return self.interval[0] <= 0 <= self.interval[1]

    def cells(self) -> tuple[str, str, str]:
        """The gain, its interval and its p-value."""
        p_value = "< 0.001" if self.p_value < 0.001 else f"{self.p_value:.3f}"
        return f"{self.mean:z.3f}", "[{:.3f}, {:.3f}]".format(*self.interval), p_value

    def __str__(self) -> str:
        return " ".join(self.cells()[:2])


def gain_figures(name: str, gain: Gain | None) -> dict[str, Any]:
    return {
        name: gain and gain.mean,
        f"{name}_interval": gain and gain.interval,
        f"{name}_p": gain and gain.p_value,
    }


@dataclass(frozen=True)
class Score:
    run: Run
    out_of_date: bool
    errors: dict[int, Error]  # by category
    mistakes: dict[int, list[Mistake]]
    nn_error: Error | None
    average_precision: dict[int, float]  # by query image
    map: float | None
    precision_at_10: float | None
    text_agreement: float | None
    map_estimate: Estimate | None = field(default=None, compare=False)
    # Over the run that it is set against: as a rule, its ED.
    gain: Gain | None = None
    map_gain: Gain | None = None
    gains: dict[int, Gain] = field(default_factory=dict)  # by category

    def against(self, other: "Score") -> "Score":
        """This score, with its gains over another."""

        def fewer(theirs: Error, own: Error) -> Gain:
            return Gain.of(theirs.estimate - own.estimate, theirs.mean)

        own, theirs = self.map_estimate, other.map_estimate
        return replace(
            self,
            gain=fewer(other.nn_error, self.nn_error) if self.nn_error and other.nn_error else None,
            map_gain=Gain.of(own - theirs, theirs.value) if own and theirs else None,
            gains={key: fewer(other.errors[key], one) for key, one in self.errors.items()},
        )

    def figures(self) -> dict[str, Any]:
        return {
            "nn_error": self.nn_error and self.nn_error.mean,
            "nn_error_sd": self.nn_error and self.nn_error.sd,
            "map": self.map,
            "p10": self.precision_at_10,
            "text_agreement": self.text_agreement,
            **gain_figures("gain_over_ed", self.gain),
            **gain_figures("map_gain_over_ed", self.map_gain),
        }


@dataclass(frozen=True)
class Evaluation:
    group: LabelGroup | None  # whose categories were scored
    categories: list[ScoredCategory]
    scores: list[Score]  # each set of features has its ED first, then its controls
    unscored: list[Run]  # these saw held-out images
    held_out: int
    left_out: int  # held out now, but trained on earlier
    labelled: int  # the images that were scored by category
    with_text: int  # the images that were scored by text agreement
    labels: int
    suggested_labels: int
    sampled_from: int = 0  # how many could be scored by category, if `labelled` is only a sample
    outside_scope: int = 0  # held-out images that were not asked about
    group_is_text: bool = False  # its labels are the photos' keywords, which are training text too
    draws: int = DRAWS
    active: Run | None = None

    def score_of(self, run: Run | None) -> Score | None:
        return next((score for score in self.scores if run and score.run.id == run.id), None)

    @property
    def without_controls(self) -> list[Score]:
        controls = {score.run.control.id for score in self.scores if score.run.control}
        return [score for score in self.scores if score.run.id not in controls]

    def taught(self, score: Score) -> bool:
        """Whether a run learned from the very label group that it is scored by."""
        as_labels = self.group is not None and self.group.id in score.run.groups
        return as_labels or (self.group_is_text and score.run.uses_text)

    def titles(self, scores: Sequence[Score]) -> list[str]:
        """Short, but each its own. A dagger marks a run that was taught these categories."""
        runs = [score.run for score in scores]
        return [short_title(one.run, runs) + " †" * self.taught(one) for one in scores]

    def by_features(self) -> list[list[Score]]:
        """The scores that share their image features, and so their ED."""
        groups: dict[str, list[Score]] = {}
        for score in self.scores:
            groups.setdefault(score.run.features_key, []).append(score)
        return list(groups.values())

    def on_same_features(self, score: Score) -> list[Score]:
        return next(
            group
            for group in self.by_features()
            if group[0].run.features_key == score.run.features_key
        )

    def baseline_of(self, score: Score) -> Score:
        """ED's score on the same image features."""
        return self.on_same_features(score)[0]

    def subject_of(self, scores: Sequence[Score]) -> Score:
        """The one whose gains a table of several runs gives by category: the active or last."""
        return next((one for one in scores[1:] if one.run == self.active), scores[-1])

    def with_baseline(self, score: Score) -> list[Score]:
        """ED's score and then this one, or only this one if it is ED's."""
        return [self.baseline_of(score), score] if score.run.learned else [score]


def changes(pair: Sequence[Score]) -> list[tuple[int, float, float]]:
    """Each query with its average precision under the first and the last, greatest gain first."""
    before = pair[0].average_precision
    rows = [(image, before[image], after) for image, after in pair[-1].average_precision.items()]
    return sorted(rows, key=lambda row: row[1] - row[2])

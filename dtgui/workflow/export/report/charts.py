"""Where the marks of the report's charts go. The template draws them, and escapes their text.

Positions are percentages of the plot, from its left or its top.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.training.landmark_curve import LandmarkCurve

_MOST_CATEGORIES = 40
_MOST_STEPS = 200
_FIGURES: dict[tuple[str, str], Callable[[Score], float | None]] = {
    ("Mean NN error", "lower"): lambda score: score.figures()["nn_error"],
    ("mAP", "higher"): lambda score: score.map,
    ("Text agreement", "higher"): lambda score: score.text_agreement,
}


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
    rows = [scored[at] for at in _spread(len(scored), _MOST_CATEGORIES)]
    return CategoryChart(Axis.around([0, 0.5, *tops]), rows, len(scored))


def change_chart(changes: Sequence[float]) -> Lines:
    """The falling changes as two outlines to fill, one on each side of zero."""
    axis, rows = Axis.around([0, *changes]).upward(), _spread(len(changes), _MOST_STEPS)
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
    axis = Axis.around([error for errors in curve.errors.values() for error in errors]).upward()
    logs = np.log(curve.landmarks)
    across = (50 + 92 * (logs - (logs[0] + logs[-1]) / 2) / (np.ptp(logs) or 1)).round(2).tolist()
    return Lines(
        axis,
        [(x, f"{count:,}") for x, count in zip(across, curve.landmarks, strict=True)],
        {
            title: list(zip(across, map(axis.at, errors), strict=True))
            for title, errors in curve.errors.items()
        },
    )


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()

"""A labeller: a few arrays that turn a picture's features and learned vector into confidences."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from dtgui.errors import DtguiError
from dtgui.learners.linalg import Tick, principal_axes
from dtgui.learners.transform_graph import OPS, GraphBuilder, softmax, unit
from dtgui.scoring.labelling.calibration import Accuracy, Calibration

AXES = 384
# A softmax of the raw scores is too sure of itself. These were chosen on folds of training files.
TEMPERATURE = 1.6
MARGIN = {False: 1.0, True: 1.4}  # over “none of these”, by whether several labels are allowed
TOP_CEILING, MOST_DOUBT = 0.98, 0.35
MOST_LABELS, LEAST_LISTED = 10, 0.1  # of a picture that may have several, unless asked for more
DECIMALS = 4
_TINY = 1e-5  # keeps log-odds finite, in single precision


class Space(NamedTuple):
    """A picture's *point*: its centred unit features beside its centred unit learned vector."""

    rooted: bool  # whether the features are histograms, and so square-rooted
    means: tuple[np.ndarray, ...]  # of the features and, under a learned run, of the vectors
    axes: np.ndarray

    @classmethod
    def fit(cls, views: Sequence[np.ndarray], rooted: bool, tick: Tick) -> Self:
        """`views` are the features of a sample of the collection, and perhaps its vectors."""
        means = tuple(view.mean(axis=0) for view in _rooted(views, rooted))
        joined = cls(rooted, means, np.empty(0))._joined(views)
        origin = np.zeros(joined.shape[1], np.float32)
        _, axes = principal_axes(joined, origin, AXES, np.random.default_rng(0), tick)
        return cls(rooted, means, axes.astype(np.float32) / np.float32(np.sqrt(len(views))))

    def points(self, views: Sequence[np.ndarray]) -> np.ndarray:
        return self._joined(views) @ self.axes

    def _joined(self, views: Sequence[np.ndarray]) -> np.ndarray:
        pairs = zip(_rooted(views, self.rooted), self.means, strict=False)
        return np.hstack([unit(view - mean) for view, mean in pairs])


@dataclass(frozen=True, eq=False)
class Labeller:
    """One label group's classifier. It needs no project, and is saved as plain arrays."""

    categories: tuple[str, ...]
    multiple: bool  # whether a picture may have several of them
    space: Space  # with an axis for each category
    bias: np.ndarray
    calibration: Calibration
    least_confidence: float | None = None  # at which its owner accepted its labels
    accuracy: Accuracy | None = None  # of those labels, or else of all, if they were checked

    def scores(self, features: np.ndarray, vectors: np.ndarray | None = None) -> np.ndarray:
        """Pictures by categories, where “none of these” has 0. ED needs no vectors."""
        return self.space.points([features] if vectors is None else [features, vectors]) + self.bias

    def confidences(self, features: np.ndarray, vectors: np.ndarray | None = None) -> np.ndarray:
        """Pictures by categories: the chance that each label is right."""
        return self.calibration.apply(log_odds(self.scores(features, vectors), self.multiple))

    def labels(
        self, features: np.ndarray, vectors: np.ndarray | None = None
    ) -> Iterator[tuple[int, str, float]]:
        """The row, name and confidence of each label that `predict` would list."""
        odds = log_odds(self.scores(features, vectors), self.multiple)
        rows, columns = proposals(odds, self.calibration, self.multiple)
        confidences = rounded(self.calibration.apply(odds[rows, columns]))
        names = (self.categories[column] for column in columns)
        return zip(rows.tolist(), names, confidences.tolist(), strict=True)

    def add_steps(self, builder: GraphBuilder, features: str, vector: str, name: str = "") -> str:
        """Write `confidences` as steps from two values of a graph. Returns the result's name."""
        step, count = builder.step, len(self.categories)
        views = [step("sqrt", features) if self.space.rooted else features, vector]
        pairs = zip(views, self.space.means, strict=False)
        joined, *others = (step("unit", step("add", view, -mean)) for view, mean in pairs)
        for other in others:
            joined = step("concat", joined, other)
        scores = step("matmul", joined, self.space.axes / TEMPERATURE)
        odds = step("add", scores, self.bias / TEMPERATURE - MARGIN[self.multiple])
        if not self.multiple:
            with_none = np.eye(count, count + 1)
            shares = step("matmul", step("softmax", step("matmul", odds, with_none)), with_none.T)
            rest = step("log", step("add", step("multiply", shares, -1.0), 1 + _TINY))
            odds = step("add", step("log", step("add", shares, _TINY)), step("multiply", rest, -1))
        slope, intercept, ceiling = self.calibration
        chances = step("sigmoid", step("add", step("multiply", odds, slope), intercept))
        return step("multiply", chances, ceiling, name)

    def arrays(self) -> dict[str, np.ndarray]:
        """For `numpy.savez`. None of them needs pickle."""
        facts = {
            "categories": self.categories,
            "multiple": self.multiple,
            "rooted": self.space.rooted,
            "calibration": self.calibration._asdict(),
            "least_confidence": self.least_confidence,
            "accuracy": self.accuracy and self.accuracy._asdict(),
        }
        means = dict(zip(("feature_mean", "vector_mean"), self.space.means, strict=False))
        facts_array = np.array(json.dumps(facts))
        return {"facts": facts_array, "weights": self.space.axes, "bias": self.bias, **means}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            facts = json.loads(arrays["facts"].item())
            categories = tuple(map(str, facts["categories"]))
            means = tuple(arrays[one] for one in ("feature_mean", "vector_mean") if one in arrays)
            weights = arrays["weights"].reshape(sum(map(len, means)), len(categories))
            least, accuracy = facts["least_confidence"], facts["accuracy"]
            return cls(
                categories,
                bool(facts["multiple"]),
                Space(bool(facts["rooted"]), means, weights),
                arrays["bias"].reshape(len(categories)),
                Calibration(*(float(facts["calibration"][one]) for one in Calibration._fields)),
                None if least is None else float(least),
                accuracy and Accuracy(**accuracy),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise DtguiError("A labeller in this file is damaged.") from error


def log_odds(scores: np.ndarray, multiple: bool) -> np.ndarray:
    """Of each label, before calibration. Where a picture has one label, the others are rivals."""
    odds = scores / TEMPERATURE - MARGIN[multiple]
    if multiple:
        return odds
    shares = shares_of(odds)
    return np.log(shares + _TINY) - np.log(1 + _TINY - shares)


def proposals(
    odds: np.ndarray, calibration: Calibration, multiple: bool, count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each picture's best `count` labels, of those with finite log-odds.

    By default they are the best one and, if it may have several, the others that are plausible.
    """
    columns = best_columns(odds, count or (MOST_LABELS if multiple else 1))
    best = np.take_along_axis(odds, columns, axis=1)
    listed = np.isfinite(best)
    if count is None:
        listed[:, 1:] &= calibration.apply(best[:, 1:]) >= LEAST_LISTED
    return np.nonzero(listed)[0], columns[listed]


def best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's highest scores, best first."""
    count = min(count, scores.shape[1])
    chosen = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    order = np.argsort(-np.take_along_axis(scores, chosen, axis=1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, axis=1)


def rounded(confidences: np.ndarray) -> np.ndarray:
    """As they are shown and stored."""
    return confidences.astype(float).round(DECIMALS)


def shares_of(scores: np.ndarray) -> np.ndarray:
    """A softmax in which “none of these” takes part, with a score of 0."""
    return softmax(np.pad(scores, ((0, 0), (0, 1))))[:, :-1]


def unchecked(scores: np.ndarray) -> Calibration:
    """The calibration before any check, from the scores of a sample of the collection.

    Where many pictures are in doubt, even the surest are often wrong. So the mean doubt sets a
    ceiling.
    """
    doubt = 1 - float(expit(log_odds(scores, multiple=False).max(axis=1)).mean())
    return Calibration(1.0, 0.0, TOP_CEILING - min(doubt, MOST_DOUBT) ** 2)


def _rooted(views: Sequence[np.ndarray], rooted: bool) -> list[np.ndarray]:
    return [OPS["sqrt"](views[0]) if rooted else views[0], *views[1:]]

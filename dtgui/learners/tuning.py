"""Choosing a method's settings without labels, by how well image neighbours agree in their text."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.batches import chunks
from dtgui.learners.base import CannotLearn, checked_texts
from dtgui.learners.catalogue import Value, method_named, new_estimator
from dtgui.learners.linalg import dense, row_lengths, sample, unit_rows
from dtgui.progress import Progress, Step, repeating, silent

STAGE = "Tuning"
SCORED_IMAGES = 2000  # `text_agreement` scores a fixed sample of this many.
TUNED_PAIRS = 8000  # `tune` splits a sample of this many.
FEWEST_SCORED = 3


@dataclass(frozen=True)
class Tuning:
    """`scores` pairs each candidate's settings with its mean `text_agreement`."""

    best: dict[str, Value]
    scores: list[tuple[dict[str, Value], float]]


def text_agreement(vectors: np.ndarray, text_features: Any) -> float:
    """1 if the metric ranks images as their texts' cosines do, about 0 if it ranks at random.

    It is the discounted gain of the ranking, with cosine as the gain, between those two ends.
    `vectors` and `text_features` have a row for each image.
    """
    if len(vectors) < FEWEST_SCORED:
        return 0.0
    rows = sample(len(vectors), SCORED_IMAGES, np.random.default_rng(0))
    texts = unit_rows(checked_texts(text_features)[rows])
    points = np.asarray(vectors[rows], np.float32)
    points = points - points.mean(axis=0)
    squares = np.square(points).sum(axis=1)
    # The first 2% of the ranking, or the first 10 images, carry most of the weight.
    discount = np.exp(-np.arange(len(rows) - 1) / max(len(rows) / 50, min(10, len(rows) / 4)))
    discount -= discount.mean()
    reached = ideal = 0.0
    for part in chunks(len(rows), 256):
        distances = squares - 2 * points[part] @ points.T
        np.fill_diagonal(distances[:, part], np.inf)
        order = np.argsort(distances, axis=1)[:, :-1]
        gains = np.take_along_axis(dense(texts[part] @ texts.T), order, axis=1)
        reached += float(gains.sum(axis=0, dtype=np.float64) @ discount)
        ideal += float(np.sort(gains, axis=1).sum(axis=0, dtype=np.float64) @ discount[::-1])
    return reached / ideal if ideal > 1e-6 * len(rows) else 0.0


def tune(
    name: str,
    X: np.ndarray,
    y: Any,
    *,
    groups: Any = None,
    landmarks: Any = None,
    progress: Progress = silent,
    **fixed: Any,
) -> Tuning:
    """Choose a method's settings by two-fold cross-validation over its grid. It needs no labels.

    Parameters
    ----------
    name : str
        The method, such as "dt-cos".
    X, y : array
        A row of image features, and one of text features, for each image. Images whose text
        is all zeros are learned from in both folds, and never scored.
    groups : array, optional
        Pairs with equal values stay in one fold, as copies of a picture must.
    landmarks : array, optional
        The features of texts that have no image.
    progress : callable, optional
        Gets each step, and raises to stop.
    **fixed
        Settings that are not searched.
    """
    free = [{k: v for k, v in point.items() if k not in fixed} for point in method_named(name).grid]
    candidates = [point for place, point in enumerate(free) if point not in free[:place]]
    texts = checked_texts(y)
    groups = np.arange(len(X)) if groups is None else np.asarray(groups)
    has_text = row_lengths(texts) > 0
    pairs = np.flatnonzero(has_text)
    folds = tuple(pairs[half] for half in two_folds(groups[pairs]))
    blank = np.flatnonzero(~has_text & ~np.isin(groups, groups[pairs]))[: TUNED_PAIRS // 2]
    totals, fits = np.zeros(len(candidates)), 2 * len(candidates)
    step = Step(STAGE, 0, fits)
    for fold, scored in (folds, folds[::-1]):
        taught = np.r_[fold, blank]
        images, unseen = X[taught], X[scored[:SCORED_IMAGES]]
        for place, candidate in enumerate(candidates):
            estimator = new_estimator(
                name, **fixed, **candidate, progress=repeating(progress, step)
            )
            estimator.fit(images, texts[taught], landmarks=landmarks)
            vectors = estimator.transform(unseen)
            progress(step)
            totals[place] += text_agreement(vectors, texts[scored[:SCORED_IMAGES]]) / 2
            step = Step(STAGE, step.done + 1, fits)
            progress(step)
    scores = list(zip(candidates, totals.tolist(), strict=True))
    return Tuning(candidates[int(totals.argmax())], scores)


def two_folds(groups: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Shuffled row numbers of two halves that share no group."""
    rng = np.random.default_rng(seed)
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = rng.permutation(len(sizes))
    side, filled = np.zeros(len(sizes), int), [0, 0]
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        side[group] = lighter = int(filled[1] < filled[0])
        filled[lighter] += sizes[group]
    if min(filled) < FEWEST_SCORED:
        raise CannotLearn(
            f"Tuning needs at least {2 * FEWEST_SCORED} pairs that are not copies of one another."
        )
    rows = rng.permutation(len(groups))
    first, second = (rows[side[group_of[rows]] == half][: TUNED_PAIRS // 2] for half in (0, 1))
    return first, second

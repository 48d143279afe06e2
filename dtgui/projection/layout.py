"""Vectors as points in the unit square, near where the vectors are near.

A sample is laid out by t-SNE, and the other rows are placed beside their neighbours in it.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from dtgui.learners.linalg import chunks, principal_axes, sample
from dtgui.progress import Progress, Step, silent
from dtgui.projection.spacing import framed, spaced
from dtgui.projection.tsne import PERPLEXITY, affinities, tsne
from dtgui.scoring.neighbours import squared_norms

Read = Callable[[np.ndarray], np.ndarray]  # from row numbers to their vectors

MOST_ANCHORS = 10_000
_AXES, _ROWS_FOR_AXES = 128, 2000
_ROWS_AT_ONCE = 256
_GUIDES = 8  # the anchors that place a row


def arrange(
    read: Read, count: int, progress: Progress = silent, most_anchors: int = MOST_ANCHORS
) -> np.ndarray:
    """A float32 point for each of `count` rows, which are read a few at a time."""
    if count < 2:
        return np.full((count, 2), 0.5, np.float32)
    rng = np.random.default_rng(0)
    vectors = _reduced(read, np.arange(count), rng, progress)
    chosen = np.zeros(count, bool)
    chosen[sample(count, most_anchors, rng)] = True
    anchors, points = vectors[chosen], np.empty((count, 2))
    points[chosen] = framed(_laid_out(anchors, rng, progress))
    points[~chosen] = _beside(vectors[~chosen], anchors, points[chosen], progress)
    return spaced(points, np.empty((0, 2)), progress)


def extend(read: Read, points: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """The points with those that are NaN filled in. The others, at least one, stay put."""
    rng = np.random.default_rng(0)
    unknown = np.isnan(points[:, 0])
    known, new = np.flatnonzero(~unknown), np.flatnonzero(unknown)
    anchors = known[sample(len(known), MOST_ANCHORS, rng)]
    vectors = _reduced(read, np.r_[anchors, new], rng, progress)
    placed = _beside(vectors[len(anchors) :], vectors[: len(anchors)], points[anchors], progress)
    points = points.astype(np.float32)
    points[new] = spaced(placed, points[known], progress)
    return points


def _reduced(
    read: Read, rows: np.ndarray, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """The rows on their leading principal axes: at least two, which may be all zero."""
    tick = partial(progress, Step("Reading the vectors", 0, len(rows)))
    some, pieces = rows[sample(len(rows), _ROWS_FOR_AXES, rng)], []
    for part in chunks(len(some), _ROWS_AT_ONCE):
        tick()
        pieces.append(read(some[part]))
    examples = np.concatenate(pieces)
    mean = examples.mean(axis=0)
    _, axes = principal_axes(examples, mean, _AXES, rng, tick)
    vectors = np.zeros((len(rows), max(axes.shape[1], 2)), np.float32)
    for part in chunks(len(rows), _ROWS_AT_ONCE):
        progress(Step("Reading the vectors", part.start, len(rows)))
        vectors[part, : axes.shape[1]] = (read(rows[part]) - mean) @ axes
    return vectors


def _laid_out(vectors: np.ndarray, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    count = len(vectors)
    links = min(3 * PERPLEXITY, count - 1)
    nearest, shares = np.empty((count, links), np.intp), np.empty((count, links), np.float32)
    norms = squared_norms(vectors)
    for part in chunks(count, _ROWS_AT_ONCE):
        progress(Step("Finding neighbours", part.start, count))
        away = norms - 2 * vectors[part] @ vectors.T
        np.fill_diagonal(away[:, part], np.inf)
        nearest[part], squared = _least(away, links)
        shares[part] = affinities(squared, min(PERPLEXITY, 1 + count / 6))
    # Starting from the principal axes keeps the clusters in a sensible order.
    start = vectors[:, :2] / (vectors[:, 0].std() or 1) + rng.normal(0, 0.01, (count, 2))
    return tsne(nearest, shares, 0.1 * start, progress)


def _beside(
    vectors: np.ndarray, anchors: np.ndarray, points: np.ndarray, progress: Progress
) -> np.ndarray:
    """Amid each row's nearest anchors. Their plain mean could fall between two clusters."""
    placed, norms = np.empty((len(vectors), 2)), squared_norms(anchors)
    for part in chunks(len(vectors), _ROWS_AT_ONCE):
        progress(Step("Placing the images", part.start, len(vectors)))
        nearest, squared = _least(norms - 2 * vectors[part] @ anchors.T, min(_GUIDES, len(anchors)))
        shares, guides = affinities(squared, _GUIDES / 2), points[nearest]
        between = np.linalg.norm(guides[:, :, None] - guides[:, None], axis=3)
        central = np.einsum("pij,pj->pi", between, shares).argmin(axis=1)
        shares = shares / (1 + (between[np.arange(len(central)), central] / 0.02) ** 4)
        placed[part] = np.einsum("pi,pid->pd", shares, guides) / shares.sum(axis=1, keepdims=True)
    return placed


def _least(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of the smallest in each row, rising."""
    columns = np.argpartition(values, count - 1, axis=1)[:, :count]
    order = np.take_along_axis(values, columns, 1).argsort(axis=1, kind="stable")
    columns = np.take_along_axis(columns, order, 1)
    return columns, np.take_along_axis(values, columns, 1)

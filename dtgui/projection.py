"""Vectors as points in the unit square, near where the vectors are near.

A sample is laid out by t-SNE, and the other rows are placed beside their neighbours in it.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from scipy import fft, ndimage, sparse
from scipy.spatial import KDTree

from dtgui.batches import chunks
from dtgui.learners.linalg import principal_axes, sample
from dtgui.progress import Progress, Step, silent
from dtgui.scoring.neighbours import squared_norms

Read = Callable[[np.ndarray], np.ndarray]  # from row numbers to their vectors

MOST_ANCHORS = 10_000
_AXES, _ROWS_FOR_AXES = 128, 2000
_ROWS_AT_ONCE = 256
_GUIDES = 8  # the anchors that place a row

PERPLEXITY = 25
_ROUNDS, _GATHERING_ROUNDS = 450, 120
# Attraction is exaggerated: much at first, so that clusters form, then enough to keep them apart.
_GATHERING, _SETTLING = 10.0, 1.3
_GRAVITY = 0.01  # or a cluster with no link to the others drifts off, and the map shrinks to fit
_LONGEST_MOVE = 3.0
_CELL, _MOST_CELLS = 0.45, 256  # the kernel is smooth at a scale of 1

_MARGIN = 0.02
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_SWELLINGS, _SPACING_ROUNDS = 8, 12
_TOUCHING = 5  # the neighbours that push a point in one round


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
    for part in chunks(len(rows), _ROWS_AT_ONCE, "Reading the vectors", progress):
        vectors[part, : axes.shape[1]] = (read(rows[part]) - mean) @ axes
    return vectors


def _laid_out(vectors: np.ndarray, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    count = len(vectors)
    links = min(3 * PERPLEXITY, count - 1)
    nearest, shares = np.empty((count, links), np.intp), np.empty((count, links), np.float32)
    norms = squared_norms(vectors)
    for part in chunks(count, _ROWS_AT_ONCE, "Finding neighbours", progress):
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
    for part in chunks(len(vectors), _ROWS_AT_ONCE, "Placing the images", progress):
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


# t-SNE (van der Maaten and Hinton, 2008), with the repulsion worked out on a grid by FFT.


def affinities(squared: np.ndarray, perplexity: float) -> np.ndarray:
    """Gaussian shares of each row's rising squared distances, about `perplexity` of them large."""
    gaps = squared - squared[:, :1]
    gaps = gaps / np.maximum(gaps.mean(axis=1, keepdims=True), 1e-30)
    log_sharpness = np.zeros((len(gaps), 1), np.float32)
    for halving in range(14):
        shares = np.exp(np.maximum(-np.exp(log_sharpness) * gaps, -60))
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares)).sum(axis=1, keepdims=True)
        log_sharpness += np.where(entropy > np.log(perplexity), 4, -4) / 2**halving
    return shares


def tsne(
    nearest: np.ndarray, shares: np.ndarray, start: np.ndarray, progress: Progress
) -> np.ndarray:
    """Move the `start` points until those that have large shares in each other are near."""
    count = len(start)
    starts = np.arange(count + 1) * nearest.shape[1]
    links = sparse.csr_array((shares.ravel(), nearest.ravel(), starts), shape=(count, count))
    links = sparse.csr_array((links + links.T) / (2 * count))
    # As complex numbers, each point is fetched in one piece.
    points = (start[:, 0] + 1j * start[:, 1]).astype(np.complex64)
    velocity, gains = np.zeros((count, 2), np.float32), np.ones((count, 2), np.float32)
    for done in range(_ROUNDS):
        progress(Step("Laying out the map", done, _ROUNDS))
        gathering = done < _GATHERING_ROUNDS
        exaggeration = _GATHERING if gathering else _SETTLING
        pull = exaggeration * _attraction(points, links) + _gravity(points)
        force = _columns(_repulsion(points) - pull)
        gains = np.where(force * velocity > 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
        velocity = (0.5 if gathering else 0.8) * velocity + count / exaggeration * gains * force
        np.clip(velocity, -_LONGEST_MOVE, _LONGEST_MOVE, out=velocity)
        points += velocity.view(np.complex64)[:, 0]
    return _columns(points)


def _columns(points: np.ndarray) -> np.ndarray:
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _attraction(points: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    apart = np.repeat(points, np.diff(links.indptr)) - points.take(links.indices)
    apart *= links.data / (1 + apart.real**2 + apart.imag**2)
    return np.add.reduceat(apart, links.indptr[:-1])


def _gravity(points: np.ndarray) -> np.ndarray:
    return _GRAVITY * (points - points.mean()) / (len(points) * (1 + points.var()))


def _repulsion(points: np.ndarray) -> np.ndarray:
    """Each point is shared among four grid nodes, and feels the field at the same four."""
    places = _columns(points)
    places = places - places.min(axis=0)
    cell = _CELL
    while places.max() > cell * (_MOST_CELLS - 2):
        cell *= 1.25
    side = 16 * (int(places.max() / cell + 1) // 16 + 1)
    corner, within = np.divmod(places / cell, 1)
    nodes = (corner @ [side, 1]).astype(int) + np.array([[0], [1], [side], [side + 1]])
    x, y = within.T
    weights = np.stack([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    density = np.bincount(nodes.ravel(), weights.ravel(), side * side).astype(np.float32)
    padded = (2 * side, 2 * side)  # or the map would wrap around
    spectrum = fft.rfft2(density.reshape(side, side), padded)
    fields = fft.irfft2(spectrum * _kernels(side, cell), padded)[:, :side, :side].reshape(3, -1)
    nearness, along_x, along_y = (fields[:, nodes] * weights).sum(axis=1)
    # Each point's nearness to itself is at most 1. The floor is for a few far-flung points.
    total = max(nearness.sum() - len(points), 0.1 * len(points))
    return (along_x + 1j * along_y) / total


@lru_cache(maxsize=2)
def _kernels(side: int, cell: float) -> np.ndarray:
    offsets = (fft.fftfreq(2 * side) * 2 * side * cell).astype(np.float32)
    x, y = offsets[:, None], offsets[None, :]
    nearness = 1 / (1 + x**2 + y**2)
    return fft.rfft2(np.stack([nearness, x * nearness**2, y * nearness**2]))


# Making a layout fit to look at: framed in the unit square, with room around every point.


def gap_for(count: int) -> float:
    """The room that each of so many points gets: together they could fill a ninth of the map."""
    return 1 / 3 / max(count, 100) ** 0.5


def framed(points: np.ndarray) -> np.ndarray:
    """Turned to lie widest from left to right, with stragglers drawn in, and centred."""
    points = points - np.median(points, axis=0)
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    if (rim := np.quantile(radii, 0.9)) > 0:
        beyond = np.maximum(radii - rim, 0)
        points = points * (rim + 0.3 * rim * np.tanh(beyond / (0.3 * rim))) / (rim + beyond)
    points = points - points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return _in_square(points / (np.ptp(points, axis=0).max() or 1))


def spaced(points: np.ndarray, fixed: np.ndarray, progress: Progress) -> np.ndarray:
    """The points, pushed about a gap apart from each other and from the fixed ones."""
    gap = gap_for(len(points) + len(fixed))
    points = _unpiled(points, gap)
    for _ in range(0 if len(fixed) else _SWELLINGS):
        progress(Step("Spacing the map", 0, _SPACING_ROUNDS))
        points = _swollen(points, gap)
    for done in range(_SPACING_ROUNDS):
        step = Step("Spacing the map", done, _SPACING_ROUNDS)
        progress(step)
        everyone = np.concatenate([points, fixed])
        tree = KDTree(everyone, balanced_tree=False, compact_nodes=False)
        ranks = list(range(1, min(_TOUCHING + 1, len(everyone)) + 1))
        for part in chunks(len(points), 8192):
            progress(step)
            distances, others = tree.query(points[part], ranks)
            overlaps = np.maximum(gap - distances, 0) / np.maximum(distances, 1e-9)
            apart = points[part, None] - everyone[others]
            points[part] += 0.6 * np.einsum("pn,pnd->pd", overlaps, apart)
        # Mirrored at the edge: clipping would pile points up in the corners.
        points = 1 - np.abs(1 - np.abs(points))
    return points.astype(np.float32)


def _unpiled(points: np.ndarray, gap: float) -> np.ndarray:
    """Points on one spot fan out like a sunflower's seeds, as pushing cannot part them."""
    spots = np.round(points / gap * 2).astype(np.int64) @ [2**32, 1]
    order = np.argsort(spots, kind="stable")
    turns = np.empty(len(points))
    turns[order] = np.arange(len(points)) - np.searchsorted(spots[order], spots[order])
    radii, angles = 0.6 * gap * np.sqrt(turns + 0.01), turns * _GOLDEN_ANGLE
    return points + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _swollen(points: np.ndarray, gap: float) -> np.ndarray:
    """Overfull places are springs in a liquid. Pushing alone cannot widen a large cluster."""
    cell = 3 * gap
    places = (points - points.min(axis=0)) / cell
    side = fft.next_fast_len(int(places.max()) + 2, real=True)
    counts = np.bincount(np.rint(places).astype(int) @ [side, 1], minlength=side * side)
    excess = np.clip(counts / 9 - 1, 0, 1.5).reshape(side, side).astype(np.float32)
    offsets = fft.fftfreq(2 * side, 1 / (2 * side)).astype(np.float32)
    apart = np.stack(np.meshgrid(offsets, offsets, indexing="ij"))
    outflow = apart / (2 * np.pi * np.maximum(np.square(apart).sum(axis=0), 1))
    flows = fft.irfft2(fft.rfft2(excess, outflow.shape[1:]) * fft.rfft2(outflow))
    moves = [ndimage.map_coordinates(flow, places.T, order=1) for flow in flows]
    return _in_square(points + cell * np.column_stack(moves))


def _in_square(points: np.ndarray) -> np.ndarray:
    """Centred, and shrunk if need be."""
    low, high = points.min(axis=0), points.max(axis=0)
    return 0.5 + (points - (low + high) / 2) / max((high - low).max() / (1 - 2 * _MARGIN), 1)

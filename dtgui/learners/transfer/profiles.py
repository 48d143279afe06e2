"""Profiles: each text, joined with its picture and blended with the images most like it.

A caption names a few of the things that could be said of its picture. Its neighbours supply the
rest, so texts about one subject come together even where they share no word. An image without
text gets a profile in the same way, from its picture and from the text that is predicted for it.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dtgui.batches import chunks
from dtgui.learners.base import UNRELATED, CannotLearn, Training
from dtgui.learners.linalg import leading_eigenpairs, sample
from dtgui.learners.preparation import (
    AXES_SAMPLE,
    canonical_axes,
    fill_in_texts,
    main_looks,
    predicted_share,
)
from dtgui.learners.transform_graph import unit

MOST_ANCHORS = 4096  # Neighbours are sought among this many images, so the cost stays linear.
AXES = 128
ROUNDS = 3
_CROWD = 10
_SIFTING = 0.4
_FEWEST_TO_HALVE = 10

# The texts count in full once the images predict this share of their main variance.
ENOUGH_PREDICTED = 0.25
_LEAST_PREDICTED = 1e-4  # Keeps a text without an image from vanishing.


@dataclass(frozen=True)
class Profiles:
    """`points` has a row for each text, on principal axes whose relative `variances` are given.

    `scatter` is the covariance of images about their neighbours: what varies within a subject.
    """

    points: np.ndarray
    variances: np.ndarray
    scatter: np.ndarray

    def whitened(self, power: float, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Unit rows. A positive `power` stresses fine distinctions, a negative one broad ones."""
        return unit(self.points[rows] * self.variances**-power)


def blended_profiles(
    texts: np.ndarray, images: np.ndarray, picture_weight: float, smoothing: float, run: Training
) -> Profiles:
    """Rows of `texts` past the last image have no picture, and find neighbours by words alone."""
    looks = main_looks(images) * (picture_weight if texts.shape[1] else 1)
    joined = np.zeros((len(texts), texts.shape[1] + looks.shape[1]), np.float32)
    for part in chunks(len(texts)):
        run.tick()
        block, pictures = joined[part], looks[part]
        block[:, : texts.shape[1]] = texts[part]
        block[: len(pictures), texts.shape[1] :] = pictures
        block[:] = unit(block)
    anchors = sample(len(images), MOST_ANCHORS, run.rng)
    links = _links(joined, anchors, run)
    own = blend = joined[anchors]
    among_anchors = links[anchors]
    for _ in range(ROUNDS):
        run.tick()
        previous = blend
        blend = (1 - smoothing) * own + smoothing * unit(among_anchors @ previous)
        mean = blend.mean(axis=0)
        blend = unit(blend - mean)
    covariance = blend.T @ blend
    variances, axes = leading_eigenpairs(
        covariance.__matmul__, len(covariance), AXES, run.rng, run.tick
    )
    if not variances.size:
        raise CannotLearn(UNRELATED)
    points = np.empty((len(texts), len(variances)), np.float32)
    for part in chunks(len(texts)):
        run.tick()
        last = (1 - smoothing) * joined[part] + smoothing * unit(links[part] @ previous)
        points[part] = (last - mean) @ axes
    deviations = images[anchors] - among_anchors @ images[anchors]
    return Profiles(points, variances / variances[0], deviations.T @ deviations)


def _links(points: np.ndarray, anchors: np.ndarray, run: Training) -> sparse.csr_array:
    """Each point's weights on its nearest anchors. They fall with rank, and sum to 1 or 0."""
    centres, size = points[anchors], len(anchors)
    count = min(max(2, int(0.4 * size**0.5)), size - 1)
    # An anchor in a crowd is near to everything, so its nearness counts for less.
    crowding, crowd = np.empty(size, np.float32), min(_CROWD + 1, size)
    for part in chunks(size, 256):
        run.tick()
        crowding[part] = np.partition(centres[part] @ centres.T, -crowd)[:, -crowd:].mean(axis=1)
    nearest, weights = np.empty((len(points), count), np.intp), np.empty((len(points), count))
    for part in chunks(len(points), 256):
        run.tick()
        cosines = points[part] @ centres.T
        away = crowding / 2 - cosines
        away[np.arange(part.start, part.stop)[:, None] == anchors] = np.inf
        near = np.argpartition(away, count - 1)[:, :count]
        near = np.take_along_axis(near, np.argsort(np.take_along_axis(away, near, 1)), 1)
        nearest[part] = near
        weights[part] = (np.take_along_axis(cosines, near, 1) > 0) / (2 + np.arange(count))
    starts = np.arange(len(points) + 1) * count
    links = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), (len(points), size))
    back = links[anchors].T.tocoo()
    links += sparse.csr_array((back.data, (anchors[back.row], back.col)), links.shape)
    totals = np.maximum(links.sum(axis=1), 1e-12)
    return sparse.csr_array(sparse.diags_array(1 / totals) @ links, dtype=np.float32)


# Playing down what the texts say that their pictures do not show.
#
# Most of a long article is about something else. Left as it is, that would decide which pairs are
# neighbours.


def weighted_texts(
    texts: np.ndarray, images: np.ndarray, run: Training
) -> tuple[np.ndarray, float]:
    """The texts as profiles take them, and the evidence for them, by which they are weighted."""
    pairs = run.pairs
    predicted = max(predicted_share(images, texts, pairs, run), _LEAST_PREDICTED)
    points = sifted(texts, images, pairs, predicted, run)
    if predicted < ENOUGH_PREDICTED and len(pairs) >= _FEWEST_TO_HALVE:
        # Other matter can hide what a long text says of its picture, until it is sifted out.
        # Sifting flatters the pairs that it learns from, so the other half of them judge it.
        by_half = sifted(texts, images, pairs[::2], predicted, run)
        predicted = max(predicted, predicted_share(images, by_half, pairs[1::2], run))
    fill_in_texts(images, points, run)
    points *= min(1.0, predicted / ENOUGH_PREDICTED) ** (1 / 3)
    return points, predicted


def sifted(
    texts: np.ndarray, images: np.ndarray, pairs: np.ndarray, predicted: float, run: Training
) -> np.ndarray:
    """Unit rows on the texts' canonical axes, each weighted by a power of its correlation."""
    rows = pairs[sample(len(pairs), AXES_SAMPLE, run.rng)]
    said, shown = (one[rows] - one[rows].mean(axis=0) for one in (texts, images))
    # Noisier texts are sifted harder.
    ridge = min(max(_SIFTING / predicted, 1.0), 2.0)
    power = 2 - min(1.0, predicted / ENOUGH_PREDICTED)
    found = canonical_axes(said, shown, ridge, texts.shape[1], run.tick)
    turn = (found.axes * found.squared_correlations ** (power / 2)).astype(np.float32)
    turn /= np.abs(turn).max(initial=1e-30)
    points = np.empty((len(texts), turn.shape[1]), np.float32)
    for part in chunks(len(texts)):
        run.tick()
        points[part] = unit(texts[part] @ turn)
    return points


# Playing down the directions in which images of one subject differ.


def focus(images: np.ndarray, scatter: np.ndarray, run: Training) -> np.ndarray:
    """Whiten `images` in part by `scatter`, in place, and return the matrix that does so."""
    variances, directions = np.linalg.eigh(scatter)
    turn = directions / np.sqrt(1 + np.maximum(variances, 0) / max(float(variances.mean()), 1e-12))
    for part in chunks(len(images)):
        run.tick()
        images[part] = unit(images[part] @ turn)
    return turn

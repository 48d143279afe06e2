"""t-SNE (van der Maaten and Hinton, 2008), with the repulsion worked out on a grid by FFT."""

from functools import lru_cache

import numpy as np
from scipy import fft, sparse

from dtgui.progress import Progress, Step

PERPLEXITY = 25
_ROUNDS, _GATHERING_ROUNDS = 450, 120
# Attraction is exaggerated: much at first, so that clusters form, then enough to keep them apart.
_GATHERING, _SETTLING = 10.0, 1.3
_GRAVITY = 0.01  # or a cluster with no link to the others drifts off, and the map shrinks to fit
_LONGEST_MOVE = 3.0
_CELL, _MOST_CELLS = 0.45, 256  # the kernel is smooth at a scale of 1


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

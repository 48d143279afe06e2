"""Playing down the directions in which images of one subject differ."""

from dataclasses import replace

import numpy as np

from dtgui.metrics.embedding import unit
from dtgui.metrics.linalg import chunks, sample
from dtgui.metrics.preparation import ImageSpace
from dtgui.metrics.training import Training

# Focusing also magnifies faint directions, which in weak features hold only noise. So it is at
# full strength only once the images predict this share of their texts' main variance.
ENOUGH_PREDICTED = 0.25
_MAIN_AXES = 32
_PAIRS = 2000


def focused(
    space: ImageSpace, images: np.ndarray, texts: np.ndarray, scatter: np.ndarray, run: Training
) -> ImageSpace:
    """The space whitened in part by `scatter`. `images` are moved into it in place."""
    rows = sample(len(images), _PAIRS, run.rng)
    share = predicted_share(images[rows], texts[rows, :_MAIN_AXES])
    run.tick()
    spreads, directions = np.linalg.eigh(scatter)
    spreads = np.maximum(spreads, 0) / max(float(spreads.mean()), 1e-12)
    turn = directions / np.sqrt(1 + min(1.0, share / ENOUGH_PREDICTED) * spreads)
    for part in chunks(len(images)):
        run.tick()
        images[part] = unit(images[part] @ turn)
    return replace(space, projection=space.projection @ turn)


def predicted_share(images: np.ndarray, texts: np.ndarray) -> float:
    """The best leave-one-out R² of ridge regression from unit-length images to texts."""
    texts = texts - texts.mean(axis=0)
    values, vectors = np.linalg.eigh(images.T @ images)
    turned = images @ vectors
    moments, squares = turned.T @ texts, np.square(turned)
    least = total = max(float(np.square(texts).sum()), 1e-12)
    for ridge in (0.25, 1.0, 4.0, 16.0):
        gains = 1 / (values + ridge)
        misses = (texts - turned @ (gains[:, None] * moments)) / (1 - squares @ gains)[:, None]
        least = min(least, float(np.square(misses).sum()))
    return 1 - least / total

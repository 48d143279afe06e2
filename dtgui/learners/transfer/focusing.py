"""Playing down the directions in which images of one subject differ."""

from dataclasses import replace

import numpy as np

from dtgui.learners.linalg import chunks
from dtgui.learners.preparation import ImageSpace
from dtgui.learners.training import Training
from dtgui.learners.transform_graph import unit

# Focusing also magnifies faint directions, which in weak features hold only noise. So it is at
# full strength only once the images predict this share of their texts' main variance.
ENOUGH_PREDICTED = 0.25


def focused(
    space: ImageSpace, images: np.ndarray, scatter: np.ndarray, predicted: float, run: Training
) -> ImageSpace:
    """The space whitened in part by `scatter`. `images` are moved into it in place."""
    spreads, directions = np.linalg.eigh(scatter)
    spreads = np.maximum(spreads, 0) / max(float(spreads.mean()), 1e-12)
    turn = directions / np.sqrt(1 + min(1.0, predicted / ENOUGH_PREDICTED) * spreads)
    for part in chunks(len(images)):
        run.tick()
        images[part] = unit(images[part] @ turn)
    return replace(space, projection=space.projection @ turn)

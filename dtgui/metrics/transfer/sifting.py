"""Playing down what the texts say that their pictures do not show.

Most of a long article is about something else. Left as it is, that would decide which pairs are
neighbours.
"""

import numpy as np

from dtgui.metrics.canonical import canonical_axes
from dtgui.metrics.embedding import unit
from dtgui.metrics.linalg import chunks, sample
from dtgui.metrics.preparation import AXES_SAMPLE
from dtgui.metrics.training import UNRELATED, CannotLearn, Training
from dtgui.metrics.transfer.focusing import ENOUGH_PREDICTED


def sifted(texts: np.ndarray, images: np.ndarray, predicted: float, run: Training) -> np.ndarray:
    """Unit rows on the texts' canonical axes, each weighted by a power of its correlation."""
    rows = sample(len(images), AXES_SAMPLE, run.rng)
    said, shown = (one[rows] - one[rows].mean(axis=0) for one in (texts, images))
    found = canonical_axes(said, shown, 1.0, texts.shape[1], run.tick)
    if not found.axes.size:
        raise CannotLearn(UNRELATED)
    power = 2 - min(1.0, predicted / ENOUGH_PREDICTED)  # noisier texts are sifted harder
    turn = (found.axes * found.squared_correlations ** (power / 2)).astype(np.float32)
    points = np.empty((len(texts), turn.shape[1]), np.float32)
    for part in chunks(len(texts)):
        run.tick()
        points[part] = unit(texts[part] @ turn)
    return points

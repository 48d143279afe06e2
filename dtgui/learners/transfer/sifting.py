"""Playing down what the texts say that their pictures do not show.

Most of a long article is about something else. Left as it is, that would decide which pairs are
neighbours.
"""

import numpy as np

from dtgui.learners.canonical import canonical_axes
from dtgui.learners.linalg import chunks, sample
from dtgui.learners.preparation import AXES_SAMPLE
from dtgui.learners.training import UNRELATED, CannotLearn, Training
from dtgui.learners.transfer.focusing import ENOUGH_PREDICTED
from dtgui.learners.transform_graph import unit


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

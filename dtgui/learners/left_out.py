"""What the other pairs predict of each image's text, by leave-one-out ridge regression."""

from typing import Any

import numpy as np

from dtgui.learners.base import checked_texts
from dtgui.learners.linalg import Tick, chunks, sample
from dtgui.learners.preparation import ImageSpace, TextSpace
from dtgui.learners.training import Training
from dtgui.learners.transform_graph import unit
from dtgui.progress import Progress, Step, silent

_MAIN_AXES = 32
_PAIRS = 2000


class _Regression:
    """From unit-length images to texts, for any ridge."""

    def __init__(self, images: np.ndarray, texts: np.ndarray, tick: Tick) -> None:
        self._images, self._texts = images, texts
        gram = np.zeros((images.shape[1], images.shape[1]))
        moments = np.zeros((images.shape[1], texts.shape[1]))
        for part in chunks(len(images)):
            tick()
            gram += images[part].T @ images[part]
            moments += images[part].T @ texts[part]
        values, vectors = np.linalg.eigh(gram)
        self._values, self._vectors = values.astype(np.float32), vectors.astype(np.float32)
        self._moments = (vectors.T @ moments).astype(np.float32)

    def left_out(self, rows: slice, ridge: float) -> np.ndarray:
        turned, gains = self._images[rows] @ self._vectors, 1 / (self._values + ridge)
        leverage = (np.square(turned) @ gains)[:, None]
        return ((turned * gains) @ self._moments - leverage * self._texts[rows]) / (1 - leverage)


def predicted_share(images: np.ndarray, texts: np.ndarray, training: Training) -> float:
    """How much of the variance on the texts' main axes the images predict, from 0 to 1."""
    rows = sample(len(images), _PAIRS, training.rng)
    main = texts[rows, :_MAIN_AXES] - texts[rows, :_MAIN_AXES].mean(axis=0)
    regression = _Regression(images[rows], main, training.tick)
    least = total = max(float(np.square(main).sum()), 1e-12)
    for ridge in (0.25, 1.0, 4.0, 16.0):
        least = min(least, float(np.square(main - regression.left_out(slice(None), ridge)).sum()))
    return 1 - least / total


def caption_fits(
    images: np.ndarray, texts: Any, *, histograms: bool = False, progress: Progress = silent
) -> np.ndarray:
    """The cosine of each text with what the other pairs predict for its image; NaN if it is empty.

    A trained metric has learned its own pairs, wrong ones too, so it is a poor judge of them.
    """
    stage = Step("Checking captions")
    run = Training(images, checked_texts(texts), np.random.default_rng(0), progress, step=stage)
    points = ImageSpace.fit(run, histograms).project(run)
    words = TextSpace.fit(run).project(run.texts, run)
    regression, fits = _Regression(points, words, run.tick), np.empty(len(images), np.float32)
    for part in chunks(len(images)):
        run.tick()
        fits[part] = (unit(regression.left_out(part, 1.0)) * words[part]).sum(axis=1)
    return np.where(words.any(axis=1), fits, np.nan)

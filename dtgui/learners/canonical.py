"""The directions in which images and their texts vary together."""

from dataclasses import dataclass

import numpy as np

from dtgui.learners.linalg import Tick, eigenpairs


@dataclass(frozen=True)
class Canonical:
    """Axes in the space of the first points, with their squared correlations, highest first."""

    axes: np.ndarray
    squared_correlations: np.ndarray


def canonical_axes(
    points: np.ndarray, others: np.ndarray, ridge: float, count: int, tick: Tick
) -> Canonical:
    """Both must be centred. `ridge` is in units of the mean eigenvalue."""
    own, theirs = _whitening(points, ridge), _whitening(others, ridge)
    tick()
    cross = own.T @ (points.T @ others) @ theirs
    squared_correlations, axes = eigenpairs(cross @ cross.T, count)
    return Canonical(own @ axes, squared_correlations)


def _whitening(points: np.ndarray, ridge: float) -> np.ndarray:
    values, vectors = eigenpairs(points.T @ points, points.shape[1])
    return vectors / np.sqrt(values + ridge * values.sum() / points.shape[1])

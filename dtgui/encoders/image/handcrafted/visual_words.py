"""Describing an image by the centres that its local descriptors are nearest to.

A point is a descriptor with a 1 appended. The 1 folds −‖c‖²/2 into the product with the centres,
which saves a pass over its large result, and counts the points wherever they are summed.
"""

import numpy as np


def as_points(rows: np.ndarray, axes: np.ndarray | None = None) -> np.ndarray:
    """The descriptors as points, after projection on the axes if there are any."""
    width = (rows if axes is None else axes).shape[1]
    points = np.ones((len(rows), width + 1), np.float32)
    if axes is None:
        points[:, :-1] = rows
    else:
        np.matmul(rows, axes, out=points[:, :-1])
    return points


class VisualWords:
    def __init__(self, centres: np.ndarray) -> None:
        self._centres = centres
        self._nearness = np.vstack([centres.T, np.vecdot(centres, centres) / -2])

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The index of each point's nearest centre."""
        return (points @ self._nearness).argmax(axis=1)

    def counts(self, points: np.ndarray) -> np.ndarray:
        return np.bincount(self.nearest(points), minlength=len(self._centres))

    def vlad(self, points: np.ndarray) -> np.ndarray:
        """For each centre, the summed offsets of the points nearest to it."""
        one_hot = np.eye(len(self._centres), dtype=np.float32)
        sums = one_hot.take(self.nearest(points), axis=0).T @ points
        return (sums[:, :-1] - sums[:, -1:] * self._centres).ravel()

"""Sketches: 64 bytes by which a picture and its near-copies are known again, in any project.

A fingerprint is a miniature, which a file for others should not hold. A sketch has only the signs
of random projections of its edges (SimHash), so the share of differing bits measures an angle.
Metric files store sketches: nothing here may change without a new format.
"""

from functools import cache

import numpy as np

from dtgui.imaging.fingerprint import SIDE, TURNS, turned

BYTES = 64
_MOST_DIFFERING_BITS = 24  # about 8°. Resized copies are within 4°, and like products beyond 12°
_TABLES = 16  # two sketches meet if they agree in any sixteenth
_COLOUR_WEIGHT, _GROUND = 0.3, 20  # these decide among flat pictures, whose edges are noise


def sketches_of(marks: np.ndarray) -> np.ndarray:
    """A row of bytes for each fingerprint."""
    weights, ground = _projection()
    return np.packbits(marks[:, 1:].astype(np.float32) @ weights + ground > 0, axis=1)


class SketchIndex:
    """Tells which pictures are among the sketched ones, even mirrored or turned."""

    def __init__(self, sketches: np.ndarray) -> None:
        import faiss  # here, as it takes longer than most commands that only open a project

        self._index = faiss.IndexBinaryMultiHash(8 * BYTES, _TABLES, 8 * BYTES // _TABLES)
        self._index.add(sketches)

    def holds(self, marks: np.ndarray) -> np.ndarray:
        tries = (sketches_of(turned(marks, turn)) for turn in range(len(TURNS)))
        gaps = [self._index.search(one, 1)[0][:, 0] for one in tries]
        return np.min(gaps, axis=0) <= _MOST_DIFFERING_BITS


@cache
def _projection() -> tuple[np.ndarray, np.ndarray]:
    """From a miniature's bytes, by way of its edges and mean colour, to a number for each bit."""
    units = np.eye(3 * SIDE**2).reshape(-1, SIDE, SIDE, 3)
    edges = [np.diff(units, axis=axis).reshape(len(units), -1) for axis in (1, 2)]
    described = np.hstack([*edges, _COLOUR_WEIGHT * units.mean(axis=(1, 2))])
    # NumPy promises that this generator, unlike its newer ones, never changes.
    planes = np.random.RandomState(0).standard_normal((described.shape[1] + 1, 8 * BYTES))
    return (described @ planes[1:]).astype(np.float32), (_GROUND * planes[0]).astype(np.float32)

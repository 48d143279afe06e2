"""Making a layout fit to look at: framed in the unit square, with room around every point."""

import numpy as np
from scipy import fft, ndimage
from scipy.spatial import KDTree

from dtgui.learners.linalg import chunks
from dtgui.progress import Progress, Step

_MARGIN = 0.02
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_SWELLINGS, _ROUNDS = 8, 12
_TOUCHING = 5  # the neighbours that push a point in one round


def gap_for(count: int) -> float:
    """The room that each of so many points gets: together they could fill a ninth of the map."""
    return 1 / 3 / max(count, 100) ** 0.5


def framed(points: np.ndarray) -> np.ndarray:
    """Turned to lie widest from left to right, with stragglers drawn in, and centred."""
    points = points - np.median(points, axis=0)
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    if (rim := np.quantile(radii, 0.9)) > 0:
        beyond = np.maximum(radii - rim, 0)
        points = points * (rim + 0.3 * rim * np.tanh(beyond / (0.3 * rim))) / (rim + beyond)
    points = points - points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return _in_square(points / (np.ptp(points, axis=0).max() or 1))


def spaced(points: np.ndarray, fixed: np.ndarray, progress: Progress) -> np.ndarray:
    """The points, pushed about a gap apart from each other and from the fixed ones."""
    gap = gap_for(len(points) + len(fixed))
    points = _unpiled(points, gap)
    for _ in range(0 if len(fixed) else _SWELLINGS):
        progress(Step("Spacing the map", 0, _ROUNDS))
        points = _swollen(points, gap)
    for done in range(_ROUNDS):
        step = Step("Spacing the map", done, _ROUNDS)
        progress(step)
        everyone = np.concatenate([points, fixed])
        tree = KDTree(everyone, balanced_tree=False, compact_nodes=False)
        ranks = list(range(1, min(_TOUCHING + 1, len(everyone)) + 1))
        for part in chunks(len(points), 8192):
            progress(step)
            distances, others = tree.query(points[part], ranks)
            overlaps = np.maximum(gap - distances, 0) / np.maximum(distances, 1e-9)
            apart = points[part, None] - everyone[others]
            points[part] += 0.6 * np.einsum("pn,pnd->pd", overlaps, apart)
        # Mirrored at the edge: clipping would pile points up in the corners.
        points = 1 - np.abs(1 - np.abs(points))
    return points.astype(np.float32)


def _unpiled(points: np.ndarray, gap: float) -> np.ndarray:
    """Points on one spot fan out like a sunflower's seeds, as pushing cannot part them."""
    spots = np.round(points / gap * 2).astype(np.int64) @ [2**32, 1]
    order = np.argsort(spots, kind="stable")
    turns = np.empty(len(points))
    turns[order] = np.arange(len(points)) - np.searchsorted(spots[order], spots[order])
    radii, angles = 0.6 * gap * np.sqrt(turns + 0.01), turns * _GOLDEN_ANGLE
    return points + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _swollen(points: np.ndarray, gap: float) -> np.ndarray:
    """Overfull places are springs in a liquid. Pushing alone cannot widen a large cluster."""
    cell = 3 * gap
    places = (points - points.min(axis=0)) / cell
    side = fft.next_fast_len(int(places.max()) + 2, real=True)
    counts = np.bincount(np.rint(places).astype(int) @ [side, 1], minlength=side * side)
    excess = np.clip(counts / 9 - 1, 0, 1.5).reshape(side, side).astype(np.float32)
    offsets = fft.fftfreq(2 * side, 1 / (2 * side)).astype(np.float32)
    apart = np.stack(np.meshgrid(offsets, offsets, indexing="ij"))
    outflow = apart / (2 * np.pi * np.maximum(np.square(apart).sum(axis=0), 1))
    flows = fft.irfft2(fft.rfft2(excess, outflow.shape[1:]) * fft.rfft2(outflow))
    moves = [ndimage.map_coordinates(flow, places.T, order=1) for flow in flows]
    return _in_square(points + cell * np.column_stack(moves))


def _in_square(points: np.ndarray) -> np.ndarray:
    """Centred, and shrunk if need be."""
    low, high = points.min(axis=0), points.max(axis=0)
    return 0.5 + (points - (low + high) / 2) / max((high - low).max() / (1 - 2 * _MARGIN), 1)

"""Dividing a collection into clusters, and finding the words that set each apart."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from dtgui.learners.linalg import Tick
from dtgui.scoring.neighbours import smallest

_TRIED_COUNTS = (3, 4, 6, 8, 11, 14, 18, 24, 32)
_JUDGED = 1500
_SMALLEST = 8  # images in an average cluster, when the count is chosen here


def cluster_centres(points: np.ndarray, count: int | None, tick: Tick) -> np.ndarray:
    """By k-means. Without a `count`, the one that parts the points best by their silhouette."""
    distinct = len(np.unique(points.round(4), axis=0))
    if count is None:
        judged = points[:: -(-len(points) // _JUDGED)]
        most = min(len(judged) // _SMALLEST, distinct // 2)
        tried = [one for one in _TRIED_COUNTS if one <= most]
        count = max(tried, key=lambda one: _silhouette(judged, one, tick), default=2)
    tick()
    return KMeans(min(count, distinct), n_init=3, random_state=0).fit(points).cluster_centers_


def telling_words(has: Any, cluster_of: np.ndarray, cluster: int, most: int) -> np.ndarray:
    """Columns of `has` (images by words) that most members have, and few others."""
    members = cluster_of == cluster
    inside = has.T @ members.astype(np.float32)
    scores = 2 * inside / np.maximum(members.sum() + has.sum(axis=0), 1)  # each word's F1
    scores[inside * len(members) <= 1.2 * has.sum(axis=0) * members.sum()] = 0
    best = smallest(-scores, most)
    return best[scores[best] > 0.3 * scores.max(initial=0)]


def _silhouette(points: np.ndarray, count: int, tick: Tick) -> float:
    tick()
    clusters = KMeans(count, n_init=1, random_state=0).fit_predict(points)
    return silhouette_score(points, clusters) if clusters.any() else -1

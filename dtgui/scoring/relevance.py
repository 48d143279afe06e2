"""Joining the parts of a query into one relevance, and finding where the matches end."""

from collections.abc import Sequence

import numpy as np

from dtgui.scoring.neighbours import smallest
from dtgui.scoring.phrase_fit import standardised

MATCH = 0.5  # the least relevance of a match

_LIKE_WEIGHT = 0.7
_UNLIKE_WEIGHT = 0.3
_EXCLUDED_WEIGHT = 0.7
_BEST = 3
_MATCH_SHARE = 0.7  # of the way from the median image to the best ones


def joined_scores(
    count: int,
    wanted: np.ndarray | None,
    excluded: Sequence[np.ndarray],
    like: np.ndarray | None,
    unlike: np.ndarray | None,
) -> np.ndarray:
    """Each part has a score for all `count` images, on any scale."""
    scores = np.zeros(count)
    if wanted is not None:
        scores += standardised(wanted)
    if like is not None:
        scores += (1 if wanted is None else _LIKE_WEIGHT) * standardised(like)
    if unlike is not None:
        scores -= _UNLIKE_WEIGHT * standardised(unlike)
    for one in excluded:  # being far from an excluded thing earns nothing
        scores -= _EXCLUDED_WEIGHT * np.maximum(standardised(one), 0)
    return scores


def relevance(scores: np.ndarray, any_match: bool = True) -> np.ndarray:
    """The scores in the same order from 0 to 1, with `MATCH` where the matches end."""
    usual, best = np.median(scores), scores[smallest(-scores, _BEST)]
    reach = max(best.mean() - usual, scores.std(), 1e-12)
    end = usual + _MATCH_SHARE * (best.mean() - usual) if any_match else best[0] + 0.1 * reach
    beyond = 5 * (scores - end) / reach
    return MATCH + 0.5 * beyond / np.hypot(1, beyond)  # unlike a sigmoid, it never rounds to a tie

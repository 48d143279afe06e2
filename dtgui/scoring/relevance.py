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
_FAIR_SHARE = 0.2
_LEEWAY = 0.3  # how far a match may fall from the best images towards the median one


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


def judges(seen: np.ndarray) -> np.ndarray:
    """The images that set the bar: unseen ones if they can, as the others score too well."""
    unseen = ~seen
    return unseen if np.count_nonzero(unseen) >= _FAIR_SHARE * len(seen) else unseen | seen


def relevance(
    scores: np.ndarray, judging: np.ndarray, sample: np.ndarray, any_match: bool, words: int
) -> np.ndarray:
    """The scores in the same order from 0 to 1, with `MATCH` where the matches end.

    `sample` has the scores of the whole collection, or of an even part of it.
    More `words` ask for something more particular, and leave less leeway.
    """
    fair = scores[judging] if judging.any() else scores
    usual, best = np.median(sample), fair[smallest(-fair, _BEST)].mean()
    reach = max(best - usual, sample.std(), 1e-12)
    leeway = _LEEWAY / max(words, 1) ** 0.5
    end = best - leeway * (best - usual) if any_match else scores.max() + 0.1 * reach
    beyond = 5 * (scores - end) / reach
    return MATCH + 0.5 * beyond / np.hypot(1, beyond)  # unlike a sigmoid, it never rounds to a tie

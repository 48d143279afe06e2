"""Joining the parts of a query into one relevance, and finding where the matches end."""

from collections.abc import Sequence

import numpy as np

from dtgui.scoring.neighbours import smallest

MATCH = 0.5  # the least relevance of a match
PART_WEIGHT = 0.7  # of examples beside words, and of an excluded phrase

_UNLIKE_WEIGHT = 0.3
_BEST = 3
_FAIR_SHARE = 0.2
_LEEWAY = 0.3  # how far a match may fall from the best images towards the median one
_FEW = 5  # images that may fit a phrase by chance


def joined_scores(
    count: int,
    wanted: np.ndarray | None,
    excluded: Sequence[np.ndarray],
    like: np.ndarray | None,
    unlike: np.ndarray | None,
) -> np.ndarray:
    """Each part has a standardised score for all `count` images."""
    scores = np.zeros(count)
    if wanted is not None:
        scores += wanted
    if like is not None:
        scores += (1 if wanted is None else PART_WEIGHT) * like
    if unlike is not None:
        scores -= _UNLIKE_WEIGHT * unlike
    for one in excluded:  # being far from an excluded thing earns nothing
        scores -= PART_WEIGHT * np.maximum(one, 0)
    return scores


def reference_mask(seen: np.ndarray) -> np.ndarray:
    """The images that set the bar: unseen ones if they can, as the others score too well."""
    unseen = ~seen
    return unseen if np.count_nonzero(unseen) >= _FAIR_SHARE * len(seen) else unseen | seen


def relevance(
    scores: np.ndarray,
    reference: np.ndarray,
    sample: np.ndarray,
    words: int,
    plausible: np.ndarray | None = None,
) -> np.ndarray:
    """The scores from 0 to 1, with `MATCH` where the matches end.

    Parameters
    ----------
    scores : ndarray
        Of some images, with the collection's best among them.
    reference : ndarray of bool
        Their `reference_mask`.
    sample : ndarray
        The scores of an even sample of the collection.
    words : int
        More words ask for something more particular, and leave less leeway.
    plausible : ndarray of bool, optional
        Whether there is reason to think that each shows the thing at all. If only a few are
        plausible, no other is a match.
    """
    fair = scores[reference] if reference.any() else scores
    usual, best = np.median(sample), fair[smallest(-fair, _BEST)].mean()
    reach = max(best - usual, sample.std(), 1e-12)
    beyond = 5 * (scores - best + _LEEWAY / max(words, 1) ** 0.5 * (best - usual)) / reach
    if plausible is not None and np.count_nonzero(plausible) <= _FEW:
        lowered = ~plausible | (beyond < 0)
        beyond[lowered] -= max(beyond[lowered].max(initial=0), 0) + 0.5
    return MATCH + 0.5 * beyond / np.hypot(1, beyond)  # unlike a sigmoid, it never rounds to a tie


def put_first(values: np.ndarray, sure: np.ndarray) -> None:
    """Raise the relevance of what is known to be right above all the rest, in its own order."""
    top = values[~sure].max(initial=MATCH)
    values[sure] = top + (1 - top) * (1 + values[sure]) / 2

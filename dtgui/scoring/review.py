"""Using a metric to doubt labels and captions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgui.progress import Progress
from dtgui.scoring.neighbours import neighbour_lists

VOTERS = 7
_TOWER_WEIGHT = 0.2


class Doubt(NamedTuple):
    row: int
    rival: int  # the category that its neighbours have instead
    votes: int
    witness: int  # the nearest row with that category


def doubtful_labels(
    vectors: np.ndarray, labels: Sequence[set[int]], queries: np.ndarray, progress: Progress
) -> list[Doubt]:
    """Rows whose neighbours share none of their categories and mostly agree on another."""
    doubts = []
    for row, nearest, distances in neighbour_lists(vectors, queries, VOTERS, progress):
        voters = [labels[other] for other in nearest]
        if voters and all(labels[row].isdisjoint(voter) for voter in voters):
            rival, votes = Counter(one for voter in voters for one in voter).most_common(1)[0]
            if 2 * votes > VOTERS:
                witness = next(int(other) for other in nearest if rival in labels[other])
                doubts.append((-votes, distances.mean(), Doubt(row, rival, votes, witness)))
    return [doubt for *_, doubt in sorted(doubts)]


def caption_scores(
    fits: np.ndarray, vectors: tuple[np.ndarray, np.ndarray, np.ndarray], middle: float
) -> np.ndarray:
    """Lower for likelier mistakes, from `caption_fits` and a text tower's opinion.

    `vectors` are the texts', their own images' and other images'. The opinion is by how many
    deviations a text fits its own image better than the others.
    """
    texts, images, others = vectors
    by_chance = texts @ others.T
    lead = np.einsum("ij,ij->i", texts, images) - by_chance.mean(axis=1)
    return np.nan_to_num(fits, nan=middle) + _TOWER_WEIGHT * lead / (by_chance.std(axis=1) + 1e-6)

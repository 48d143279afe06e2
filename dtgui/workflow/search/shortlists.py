"""The images of a large collection that are worth scoring for a phrase."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dtgui.learners.linalg import evenly_spaced_rows
from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.workflow.index.vector_index import VectorIndex

_FIRST, _GROWTH = 4000, 4  # candidates
_MOST_SHARE = 0.1  # of the images. Beyond it, reading them all is as quick
_SAMPLE = 512
_LATE_SHARE = 0.02  # of the matches
_SPARE = 10  # candidates for each image that is asked for besides the matches


@dataclass(frozen=True, slots=True)
class Shortlist:
    rows: np.ndarray  # rising
    late: np.ndarray  # whether each is in the less likely half
    sample: np.ndarray  # rows from all over the collection, which show what score is usual

    def suffices(self, matching: np.ndarray, allowed: np.ndarray, count: int) -> bool:
        """Whether the matches have died out, and `count` more images can be given."""
        died_out = matching[self.late].sum() <= _LATE_SHARE * matching.sum()
        return bool(died_out and (allowed & ~matching).sum() >= _SPARE * count)


def shortlists(
    index: VectorIndex, store: VectorStore, query: np.ndarray, sure: list[int], progress: Progress
) -> Iterator[Shortlist]:
    """Ever longer lists of the `sure` rows, and of those with high products in a kept store."""
    proposer, slots, count = index.product_index(store), index.slots_in(store), _FIRST
    while count <= _MOST_SHARE * len(slots):
        proposed = proposer.candidates(query, count, progress)
        halves = np.zeros(store.size + 1, np.int8)  # the last is for the slot −1
        halves[proposed] = 2
        halves[proposed[: count // 2]] = halves[proposer.long_rows] = 1
        halves = halves[slots]
        halves[sure] = 1
        rows = np.flatnonzero(halves > 0)
        yield Shortlist(rows, halves[rows] == 2, evenly_spaced_rows(len(slots), _SAMPLE))
        count *= _GROWTH

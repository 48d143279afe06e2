"""Queries that nobody has picked, to show what a run does."""

import random
from collections.abc import Sequence

import numpy as np

from dtgui.learners.linalg import evenly_spaced_rows
from dtgui.progress import Progress
from dtgui.project.content.images import known_labels
from dtgui.project.runs.run import Run
from dtgui.scoring.neighbours import neighbour_lists
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.by_image import Query

NEIGHBOURS = 12
_MOST_CANDIDATES = 301
_MOST_OTHERS = 10_000  # among which their neighbours are sought


def random_query(indexes: IndexCache) -> Query:
    """A held-out image where there is one, as only those show what a metric can do."""
    samples = indexes.samples()
    pool = samples[samples.held_out] or samples
    return Query((random.choice(pool).id,) if pool else ())


def typical_query(
    indexes: IndexCache, runs: Sequence[Run], group: int | None, progress: Progress
) -> Query:
    """The held-out image whose gain in right neighbours, from run to run, is nearest the mean.

    The median would hide a gain or a loss wherever both runs get half the queries wholly right.
    Of several such images, it is the one with the median number right. Without held-out labels
    nothing can be called typical, and the choice is random.
    """
    labels: dict[int, set[int]] = {}
    for image, category, _ in known_labels(indexes.project, group):
        labels.setdefault(image, set()).add(category)
    both = [indexes.of(run, progress) for run in runs]
    ids = np.intersect1d(np.intersect1d(both[0].ids, both[1].ids), list(labels)).astype(int)
    ids = ids[evenly_spaced_rows(len(ids), _MOST_OTHERS)]
    candidates = np.flatnonzero(both[0].held_out[both[0].rows_of(ids)])
    candidates = candidates[evenly_spaced_rows(len(candidates), _MOST_CANDIDATES)]
    if not len(candidates):
        return random_query(indexes)
    categories = [labels[image] for image in ids.tolist()]
    first, second = (
        np.array(
            [
                sum(not categories[row].isdisjoint(categories[other]) for other in nearest)
                for row, nearest, _ in neighbour_lists(vectors, candidates, NEIGHBOURS, progress)
            ]
        )
        for vectors in (index.vectors(index.rows_of(ids), progress) for index in both)
    )
    from_mean = np.abs(second - first - np.mean(second - first))
    middling = np.flatnonzero(from_mean == from_mean.min())
    chosen = middling[np.argsort(second[middling], kind="stable")[len(middling) // 2]]
    return Query((int(ids[candidates[chosen]]),), typical=True)

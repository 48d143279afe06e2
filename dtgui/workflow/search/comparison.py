"""One query under two metrics."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dtgui.batches import evenly_spaced_rows
from dtgui.progress import Progress
from dtgui.project.content.files import hash_of
from dtgui.project.content.images import known_categories
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.project.runs.run import Run
from dtgui.scoring.neighbours import neighbour_lists
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.query import Example, Query, Ranking
from dtgui.workflow.search.ranking import Searcher, UnknownWords
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer

_READ_FROM = 5  # best hits, whose words show what a run has learned to look for
NEIGHBOURS = 12  # that a typical query is chosen by
_MOST_CANDIDATES = 301
_MOST_OTHERS = 10_000  # among which their neighbours are sought


@dataclass(frozen=True, slots=True)
class Side:
    hits: list[Hit]
    ranks: dict[int, int | None]  # of the images on either side
    problem: str = ""  # why it has no hits


@dataclass(frozen=True)
class Explanation:
    """What Distance Transfer makes of a query."""

    explainer: TextExplainer
    relevance: np.ndarray
    gloss: Gloss

    def shared_with(self, image: int, progress: Progress) -> Gloss:
        """Why an image is near: the words and landmark texts that fit it and the query."""
        return self.explainer.gloss(self.relevance, self.explainer.relevance([image], progress))


@dataclass(frozen=True, slots=True)
class Comparison:
    sides: list[Side]
    trained_on: int  # of the query's images, or for words of the hits, those that training saw
    reading: Explanation | None
    unknown_training: bool  # a run's file does not say what it was trained on
    opened: bool  # a run came from a file, which knows no crop of what it was trained on


def compare(
    indexes: IndexCache, runs: Sequence[Run], query: Query, count: int, progress: Progress
) -> Comparison:
    """By appearance alone. A side that makes nothing of the words says why."""
    query = replace(query, by_looks=True, by_distance=not query.text)
    searcher, answers = Searcher(indexes.project, progress), list[Ranking | str]()
    trained_on, explained = 0, None
    for run in runs:
        if query.text and not run.reads_words:
            answers.append(f"{run.title} on {run.features_title} features cannot read words.")
            continue
        index = indexes.of(run, progress)
        try:
            answers.append(ranking := searcher.rank(index, query, count))
        except UnknownWords as error:
            answers.append(str(error))
            continue
        best = tuple(hit.id for hit in ranking.hits(count))
        if run.learned:
            trained_on = max(trained_on, _seen(index, query.like or best))
        if run.landmarks and (examples := query.like or best[:_READ_FROM]):
            explained = index, examples
    hits = [[] if isinstance(one, str) else one.hits(count) for one in answers]
    shown = {hit.id for side in hits for hit in side}
    sides = [
        Side([], {}, one)
        if isinstance(one, str)
        else Side(best_hits, {image: one.rank_of(image) for image in shown})
        for one, best_hits in zip(answers, hits, strict=True)
    ]
    reading = _explanation(*explained, progress) if explained else None
    unknown = any(run.unknown_training for run in runs)
    return Comparison(sides, trained_on, reading, unknown, any(run.opened for run in runs))


def _explanation(
    index: VectorIndex, examples: Sequence[Example], progress: Progress
) -> Explanation:
    explainer = TextExplainer(index)
    relevance = explainer.relevance(examples, progress)
    return Explanation(explainer, relevance, explainer.gloss(relevance))


def _seen(index: VectorIndex, examples: Sequence[Example]) -> int:
    """How many of them training saw."""
    rows = index.rows_of(one for one in examples if isinstance(one, int))
    files = [hash_of(index.project, one) for one in examples if isinstance(one, Path)]
    return int(index.seen[rows].sum()) + sum(one in index.record.hashes for one in files)


# Queries that nobody has picked, to show what a run does.


def random_query(indexes: IndexCache, scope: Scope = EVERYTHING) -> Query:
    """A held-out image where there is one, as only those show what a metric can do."""
    samples = indexes.samples()
    samples = samples[scope_mask(indexes.project, scope, samples.ids)] or samples
    pool = samples[samples.held_out] or samples
    return Query(like=(random.choice(pool).id,) if pool else ())


def typical_query(
    indexes: IndexCache,
    runs: Sequence[Run],
    group: int | None,
    progress: Progress,
    scope: Scope = EVERYTHING,
) -> Query:
    """The held-out image whose gain in right neighbours, from run to run, is nearest the mean.

    The median would hide a gain or a loss wherever both runs get half the queries wholly right.
    Of several such images, it is the one with the median number right. Without held-out labels
    nothing can be called typical, and the choice is random.
    """
    labels = known_categories(indexes.project, group)
    both = [indexes.of(run, progress) for run in runs]
    ids = np.intersect1d(np.intersect1d(both[0].ids, both[1].ids), list(labels)).astype(int)
    ids = ids[scope_mask(indexes.project, scope, ids, progress)]
    ids = ids[evenly_spaced_rows(len(ids), _MOST_OTHERS)]
    candidates = np.flatnonzero(both[0].held_out[both[0].rows_of(ids)])
    candidates = candidates[evenly_spaced_rows(len(candidates), _MOST_CANDIDATES)]
    if not len(candidates):
        return random_query(indexes, scope)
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
    return Query(like=(int(ids[candidates[chosen]]),), typical=True)

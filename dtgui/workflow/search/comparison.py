"""One query under two metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.progress import Progress
from dtgui.project.content.files import hash_of
from dtgui.project.runs.run import Run
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.finder import Finder, Found, UnknownWords
from dtgui.workflow.search.readiness import reads_words
from dtgui.workflow.search.search_query import SearchQuery
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer

_READ_FROM = 5  # best hits, whose words show what a run has learned to look for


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
        return self.explainer.gloss(
            self.relevance, self.explainer.relevance(Query((image,)), progress)
        )


@dataclass(frozen=True, slots=True)
class Comparison:
    sides: list[Side]
    trained_on: int  # of the query's images, or for words of the hits, those that training saw
    reading: Explanation | None


def compare(
    indexes: IndexCache,
    metrics: Sequence[Run],
    query: Query,
    count: int,
    held_out_only: bool,
    progress: Progress,
) -> Comparison:
    if query.words:
        return _compare_words(indexes, metrics, query.words, count, held_out_only, progress)
    used = [indexes.of(metric, progress) for metric in metrics]
    rankings = [rank_images(index, query, count, held_out_only, progress) for index in used]
    shown = {hit.id for ranking in rankings for hit in ranking.hits}
    sides = [Side(one.hits, {image: one.rank_of(image) for image in shown}) for one in rankings]
    trained_on = max((_seen(index, query) for index in used if index.run.learned), default=0)
    transfer = next((index for index in reversed(used) if index.run.landmarks), None)
    reading = None if transfer is None else _explained(transfer, query, progress)
    return Comparison(sides, trained_on, reading)


def _compare_words(
    indexes: IndexCache,
    runs: Sequence[Run],
    words: str,
    count: int,
    held_out_only: bool,
    progress: Progress,
) -> Comparison:
    """By appearance alone. A side that makes nothing of the words says why."""
    answers: list[Found | str] = []
    trained_on, reading = 0, None
    for run in runs:
        if not reads_words(run):
            answers.append(f"{run.title} on {run.features_title} features cannot read words.")
            continue
        finder = Finder(indexes.of(run, progress), None, held_out_only, progress)
        finder.reads_texts = False
        try:
            answers.append(found := finder.find(SearchQuery(words), count))
        except UnknownWords as error:
            answers.append(str(error))
            continue
        index, best = finder.index, tuple(hit.id for hit in found.hits(count))
        if run.learned:
            trained_on = max(trained_on, _seen(index, Query(best)))
        if run.landmarks and best:
            reading = _explained(index, Query(best[:_READ_FROM]), progress)
    hits = [[] if isinstance(one, str) else one.hits(count) for one in answers]
    shown = {hit.id for side in hits for hit in side}
    sides = [
        Side([], {}, one)
        if isinstance(one, str)
        else Side(best_hits, {image: one.rank_of(image) for image in shown})
        for one, best_hits in zip(answers, hits, strict=True)
    ]
    return Comparison(sides, trained_on, reading)


def _explained(index: VectorIndex, query: Query, progress: Progress) -> Explanation:
    explainer = TextExplainer(index)
    relevance = explainer.relevance(query, progress)
    return Explanation(explainer, relevance, explainer.gloss(relevance))


def _seen(index: VectorIndex, query: Query) -> int:
    if query.outside is None:
        return int(index.seen[index.rows_of(query.ids)].sum())
    return int(
        isinstance(query.outside, Path)
        and hash_of(index.project, query.outside) in index.record.hashes
    )

"""One query under two metrics."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.progress import Progress
from dtgui.project.content.probe import content_hash
from dtgui.project.runs.run import Run
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.text_explainer import Gloss, TextExplainer


@dataclass(frozen=True, slots=True)
class Side:
    hits: list[Hit]
    ranks: dict[int, int | None]  # of the images on either side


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
    trained_on: int  # how many of the query's images a learned metric has seen with their text
    reading: Explanation | None


def compare(
    indexes: IndexCache,
    metrics: Sequence[Run],
    query: Query,
    count: int,
    held_out_only: bool,
    progress: Progress,
) -> Comparison:
    used = [indexes.of(metric, progress) for metric in metrics]
    rankings = [rank_images(index, query, count, held_out_only, progress) for index in used]
    shown = {hit.id for ranking in rankings for hit in ranking.hits}
    sides = [Side(one.hits, {image: one.rank_of(image) for image in shown}) for one in rankings]
    trained_on = max((_seen(index, query) for index in used if index.run.learned), default=0)
    reading = None
    if transfer := next((index for index in reversed(used) if index.run.landmarks), None):
        explainer = TextExplainer(transfer)
        relevance = explainer.relevance(query, progress)
        reading = Explanation(explainer, relevance, explainer.gloss(relevance))
    return Comparison(sides, trained_on, reading)


def random_query(indexes: IndexCache) -> Query:
    """A held-out image where there is one, as only those show what a metric can do."""
    samples = indexes.samples()
    pool = [sample for sample in samples if sample.held_out] or samples
    return Query((random.choice(pool).id,) if pool else ())


def _seen(index: VectorIndex, query: Query) -> int:
    if query.outside is None:
        return int(index.seen[index.rows_of(query.ids)].sum())
    return int(
        isinstance(query.outside, Path) and content_hash(query.outside) in index.record.hashes
    )

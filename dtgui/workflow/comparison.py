"""One query under two metrics."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.progress import Progress
from dtgui.project.probe import content_hash
from dtgui.project.trained import TrainedMetric
from dtgui.workflow.meaning import Gloss, Meaning
from dtgui.workflow.search import Query, rank_images
from dtgui.workflow.space import Hit, Space
from dtgui.workflow.spaces import Spaces


@dataclass(frozen=True, slots=True)
class Side:
    hits: list[Hit]
    ranks: dict[int, int | None]  # of the images on either side


@dataclass(frozen=True)
class Reading:
    """What Distance Transfer makes of a query."""

    meaning: Meaning
    relevance: np.ndarray
    gloss: Gloss

    def shared_with(self, image: int, progress: Progress) -> Gloss:
        """Why an image is near: the words and landmark texts that fit it and the query."""
        return self.meaning.gloss(self.relevance, self.meaning.relevance(Query((image,)), progress))


@dataclass(frozen=True, slots=True)
class Comparison:
    sides: list[Side]
    trained_on: int  # how many of the query's images a learned metric has seen with their text
    reading: Reading | None


def compare(
    spaces: Spaces,
    metrics: Sequence[TrainedMetric],
    query: Query,
    count: int,
    held_out_only: bool,
    progress: Progress,
) -> Comparison:
    used = [spaces.of(metric, progress) for metric in metrics]
    rankings = [rank_images(space, query, count, held_out_only, progress) for space in used]
    shown = {hit.id for ranking in rankings for hit in ranking.hits}
    sides = [Side(one.hits, {image: one.rank_of(image) for image in shown}) for one in rankings]
    trained_on = max((_seen(space, query) for space in used if space.trained.learned), default=0)
    reading = None
    if transfer := next((space for space in reversed(used) if space.trained.landmarks), None):
        meaning = Meaning(transfer)
        relevance = meaning.relevance(query, progress)
        reading = Reading(meaning, relevance, meaning.gloss(relevance))
    return Comparison(sides, trained_on, reading)


def random_query(spaces: Spaces) -> Query:
    """A held-out image where there is one, as only those show what a metric can do."""
    members = spaces.members()
    pool = [member for member in members if member.held_out] or members
    return Query((random.choice(pool).id,) if pool else ())


def _seen(space: Space, query: Query) -> int:
    if query.outside is None:
        return int(space.seen[space.rows_of(query.ids)].sum())
    return int(
        isinstance(query.outside, Path) and content_hash(query.outside) in space.memory.hashes
    )

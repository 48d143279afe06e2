"""Which queries the report shows: chosen by a rule, which the report states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtgui.project.content.listing.images import known_labels
from dtgui.wording import counted
from dtgui.workflow.evaluation.scores import Score
from dtgui.workflow.index.vector_index import VectorIndex

_EACH = 2
_UNRANKED = 4


@dataclass(frozen=True)
class ExampleQueries:
    queries: list[tuple[str, int]]  # why each image is shown, and its id
    pool: np.ndarray  # the ids that may be neighbours
    marked: bool  # whether neighbours are judged right or wrong
    rule: str


def choose_queries(
    sides: Sequence[VectorIndex], scores: Sequence[Score], group: int | None
) -> ExampleQueries:
    """`sides` are ED and any learned metric; `scores` are theirs, or empty."""
    unseen = np.intersect1d(*(one.ids[one.held_out & ~one.seen] for one in (sides[0], sides[-1])))
    if scores and scores[-1].average_precision:
        labelled = [image for image, _, _ in known_labels(sides[0].project, group)]
        return _by_rank(scores, np.intersect1d(unseen, labelled))
    rule = "Taken blindly, in the order of their files’ checksums, as there are "
    if scores and len(unseen) > 1:
        pool = unseen
        rule += "too few labels to rank them by. Queries and neighbours are all held out."
    else:
        pool = np.intersect1d(sides[0].ids, sides[-1].ids)
        rule += "no figures to rank them by."
        if sides[-1].run.learned:
            rule += (
                " They include images whose text the metric was trained on, where it looks far "
                "better than it will on new ones."
            )
    samples = (sides[0].samples[row] for row in sides[0].rows_of(pool))
    first = sorted(samples, key=lambda sample: sample.hash)[: _UNRANKED if len(pool) > 1 else 0]
    return ExampleQueries([("", sample.id) for sample in first], pool, False, rule)


def merits(scores: Sequence[Score]) -> list[tuple[int, float]]:
    """Each query's gain in average precision over ED, or ED's own precision. Highest first."""
    before = scores[0].average_precision if len(scores) > 1 else {}
    after = scores[-1].average_precision
    return sorted(((i, after[i] - before.get(i, 0)) for i in after), key=lambda row: -row[1])


def _by_rank(scores: Sequence[Score], pool: np.ndarray) -> ExampleQueries:
    ranked = np.array([image for image, _ in merits(scores)])
    order = ranked[np.isin(ranked, pool)].tolist()  # one may have been removed since it was scored
    each = min(_EACH, len(order) // 3)
    starts = {"Best": 0, "Typical": (len(order) - each) // 2, "Worst": len(order) - each}
    measure = "their average precision"
    if len(scores) > 1:
        measure = f"how much {scores[-1].run.title} raises their average precision over ED’s"
    return ExampleQueries(
        [(why, image) for why, at in starts.items() for image in order[at : at + each]],
        pool,
        True,
        f"The {counted(len(order), 'scored query', 'scored queries')} were ranked by {measure}. "
        f"Shown are the first {each}, the middle {each} and the last {each}. Queries and "
        "neighbours are all held out and labelled; a neighbour is right if it shares a category.",
    )

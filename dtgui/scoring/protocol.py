"""Scoring vectors against categories: the paper's 1-NN protocol, and retrieval figures.

A category is an array of row numbers. `keys` hold a number for each row that depends on its
picture alone, so that adding or relabelling one image leaves the other draws as they were.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dtgui.scoring.neighbours import distance_rows, squared_norms
from dtgui.scoring.uncertainty import GROUPS, Estimate, groups_of, means_without_group

DRAWS = 5
MOST_KNOWN = 10
FEWEST_IMAGES = 4
MOST_QUERIES = 2000
_ROWS_AT_ONCE = 2048
# In a small pool, the draws themselves show most of the pictures' variance. Set by simulation.
_MOST_OVERLAP = 0.15


@dataclass(frozen=True, slots=True)
class Draw:
    """Rows, each array with its members of the category first and as many others after them."""

    known: np.ndarray
    asked: np.ndarray
    groups: np.ndarray  # of the asked rows, for the jackknife
    overlap: float  # the share of the draws' variance that is due to their pool of pictures


@dataclass(frozen=True, slots=True)
class CategoryResult:
    errors: np.ndarray  # of each draw
    mistakes: Counter[tuple[int, int]]  # an asked row and the known row that misled it
    error: Estimate


@dataclass(frozen=True, slots=True)
class Retrieval:
    queries: np.ndarray
    average_precision: np.ndarray
    precision_at_10: np.ndarray
    map: Estimate | None  # None without queries


def shuffled(rows: np.ndarray, keys: np.ndarray, seed: int) -> np.ndarray:
    """The rows in an order that the seed and their keys decide (SplitMix64's mixing)."""
    mixed = keys[rows] + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return rows[np.argsort(mixed ^ (mixed >> np.uint64(31)), kind="stable")]


def draws_for(members: np.ndarray, keys: np.ndarray, seed: int, count: int = DRAWS) -> list[Draw]:
    """None at all if the category, or what lies outside it, has too few images."""
    size = min(len(members), len(keys) - len(members))
    if size < FEWEST_IMAGES:
        return []
    others = np.delete(np.arange(len(keys)), members)
    known = min(MOST_KNOWN, size // 2)
    overlap = min(sum(known / (len(pool) - known) for pool in (members, others)), _MOST_OVERLAP)
    draws = []
    for number in range(count):
        # More draws add to the first ones, and repeat no other category's.
        own = seed * DRAWS + number % DRAWS + (number // DRAWS << 32)
        inside, outside = (shuffled(rows, keys, own)[:size] for rows in (members, others))
        asked = np.r_[inside[known:], outside[known:]]
        examples = np.r_[inside[:known], outside[:known]]
        draws.append(Draw(examples, asked, groups_of(keys[asked]), overlap))
    return draws


def classify(vectors: np.ndarray, draws: Sequence[Draw]) -> CategoryResult:
    wrongs, mistakes = [], Counter[tuple[int, int]]()
    for draw in draws:
        known = vectors[draw.known]
        norms = squared_norms(known)
        parts = np.split(draw.asked, range(_ROWS_AT_ONCE, len(draw.asked), _ROWS_AT_ONCE))
        nearest = np.concatenate([(norms - 2 * vectors[p] @ known.T).argmin(axis=1) for p in parts])
        inside = np.arange(len(draw.asked)) < len(draw.asked) // 2
        wrongs.append(wrong := (nearest < len(known) // 2) != inside)
        misled = zip(draw.asked[wrong].tolist(), draw.known[nearest[wrong]].tolist(), strict=True)
        mistakes.update(misled)
    return CategoryResult(np.mean(wrongs, axis=1), mistakes, _estimate(np.array(wrongs), draws))


def _estimate(wrong: np.ndarray, draws: Sequence[Draw]) -> Estimate:
    """`wrong` has a row for each draw. Members and outsiders count half each, in every resample."""
    groups = np.array([draw.groups for draw in draws])
    halves = zip(np.hsplit(wrong, 2), np.hsplit(groups, 2), strict=True)
    without = [means_without_group(half.ravel(), own.ravel()) for half, own in halves]
    pictures = len(draws[0].known) + len(draws[0].asked)
    return Estimate(
        float(wrong.mean()),
        np.mean(without, axis=0),
        wrong.mean(axis=1)[None],
        np.array([draws[0].overlap]),
        pictures**-2.0,
    )


def retrieve(
    vectors: np.ndarray,
    categories: Sequence[np.ndarray],
    keys: np.ndarray,
    tick: Callable[[], None],
) -> Retrieval:
    """Rows query all the others; a hit shares a category. Rows with no possible hit do not ask."""
    own: dict[int, list[np.ndarray]] = {}
    for members in categories:
        for row in members.tolist() if len(members) > 1 else ():
            own.setdefault(row, []).append(members)
    queries = shuffled(np.array(sorted(own), int), keys, -1)[:MOST_QUERIES]
    groups = groups_of(keys)
    averages, at_10, without = [], [], []
    for row, distances in distance_rows(vectors, queries):
        tick()
        relevant = np.zeros(len(vectors), bool)
        relevant[np.concatenate(own[row])] = True
        relevant[row] = False
        order = np.flatnonzero(relevant)[np.argsort(distances[relevant])]
        # A miss at the same distance counts as nearer, so a collapsed metric cannot score well.
        passed = np.searchsorted(distances[order], distances[~relevant])
        # At each hit, how many hits and misses have come so far from each group.
        shape = (len(order) + 1, GROUPS)
        cells = np.bincount(passed * GROUPS + groups[~relevant], minlength=shape[0] * GROUPS)
        misses = cells.reshape(shape)[:-1].cumsum(axis=0)
        is_own = groups[order, None] == np.arange(GROUPS)
        hits = np.arange(1, len(order) + 1)
        ranks = hits + misses.sum(axis=1)
        averages.append((hits / ranks).mean())
        at_10.append((ranks <= 10).sum() / min(10, len(vectors) - 1))
        gone = is_own.cumsum(axis=0)
        precision = (hits[:, None] - gone) / np.maximum(ranks[:, None] - gone - misses, 1)
        left = np.where(np.arange(GROUPS) == groups[row], 0, len(order) - gone[-1])
        without.append(
            np.where(left, (precision * ~is_own).sum(axis=0) / np.maximum(left, 1), np.nan)
        )
    mean = _mean_of_queries(np.array(averages), np.array(without)) if averages else None
    return Retrieval(queries, np.array(averages), np.array(at_10), mean)


def _mean_of_queries(averages: np.ndarray, without: np.ndarray) -> Estimate:
    """A query has no figure without its own group, or without the one that holds all its hits."""
    counts, mean = (~np.isnan(without)).sum(axis=0), float(averages.mean())
    means = np.where(counts, np.nansum(without, axis=0) / np.maximum(counts, 1), mean)
    return Estimate(mean, means)

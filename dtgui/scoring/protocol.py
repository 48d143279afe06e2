"""Scoring vectors against categories: the paper's 1-NN protocol, and retrieval figures.

A category is an array of row numbers. `keys` hold a number for each row that depends on its
picture alone, so that adding or relabelling one image leaves the other draws as they were.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from dtgui.scoring.neighbours import distance_rows, squared_norms

DRAWS = 5
MOST_KNOWN = 10
FEWEST_IMAGES = 4
MOST_QUERIES = 2000
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, slots=True)
class Draw:
    """Rows, each array with its members of the category first and as many others after them."""

    known: np.ndarray
    asked: np.ndarray


@dataclass(frozen=True, slots=True)
class CategoryResult:
    errors: np.ndarray  # of each draw
    mistakes: Counter[tuple[int, int]]  # an asked row and the known row that misled it


@dataclass(frozen=True, slots=True)
class Retrieval:
    queries: np.ndarray
    average_precision: np.ndarray
    precision_at_10: np.ndarray


def shuffled(rows: np.ndarray, keys: np.ndarray, seed: int) -> np.ndarray:
    """The rows in an order that the seed and their keys decide (SplitMix64's mixing)."""
    mixed = keys[rows] + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return rows[np.argsort(mixed ^ (mixed >> np.uint64(31)), kind="stable")]


def draws_for(members: np.ndarray, keys: np.ndarray, seed: int) -> list[Draw]:
    """None at all if the category, or what lies outside it, has too few images."""
    size = min(len(members), len(keys) - len(members))
    if size < FEWEST_IMAGES:
        return []
    others = np.delete(np.arange(len(keys)), members)
    known = min(MOST_KNOWN, size // 2)
    draws = []
    for number in range(DRAWS):
        inside, outside = (
            shuffled(rows, keys, seed * DRAWS + number)[:size] for rows in (members, others)
        )
        draws.append(
            Draw(np.r_[inside[:known], outside[:known]], np.r_[inside[known:], outside[known:]])
        )
    return draws


def classify(vectors: np.ndarray, draws: Sequence[Draw]) -> CategoryResult:
    errors, mistakes = [], Counter[tuple[int, int]]()
    for draw in draws:
        known = vectors[draw.known]
        norms = squared_norms(known)
        parts = np.split(draw.asked, range(_ROWS_AT_ONCE, len(draw.asked), _ROWS_AT_ONCE))
        nearest = np.concatenate([(norms - 2 * vectors[p] @ known.T).argmin(axis=1) for p in parts])
        inside = np.arange(len(draw.asked)) < len(draw.asked) // 2
        wrong = (nearest < len(known) // 2) != inside
        errors.append(wrong.mean())
        misled = zip(draw.asked[wrong].tolist(), draw.known[nearest[wrong]].tolist(), strict=True)
        mistakes.update(misled)
    return CategoryResult(np.array(errors), mistakes)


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
    averages, at_10 = [], []
    for row, distances in distance_rows(vectors, queries):
        tick()
        relevant = np.zeros(len(vectors), bool)
        relevant[np.concatenate(own[row])] = True
        relevant[row] = False
        hits = np.arange(1, relevant.sum() + 1)
        # A miss at the same distance counts as nearer, so a collapsed metric cannot score well.
        misses = np.sort(distances[~relevant])
        ranks = hits + np.searchsorted(misses, np.sort(distances[relevant]), "right")
        averages.append((hits / ranks).mean())
        at_10.append((ranks <= 10).sum() / min(10, len(vectors) - 1))
    return Retrieval(queries, np.array(averages), np.array(at_10))


def paired_interval(differences: np.ndarray) -> tuple[float, float] | None:
    """The 95% t interval of the mean, if there are enough values for one."""
    count = len(differences)
    if count < 2:
        return None
    margin = stdtrit(count - 1, 0.975) * differences.std(ddof=1) / np.sqrt(count)
    return float(differences.mean() - margin), float(differences.mean() + margin)

"""How often the 95% intervals of Evaluate hold the true gain, on made-up collections.

    python benchmarks/intervals.py [--repeats 300]

Each case is a population with two distances. A repeat takes fresh pictures from it, and fresh
draws. The true gain is the mean over all repeats. Where the two distances are equally good, one
minus the coverage is also the share of p-values under 0.05.
"""

import argparse
from typing import NamedTuple

import numpy as np

from dtgui.scoring.protocol import classify, draws_for, retrieve
from dtgui.scoring.uncertainty import Estimate

WIDTH = 8


class Case(NamedTuple):
    categories: int
    pictures: int  # of each category
    draws: int
    noises: tuple[float, float]  # of the two distances, beside what they share


CASES = {
    "5 categories of 10, 5 draws": Case(5, 10, 5, (1.0, 0.5)),
    "5 categories of 30, 5 draws": Case(5, 30, 5, (1.0, 0.5)),
    "5 categories of 30, 50 draws": Case(5, 30, 50, (1.0, 0.5)),
    "2 categories of 150, 5 draws": Case(2, 150, 5, (1.0, 0.5)),
    "2 categories of 150, 50 draws": Case(2, 150, 50, (1.0, 0.5)),
    "5 categories of 30, no true gain": Case(5, 30, 5, (0.7, 0.7)),
    "5 categories of 30, few errors": Case(5, 30, 5, (0.3, 0.1)),
}


def gains(case: Case, centres: np.ndarray, rng: np.random.Generator) -> list[Estimate]:
    """For each category, for their mean, and for mAP."""
    labels = np.repeat(np.arange(case.categories), case.pictures)
    keys = rng.integers(0, 2**64, len(labels), np.uint64)
    members = [np.flatnonzero(labels == one) for one in range(case.categories)]
    draws = [draws_for(rows, keys, seed, case.draws) for seed, rows in enumerate(members)]
    # Some pictures are harder than others, for both distances.
    hardness = rng.lognormal(0, 0.4, (len(labels), 1))
    shared = centres[labels] + hardness * rng.normal(0, 0.6, (len(labels), WIDTH))
    figures = []
    for noise in case.noises:
        vectors = (shared + hardness * rng.normal(0, noise, shared.shape)).astype(np.float32)
        errors = [classify(vectors, own).error for own in draws]
        found = retrieve(vectors, members, keys, lambda: None)
        figures.append([*errors, Estimate.mean(errors), found.map])
    return [first - second for first, second in zip(*figures, strict=True)]


def coverage(case: Case, repeats: int) -> tuple[float, float, float]:
    """Of one category's gain, of the mean gain, and of the gain in mAP."""
    rng = np.random.default_rng(2)
    centres = rng.normal(0, 0.8, (case.categories, WIDTH))
    found = [gains(case, centres, rng) for _ in range(repeats)]
    truth = np.mean([[one.value for one in repeat] for repeat in found], axis=0)
    low, high = np.array([[one.interval() for one in repeat] for repeat in found]).T
    held = ((low <= truth[:, None]) & (truth[:, None] <= high)).mean(axis=1)
    return held[:-2].mean(), held[-2], held[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=300)
    repeats = parser.parse_args().repeats
    print("| Collection | A category | Mean | mAP |\n|---|---|---|---|")
    for title, case in CASES.items():
        print(f"| {title} |", *(f"{share:.1%} |" for share in coverage(case, repeats)), flush=True)

"""Compare methods and settings on folds of the training files, without opening a test file.

    python benchmarks/validation.py FEATURES [--methods dt-cos kernel-ridge] [--grid] [--set eta=1]

FEATURES is a folder of SET_KIND.npz files (SET: corel5k, ucm or sample; KIND: classic, dinov2 or
sift), each with an array `train` in the row order of the set's training pairs. Each fold is scored
against its labels by a metric learned from the other folds' texts.
"""

import argparse
import csv
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dtgui.features.text import TextEncoder
from dtgui.metrics.catalogue import METHODS, new_estimator

ROOT = Path(__file__).resolve().parents[1]
FOLDS = 3
KNOWN = 10


def read_rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def training_pairs(name: str, shared: Path) -> tuple[list[str], np.ndarray]:
    """The text and the first label of each training image."""
    if name == "sample":
        rows = read_rows(ROOT / "sample_project" / "pairs.csv")
        rows = [row for row in rows if row["split"].startswith("train")]
    else:
        by_image = {row["image"]: row for row in read_rows(shared / "data" / name / "pairs.csv")}
        rows = [by_image[row["image"]] for row in read_rows(shared / "data" / name / "train.csv")]
    return [row["text"] for row in rows], np.array([row["labels"].split(";")[0] for row in rows])


def folds(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and labelled rows to score, with each category spread evenly."""
    order = np.random.default_rng(0).permutation(len(labels))
    fold = np.empty(len(labels), int)
    fold[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % FOLDS
    for scored in range(FOLDS):
        yield np.flatnonzero(fold != scored), np.flatnonzero((fold == scored) & (labels != ""))


def figures(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """NN error and mAP. The error is the protocol's exact mean over all draws of known images."""
    points = vectors - vectors.mean(axis=0)
    distances = np.square(points).sum(axis=1) - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    classes = np.unique(labels, return_inverse=True)[1]
    ranked = classes[np.argsort(distances, axis=1)[:, :-1]]
    hits = ranked == classes[:, None]
    precision = hits.cumsum(axis=1) / np.arange(1, len(ranked))
    average = (precision * hits).sum(axis=1) / np.maximum(hits.sum(axis=1), 1)
    errors = [_error(ranked, classes, one) for one in np.flatnonzero(np.bincount(classes) > 3)]
    return np.array([np.mean(errors), average.mean()])


def _error(ranked: np.ndarray, classes: np.ndarray, category: np.integer) -> float:
    inside = classes == category
    known = min(KNOWN, inside.sum() - 1)
    rates = []
    for queries in (ranked[inside], ranked[~inside]):
        places = np.nonzero(queries == category)[1].reshape(len(queries), -1)
        positives = places.shape[1]
        first_positive = -np.diff(_none_known_among_first(positives, known))
        no_negative = _none_known_among_first(queries.shape[1] - positives, known)
        rates.append((no_negative[places - np.arange(positives)] @ first_positive).mean())
    return (1 - rates[0] + rates[1]) / 2


def _none_known_among_first(count: int, known: int) -> np.ndarray:
    """For r = 0 … count, the chance that none of the first r of `count` images is known."""
    return np.r_[1, np.cumprod(np.maximum(1 - known / np.arange(count, 0, -1), 0))]


def validate(file: Path, shared: Path, method: str, settings: dict) -> np.ndarray:
    name, kind = file.stem.split("_")
    texts, labels = training_pairs(name, shared)
    images, results = np.load(file)["train"], []
    for taught, scored in folds(labels):
        captions = [texts[row] for row in taught]
        estimator = new_estimator(method, histograms=kind == "sift", random_state=0, **settings)
        estimator.fit(images[taught], TextEncoder().fit(captions).encode(captions))
        results.append(figures(estimator.transform(images[scored]), labels[scored]))
    return np.mean(results, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", type=Path)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--only", default="*", help="a pattern such as 'ucm_*'")
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--grid", action="store_true", help="try each method's whole tuning grid")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=JSON")
    options = parser.parse_args()
    fixed = {name: json.loads(value) for name, value in (s.split("=") for s in options.set)}
    files = sorted(options.features.glob(f"{options.only}.npz"))
    print("NN error / mAP:", *(file.stem for file in files), "mean", sep="  ")
    for method in options.methods:
        for point in METHODS[method].grid if options.grid else ({},):
            rows = [validate(file, options.shared, method, point | fixed) for file in files]
            cells = (f"{error:.3f}/{mean_ap:.3f}" for error, mean_ap in [*rows, np.mean(rows, 0)])
            print(f"{method:13}", *cells, point | fixed or "", flush=True)


if __name__ == "__main__":
    main()

"""What the text adds: the default metric with no captions, with a few, and with all.

    python benchmarks/quality.py WORK [--sets NAME ...] [--features siglip2] [--captions 0 100]

Every fit gets all of a set's training pictures, and the first so many of their captions. It is
scored on the test images. The folder WORK keeps the features for the next run.
"""

import argparse
import csv
import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

from dtgui.bundled import SAMPLE
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.learners.catalogue import new_estimator
from dtgui.learners.tuning import tune
from dtgui.workflow.training.texts import text_source

SHARED = Path(__file__).resolve().parents[2] / "shared"
SETS = ["corel5k", "shop", "heraldry", "flickr8k", "ucm", "biology"]
KNOWN = 10  # examples on each side of a category, in the paper's protocol


def read_rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


class Collection:
    """One set's two halves, as features. Codebooks come from the training half."""

    def __init__(self, name: str, kind: str, work: Path, shared: Path) -> None:
        if name == "sample":
            folder, rows = SAMPLE, read_rows(SAMPLE / "pairs.csv")
            train = [row for row in rows if row["split"] == "train"]
            test = [row for row in rows if row["split"] == "test" and row["labels"]]
        else:
            folder = shared / "data" / name
            train, test = (read_rows(folder / f"{half}.csv") for half in ("train", "test"))
        self.captions = [row["text"] for row in train]
        self.labels = [set(row["labels"].split(";")) for row in test]
        self._encoder = encoder = new_encoder(kind)
        kept = [work / f"{name}_{kind}_{half}.npy" for half in ("train", "test")]
        if not all(path.exists() for path in kept):
            work.mkdir(parents=True, exist_ok=True)
            halves = [[folder / row["image"] for row in half] for half in (train, test)]
            encoder.prepare()
            encoder.fit(halves[0])
            for path, files in zip(kept, halves, strict=True):
                np.save(path, list(encoder.extract_each(files)))
        self.train, self.test = map(np.load, kept)

    def vectors(self, method: str, captions: int | None, tuned: bool = False) -> np.ndarray:
        """Of the test images, after learning from the first `captions`, or from all."""
        texts = self.captions[:captions]
        texts += [""] * (len(self.captions) - len(texts))
        tower = self._encoder.text_tower()
        source = text_source(texts, [], "auto", tower and tower.encode)
        settings = {"histograms": self._encoder.histograms, "random_state": 0}
        if tuned and source:
            settings |= tune(method, self.train, source.features, **settings).best
        learner = new_estimator(method, **settings).fit(self.train, source and source.features)
        return learner.transform(self.test)

    def lost_matches(self, vectors: np.ndarray) -> float:
        """The share of the test images whose nearest under ED is not among their ten nearest."""
        nearest, ten = (
            NearestNeighbors(n_neighbors=count).fit(points).kneighbors(return_distance=False)
            for count, points in ((1, self.test), (10, vectors))
        )
        return float((ten != nearest).all(axis=1).mean())


def common_arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", default=SETS, help="or sample")
    parser.add_argument("--features", default="siglip2")
    parser.add_argument("--shared", type=Path, default=SHARED)
    return parser


@cache
def scorer(shared: Path) -> Callable[..., dict[str, float]]:
    """An independent one, where the sets have it beside them. Ours goes by the first label."""
    if (shared / "score.py").exists():
        return runpy.run_path(str(shared / "score.py"))["score"]

    def score(vectors: np.ndarray, labels: list[set[str]]) -> dict[str, float]:
        error, mean_ap = figures(vectors, np.array([min(one) for one in labels]))
        return {"nn_error": error, "map": mean_ap}

    return score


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


def figure(value: float) -> str:
    return f"{value:.3f}".removeprefix("0")


def print_row(*cells: str, heading: bool = False) -> None:
    print("|", " | ".join(cells), "|" + f"\n{'|---' * len(cells)}|" * heading, flush=True)


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--captions", nargs="+", type=int, default=[0, 10, 30, 100, 300])
    options = parser.parse_args()
    sets = [Collection(one, options.features, options.work, options.shared) for one in options.sets]
    rows = {"ED": [one.test for one in sets]}
    for count in [*options.captions, None]:
        title = {0: "Pictures alone", None: "All captions"}.get(count, f"{count} captions")
        rows[title] = [one.vectors("dt-cos", count) for one in sets]
    score = scorer(options.shared)
    print_row("NN error / mAP", *options.sets, "Lost matches", heading=True)
    for title, vectors in rows.items():
        pairs = list(zip(sets, vectors, strict=True))
        scores = (score(points, one.labels) for one, points in pairs)
        lost = np.mean([one.lost_matches(points) for one, points in pairs])
        cells = (f"{figure(one['nn_error'])} / {figure(one['map'])}" for one in scores)
        print_row(title, *cells, f"{lost:.1%}")


if __name__ == "__main__":
    main()

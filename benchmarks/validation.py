"""Compare methods and settings on folds of the training files, without opening a test file.

    python benchmarks/validation.py WORK [--methods dt-cos kernel-ridge] [--grid] [--noisy]
                                         [--captions N]

Each fold is scored against its labels by a metric learned from the other folds' texts. Features are
extracted once, with codebooks from all the training images, and kept in the folder WORK.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from quality import SHARED, figures, read_rows

from dtgui.bundled import SAMPLE
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.learners.catalogue import METHODS, new_estimator
from dtgui.workflow.training.texts import text_source

FOLDS = 3


def training_pairs(name: str, shared: Path) -> tuple[list[Path], list[str], np.ndarray]:
    """The file, the text and the first label of each training image."""
    if name == "sample":
        folder = SAMPLE
        rows = [row for row in read_rows(folder / "pairs.csv") if row["split"] == "train"]
    else:
        folder = shared / "data" / name
        by_image = {row["image"]: row for row in read_rows(folder / "pairs.csv")}
        rows = [by_image[row["image"]] for row in read_rows(folder / "train.csv")]
    labels = np.array([row["labels"].split(";")[0] for row in rows])
    return [folder / row["image"] for row in rows], [row["text"] for row in rows], labels


def image_features(files: list[Path], kind: str) -> np.ndarray:
    extractor = new_encoder(kind)
    extractor.prepare()
    extractor.fit(files)
    return np.array(list(extractor.extract_each(files)))


def buried(texts: list[str]) -> list[str]:
    """Made-up articles without spaces: a few of each text's words among 290 that mean nothing.

    Forty of those come from one of 30 unrelated subjects, and 30% of the texts are another image's.
    """
    pick, counts, articles = random.Random(0), np.random.default_rng(0), []
    for text in texts:
        source = text if pick.random() > 0.3 else pick.choice(texts)
        words, subject = 2 * re.findall(r"\w+", source.lower())[:15], pick.randrange(30)
        words += [f"filler {rank}" for rank in counts.zipf(1.2, 250) % 20_000]
        words += [f"subject {subject} {rank}" for rank in counts.zipf(1.5, 40) % 200]
        pick.shuffle(words)
        articles.append("".join(map(_two_characters, words)))
    return articles


@cache
def _two_characters(word: str) -> str:
    pick = random.Random(word)
    return "".join(chr(0x4E00 + int(3000 * pick.random() ** 2)) for _ in range(2))


def folds(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and labelled rows to score, with each category spread evenly."""
    order = np.random.default_rng(0).permutation(len(labels))
    fold = np.empty(len(labels), int)
    fold[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % FOLDS
    for scored in range(FOLDS):
        yield np.flatnonzero(fold != scored), np.flatnonzero((fold == scored) & (labels != ""))


class Trial:
    """One set's folds with one kind of features, prepared once for every method."""

    def __init__(
        self, name: str, kind: str, work: Path, shared: Path, noisy: bool, most: int | None
    ) -> None:
        self.title, self._histograms = f"{name}_{kind}", kind == "sift"
        files, texts, self._labels = training_pairs(name, shared)
        kept = work / f"{self.title}_train.npy"
        if not kept.exists():
            np.save(kept, image_features(files, kind))
        self._images = np.load(kept)
        if noisy:
            texts = buried(texts)
        self._folds, tower = [], new_encoder(kind).text_tower()
        for taught, scored in folds(self._labels):
            captions = [texts[row] for row in taught[:most]]
            captions += [""] * (len(taught) - len(captions))
            source = text_source(captions, [], "english", tower and tower.encode)
            self._folds.append((taught, source and source.features, scored))

    def run(self, method: str, settings: dict) -> np.ndarray:
        results = []
        for taught, texts, scored in self._folds:
            learner = new_estimator(method, histograms=self._histograms, random_state=0, **settings)
            learner.fit(self._images[taught], texts)
            results.append(figures(learner.transform(self._images[scored]), self._labels[scored]))
        return np.mean(results, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("work", type=Path)
    parser.add_argument("--shared", type=Path, default=SHARED)
    parser.add_argument("--sets", nargs="+", default=["corel5k", "ucm"], help="or sample")
    parser.add_argument("--features", nargs="+", default=["siglip2"])
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--grid", action="store_true", help="try each method's whole tuning grid")
    parser.add_argument("--noisy", action="store_true", help="bury each text in a made-up article")
    parser.add_argument("--captions", type=int, help="use only so many, and all the pictures")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=JSON")
    options = parser.parse_args()
    fixed = {name: json.loads(value) for name, value in (s.split("=") for s in options.set)}
    options.work.mkdir(parents=True, exist_ok=True)
    trials = [
        Trial(name, kind, options.work, options.shared, options.noisy, options.captions)
        for name in options.sets
        for kind in options.features
    ]
    print("NN error / mAP:", *(trial.title for trial in trials), "mean", sep="  ")
    for method in options.methods:
        for point in METHODS[method].grid if options.grid else ({},):
            rows = [trial.run(method, point | fixed) for trial in trials]
            cells = (f"{error:.3f}/{mean_ap:.3f}" for error, mean_ap in [*rows, np.mean(rows, 0)])
            print(f"{method:13}", *cells, point | fixed or "", flush=True)


if __name__ == "__main__":
    main()

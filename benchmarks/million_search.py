"""Search among a million made-up images, under a run that has a text tower and captions.

Run: python benchmarks/million_search.py --work FOLDER [--size N]
A small collection is imported and trained on. The other images then go straight into the project,
without files, which saves the import. Needs 6 GB of disk. Times are CPU time on one core, and leave
out the text tower, which is a stand-in. million.py does the whole job.
"""

import argparse
import hashlib
import os
from pathlib import Path
from statistics import median

import made_up_collection as made_up
import numpy as np
from costs import Meter, measure
from made_up_collection import COLOUR_WORDS, PLACE_WORDS, THING_WORDS
from million_steps import NEAREST, exact_answers, median_seconds, recall

import dtgui
from dtgui.encoders.text.base import TextTower
from dtgui.learners.transform_graph import unit
from dtgui.progress import silent
from dtgui.project.content.scope import EVERYTHING
from dtgui.project.content.words import ids_saying
from dtgui.project.runs.registry import active_run
from dtgui.scoring.relevance import MATCH, relevance
from dtgui.workflow.index.extraction import feature_store
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import Searcher, rank
from dtgui.workflow.search.scorer import scorer_of
from dtgui.workflow.training import fitting

TRAINED_BLOCKS = 16
PHRASES = [
    *THING_WORDS[:400:40],
    *COLOUR_WORDS[:2],
    *PLACE_WORDS[:60:20],
    *map(" ".join, zip(COLOUR_WORDS[:10], THING_WORDS[::10], strict=False)),
]
# The tower also understands the words spelled backwards, which no caption has.
ASKED = [*PHRASES, *(phrase[::-1] for phrase in PHRASES[::3])]


class Tower(TextTower):
    """It knows each word's direction, with as much error as signal."""

    columns, scale = slice(0, made_up.WIDTH), 30.0

    def encode(self, texts, progress=None):
        known = made_up.word_directions()
        rows = np.zeros((len(texts), made_up.WIDTH), "f4")
        for row, text in zip(rows, texts, strict=True):
            words = (known.get(word, known.get(word[::-1])) for word in text.strip(".").split())
            row += sum(one / np.linalg.norm(one) for one in words if one is not None)
            error = np.random.default_rng(list(text.encode())).standard_normal(made_up.WIDTH)
            row += error / np.linalg.norm(error)
        return unit(rows)


class Encoder(dtgui.ImageEncoder):
    name, dimensions = "made-up", made_up.WIDTH

    def extract(self, source):
        block, row = divmod(int(Path(source).stem), made_up.BLOCK)
        return made_up.vectors_of(block)[row]

    def text_tower(self):
        return Tower()


dtgui.register_encoder(Encoder)


def building(meter: Meter, work: Path, size: int) -> None:
    fitting._FEW_IMAGES = 0  # the word model of a large collection
    with dtgui.Project(work / f"search-{size}", "create") as project:
        dtgui.import_sources(project, made_up.make_collection(work, TRAINED_BLOCKS * made_up.BLOCK))
        run = dtgui.train(project, dtgui.Recipe(Encoder.name))
        store = feature_store(project, Encoder())
        with project.editing(None) as edit:
            for block in range(TRAINED_BLOCKS, size // made_up.BLOCK):
                rows = [
                    (name, hashlib.md5(name.encode()).hexdigest(), text)
                    for name, text, _ in made_up.rows_of(block)
                ]
                store.add([digest for _, digest, _ in rows], made_up.vectors_of(block))
                edit.executemany(
                    "INSERT INTO images (path, hash, text, size, modified, draw)"
                    " VALUES (?, ?, ?, 0, 0, 0)",
                    rows,
                )
        index = IndexCache(project).of(run)
        with meter.part("Once a run: building the index, s"):
            index.approximate(silent)


def searching(meter: Meter, work: Path, size: int) -> None:
    """Its process does nothing else, so its memory is that of searching."""
    with dtgui.Project(work / f"search-{size}", "read") as project:
        index, found = IndexCache(project).of(active_run(project)), {}

        def by_looks(phrase: str) -> None:
            found[phrase] = rank(index, Query(phrase, by_looks=True), NEAREST).hits(NEAREST)

        def every_match(phrase: str) -> None:
            ranking = Searcher(project).rank(index, Query(phrase, by_looks=True), every_match=True)
            found[f"all {phrase}"] = ranking.hits(ranking.matches)

        def by_image(image: int) -> None:
            rank(index, Query(like=(image,), by_distance=True), NEAREST).hits(NEAREST)

        by_looks(ASKED[0])
        timed = {
            "A query by words, best 10": (by_looks, ASKED),
            "… with the images that say it": (lambda one: rank(index, Query(one), NEAREST), ASKED),
            "… all its matches": (every_match, ASKED),
            "A query by image": (by_image, index.ids[:: size // 20].tolist()),
            "The images that say a rare word": (
                lambda word: ids_saying(project, word, EVERYTHING),
                THING_WORDS[-20:],
            ),
        }
        meter.parts |= {f"{name}, ms": 1000 * median_seconds(*one) for name, one in timed.items()}
    ids = {name: [hit.id for hit in hits] for name, hits in found.items()}
    np.savez(work / f"found-{size}.npz", **ids)


def checking(meter: Meter, work: Path, size: int) -> None:
    """Against the scorer on every image, and against faiss's flat scan of the features."""
    import faiss

    with dtgui.Project(work / f"search-{size}", "read") as project:
        index, found = (
            IndexCache(project).of(active_run(project)),
            np.load(work / f"found-{size}.npz"),
        )
        scorer, every = scorer_of(index), np.arange(len(index.ids))
        fits, best, matches = scorer.fits(ASKED, silent), [], []
        for text, fit, (scores, cosines) in zip(
            ASKED, fits, scorer.scores(fits, every, silent), strict=True
        ):
            plausible = scorer.plausible(fit, cosines, silent)
            values = relevance(scores, scorer.reference, fit.usual, len(text.split()), plausible)
            best.append(index.ids[np.argpartition(-scores, NEAREST)[:NEAREST]])
            matches.append(index.ids[values >= MATCH])
        meter.parts["Recall at 10, by words"] = recall([found[one] for one in ASKED], best)
        some = [
            (found[f"all {one}"], true)
            for one, true in zip(ASKED, matches, strict=True)
            if len(true)
        ]
        meter.parts["… of all matches"] = recall(*zip(*some, strict=True))
        meter.parts["… which number, as a median"] = median(map(len, matches))
        rows, truth = exact_answers(index, 200)[::2]
        queries = (Query(like=(image,), by_distance=True) for image in index.ids[rows].tolist())
        ours = [[hit.id for hit in rank(index, one, NEAREST).hits(NEAREST)] for one in queries]
        meter.parts["Recall at 10, by image"] = recall(ours, index.ids[truth])
        flat = faiss.IndexFlatIP(made_up.WIDTH)
        for part in np.array_split(every, 3):  # it copies them, so all at once would double them
            flat.add(index.features(part))
        vectors = scorer.phrase_vectors(ASKED[:9])[:, None]
        seconds = median_seconds(lambda vector: flat.search(vector, NEAREST), vectors)
        meter.parts["faiss's flat scan of the features, ms"] = 1000 * seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--size", type=int, default=1_000_000, help="over 100,000")
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # or threads that wait for one another count as work
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    work = options.work.resolve()
    built = (work / f"search-{options.size}").exists()
    for step in (building, searching, checking)[built:]:
        meter = measure(step, work, options.size)
        if step is searching:
            meter.parts["Memory while searching, GB"] = meter.peak
        for name, figure in meter.parts.items():
            print(f"| {name} | {figure:,.3f} |", flush=True)


if __name__ == "__main__":
    main()

"""Search by words beside zero-shot SigLIP 2, learning from all pairs and from a few.

    python benchmarks/search_quality.py WORK [--sets shop ucm] [--folds] [--shared FOLDER]

Each set's project holds its training pairs and, held out and without text, its test images. It is
kept in WORK, so features are extracted once. With --folds no test image or query is used: a third
of the training images is held out in turn, and asked the queries of search_queries.py.
"""

import argparse
import random
import runpy
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from quality import SHARED, read_rows
from search_queries import ABSENT, Asked, training_queries

import dtgui
from dtgui.project.content.edits import remove_images, restore_images
from dtgui.project.content.samples import sides
from dtgui.project.content.split import move_to_side
from dtgui.project.runs.choice import baseline_of
from dtgui.sources.writing import write_csv
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import Searcher

FEW_PAIRS = (30, 100, 300)
MOST_HARM = 0.01
DRAWS = 3
FEW_MATCHES = 5
TEST_ABSENT = [  # model-written, and no part of choosing the constants
    *("an x-ray", "passport", "a typewriter", "hamburger", "a syringe", "vacuum cleaner"),
    *("ice hockey", "a saxophone", "computer keyboard", "a receipt", "crossword puzzle", "llama"),
    *("a hair dryer", "boxing match", "spaghetti", "a wheelchair", "light bulb", "a QR code"),
    *("microwave oven", "a classroom", "dinosaur skeleton", "playing cards", "a drone", "lipstick"),
    *(
        "an escalator",
        "table tennis",
        "a fire extinguisher",
        "Schreibtisch",
        "洗衣机",
        "a satellite",
    ),
]


def make_project(folder: Path, data: Path) -> None:
    rows = [(data / row["image"], row["text"], "train") for row in read_rows(data / "train.csv")]
    rows += [(data / row["image"], "", "test") for row in read_rows(data / "test.csv")]
    with dtgui.Project(folder, "create") as project:
        write_csv(folder.with_suffix(".csv"), ("image", "text", "split"), rows)
        dtgui.import_sources(project, [folder.with_suffix(".csv")])


def queries_of_test_images(data: Path) -> list[Asked]:
    rows = read_rows(data / "queries.csv")
    return [Asked(row["kind"], row["query"], frozenset(row["answers"].split(";"))) for row in rows]


def trials(project: dtgui.Project, data: Path, folds: bool) -> Iterator[int | None]:
    """Arrange the project for each trial in turn, and give its number of pairs; None is all."""
    with project.reading() as connection:
        ids = {
            Path(path).name: id_ for id_, path in connection.execute("SELECT id, path FROM images")
        }
    training = [ids[Path(row["image"]).name] for row in read_rows(data / "train.csv")]
    test = list(set(ids.values()).difference(training))
    for draw in range(DRAWS):
        restore_images(project, list(ids.values()))
        move_to_side(project, training, held_out=False)
        move_to_side(project, test, held_out=True)
        if folds:
            remove_images(project, test)
            move_to_side(project, training[draw::DRAWS], held_out=True)
        pairs = [image for image, _, held_out in sides(project) if not held_out]
        if folds or draw == 0:
            yield None
        random.Random(draw).shuffle(pairs)
        for count in sorted(FEW_PAIRS, reverse=True):
            remove_images(project, pairs[count:])
            yield count


def figures(index: VectorIndex, asked: list[Asked], precision) -> Iterator[tuple[str, tuple]]:
    """For each query: its kind, its average precision, and the F1 of its matches."""
    names = {one.id: Path(one.path).name for one in index.samples if one.held_out}
    searcher = Searcher(index.project)
    for one in asked:
        if answers := {Path(name).name for name in one.answers}.intersection(names.values()):
            found = searcher.rank(index, Query(one.query, held_out=True), every_match=True)
            ranked = [names[hit.id] for hit in found.hits(len(names))]
            right = len(answers.intersection(ranked[: found.matches]))
            yield one.kind, (precision(ranked, answers), 2 * right / (len(answers) + found.matches))


def absent_share(index: VectorIndex, things: list[str]) -> float:
    """Of things that the set lacks: the share with at most five matches among all its images."""
    searcher = Searcher(index.project)
    found = (searcher.rank(index, Query(thing), every_match=True) for thing in things)
    return fmean(one.matches <= FEW_MATCHES for one in found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", default=["corel5k", "ucm", "shop"])
    parser.add_argument("--method", default="dt-cos", help="search by words is the same under all")
    parser.add_argument("--folds", action="store_true")
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    precision = runpy.run_path(str(arguments.shared / "score_search.py"))["average_precision"]
    print("| Set | Queries | Zero-shot | 30 pairs | 100 | 300 | All | F1 of matches | Absent |")
    print("|---" * 9 + "|")
    harmed = False
    for name in arguments.sets:
        data, folder = arguments.shared.resolve() / "data" / name, arguments.work / name
        if not folder.exists():
            make_project(folder, data)
        asked = training_queries(data) if arguments.folds else queries_of_test_images(data)
        found: dict[str, dict[object, list[tuple]]] = defaultdict(lambda: defaultdict(list))
        absent = {}
        with dtgui.Project(folder) as project:
            for pairs in trials(project, data, arguments.folds):
                runs = {pairs: dtgui.train(project, dtgui.Recipe("siglip2", arguments.method))}
                if pairs is None:
                    runs["zero-shot"] = baseline_of(dtgui.list_runs(project), runs[None])
                for column, run in runs.items():
                    index = IndexCache(project).of(run)
                    for kind, row in figures(index, asked, precision):
                        found[kind][column].append(row)
                    if pairs is None:
                        absent[column] = absent_share(
                            index, ABSENT if arguments.folds else TEST_ABSENT
                        )
        for kind, columns in found.items():
            order = ("zero-shot", *FEW_PAIRS, None)
            means = [fmean(row[0] for row in columns[column]) for column in order]
            harmed |= min(means) < means[0] - MOST_HARM
            cells = [name, kind, *(f"{mean:.3f}" for mean in means)]
            f1s = (fmean(row[1] for row in columns[column]) for column in ("zero-shot", None))
            cells.append(" → ".join(f"{f1:.3f}" for f1 in f1s))
            cells.append(f"{absent['zero-shot']:.2f} → {absent[None]:.2f}")
            print("|", " | ".join(cells), "|", flush=True)
    return int(harmed)


if __name__ == "__main__":
    sys.exit(main())

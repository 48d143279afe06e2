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
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

from quality import SHARED, read_rows
from search_queries import Asked, training_queries

import dtgui
from dtgui.project.content.edits import remove_images, restore_images
from dtgui.project.content.samples import list_samples, sides
from dtgui.project.content.split import move_to_side
from dtgui.project.runs.choice import baseline_of
from dtgui.sources.writing import write_csv
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.finder import Finder
from dtgui.workflow.search.search_query import SearchQuery

TARGETS = {
    ("corel5k", "keywords"): 0.67,
    ("ucm", "names"): 0.95,
    ("ucm", "foreign"): 0.90,
    ("shop", "names"): 0.945,
    ("shop", "foreign"): 0.92,
    ("shop", "colour"): 0.73,
}
FEW_PAIRS = (30, 100, 300)
MOST_HARM = 0.01
DRAWS = 3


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


def figures(finder: Finder, asked: list[Asked], average_precision) -> Iterator[tuple[str, tuple]]:
    """For each query: its kind, its average precision, the F1 of its matches, and CPU seconds."""
    names = {
        one.id: Path(one.path).name for one in list_samples(finder.index.project) if one.held_out
    }
    finder.words.read_ahead([SearchQuery(one.query).wanted for one in asked])
    for one in asked:
        if answers := {Path(name).name for name in one.answers}.intersection(names.values()):
            started = time.process_time()
            found = finder.find(SearchQuery(one.query))
            seconds = time.process_time() - started
            ranked = [names[hit.id] for hit in found.hits(len(names))]
            f1 = (
                2
                * len(answers.intersection(ranked[: found.matches]))
                / (len(answers) + found.matches)
            )
            yield one.kind, (average_precision(ranked, answers), f1, seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sets", nargs="+", default=["corel5k", "ucm", "shop"])
    parser.add_argument("--folds", action="store_true")
    parser.add_argument("--shared", type=Path, default=SHARED)
    arguments = parser.parse_args()
    precision = runpy.run_path(str(arguments.shared / "score_search.py"))["average_precision"]
    print(
        "| Set | Queries | Zero-shot | 30 pairs | 100 | 300 | All | Target | F1 of matches | ms |"
    )
    print("|---" * 10 + "|")
    missed = False
    for name in arguments.sets:
        data, folder = arguments.shared.resolve() / "data" / name, arguments.work / name
        if not folder.exists():
            make_project(folder, data)
        asked = training_queries(data) if arguments.folds else queries_of_test_images(data)
        found: dict[str, dict[object, list[tuple]]] = defaultdict(lambda: defaultdict(list))
        with dtgui.Project(folder) as project:
            for pairs in trials(project, data, arguments.folds):
                runs = {pairs: dtgui.train(project, dtgui.Recipe("siglip2"))}
                if pairs is None:
                    runs["zero-shot"] = baseline_of(dtgui.list_runs(project), runs[None])
                for column, run in runs.items():
                    finder = Finder(IndexCache(project).of(run), held_out_only=True)
                    for kind, row in figures(finder, asked, precision):
                        found[kind][column].append(row)
        for kind, columns in found.items():
            order = ("zero-shot", *FEW_PAIRS, None)
            means = [fmean(row[0] for row in columns[column]) for column in order]
            target = 0 if arguments.folds else TARGETS.get((name, kind), 0)
            met = round(means[-1], 3) >= target and min(means) >= means[0] - MOST_HARM
            missed |= not met
            cells = [name, kind, *(f"{mean:.3f}" for mean in means)]
            cells.append(f"{target or 'no harm'}: {'met' if met else 'MISSED'}")
            f1s = (fmean(row[1] for row in columns[column]) for column in ("zero-shot", None))
            cells.append(" → ".join(f"{f1:.2f}" for f1 in f1s))
            cells.append(f"{1000 * median(row[2] for row in columns[None]):.0f}")
            print("|", " | ".join(cells), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

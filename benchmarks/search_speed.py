"""Time the exact search for one query beside faiss's IndexFlatL2 on the same vectors.

Run: python benchmarks/search_speed.py [--work FOLDER] [--sizes N ...] [--shared FOLDER]
faiss gets the better of one thread and all cores.
Projects that the work folder lacks are imported and trained first.
"""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from big_collection import collection_options, make_collection

from dtgui.parallel import core_count
from dtgui.project.project import Project
from dtgui.project.runs.registry import active_run, list_runs
from dtgui.workflow.importing.batch import import_sources
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.training.train import train

QUERIES, NEIGHBOURS, ROUNDS = 20, 20, 3
SETTLING_SECONDS = 0.3  # idle BLAS and OpenMP threads spin a while, and would slow the other side


def trained_project(table: Path) -> Project:
    folder = table.parent / "project"
    with Project(folder, "read" if folder.exists() else "create") as project:
        ready = active_run(project) is not None
    if not ready:
        with Project(folder) as project:
            import_sources(project, table)
            train(project)
    return Project(folder, "read")


def timed(search: Callable[[int], Any], rows: Sequence[int]) -> tuple[list[float], list[Any]]:
    time.sleep(SETTLING_SECONDS)
    seconds, results = [], []
    for row in rows:
        started = time.perf_counter()
        results.append(search(row))
        seconds.append(time.perf_counter() - started)
    return seconds, results


def agree(
    index: VectorIndex, row: int, hits: list[Hit], squares: np.ndarray, rows: np.ndarray
) -> bool:
    """The same images in the same order, except where distances tie to within rounding."""
    others = rows != row
    theirs = dict(zip(index.ids[rows[others]].tolist(), squares[others], strict=True))
    found = [[theirs.get(hit.id, np.inf) for hit in hits], [hit.value**2 for hit in hits]]
    return np.allclose(found, squares[others][:NEIGHBOURS], rtol=0, atol=1e-5)


def race(index: VectorIndex) -> bool:
    vectors = index.vectors(np.arange(len(index.ids)))
    flat = faiss.IndexFlatL2(vectors.shape[1])
    flat.add(vectors)
    rows = np.random.default_rng(0).choice(len(vectors), QUERIES, replace=False).tolist()

    def ours(row: int) -> list[Hit]:
        return rank_images(index, Query((index.ids[row],)), NEIGHBOURS).hits

    def theirs(row: int) -> np.ndarray:
        # With the query itself, and one more in case the last place is tied.
        return flat.search(vectors[row : row + 1], NEIGHBOURS + 2)

    (first,), _ = timed(ours, rows[:1])
    our_seconds, their_seconds = [], {1: [], core_count(): []}
    for _ in range(ROUNDS):
        seconds, hits = timed(ours, rows)
        our_seconds += seconds
        for threads, all_seconds in their_seconds.items():
            faiss.omp_set_num_threads(threads)
            seconds, answers = timed(theirs, rows)
            all_seconds += seconds
    same = sum(
        agree(index, row, found, squares[0], nearest[0])
        for row, found, (squares, nearest) in zip(rows, hits, answers, strict=True)
    )
    our_time, their_time = np.median(our_seconds), min(map(np.median, their_seconds.values()))
    print(
        f"{index.run.method:6} {len(vectors):7,} × {vectors.shape[1]:5,}: "
        f"{their_time / our_time:.2f}× as fast as faiss ({1e3 * our_time:.2f} against "
        f"{1e3 * their_time:.2f} ms; {1e3 * first:.0f} ms the first time), "
        f"the same {NEIGHBOURS} neighbours for {same} of {QUERIES} queries"
    )
    return same == QUERIES


def main() -> None:
    with collection_options(__doc__) as options:
        agreed = []
        for size in options.sizes:
            table = make_collection(options.work / str(size), size, options.shared)
            with trained_project(table) as project:
                agreed += [race(IndexCache(project).of(one)) for one in list_runs(project)]
    raise SystemExit(not all(agreed))


if __name__ == "__main__":
    main()

"""The steps of million.py that need no window. Each notes its figures in `meter.parts`."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import psutil
from costs import Meter
from made_up_collection import more_pictures, vectors_beside

import dtgui
from dtgui.progress import Step, silent
from dtgui.project.content.images import count_images
from dtgui.project.runs.registry import active_run
from dtgui.workflow.index import vector_index
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank

NEAREST = 10
RECALL_QUERIES, TIMED_QUERIES, COMMAND_RUNS = 500, 20, 3


def importing(meter: Meter, folder: Path, table: Path) -> None:
    def watched(step: Step) -> None:
        nonlocal copying
        if copying is not None:
            meter.parts["of it, finding copies"] += time.process_time() - copying
        copying = time.process_time() if step.stage == "Finding near-copies" else None

    copying, meter.parts["of it, finding copies"] = None, 0.0
    with meter.timing(), dtgui.Project(folder, "create") as project:
        dtgui.import_sources(project, table, progress=watched)
        with project.reading() as connection:
            (copies,) = connection.execute("SELECT count(*) FROM copies").fetchone()
    meter.remark = f"{copies:,} copies found"


def adding(meter: Meter, folder: Path, table: Path) -> None:
    with dtgui.Project(folder) as project:
        pictures = more_pictures(table.parent, count_images(project)["all"], 100)
        with meter.timing():
            meter.remark = f"{len(dtgui.import_sources(project, pictures).added)} added"


def training(meter: Meter, folder: Path, table: Path) -> None:
    """With reading the vectors, placing every image, and the new run's figures."""
    with meter.timing(), dtgui.Project(folder) as project:
        run = dtgui.train(project, dtgui.Recipe(str(vectors_beside(table))), meter)
    meter.remark = f"{run.pairs:,} pairs"


def preparing(meter: Meter, folder: Path, table: Path) -> None:
    """What the first search leaves in the cache. It is built at any size."""
    with dtgui.Project(folder, "read") as project:
        index = _active_index(project)
        with meter.part("index"):
            index.approximate(silent)


def prediction(meter: Meter, folder: Path, table: Path) -> None:
    with meter.timing(), dtgui.Project(folder, "read") as project:
        meter.remark = f"{len(dtgui.predict(project)):,} images labelled"


def evaluation(meter: Meter, folder: Path, table: Path) -> None:
    with meter.timing(), dtgui.Project(folder, "read") as project:
        meter.remark = f"{dtgui.evaluate(project)['scored_images']:,} images scored"


def commands(meter: Meter, folder: Path, table: Path) -> None:
    """From the start of Python to its end."""
    image = table.parent / "images/0000/0000100.bmp"
    for name, *flags in (("settings",), ("search", "--image", image)):
        command, seconds = [sys.executable, "-m", "dtgui", name, folder, *flags], []
        for _ in range(COMMAND_RUNS):
            before = sum(psutil.Process().cpu_times())  # which counts the ended children
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            seconds.append(sum(psutil.Process().cpu_times()) - before)
        meter.parts[name] = median(seconds)


def queries(meter: Meter, folder: Path, table: Path) -> None:
    with dtgui.Project(folder, "read") as project:
        index = _active_index(project)
        rows, flat, truth = exact_answers(index)

        def by_image(row: int) -> list[int]:
            query = Query(like=(int(index.ids[row]),), by_distance=True)
            return [hit.id for hit in rank(index, query, NEAREST).hits(NEAREST)]

        timed = rows[:TIMED_QUERIES]
        vectors = index.vectors(timed)[:, None]
        flat_seconds = median_seconds(partial(flat.search, k=NEAREST), vectors)
        del flat  # or it would push the project's files out of memory
        meter.parts |= {
            "flat": flat_seconds,
            "image": median_seconds(by_image, timed),
            "recall": recall([by_image(row) for row in rows], index.ids[truth]),
        }
        meter.parts["image lead"] = flat_seconds / meter.parts["image"]


def neighbours(meter: Meter, folder: Path, table: Path) -> None:
    """By the approximate index at any size, so that the growth is that of one method."""
    vector_index.EXACT_UP_TO = 0
    with dtgui.Project(folder, "read") as project:
        index = _active_index(project)
        rows, _, truth = exact_answers(index)
        found = dict.fromkeys(rows.tolist())
        with meter.timing():
            every = np.arange(len(index.ids))
            for row, others, _ in vector_index.all_neighbours(index, every, NEAREST, meter):
                if row in found:
                    found[row] = others
    meter.parts["recall"] = recall(list(found.values()), truth)


def _active_index(project: dtgui.Project) -> VectorIndex:
    return IndexCache(project).of(active_run(project))


def exact_answers(
    index: VectorIndex, count: int = RECALL_QUERIES
) -> tuple[np.ndarray, object, np.ndarray]:
    """Some rows, faiss's flat index of all, and the other rows that it finds nearest to each."""
    import faiss  # not in the steps whose memory is measured

    flat = faiss.IndexFlatL2(index.metric.dimensions)
    flat.add(index.vectors(np.arange(len(index.ids))))
    rows = np.random.default_rng(0).choice(len(index.ids), count, replace=False)
    return rows, flat, flat.search(index.vectors(rows), 1 + NEAREST)[1][:, 1:]


def recall(found: Sequence[Sequence[int]], truth: Sequence[Sequence[int]]) -> float:
    return fmean(np.isin(true, ours).mean() for ours, true in zip(found, truth, strict=True))


def median_seconds(search: Callable, questions: Sequence) -> float:
    seconds = []
    for question in questions:
        started = time.process_time()
        search(question)
        seconds.append(time.process_time() - started)
    return median(seconds)

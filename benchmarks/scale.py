"""Time and memory of the whole job at 10,000 and at 100,000 images.

Run: python benchmarks/scale.py [--work FOLDER] [--sizes N ...] [--shared FOLDER]
Each step runs in a process of its own. Needs an idle machine, and 3 GB of disk.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

from big_collection import collection_options, make_collection
from costs import Meter, measure

from dtgui.api import evaluate
from dtgui.errors import Cancelled
from dtgui.model.metric_file import load_metric
from dtgui.progress import Step
from dtgui.project.project import Project
from dtgui.project.runs.recipe import Recipe
from dtgui.project.runs.registry import active_run
from dtgui.project.runs.storage import transform_path
from dtgui.workflow.importing.batch import import_sources
from dtgui.workflow.index.embedding_files import embed_files
from dtgui.workflow.index.extraction import EXTRACTING
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.training.train import train

ADDED = 100


def importing(meter: Meter, folder: Path, table: Path) -> None:
    with meter.timing(), Project(folder, "create") as project:
        import_sources(project, table, progress=meter)


def extraction(meter: Meter, folder: Path, table: Path) -> None:
    """Cancelled half way, and started again in the reopened project. The time is of both."""

    def stop_half_way(step: Step) -> None:
        meter(step)
        if step.stage == EXTRACTING and 2 * step.done >= step.total:
            raise Cancelled

    counts = []
    for progress in (stop_half_way, meter):
        with meter.timing(), Project(folder) as project, suppress(Cancelled):
            train(project, Recipe(method="ed"), progress)
        counts.append(meter.done[EXTRACTING])
    meter.remark = "stopped after {:,}, resumed with {:,}".format(*counts)


def training(meter: Meter, folder: Path, table: Path) -> None:
    with meter.timing(), Project(folder) as project:
        meter.remark = f"{train(project, progress=meter).pairs:,} pairs"


def evaluation(meter: Meter, folder: Path, table: Path) -> None:
    with meter.timing(), Project(folder) as project:
        evaluate(project, meter)


def adding(meter: Meter, folder: Path, table: Path) -> None:
    """Import a few images into an open project, and search by one of them."""
    with Project(folder) as project:
        indexes, metric = IndexCache(project), active_run(project)
        rank_images(indexes.of(metric), Query((1,)), 20)
        with meter.timing():
            added = import_sources(project, folder.parent / "added/pairs.csv", progress=meter).added
            rank_images(indexes.of(metric, meter), Query((added[0],)), 20)
    meter.remark = f"{len(added)} added, {meter.done[EXTRACTING]} extracted"


def embedding(meter: Meter, folder: Path, table: Path) -> None:
    with Project(folder) as project:
        metric = load_metric(transform_path(project, active_run(project).id))
    target = folder.parent / "vectors.npz"
    with meter.timing():
        embed_files(metric, [table.parent / "images"], target, meter)
    meter.remark = f"{target.stat().st_size / 1e9:.2f} GB written"


STEPS = (importing, extraction, training, evaluation, adding, embedding)


def run_steps(work: Path, size: int, shared: Path) -> list[Meter]:
    table = make_collection(work / str(size), size, shared)
    print(f"\n{size:<7,} images  seconds  CPU s  peak GB  stall ms  silence ms")
    meters = []
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        make_collection(Path(scratch, "added"), ADDED, shared, first=size)
        for step in STEPS:
            meters.append(one := measure(step, Path(scratch, "project"), table))
            print(
                f"{step.__name__:14} {one.seconds:8.1f} {one.cpu_seconds:6.1f} {one.peak:8.2f} "
                f"{1e3 * one.stall:9.0f} {1e3 * one.silence:11.0f}  {one.remark}",
                flush=True,
            )
    return meters


def main() -> None:
    with collection_options(__doc__) as options:
        results = [run_steps(options.work, size, options.shared) for size in options.sizes]
    if len(results) > 1:
        print(f"\nFor {options.sizes[-1] / options.sizes[0]:g}× the images")
        for step, small, large in zip(STEPS, results[0], results[-1], strict=True):
            print(
                f"{step.__name__:14} {large.seconds / small.seconds:5.1f}× the time, "
                f"{large.cpu_seconds / small.cpu_seconds:4.1f}× the CPU time, "
                f"{large.peak / small.peak:3.1f}× the memory"
            )


if __name__ == "__main__":
    main()

"""Exporting vectors, neighbours, errors and pairs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.runs.run import Run
from dtgui.scoring.neighbours import neighbour_lists
from dtgui.sources.writing import write_csv, write_pairs
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.summary import caveats
from dtgui.workflow.evaluation.tables import ERROR_COLUMNS, error_records
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.index.embedding_files import write_vectors
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex

NEIGHBOURS = 10
_ROWS_AT_ONCE = 128


def write_project_vectors(
    indexes: IndexCache, trained: Run, path: Path, progress: Progress
) -> None:
    index = indexes.of(trained, progress)
    rows, dimensions = _named_vectors(index, progress), index.metric.dimensions
    if path.suffix.lower() == ".npz":
        write_vectors(path, rows, dimensions)
    else:
        header = ["image", *(f"v{column}" for column in range(dimensions))]
        write_csv(path, header, ((name, *vector) for name, vector in rows))


def write_neighbours(indexes: IndexCache, trained: Run, path: Path, progress: Progress) -> None:
    index = indexes.of(trained, progress)
    names = [str(index.project.locate(sample.path)) for sample in index.samples]
    everyone = np.arange(len(names))
    lists = neighbour_lists(index.vectors(everyone, progress), everyone, NEIGHBOURS, progress)
    rows = (
        (names[row], rank, names[other], round(float(distance), 6))
        for row, nearest, distances in lists
        for rank, (other, distance) in enumerate(zip(nearest, distances, strict=True), 1)
    )
    write_csv(path, ("image", "rank", "neighbour", "distance"), rows)


def write_errors(indexes: IndexCache, _: Run, path: Path, progress: Progress) -> None:
    evaluation = evaluate(indexes, progress)
    if not any(score.errors for score in evaluation.scores):
        raise DtguiError(" ".join(["There are no errors to list.", *caveats(evaluation)[:1]]))
    write_csv(path, ERROR_COLUMNS, error_records(evaluation))


def write_project_pairs(indexes: IndexCache, _: None, path: Path, progress: Progress) -> None:
    write_pairs(project_records(indexes.project, progress), path)


def _named_vectors(index: VectorIndex, progress: Progress) -> Iterator[tuple[str, np.ndarray]]:
    count = len(index.samples)
    for start in range(0, count, _ROWS_AT_ONCE):
        progress(Step("Writing vectors", start, count))
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, count))
        for row, vector in zip(rows, index.vectors(rows), strict=True):
            yield str(index.project.locate(index.samples[row].path)), vector

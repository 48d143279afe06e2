"""Exporting vectors, errors and pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.content.labels.label_groups import LabelGroup
from dtgui.project.runs.run import Run
from dtgui.sources.writing import write_csv, write_pairs, write_table
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.summary import caveats
from dtgui.workflow.evaluation.tables import ERROR_COLUMNS, error_records
from dtgui.workflow.export.listing import image_records, project_records
from dtgui.workflow.index.embedding_files import write_vectors
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex

_ROWS_AT_ONCE = 128


def write_project_vectors(
    indexes: IndexCache,
    run: Run,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    index = indexes.of(run, progress)
    chosen = np.arange(len(index.samples)) if images is None else index.rows_of(images)
    rows, dimensions = _named_vectors(index, chosen, progress), index.metric.dimensions
    if path.suffix.lower() == ".npz":
        write_vectors(path, rows, dimensions)
    else:
        header = ["image", *(f"v{column}" for column in range(dimensions))]
        write_csv(path, header, ((name, *vector) for name, vector in rows))


def write_errors(
    indexes: IndexCache, _: Run, path: Path, progress: Progress, group: LabelGroup | None = None
) -> None:
    evaluation = evaluate(indexes, progress, group=group)
    if not any(score.errors for score in evaluation.scores):
        raise DtguiError(" ".join(["There are no errors to list.", *caveats(evaluation)[:1]]))
    write_table(path, ERROR_COLUMNS, error_records(evaluation))


def write_project_pairs(
    indexes: IndexCache,
    _: None,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    if images is None:
        write_pairs(project_records(indexes.project, progress), path)
    else:
        write_pairs(image_records(indexes.project, images, progress), path)


def _named_vectors(
    index: VectorIndex, chosen: np.ndarray, progress: Progress
) -> Iterator[tuple[str, np.ndarray]]:
    for start in range(0, len(chosen), _ROWS_AT_ONCE):
        progress(Step("Writing vectors", start, len(chosen)))
        rows = chosen[start : start + _ROWS_AT_ONCE]
        for row, vector in zip(rows, index.vectors(rows), strict=True):
            yield str(index.project.locate(index.samples[row].path)), vector

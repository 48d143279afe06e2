"""Exporting vectors, neighbours, errors and pairs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.metrics.neighbours import neighbour_lists
from dtgui.progress import Progress, Step
from dtgui.project.trained import TrainedMetric
from dtgui.sources.writing import write_csv, write_pairs
from dtgui.workflow.embedding_files import write_vectors
from dtgui.workflow.evaluation import evaluate
from dtgui.workflow.listing import project_records
from dtgui.workflow.space import Space
from dtgui.workflow.spaces import Spaces
from dtgui.workflow.tables import ERROR_COLUMNS, error_records
from dtgui.workflow.verdict import caveats

NEIGHBOURS = 10
_ROWS_AT_ONCE = 128


def write_project_vectors(
    spaces: Spaces, trained: TrainedMetric, path: Path, progress: Progress
) -> None:
    space = spaces.of(trained, progress)
    rows, dimensions = _named_vectors(space, progress), space.metric.dimensions
    if path.suffix.lower() == ".npz":
        write_vectors(path, rows, dimensions)
    else:
        header = ["image", *(f"v{column}" for column in range(dimensions))]
        write_csv(path, header, ((name, *vector) for name, vector in rows))


def write_neighbours(
    spaces: Spaces, trained: TrainedMetric, path: Path, progress: Progress
) -> None:
    space = spaces.of(trained, progress)
    names = [str(space.project.locate(member.path)) for member in space.members]
    everyone = np.arange(len(names))
    lists = neighbour_lists(space.vectors(everyone, progress), everyone, NEIGHBOURS, progress)
    rows = (
        (names[row], rank, names[other], round(float(distance), 6))
        for row, nearest, distances in lists
        for rank, (other, distance) in enumerate(zip(nearest, distances, strict=True), 1)
    )
    write_csv(path, ("image", "rank", "neighbour", "distance"), rows)


def write_errors(spaces: Spaces, _: TrainedMetric, path: Path, progress: Progress) -> None:
    evaluation = evaluate(spaces, progress)
    if not any(score.errors for score in evaluation.scores):
        raise DtguiError(" ".join(["There are no errors to list.", *caveats(evaluation)[:1]]))
    write_csv(path, ERROR_COLUMNS, error_records(evaluation))


def write_project_pairs(spaces: Spaces, _: None, path: Path, progress: Progress) -> None:
    write_pairs(project_records(spaces.project, progress), path)


def _named_vectors(space: Space, progress: Progress) -> Iterator[tuple[str, np.ndarray]]:
    count = len(space.members)
    for start in range(0, count, _ROWS_AT_ONCE):
        progress(Step("Writing vectors", start, count))
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, count))
        for row, vector in zip(rows, space.vectors(rows), strict=True):
            yield str(space.project.locate(space.members[row].path)), vector

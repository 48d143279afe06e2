"""Exporting each image's nearest images."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.runs.run import Run
from dtgui.sources.writing import write_table
from dtgui.workflow.export.catalogue import NEIGHBOURS
from dtgui.workflow.export.listing import image_records
from dtgui.workflow.export.user_columns import UserColumns, distinct_header
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.nearest import all_neighbours
from dtgui.workflow.index.vector_index import VectorIndex

_COLUMNS = ("image", "rank", "neighbour", "distance")
_LINES_AT_ONCE = 20_000

_Line = tuple[int, int, int, float]  # an image's row, a rank, its neighbour's row, their distance


def write_neighbours(
    indexes: IndexCache,
    run: Run,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
    k: int = NEIGHBOURS,
    names: bool = False,
) -> None:
    """The `k` nearest of all the project's images, for each of `images`."""
    if k < 1:
        raise DtguiError("The number of neighbours must be 1 or more.")
    index = indexes.of(run, progress)
    queries = np.arange(len(index.ids)) if images is None else index.rows_of(images)
    lists = all_neighbours(index, queries, k, progress)
    lines = (
        (row, rank, int(other), round(float(distance), 6))
        for row, nearest, distances in lists
        for rank, (other, distance) in enumerate(zip(nearest, distances, strict=True), 1)
    )
    users = UserColumns(index.project) if names else None
    own = ["in_source", *users.names] if users else []
    header = [*_COLUMNS, *(f"{side}_{name}" for side in ("image", "neighbour") for name in own)]
    write_table(path, distinct_header(header), _named(index, lines, users))


def _named(
    index: VectorIndex, lines: Iterator[_Line], users: UserColumns | None
) -> Iterator[list[object]]:
    while part := list(islice(lines, _LINES_AT_ONCE)):
        rows = sorted({row for line in part for row in line[::2]})
        paths = {row: index.project.place(index.samples.paths[row]) for row in rows}
        own = {}
        if users:
            for one in image_records(index.project, index.ids[rows].tolist()):
                own[str(one.image)] = [users.image_name(one), *users.cells(one)]
        for row, rank, other, distance in part:
            image, neighbour = paths[row], paths[other]
            yield [image, rank, neighbour, distance, *own.get(image, ()), *own.get(neighbour, ())]

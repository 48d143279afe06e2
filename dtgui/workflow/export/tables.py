"""The exports that are tables: labels, pairs, neighbours, vectors and errors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dtgui.atomic import replacing
from dtgui.batches import chunks, in_batches
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, repeating
from dtgui.project.content.choosing import by_what_they_share
from dtgui.project.content.label_groups import LabelGroup, list_groups
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.runs.run import Run
from dtgui.sources.record import Record
from dtgui.sources.sheets import SHEET_FORMATS
from dtgui.sources.tables.pairs import LABEL_TABLE_MARK
from dtgui.sources.writing import write_csv, write_pairs, write_table
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.tables import ERROR_COLUMNS, caveats, error_records, whole_sheet
from dtgui.workflow.export.catalogue import NEIGHBOURS
from dtgui.workflow.export.listing import (
    UserColumns,
    distinct_header,
    image_records,
    project_records,
)
from dtgui.workflow.index.embedding_files import write_vectors
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex, all_neighbours

_OF_A_GROUP = ("", "_confidence", "_origin")

_ROWS_AT_ONCE = 128

_COLUMNS = ("image", "rank", "neighbour", "distance")
_LINES_AT_ONCE = 20_000
_QUERIES_AT_ONCE = 100_000  # whose lists are held, so that they can be written in order

_Line = tuple[int, int, int, float]  # an image's row, a rank, its neighbour's row, their distance


def write_label_table(
    indexes: IndexCache,
    _: None,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    project = indexes.project
    ids = scope_ids(project) if images is None else images
    users, groups = UserColumns(project), list_groups(project)
    labelled = [group.name + part for group in groups for part in _OF_A_GROUP]
    results = [*labelled, "text", LABEL_TABLE_MARK, "path"]
    taken = {name.casefold() for name in ("image", *results)}
    own = [f"{name}_in_source" if name.casefold() in taken else name for name in users.names]
    rows = (
        [
            users.image_name(record),
            *users.cells(record),
            *(cell for group in groups for cell in _group_cells(record, group)),
            *(record.text, record.split, str(record.image)),
        ]
        for record in image_records(project, ids, progress)
    )
    write_table(path, distinct_header(["image", *own, *results]), rows)


def _group_cells(record: Record, group: LabelGroup) -> Iterator[object]:
    """Lists in a multiple-choice group, with their items in the same order."""
    names = record.labels_by_group().get(group.name, ())
    origins = [record.origin_of(group.name, name) for name in names]
    confidences = [None if one.confidence is None else round(one.confidence, 4) for one in origins]
    for values in (list(names), confidences, [one.kind for one in origins]):
        yield values if group.multiple or len(values) > 1 else next(iter(values), None)


# Exporting vectors, errors and pairs.


def write_project_vectors(
    indexes: IndexCache,
    run: Run,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    index = indexes.of(run, progress)
    chosen = np.arange(len(index.samples)) if images is None else index.rows_of(images)
    ids, dimensions = index.ids[chosen].tolist(), index.metric.dimensions
    by_id = UserColumns(index.project).image_names(ids)
    names = [by_id[image] for image in ids]
    rows = zip(names, _vectors(index, chosen, progress), strict=True)
    if path.suffix.lower() == ".npz":
        files = map(index.project.place, index.samples.paths[chosen])
        vectors = (vector for _, vector in rows)
        write_vectors(path, zip(files, vectors, strict=True), index.metric, names)
    else:
        header = ["image", *(f"v{column}" for column in range(dimensions))]
        write_csv(path, header, ((name, *vector) for name, vector in rows))


def write_errors(
    indexes: IndexCache,
    _: Run,
    path: Path,
    progress: Progress,
    group: LabelGroup | None = None,
    images: Sequence[int] | None = None,
) -> None:
    evaluation = evaluate(indexes, progress, group=group, scope=Scope.of(images))
    if not any(score.errors for score in evaluation.scores):
        raise DtguiError(" ".join(["There are no errors to list.", *caveats(evaluation)[:1]]))
    if path.suffix.lower() in (".md", ".tex"):  # to be read, so as Evaluate shows it
        write, comment = SHEET_FORMATS[path.suffix.lower()], "% " * (path.suffix.lower() == ".tex")
        tables = (
            f"{comment}{scores[0].run.features_title} features, {evaluation.draws} draws\n\n"
            + write(whole_sheet(evaluation, scores))
            for scores in evaluation.by_features()
        )
        with replacing(path) as stream:
            stream.write("\n".join(tables).encode(errors="replace"))
    else:
        write_table(path, ERROR_COLUMNS, error_records(evaluation))


def write_project_pairs(
    indexes: IndexCache,
    _: None,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    project = indexes.project
    if images is None:
        records = project_records(project, progress)
    else:
        records = image_records(project, images, progress)
    write_pairs(records, path, UserColumns(project).image_name)


def _vectors(index: VectorIndex, chosen: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    for part in chunks(len(chosen), _ROWS_AT_ONCE, "Writing vectors", progress):
        yield from index.vectors(chosen[part])


# Exporting each image's nearest images.


def write_neighbours(
    indexes: IndexCache,
    run: Run,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
    k: int = NEIGHBOURS,
    names: bool = False,
    same: str | Sequence[str] = (),
) -> None:
    """The `k` nearest of all the project's images, or of those alike in `same`, for `images`."""
    if k < 1:
        raise DtguiError("The number of neighbours must be 1 or more.")
    index = indexes.of(run, progress)
    queries = np.arange(len(index.ids)) if images is None else index.rows_of(images)
    lists = (
        _among_their_like(index, queries, k, same, progress)
        if same
        else all_neighbours(index, queries, k, progress)
    )
    lines = (
        (row, rank, int(other), round(float(distance), 6))
        for row, nearest, distances in lists
        for rank, (other, distance) in enumerate(zip(nearest, distances, strict=True), 1)
    )
    users = UserColumns(index.project)
    own = ["in_source", *users.names] if names else []
    header = [*_COLUMNS, *(f"{side}_{name}" for side in ("image", "neighbour") for name in own)]
    write_table(path, distinct_header(header), _named(index, lines, users, names))


def _among_their_like(
    index: VectorIndex, queries: np.ndarray, k: int, same: str | Sequence[str], progress: Progress
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        rows = queries[start : start + _QUERIES_AT_ONCE]
        lists: dict[int, tuple[int, np.ndarray, np.ndarray]] = {}
        for shared, ids in by_what_they_share(
            index.project, index.ids[rows].tolist(), same
        ).items():
            like = index.rows_of(scope_ids(index.project, Scope(conditions=shared)))
            tick = repeating(progress, Step("Finding neighbours", start + len(lists), len(queries)))
            lists |= {
                one[0]: one for one in all_neighbours(index, index.rows_of(ids), k, tick, like)
            }
        yield from (lists[row] for row in rows.tolist() if row in lists)


def _named(
    index: VectorIndex, lines: Iterator[_Line], users: UserColumns, with_cells: bool
) -> Iterator[list[object]]:
    for part in in_batches(lines, size=_LINES_AT_ONCE):
        rows = sorted({row for line in part for row in line[::2]})
        ids = dict(zip(rows, index.ids[rows].tolist(), strict=True))
        names, own = users.image_names(ids.values()), {}
        for one in image_records(index.project, list(ids.values())) if with_cells else ():
            own[users.image_name(one)] = [users.image_name(one), *users.cells(one)]
        for row, rank, other, distance in part:
            image, neighbour = names[ids[row]], names[ids[other]]
            yield [image, rank, neighbour, distance, *own.get(image, ()), *own.get(neighbour, ())]

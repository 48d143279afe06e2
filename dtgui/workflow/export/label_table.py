"""The table of results: a row for each image, with the user's own columns and its labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dtgui.progress import Progress
from dtgui.project.content.labels.label_groups import LabelGroup, list_groups
from dtgui.project.content.listing.images import Filter, filtered_ids
from dtgui.sources.record import Record
from dtgui.sources.tables.own_tables import LABEL_TABLE_MARK
from dtgui.sources.writing import write_table
from dtgui.workflow.export.listing import image_records
from dtgui.workflow.export.user_columns import UserColumns, distinct_header
from dtgui.workflow.index.index_cache import IndexCache

_OF_A_GROUP = ("", "_confidence", "_origin")


def write_label_table(
    indexes: IndexCache,
    _: None,
    path: Path,
    progress: Progress,
    images: Sequence[int] | None = None,
) -> None:
    project = indexes.project
    ids = sorted(filtered_ids(project, Filter())) if images is None else images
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

"""Turning what the readers found into the source records that a project stores."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from posixpath import basename

from dtgui.progress import Progress, in_batches
from dtgui.project.content.files import SAVING, files_where
from dtgui.project.content.probe import stamp
from dtgui.project.imported.source_labels import Label, bind_labels
from dtgui.project.imported.source_records import FOLDERS, SourceRecord, records_from
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import DEFAULT_GROUP, Record, Skipped
from dtgui.workflow.importing.lone_texts import ORPHANED


class Statements:
    """The records of one import, by image. Making this makes the categories that they need."""

    def __init__(
        self, project: Project, connection: sqlite3.Connection, said: Mapping[int, list[Record]]
    ) -> None:
        self._said = said
        self._stored = lru_cache(1024)(lambda source: storable(project.stored_path(source)))
        records = [one for own in said.values() for one in own]
        # New groups are made in the order of their columns, also where the first cells are blank.
        groups = list(dict.fromkeys(group for one in records for group in one.labels_by_group()))
        labels = dict.fromkeys(label for one in records for label in _labels(one))
        in_order = sorted(labels, key=lambda label: groups.index(label[0]))
        self._labels, self.deleted_earlier = bind_labels(connection, in_order)

    def source_records(self, progress: Progress) -> Iterator[SourceRecord]:
        for batch in in_batches(self._said.items(), SAVING, progress):
            for image, records in batch:
                yield from (self._stored_form(image, record) for record in records)
                if by_folder := [one.folder_label for one in records if one.folder_label]:
                    labels = self._as_json([(DEFAULT_GROUP, by_folder[-1])])
                    yield SourceRecord(image, FOLDERS, labels=labels)

    def _stored_form(self, image: int, record: Record) -> SourceRecord:
        cells = json.dumps(dict(record.columns), ensure_ascii=False) if record.columns else "{}"
        if "\\u0000" in cells:
            cleaned = {storable(name): storable(cell) for name, cell in record.columns.items()}
            cells = json.dumps(cleaned, ensure_ascii=False)
        by_folder = (DEFAULT_GROUP, record.folder_label)
        return SourceRecord(
            image,
            self._stored(record.source),
            storable(record.text).strip(),
            self._as_json(label for label in _labels(record) if label != by_folder),
            storable(cells),
            storable(record.image_cell),
            storable(record.page),
            record.shares_page_text,
            record.split == "test" if record.split else None,
        )

    def _as_json(self, labels: Iterable[Label]) -> str:
        return str(sorted({self._labels[label] for label in labels if label in self._labels}))


def still_named(
    project: Project, skipped: Iterable[Skipped], unspoken: Collection[int]
) -> list[SourceRecord]:
    """The records of relinked images: their source still names them, at a place that they left."""
    names = {
        (
            storable(project.stored_path(one.source)),
            "" if one.reason == ORPHANED else _file_name(one.name),
        )
        for one in skipped
    }
    if not names or not unspoken:
        return []
    with project.reading() as connection:
        records = records_from(connection, {source for source, _ in names})
    on_disk = {
        file.id: file.path
        for file in files_where(project, f"NOT missing AND id {IN_IDS}", unspoken)
        if stamp(project.locate(file.path)) == (file.size, file.modified)
    }
    return [
        one
        for one in records
        if one.image in on_disk
        and names
        & {(one.source, ""), (one.source, _file_name(one.image_cell or on_disk[one.image]))}
    ]


def _labels(record: Record) -> Iterator[Label]:
    """Those that an export lists as a person's or as predicted are edits, not a source's."""
    for group, names in record.labels_by_group().items():
        for name in names:
            if not record.exported or record.origin_of(group, name).kind == "imported":
                yield group, name


def _file_name(cell: str) -> str:
    return basename(cell.strip().replace("\\", "/"))

"""Saving an import as one step, after showing what it would do."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from posixpath import basename

from dtgui.errors import warn
from dtgui.progress import Progress, in_batches
from dtgui.project.content.copies import stamp, store_pictures
from dtgui.project.content.edits import note_chosen_groups
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import (
    SAVING,
    add_files,
    files_where,
    mark_missing,
    store_skipped,
    update_files,
)
from dtgui.project.content.split import count_overruled, settle_sides
from dtgui.project.imported import (
    FOLDERS,
    Label,
    SourceRecord,
    bind_labels,
    derive,
    fit_group_kinds,
    imported_categories,
    prune_categories,
    records_from,
    replace_lone_texts,
    replace_records,
    retract_folder_labels,
    sources_of_folder_labelled,
)
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import DEFAULT_GROUP, Record, Skipped
from dtgui.wording import counted, quoted
from dtgui.workflow.importing.edited_export import TableMerge
from dtgui.workflow.importing.findings import ORPHANED, Findings
from dtgui.workflow.importing.media import discard_unpacked, move_in, moving_in
from dtgui.workflow.importing.past_imports import (
    forget_gone_imports,
    note_import,
    read_with_folder_labels,
    speaks_for_folder_labels,
    superseded,
)
from dtgui.workflow.importing.report import Change, ImportReport, Watch

# Sees the outcome before it is saved, and says whether to save it.
Approve = Callable[[ImportReport], bool]


class _Declined(Exception):
    pass


def save_import(
    project: Project, findings: Findings, progress: Progress, approve: Approve | None = None
) -> ImportReport:
    """If `approve` declines, nothing is changed, and the same findings can be saved later."""
    paths = [path for scan in findings.scans for path in scan.paths]
    name = storable(paths[0].name) if len(paths) == 1 else counted(len(paths), "source")
    with suppress(_Declined), moving_in(project) as moved:
        with project.trying(f"Import {name}") as connection:
            findings.refresh(progress)
            saving = _Saving(project, connection, findings, progress)
            report = saving.write()
            if approve and not approve(report):
                raise _Declined
            project.require_writable()
            move_in(findings.files.unpacked, moved, progress)
        report.saved = True
        discard_unpacked(project)
        for warning in saving.warnings:
            warn(warning)
    return report


class _Saving:
    def __init__(
        self, project: Project, connection: sqlite3.Connection, found: Findings, progress: Progress
    ) -> None:
        self._project, self._connection, self._progress = project, connection, progress
        self._found, self._files = found, found.files
        self._stored = lru_cache(1024)(lambda source: storable(project.stored_path(source)))
        self._said: dict[int, list[Record]] = {}
        self._edits: dict[int, Record] = {} if found.again else dict(found.edits)
        self._report = ImportReport(skipped=found.skipped, saved=False)
        self.warnings: list[str] = []

    def write(self) -> ImportReport:
        connection, files, progress = self._connection, self._files, self._progress
        watch, overruled = Watch(connection, progress), count_overruled(connection)
        given = imported_categories(connection)
        watch.remember([file.id for file in files.matched.values()])
        store_pictures(connection, self._found.pictures)
        update_files(connection, files.matched, files.probes, by_import=True)
        mark_missing(connection, files.displaced)
        new = add_files(connection, files.new, progress)
        self._sort_out(new)

        note_chosen_groups(connection)
        sources = self._replaced_sources()
        affected = self._replace_records(sources)
        affected |= retract_folder_labels(connection, self._without_folder_label(affected))
        lone_sources = self._replace_lone_texts(sources)
        watch.remember(affected | self._edits.keys())
        derive(connection, affected, progress)
        self._merge_edits(set(new.values()))
        derive_families(connection, progress)
        settle_sides(connection)

        self._count(set(new.values()), *watch.tell(self._report.changes))
        lost = given.keys() - imported_categories(connection).keys()
        self._report.lost_categories = sorted(given[category] for category in lost)
        prune_categories(connection)
        self._warn(count_overruled(connection) - overruled, fit_group_kinds(connection))
        self._remember(lone_sources)
        return self._report

    def _sort_out(self, new: dict[str, int]) -> None:
        """The rows of an exported table are edits. It is a source only of images that it brings."""
        found, files = self._found, self._files
        own = lru_cache(lambda table: set(found.images_of.get(self._stored(table), ())))
        for path, records in files.records.items():
            image = new.get(path) or (files.in_place.get(path) or files.matched[path]).id
            sources = [record for record in records if not record.exported]
            for row in (record for record in records if record.exported):
                if image in own(row.source) or not (sources or image in found.held):
                    sources.append(row)
                if path in new or not found.again:
                    self._edits.setdefault(image, row)
            if sources:
                self._said.setdefault(image, []).extend(sources)

    def _merge_edits(self, new: set[int]) -> None:
        brought = {image for image, said in self._said.items() if any(one.exported for one in said)}
        merge = TableMerge(self._project, self._connection, brought, new)
        merge.apply(self._edits, self._found.edits, self._progress)
        for conflict in merge.conflicts:
            self._report.changes.add(conflict)

    def _replaced_sources(self) -> set[str]:
        found = self._found
        others = {one: ids for one, ids in found.images_of.items() if one not in found.coverage}
        new_sources = {
            image: [
                source
                for record in self._said[image]
                if (source := self._stored(record.source)) not in found.images_of
            ]
            for image in found.held & self._said.keys()
        }
        covered = found.images_of.keys() - others.keys()
        notes = {self._stored(record.source) for record in found.lone} - found.images_of.keys()
        return covered | superseded(self._project, others, new_sources, notes)

    def _replace_records(self, sources: set[str]) -> set[int]:
        statements = Statements(self._project, self._connection, self._said)
        self._report.deleted_earlier = statements.deleted_earlier
        unspoken = {image for one in sources for image in self._found.images_of[one]}
        kept = still_named(self._project, self._found.skipped, unspoken - self._said.keys())
        records = chain(kept, statements.source_records(self._progress))
        return replace_records(self._connection, records, sources)

    def _without_folder_label(self, affected: set[int]) -> set[int]:
        """The images whose folder gives no label now, or that have left such folders."""
        project, scans = self._project, self._found.scans
        judged = {
            record.source
            for scan in scans
            if speaks_for_folder_labels(project, scan.paths, scan.options, scan.found)
            for record in scan.found.records
        }
        said = self._said.items()
        labelled = {image for image, records in said if any(one.folder_label for one in records)}
        doubtful = sources_of_folder_labelled(self._connection, affected - labelled)
        inside = read_with_folder_labels(project)
        left = {image for image, sources in doubtful.items() if not any(map(inside, sources))}
        seen = {image for image, records in said if any(one.source in judged for one in records)}
        return left | (seen - labelled)

    def _replace_lone_texts(self, sources: set[str]) -> set[str]:
        """Returns the files that have such texts."""
        rows = self._connection.execute("SELECT source, text FROM lone_texts")
        elsewhere = {text for source, text in rows if source not in sources}
        texts = [
            (self._stored(record.source), text)
            for record in self._found.lone
            if (text := storable(record.text).strip())
            and not (record.exported and text in elsewhere)
        ]
        self._report.lone_texts, gone = replace_lone_texts(self._connection, texts, sources)
        for source, text in gone:
            self._report.changes.add(Change("lone text", basename(source), text, ""))
        return {source for source, _ in texts}

    def _count(self, new: set[int], changed: set[int], back: set[int]) -> None:
        report = self._report
        report.added, report.returned = sorted(new | back), len(back)
        known = (*self._files.in_place.values(), *self._files.matched.values())
        report.removed_earlier = sum(file.removed for file in known)
        report.from_export = bool(self._edits)
        report.updated = len(changed) - report.changes.counts["dropped"]
        report.unchanged = len(
            {*(one.id for one in known if not one.removed), *self._found.edits} - changed - back
        )

    def _warn(self, overruled: int, widened: list[str]) -> None:
        if overruled > 0:
            self.warnings.append(
                f"Held out {counted(overruled, 'image')} that the split column put in training: "
                "each is a copy of a held-out image, or shares its page's text with one."
            )
        if widened:
            self.warnings.append(
                f"Made {quoted(widened)} multiple-choice: a source gives an image several labels."
            )

    def _remember(self, lone_sources: set[str]) -> None:
        project, connection, found = self._project, self._connection, self._found
        store_skipped(project, connection, found.skipped, found.coverage)
        said = (record for records in self._said.values() for record in records)
        sources = lone_sources | {self._stored(one.source) for one in said if one.exported}
        for paths, options, scan in () if found.again else found.scans:
            # Edits are applied once. Reading their table again would undo later ones.
            exports = {self._stored(one.source) for one in scan.records if one.exported} - sources
            if paths := [path for path in paths if self._stored(path) not in exports]:
                note_import(project, connection, paths, options, scan.tables)
        forget_gone_imports(project, connection)


# Turning what the readers found into the source records that a project stores.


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
            record.place.as_json() if record.place else "",
            storable(record.shared_words),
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

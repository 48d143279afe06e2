"""Importing: read the sources, look at the new files, and save all of it as one step."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from dtgui.errors import DtguiError, warn
from dtgui.pacing import batches, let_go
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.files import (
    KnownFile,
    files_with_content,
    find_copies,
    known_files,
    move_files,
    store_files,
)
from dtgui.project.content.probe import Probe, stamp
from dtgui.project.content.skipped import store_skipped
from dtgui.project.content.source_records import store_lone_texts, store_records
from dtgui.project.content.split import count_overruled, settle_sides
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import Options, Record, Scan, Skipped, Table
from dtgui.sources.scan import scan
from dtgui.wording import counted
from dtgui.workflow.importing.encodings import encoding_notes
from dtgui.workflow.importing.file_status import probe_files
from dtgui.workflow.importing.media import MEDIA, discard_unpacked, housed, unpack_folder
from dtgui.workflow.importing.past_imports import note_import, past_imports, with_past_choices
from dtgui.workflow.importing.report import ImportReport


class ColumnsUnclear(DtguiError):
    """A table can be read in two ways, and the user must say which."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"{table.path.name}: {table.question}")
        self.roles = table.undecided


class NothingUsable(DtguiError):
    def __init__(self, skipped: list[Skipped]) -> None:
        reason = f" {skipped[0].name}: {skipped[0].reason.rstrip('.')}." if skipped else ""
        super().__init__(f"Found no image or text to import.{reason}")
        self.skipped = skipped


def import_sources(
    project: Project,
    sources: str | Path | Sequence[str | Path],
    options: Options | None = None,
    progress: Progress = silent,
) -> ImportReport:
    """Without `options`, sources that were imported before are read the same way again."""
    listed = [sources] if isinstance(sources, str | Path) else sources
    paths = [Path(source).expanduser() for source in listed]
    options = with_past_choices(project, paths, options)
    found = read_sources(project, paths, options, progress)
    for note in encoding_notes(found.encodings, options.encoding):
        warn(note)
    try:
        return import_scan(project, found, paths, options, progress)
    finally:
        let_go(found.records)


def import_again(project: Project, progress: Progress = silent) -> ImportReport:
    """Pick up what is new or changed in everything that was imported before."""
    project.require_writable()
    report = ImportReport()
    for paths in past_imports(project):
        try:
            report.include(import_sources(project, paths, progress=progress))
        except DtguiError as error:
            warn(f"{paths[0].name} was not read again. {error}")
    return report


def read_sources(
    project: Project, paths: Sequence[Path], options: Options, progress: Progress = silent
) -> Scan:
    """What the sources hold. The project is not changed."""
    project.require_writable()
    discard_unpacked(project)
    return scan(paths, options, unpack_folder(project), progress)


def import_scan(
    project: Project, found: Scan, paths: Sequence[Path], options: Options, progress: Progress
) -> ImportReport:
    if unclear := next((table for table in found.tables if table.blocks), None):
        raise ColumnsUnclear(unclear)
    with housed(project, found.records, progress) as records:
        batch = _Batch(project, records, found.skipped, progress)
        if not batch.records and not batch.lone:
            raise NothingUsable(batch.skipped)
        try:
            return batch.save(paths, options, found.tables)
        finally:
            batch.let_go()


class _Batch:
    """The records of one import, by the stored path of their image."""

    def __init__(
        self, project: Project, records: list[Record], skipped: list[Skipped], progress: Progress
    ) -> None:
        self._project, self._progress = project, progress
        self._sources = {record.source for record in records}
        self.skipped = list(skipped)
        self.lone = [record for record in records if record.image is None and record.text]
        self.records: dict[str, list[Record]] = {}
        self._group(records)
        self._known = known_files(project, self.records)
        due = self._new_or_changed()
        self._probes, failures = probe_files(project, due, progress)
        for path, reason in failures.items():
            self.skipped.append(Skipped(due[path].name, reason, self.records.pop(path)[0].source))
        self._moves = self._recognise_moved()

    def save(self, paths: Sequence[Path], options: Options, tables: list[Table]) -> ImportReport:
        project, progress = self._project, self._progress
        copies = find_copies(project, self._probes, progress)
        lone = [(storable(project.stored_path(one.source)), one.text) for one in self.lone]
        sources = {storable(project.stored_path(source)) for source in self._sources}
        name = storable(paths[0].name) if len(paths) == 1 else counted(len(paths), "source")
        with project.editing(f"Import {name}") as edit:
            overruled = count_overruled(edit)
            ids = store_files(edit, self._probes, copies, progress)
            said = {ids[path]: records for path, records in self.records.items()}
            touched = store_records(project, edit, said, progress)
            new_texts = store_lone_texts(edit, lone, sources)
            move_files(project, edit, self._moves)
            store_skipped(project, edit, self.skipped, paths)
            note_import(project, edit, paths, options, tables)
            for images in batches(said, "Choosing sides", progress):
                settle_sides(edit, images)
            overruled = count_overruled(edit) - overruled
        if overruled > 0:
            warn(
                f"Held out {counted(overruled, 'image')} that the split column put in training: "
                "each is a copy of a held-out image, or shares its page's text with one."
            )
        return self._report(ids, touched, new_texts)

    def let_go(self) -> None:
        let_go(self.records, self._probes, self._known)

    def _group(self, records: list[Record]) -> None:
        for done, record in enumerate(records):
            if done % 500 == 0:
                self._progress(Step("Listing files", done, len(records)))
            if record.image is None:
                continue
            path = self._project.stored_path(record.image)
            if path != storable(path):
                reason = "its path is not valid Unicode; rename it"
                self.skipped.append(Skipped(storable(record.image.name), reason, record.source))
                continue
            self.records.setdefault(path, []).append(record)

    def _new_or_changed(self) -> dict[str, Path]:
        due = {}
        for paths in batches(self.records, "Checking files", self._progress):
            for path in paths:
                file, image = self._known.get(path), self.records[path][-1].image
                assert image is not None
                if file is None or file.missing or stamp(image) != (file.size, file.modified):
                    due[path] = image
        return due

    def _recognise_moved(self) -> dict[str, str]:
        """A new file with the content of one that is gone is that image, labels and all."""
        absent: dict[str, list[str]] = {}
        alike = files_with_content(self._project, (one.hash for one in self._probes.values()))
        for path, file in alike.items():
            if path not in self.records:
                self._known[path] = file
                absent.setdefault(file.hash, []).append(path)
        moves = {}
        for path in [path for path in self._probes if path not in self._known]:
            twins = absent.get(self._probes[path].hash, [])
            gone = [old for old in twins if stamp(self._project.locate(old)) is None]
            same = gone or [old for old in twins if _unpacked_twice(old, path)]
            if same:
                twins.remove(same[0])
                del self._probes[path]
                self.records[same[0]] = self.records.pop(path)
                if gone:
                    moves[same[0]] = path
        return moves

    def _report(self, ids: dict[str, int], touched: set[int], new_texts: int) -> ImportReport:
        report = ImportReport(lone_texts=new_texts, skipped=self.skipped)
        for path in self.records:
            if (file := self._known.get(path)) is None:
                report.added.append(ids[path])
            elif file.removed:
                report.removed_earlier += 1
            elif (
                file.id in touched or path in self._moves or _differs(file, self._probes.get(path))
            ):
                report.updated += 1
            else:
                report.unchanged += 1
        return report


def _differs(file: KnownFile, probe: Probe | None) -> bool:
    return probe is not None and probe.hash != file.hash


def _unpacked_twice(first: str, second: str) -> bool:
    one, other = PurePosixPath(first), PurePosixPath(second)
    return one.parts[0] == other.parts[0] == MEDIA and one.name == other.name

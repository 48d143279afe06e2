"""Importing: read the sources, look at the new files, and save all of it as one step."""

from collections.abc import Sequence
from pathlib import Path

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, silent
from dtgui.project.project import Project
from dtgui.sources.record import Options, Scan, Table
from dtgui.sources.scan import scan
from dtgui.workflow.importing.encodings import encoding_notes
from dtgui.workflow.importing.files.media import discard_unpacked, unpack_folder
from dtgui.workflow.importing.findings import Findings, Scanned
from dtgui.workflow.importing.past_imports import (
    changes_columns,
    past_imports,
    was_deleted,
    with_past_choices,
)
from dtgui.workflow.importing.report import ImportReport
from dtgui.workflow.importing.saving import Approve, save_import


class ColumnsUnclear(DtguiError):
    """A table can be read in two ways, and the user must say which."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"{table.path.name}: {table.question}")
        self.roles = table.undecided


def import_sources(
    project: Project,
    sources: str | Path | Sequence[str | Path],
    options: Options | None = None,
    progress: Progress = silent,
    approve: Approve | None = None,
) -> ImportReport:
    """Bring a project in line with files and folders. The user's own edits stay.

    Parameters
    ----------
    project : Project
        The project to import into.
    sources : path or list of paths
        Files and folders. What they said at an earlier import is replaced by what they say now.
    options : Options, optional
        How to read them. Without it, sources that were imported before are read the same way.
    progress : callable, optional
        Is told of each step, and may raise `Cancelled`, which leaves the project as it was.
    approve : callable, optional
        Gets the report before anything is saved. If it returns False, nothing is.
    """
    if approve is None:
        project.require_writable()
    listed = [sources] if isinstance(sources, str | Path) else sources
    paths = [Path(source).expanduser() for source in listed]
    options = with_past_choices(project, paths, options)
    other_columns = changes_columns(project, paths, options)
    try:
        found = read_sources(project, paths, options, progress)
        for note in encoding_notes(found.encodings, options.encoding):
            warn(note)
        findings = findings_of(project, Scanned(paths, options, found), progress)
        report = save_import(project, findings, progress, approve)
    finally:
        discard_unpacked(project)
    if other_columns and report.lost_categories and approve is None:
        warn(report.category_warning)
    return report


def import_again(
    project: Project, progress: Progress = silent, approve: Approve | None = None
) -> ImportReport:
    """Bring the project in line with everything that was imported before, as one step."""
    try:
        return save_import(project, findings_again(project, progress), progress, approve)
    finally:
        discard_unpacked(project)


def read_sources(
    project: Project, paths: Sequence[Path], options: Options, progress: Progress = silent
) -> Scan:
    """What the sources hold. The project is not changed."""
    discard_unpacked(project)
    return scan(paths, options, unpack_folder(project), progress)


def findings_of(project: Project, scanned: Scanned, progress: Progress) -> Findings:
    _require_clear(scanned.found)
    return Findings(project, [scanned], False, progress)


def findings_again(project: Project, progress: Progress) -> Findings:
    """A source that is out of reach keeps what it said, with a warning."""
    discard_unpacked(project)
    scans = []
    for paths in past_imports(project):
        gone = [path for path in paths if not path.exists()]
        deleted = was_deleted(project, gone)
        if deleted:
            scans.append(Scanned(deleted, Options(), Scan()))
        for path in sorted(set(gone) - set(deleted)):
            warn(f"{path.name} was not read again, as {path} is not there. What it said is kept.")
        if present := [path for path in paths if path.exists()]:
            options = with_past_choices(project, paths, None)
            try:
                found = scan(present, options, unpack_folder(project), progress)
                _require_clear(found)
            except DtguiError as error:
                warn(f"{present[0].name} was not read again. {error}")
                continue
            for note in encoding_notes(found.encodings, options.encoding):
                warn(note)
            scans.append(Scanned(present, options, found))
    return Findings(project, scans, True, progress)


def _require_clear(found: Scan) -> None:
    if unclear := next((table for table in found.tables if table.blocks), None):
        raise ColumnsUnclear(unclear)

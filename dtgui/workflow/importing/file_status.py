"""Keeping up with image files that were changed, deleted or moved behind the project's back."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step, in_batches, silent
from dtgui.project.content.copies import find_copies, store_pictures
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import files_where, mark_missing, update_files
from dtgui.project.content.probe import Probe, probe, stamp
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import note_home, setting
from dtgui.workflow.importing.matching import match_files


@dataclass(frozen=True, slots=True)
class FileCheck:
    missing: int
    changed: int


class _Overtaken(Exception):
    pass


def check_files(project: Project, progress: Progress = silent) -> FileCheck:
    """Mark files that are gone or unreadable, and take in the new content of changed ones."""
    while True:
        with suppress(_Overtaken):
            return _check(project, progress)


def _check(project: Project, progress: Progress) -> FileCheck:
    revision = project.history.revisions["images"]
    known = files_where(project, LISTED)
    in_place: dict[str, int] = {}
    due = {}
    for batch in in_batches(known, "Checking files", progress):
        for file in batch:
            found = stamp(place := project.locate(file.path))
            if found == (file.size, file.modified) and not file.missing:
                in_place[file.path] = file.id
            elif found is not None:
                due[file.path] = place
    due = {path: place for path, place in due.items() if path not in in_place}
    probes, _ = probe_files(project, due, progress)
    present = set(in_place.values())
    files = match_files(project, probes, lambda _: False).files if probes else {}
    files = {path: one for path, one in files.items() if one.id not in present}
    present |= {file.id for file in files.values()}
    gone = [file for file in known if file.id not in present]
    changed = sum(file.hash != probes[path].hash for path, file in files.items())
    if files or not all(file.missing for file in gone):
        pictures = find_copies(project, (probes[path] for path in files), progress)
        with project.noting() as connection:
            if project.history.revisions["images"] != revision:  # by an import or undo meanwhile
                raise _Overtaken
            store_pictures(connection, pictures)
            update_files(connection, files, probes, by_import=False)
            mark_missing(connection, (file.id for file in gone))
            if changed:
                derive_families(connection, progress)
                settle_sides(connection)
    if present and str(project.folder) not in setting(project, "homes"):
        # Only a hint, which must not stop a project from opening.
        with suppress(DtguiError), project.editing(None) as connection:
            note_home(project, connection)
    return FileCheck(sum(not file.removed for file in gone), changed)


def probe_files(
    project: Project, places: Mapping[str, Path], progress: Progress
) -> tuple[dict[str, Probe], dict[str, str]]:
    """The files that are whole images, and why each of the others is not."""
    probes, failures = {}, {}
    with closing(ordered_map(lambda place: probe(project, place), places.values())) as results:
        for done, (path, result) in enumerate(zip(places, results, strict=True)):
            progress(Step("Reading images", done, len(places)))
            if isinstance(result, ImageError):
                failures[path] = str(result)
            else:
                probes[path] = result
    return probes, failures

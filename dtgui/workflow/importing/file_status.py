"""Keeping up with image files that were changed, deleted or moved behind the project's back."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.files import find_copies, known_files, store_files
from dtgui.project.content.probe import Probe, probe, stamp
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.settings import note_home, setting
from dtgui.project.sql import IN_IDS, id_list


@dataclass(frozen=True, slots=True)
class FileCheck:
    missing: int
    changed: int


def check_files(project: Project, progress: Progress = silent) -> FileCheck:
    """Mark files that are gone or unreadable, and take in the new content of changed ones."""
    known = {path: file for path, file in known_files(project).items() if not file.removed}
    gone, due = set(), {}
    for done, (path, file) in enumerate(known.items()):
        if done % 500 == 0:
            progress(Step("Checking files", done, len(known)))
        place = project.locate(path)
        if (found := stamp(place)) is None:
            gone.add(path)
        elif found != (file.size, file.modified) or file.missing:
            due[path] = place
    probes, failures = probe_files(project, due, progress)
    gone |= failures.keys()
    newly_gone = [known[path].id for path in gone if not known[path].missing]
    if probes or newly_gone:
        copies = find_copies(project, probes, progress)
        with project.noting() as connection:
            store_files(connection, probes, copies, progress)
            connection.execute(
                f"UPDATE images SET missing = 1 WHERE id {IN_IDS}", (id_list(newly_gone),)
            )
            settle_sides(connection)
    if len(gone) < len(known) and str(project.folder) not in setting(project, "homes"):
        # Only a hint, which must not stop a project from opening.
        with suppress(DtguiError), project.editing(None) as connection:
            note_home(project, connection)
    return FileCheck(len(gone), sum(one.hash != known[path].hash for path, one in probes.items()))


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

"""Keeping up with image files that were changed, deleted or moved behind the project's back."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import find_copies, store_pictures
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import KnownFile, files_where, mark_missing, update_files
from dtgui.project.content.probe import Probe, probe, stamp
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import note_home, setting
from dtgui.project.sql import IN_IDS, id_list
from dtgui.workflow.importing.files.matching import match_files

ALWAYS_CHECKED = 100_000  # images
_AT_ONCE = 5000

Found = TypeVar("Found", bound=tuple[int, float])  # an image's id, and its score
_Stamp = tuple[int, str, int, int, bool]  # id, path, size, time of change, and whether missing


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


def checked_search(
    project: Project, search: Callable[[], list[list[Found]]], check: Callable[[], object]
) -> list[list[Found]]:
    """The answers of `search`, none of which names a file that has changed or gone.

    `check` looks at every file. In a large project that takes longer than the search, so there it
    is called only if a file that was found is not as it was.
    """
    with project.reading() as connection:
        query = f"SELECT 1 FROM images WHERE removed = 0 LIMIT 1 OFFSET {ALWAYS_CHECKED}"
        large = connection.execute(query).fetchone()
    if large:
        answers = search()
        found = id_list(hit[0] for hits in answers for hit in hits)
        if not _not_in_place(project, _stamps(project, f"id {IN_IDS}", found)):
            return answers
    check()
    return search()


def _check(project: Project, progress: Progress) -> FileCheck:
    revision = project.history.revisions["images"]
    suspects, any_in_place = _suspects(project, progress)
    ids = {file.id for file in suspects}
    due = {one.path: place for one in suspects if stamp(place := project.locate(one.path))}
    for file in files_where(project, f"{LISTED} AND path {IN_IDS}", due):
        if file.id not in ids:  # a missing image has lost its path to this one
            due.pop(file.path, None)
    probes, _ = probe_files(project, due, progress)
    files = match_files(project, probes, lambda _: False).files if probes else {}
    files = {path: one for path, one in files.items() if one.id in ids or one.dropped}
    found = {file.id for file in files.values()}
    gone = [file for file in suspects if file.id not in found]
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
    if (any_in_place or found) and str(project.folder) not in setting(project, "homes"):
        # Only a hint, which must not stop a project from opening.
        with suppress(DtguiError), project.editing(None) as connection:
            note_home(project, connection)
    return FileCheck(sum(not file.removed for file in gone), changed)


def _suspects(project: Project, progress: Progress) -> tuple[list[KnownFile], bool]:
    """The files that are not as they were last seen, and whether there are any others."""
    ids: list[int] = []
    with project.reading() as connection:
        (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM images").fetchone()
    listed = 0
    for start in range(0, last, _AT_ONCE):
        progress(Step("Checking files", start, last))
        stamps = _stamps(project, "id > ? AND id <= ?", start, start + _AT_ONCE)
        ids += _not_in_place(project, stamps)
        listed += len(stamps)
    return files_where(project, f"id {IN_IDS}", ids), listed > len(ids)


def _stamps(project: Project, condition: str, *values: object) -> list[_Stamp]:
    query = f"SELECT id, path, size, modified, missing FROM images WHERE {LISTED} AND {condition}"
    with project.reading() as connection:
        return connection.execute(query, values).fetchall()


def _not_in_place(project: Project, stamps: list[_Stamp]) -> list[int]:
    return [
        image
        for image, path, size, modified, missing in stamps
        if missing or stamp(project.place(path)) != (size, modified)
    ]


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

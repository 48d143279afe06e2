"""Keeping up with image files that were changed, deleted or moved behind the project's back."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from typing import TypeVar

from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import (
    Probe,
    content_hash,
    find_copies,
    probe,
    stamp,
    store_pictures,
)
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import (
    KnownFile,
    files_where,
    known_files,
    mark_missing,
    move_files,
    update_files,
)
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import note_home, setting
from dtgui.project.sql import IN_IDS, id_list
from dtgui.wording import counted
from dtgui.workflow.importing.matching import Pairing, match_files
from dtgui.workflow.index.embedding_files import image_files_in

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


# Finding missing images again, by their content.


def relink(
    project: Project, folder: Path | None = None, progress: Progress = silent
) -> tuple[int, int]:
    """Look under `folder` or, without one, where the images were before the project moved.

    Returns how many were found, and how many are still missing.
    """
    project.require_writable()
    if folder is not None and not folder.is_dir():
        raise DtguiError(f"{folder} is not a folder.")
    check_files(project, progress)
    lost = files_where(project, f"missing AND {LISTED}")
    missing = sum(not file.removed for file in lost)
    if not missing:
        return 0, 0
    places = image_files_in(folder, progress) if folder else _former_places(project, lost)
    candidates = {project.stored_path(place): place for place in places}
    taken = known_files(project, candidates)
    moves = _matches(lost, {at: one for at, one in candidates.items() if at not in taken}, progress)
    found = sum(file.id in moves and not file.removed for file in lost)
    if not found:
        where = f"under {folder}" if folder else "where they were last seen"
        raise DtguiError(f"None of the missing images is {where}. Nothing was changed.")
    with project.editing(f"Relink {counted(found, 'image')}") as edit:
        move_files(project, edit, moves)
        note_home(project, edit)
    return found, missing - found


def _former_places(project: Project, lost: list[KnownFile]) -> list[Path]:
    return [
        Path(normpath(Path(home, one.path))) for home in setting(project, "homes") for one in lost
    ]


def _matches(
    lost: list[KnownFile], candidates: dict[str, Path], progress: Progress
) -> dict[int, str]:
    sizes = {file.size for file in lost}
    hashes = {}
    for done, (path, place) in enumerate(candidates.items()):
        progress(Step("Comparing files", done, len(candidates)))
        if (found := stamp(place)) and found[0] in sizes:
            with suppress(OSError):
                hashes[path] = content_hash(place)
    pairing = Pairing(hashes, lost)
    pairing.pair_by_content(lambda file: file.hash)
    return {file.id: path for path, file in pairing.found.items()}

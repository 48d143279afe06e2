"""Keeping up with image files that were changed, deleted or moved behind the project's back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from posixpath import basename
from typing import TypeVar

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.project.content.copies import store_pictures
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import (
    KnownFile,
    Probe,
    files_by_id,
    has_more_images_than,
    is_untouched,
    known_files,
    mark_missing,
    missing_files,
    stamp,
    touched_files,
    update_files,
)
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.settings import note_home, setting
from dtgui.wording import counted
from dtgui.workflow.importing.matching import Pairing, match_files, probe_files
from dtgui.workflow.index.embedding_files import image_files_in

ALWAYS_CHECKED = 100_000  # images
_MOST_STRANGERS = 1000  # files that relinking decodes on the off chance, beyond one for each image

Found = TypeVar("Found", bound=tuple[int, float])  # an image's id, and its score


@dataclass(frozen=True, slots=True)
class FileCheck:
    missing: int
    changed: int


class _Overtaken(Exception):
    pass


def check_files(project: Project, progress: Progress = silent) -> FileCheck:
    """Mark the images whose file is gone, broken or another picture now, and take in retouches."""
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
    if has_more_images_than(project, ALWAYS_CHECKED):
        answers = search()
        found = files_by_id(project, {hit[0] for hits in answers for hit in hits})
        if all(is_untouched(project, file) for file in found):
            return answers
    check()
    return search()


def _check(project: Project, progress: Progress) -> FileCheck:
    revision = project.history.revisions["images"]
    suspects, any_in_place = touched_files(project, progress)
    ids = {file.id for file in suspects}
    due = {one.path: place for one in suspects if stamp(place := project.locate(one.path))}
    for path, file in known_files(project, due).items():
        if file.id not in ids:  # a missing image has lost its path to this one
            del due[path]
    probes, _ = probe_files(project, due, progress)
    files, _, pictures = match_files(project, probes, lambda _: False, progress)
    files = {path: one for path, one in files.items() if one.id in ids or one.dropped}
    found = {file.id for file in files.values()}
    gone = [file for file in suspects if file.id not in found]
    changed = sum(file.hash != probes[path].hash for path, file in files.items())
    if files or not all(file.missing for file in gone):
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


# Finding missing images again, by their pictures.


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
    lost = missing_files(project)
    missing = sum(not file.removed for file in lost)
    if not missing:
        return 0, 0
    places = image_files_in(folder, progress) if folder else _former_places(project, lost)
    candidates = {project.stored_path(place): place for place in places}
    taken = known_files(project, candidates)
    candidates = {path: place for path, place in candidates.items() if path not in taken}
    sizes, names = {file.size for file in lost}, {basename(file.path) for file in lost}
    likely = {
        path: place
        for path, place in candidates.items()
        if (seen := stamp(place)) and (seen[0] in sizes or place.name in names)
    }
    others = {path: place for path, place in candidates.items() if path not in likely}
    pairing, probes = Pairing({}, lost), dict[str, Probe]()
    for due in (likely, others if len(others) <= len(lost) + _MOST_STRANGERS else {}):
        if pairing.loose:
            probes |= probe_files(project, due, progress)[0]
            pairing.unknown = {path: probes[path].hash for path in due if path in probes}
            pairing.pair_by_picture(lambda file: file.hash)
    found = sum(not file.removed for file in pairing.found.values())
    if not found:
        where = f"under {folder}" if folder else "where they were last seen"
        raise DtguiError(f"None of the missing images is {where}. Nothing was changed.")
    with project.editing(f"Relink {counted(found, 'image')}") as edit:
        update_files(edit, pairing.found, probes, by_import=False)
        note_home(project, edit)
    return found, missing - found


def _former_places(project: Project, lost: list[KnownFile]) -> list[Path]:
    return [
        Path(normpath(Path(home, one.path))) for home in setting(project, "homes") for one in lost
    ]

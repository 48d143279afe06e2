"""Finding missing images again, by their content."""

from contextlib import suppress
from os.path import normpath
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.files import KnownFile, files_where, known_files, move_files
from dtgui.project.content.probe import content_hash, stamp
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import note_home, setting
from dtgui.wording import counted
from dtgui.workflow.importing.files.file_status import check_files
from dtgui.workflow.importing.files.matching import Pairing
from dtgui.workflow.index.embedding_files import image_files_in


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

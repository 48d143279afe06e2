"""Finding missing images again, by their content."""

from collections.abc import Collection
from contextlib import suppress
from os.path import normpath
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.files import KnownFile, known_files, move_files
from dtgui.project.content.probe import content_hash, stamp
from dtgui.project.project import Project
from dtgui.project.settings import note_home, setting
from dtgui.wording import counted
from dtgui.workflow.importing.file_status import check_files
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
    known = known_files(project)
    lost = {path: file for path, file in known.items() if stamp(project.locate(path)) is None}
    missing = sum(file.missing and not file.removed for file in known.values())
    if not missing:
        return 0, 0
    places = image_files_in(folder, progress) if folder else _former_places(project, lost)
    candidates = {project.stored_path(place): place for place in places}
    moves = _matches(
        lost, {p: place for p, place in candidates.items() if p not in known}, progress
    )
    found = sum(not lost[path].removed for path in moves)
    if not found:
        where = f"under {folder}" if folder else "where they were last seen"
        raise DtguiError(f"None of the missing images is {where}. Nothing was changed.")
    with project.editing(f"Relink {counted(found, 'image')}") as edit:
        move_files(project, edit, moves)
        note_home(project, edit)
    return found, missing - found


def _former_places(project: Project, lost: Collection[str]) -> list[Path]:
    return [Path(normpath(Path(home, path))) for home in setting(project, "homes") for path in lost]


def _matches(
    lost: dict[str, KnownFile], candidates: dict[str, Path], progress: Progress
) -> dict[str, str]:
    sizes = {file.size for file in lost.values()}
    by_hash: dict[str, list[str]] = {}
    for done, (path, place) in enumerate(candidates.items()):
        progress(Step("Comparing files", done, len(candidates)))
        if (found := stamp(place)) and found[0] in sizes:
            with suppress(OSError):
                by_hash.setdefault(content_hash(place), []).append(path)
    moves = {}
    for path, file in lost.items():
        if twins := by_hash.get(file.hash):
            # Among identical copies, each takes the one whose path is most like its own.
            own = set(path.split("/"))
            moves[path] = max(twins, key=lambda twin: len(own.intersection(twin.split("/"))))
            twins.remove(moves[path])
    return moves

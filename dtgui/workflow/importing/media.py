"""Images that came inside another file, and so need a home in the project.

No file in `media/` is ever overwritten, so that a cancelled or undone import finds the old one.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from dtgui.errors import DtguiError, cause_of
from dtgui.progress import Progress, Step
from dtgui.project.content.files import MEDIA, checksum, known_files, unpacked_files
from dtgui.project.project import Project


def unpack_folder(project: Project) -> Path:
    return project.work_folder / "incoming"


def discard_unpacked(project: Project) -> None:
    shutil.rmtree(unpack_folder(project), ignore_errors=True)


def in_media(stored_path: str) -> bool:
    return stored_path.startswith(f"{MEDIA}/")


def unpacked_images(project: Project) -> set[int]:
    return {file.id for file in unpacked_files(project)}


def member_name(stored_path: str) -> str:
    """An unpacked image's path inside its archive."""
    return stored_path.split("/", 2)[-1]


def find_homes(project: Project, images: Iterable[Path], progress: Progress) -> dict[Path, Path]:
    """Where each of those that were unpacked belongs. A home that exists has the same content."""
    incoming = unpack_folder(project).resolve()
    prefix = str(incoming)
    unpacked = list(dict.fromkeys(image for image in images if str(image).startswith(prefix)))
    homes = {}
    for done, image in enumerate(unpacked):
        progress(Step("Checking unpacked images", done, len(unpacked)))
        folder, *member = image.relative_to(incoming).parts
        home = project.folder.joinpath(MEDIA, folder, *member)
        with suppress(OSError):  # it is then reported as a missing image
            while home.exists() and checksum(home) != (digest := checksum(image)):
                folder += f"-{digest[:8]}"
                home = project.folder.joinpath(MEDIA, folder, *member)
        homes[image] = home
    return homes


@contextmanager
def moving_in(project: Project) -> Iterator[list[Path]]:
    """Yields a list for `move_in`. If the block fails, the files that no image has are deleted."""
    moved: list[Path] = []
    try:
        yield moved
    except BaseException:
        stored = known_files(project, map(project.stored_path, moved)) if moved else {}
        for home in moved:
            if project.stored_path(home) not in stored:
                with suppress(OSError):
                    home.unlink()
        raise


def move_in(homes: Mapping[Path, Path], moved: list[Path], progress: Progress) -> None:
    for done, (image, home) in enumerate(homes.items()):
        progress(Step("Storing unpacked images", done, len(homes)))
        try:
            if not home.exists():
                home.parent.mkdir(parents=True, exist_ok=True)
                moved.append(home)
                shutil.move(image, home)
        except OSError as error:
            raise DtguiError(f"Cannot write {home}: {cause_of(error)}.") from error

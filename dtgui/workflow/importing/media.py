"""Images that came inside another file, and so need a home in the project."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.content.files import known_files
from dtgui.project.content.probe import content_hash
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import Record

MEDIA = "media"


def unpack_folder(project: Project) -> Path:
    return project.cache / "incoming"


def discard_unpacked(project: Project) -> None:
    shutil.rmtree(unpack_folder(project), ignore_errors=True)


@contextmanager
def housed(
    project: Project, records: Sequence[Record], progress: Progress
) -> Iterator[list[Record]]:
    """Move unpacked images out of the cache. Those that the block does not add are deleted."""
    incoming = unpack_folder(project).resolve()
    prefix, homes, new = str(incoming), dict[Path, Path](), []
    try:
        for done, record in enumerate(records):
            image = record.image
            if image and str(image).startswith(prefix) and image not in homes:
                progress(Step("Storing unpacked images", done, len(records)))
                homes[image] = _home(project, image.relative_to(incoming), image, record.source)
                if not homes[image].exists():
                    new.append(homes[image])
                if not (homes[image].exists() and _same(image, homes[image])):
                    _move(image, homes[image])
        yield [
            replace(one, image=homes[one.image]) if one.image in homes else one for one in records
        ]
    finally:
        discard_unpacked(project)
        added = known_files(project) if new else {}
        for path in new:
            if project.stored_path(path) not in added:
                with suppress(OSError):
                    path.unlink()


def _home(project: Project, name: Path, image: Path, source: Path) -> Path:
    """Only the source that an image came from may replace it: two archives can share a name."""
    home = project.folder / MEDIA / name
    others = (
        project.folder.joinpath(MEDIA, f"{name.parts[0]}-{number}", *name.parts[1:])
        for number in count(2)
    )
    while home.exists() and not (_came_from(project, home, source) or _same(image, home)):
        home = next(others)
    return home


def _same(image: Path, home: Path) -> bool:
    try:
        return content_hash(image) == content_hash(home)
    except OSError:
        return False


def _came_from(project: Project, image: Path, source: Path) -> bool:
    with project.reading() as connection:
        found = connection.execute(
            "SELECT 1 FROM images JOIN readings ON image = id WHERE path = ? AND source = ?",
            [storable(project.stored_path(path)) for path in (image, source)],
        )
        return found.fetchone() is not None


def _move(image: Path, home: Path) -> None:
    try:
        home.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # it is then reported as a missing image
            shutil.move(image, home)
    except OSError as error:
        raise DtguiError(f"Cannot write {home}: {error.strerror}.") from error

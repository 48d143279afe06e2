"""Noticing that the sources have new or changed files, without reading any.

The cache keeps a digest of the path, and one of the size and time, of each file that imports met.
It marks the text files that tables name in the same way, as the project stores only their words.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.files import known_files, skipped_files, stamp
from dtgui.project.imported import images_by_source
from dtgui.project.project import Project
from dtgui.sources.finding import FolderListing, fold, is_image_name, walk
from dtgui.sources.formats import reader_for
from dtgui.sources.photos.sidecars import shown_by
from dtgui.workflow.importing.past_imports import past_imports

_FILE = "files-met.bin"


class SourceChanges(NamedTuple):
    new_images: int
    changed_files: int  # images, and new or changed files that speak of them


def notice_changes(project: Project, progress: Progress = silent) -> SourceChanges:
    """What has come or changed since the last import, in the files and folders that it read."""
    met, changed, strangers = _met(project), 0, []
    for file in dict.fromkeys(_source_files(project, progress)):
        path = project.stored_path(file)
        if (last_seen := met.get(_digest(path))) is None:
            strangers.append(path)
        else:
            changed += last_seen != _digest(stamp(file))
    if not strangers:
        return SourceChanges(0, changed)
    # The cache may have been deleted, or be from before it kept this list.
    images = known_files(project, strangers)
    with project.reading() as connection:
        read = images_by_source(connection).keys() | {row[2] for row in skipped_files(project)}
    changed += sum(stamp(project.place(at)) != (f.size, f.modified) for at, f in images.items())
    unknown = [path for path in strangers if path not in images and path not in read]
    new = sum(map(is_image_name, unknown))
    return SourceChanges(new, changed + (len(unknown) - new if met else 0))


def note_met(project: Project, files: Iterable[Path]) -> None:
    """These files, as they are now, hold nothing new for the project."""
    _add(project, {_digest(project.stored_path(file)): _digest(stamp(file)) for file in files})


def note_quoted(project: Project, files: Collection[Path]) -> None:
    if files:
        _add(project, {_as_quoted(project, file): 0 for file in files})


def is_quoted(project: Project, file: Path) -> bool:
    """Whether a table's cell has named this file for its text."""
    return _as_quoted(project, file) in _met(project)


def _as_quoted(project: Project, file: Path) -> int:
    return _digest(("quoted", fold(project.stored_path(file.resolve()))))


def _add(project: Project, now: dict[int, int]) -> None:
    with suppress(OSError, DtguiError):  # they are then offered once more
        project.cache.mkdir(exist_ok=True)
        with replacing(project.cache / _FILE) as stream:
            stream.write(np.array([*(_met(project) | now).items()], np.uint64).tobytes())


def _met(project: Project) -> dict[int, int]:
    try:
        digests = np.fromfile(project.cache / _FILE, np.uint64).tolist()
        return dict(zip(digests[::2], digests[1::2], strict=True))
    except (OSError, ValueError):
        return {}


def _source_files(project: Project, progress: Progress) -> Iterator[Path]:
    step = Step("Looking for new files")
    for root in dict.fromkeys(path for paths in past_imports(project) for path in paths):
        if root.is_file():
            yield root
        for folder, names in walk(root, lambda: progress(step)) if root.is_dir() else ():
            listing = FolderListing(folder, names, ())
            files = (folder / name for name in names if is_image_name(name) or reader_for(name))
            yield from (file for file in files if shown_by(file, listing) == file)


def _digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(str(value)), digest_size=8).digest())

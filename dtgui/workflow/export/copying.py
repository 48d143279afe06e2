"""Copying image files to a folder, or to a folder for each category. Nothing is overwritten."""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, cause_of
from dtgui.long_paths import reachable
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import ImageRow, image_rows
from dtgui.project.content.label_groups import LabelGroup
from dtgui.project.content.scope import scope_ids
from dtgui.project.project import Project
from dtgui.sources.finding import fold

UNLABELLED = "Unlabelled"
# What Windows refuses counts everywhere, as the folder may be on a stick or a share.
_UNSAFE = re.compile(r'[\0-\x1f<>:"/\\|?*]|^\.|[. ]$')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")
_LONGEST_BYTES = 200


@dataclass(frozen=True, slots=True)
class FileCopy:
    image: Path
    target: Path
    outcome: Literal["copied", "present", "skipped"]  # present: that very file was there already
    note: str = ""

    def as_json(self) -> dict[str, str]:
        return {name: str(getattr(self, name)) for name in self.__slots__}


def copy_images(
    project: Project,
    images: Sequence[int] | None,
    folder: Path,
    group: LabelGroup | None = None,
    progress: Progress = silent,
) -> Iterator[FileCopy]:
    """Copy these images, or all, one at a time as the result is read.

    With a group, each goes into the subfolder of every category that it has there.
    """
    ids = scope_ids(project) if images is None else images
    if any(folder.resolve().is_relative_to(own) for own in project.own_folders):
        raise DtguiError(f"{folder} is the project's own. Copy to another folder.")
    subfolders = _subfolders(project, group) if group else {}
    _make(folder)
    for done, row in enumerate(image_rows(project, ids)):
        progress(Step("Copying images", done, len(ids)))
        names = [subfolders[one] for one in row.categories if one in subfolders]
        for name in (names or [UNLABELLED]) if group else [""]:
            yield _copy(project.locate(row.path), row, folder / name)


def _subfolders(project: Project, group: LabelGroup) -> dict[int, str]:
    """Two categories never share one, and the older keeps the plain name."""
    taken, names = {fold(UNLABELLED)}, {}
    for category in sorted(list_categories(project, group.id), key=lambda one: one.id):
        safe = _safe(category.name)
        tries = (f"{safe} ({number})" if number > 1 else safe for number in count(1))
        names[category.id] = next(name for name in tries if fold(name) not in taken)
        taken.add(fold(names[category.id]))
    return names


def _safe(name: str) -> str:
    name = _UNSAFE.sub("_", name.encode()[:_LONGEST_BYTES].decode(errors="ignore"))
    return f"_{name}" if _DEVICE.match(name) else name


def _copy(image: Path, row: ImageRow, folder: Path) -> FileCopy:
    """A copy that cannot be written stops the work: the next would fail too."""
    try:
        source = reachable(image).open("rb")
    except OSError as error:
        return FileCopy(image, folder / image.name, "skipped", f"{cause_of(error)}.")
    with source:
        for target in _targets(image, row, folder):
            if not os.path.lexists(reachable(target)):
                break
            with suppress(OSError):
                if filecmp.cmp(reachable(image), reachable(target), shallow=False):
                    return FileCopy(image, target, "present")
        _make(folder)
        with replacing(reachable(target), draft=row.hash[:12]) as stream:
            shutil.copyfileobj(source, stream)
    with suppress(OSError):  # photo managers sort by this date
        status = reachable(image).stat()
        os.utime(reachable(target), ns=(status.st_atime_ns, status.st_mtime_ns))
    note = "" if target.name == image.name else f"Another file is called {image.name}."
    return FileCopy(image, target, "copied", note)


def _targets(image: Path, row: ImageRow, folder: Path) -> Iterator[Path]:
    """A second name comes from the content, so copying again finds the copy that is there."""
    yield folder / image.name
    stem = f"{_safe(image.stem)} {row.hash[:8]}"
    yield folder / f"{stem}{image.suffix}"
    yield from (folder / f"{stem} ({number}){image.suffix}" for number in count(2))


def _make(folder: Path) -> None:
    try:
        reachable(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DtguiError(f"Cannot make the folder {folder}: {cause_of(error)}.") from error

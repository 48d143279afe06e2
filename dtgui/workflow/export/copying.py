"""Copying image files to a folder, or to a folder for each category, with or without labels.

The project knows the copies that it made. Only those are ever moved or replaced, and none that the
user has changed since is replaced or deleted.
"""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from posixpath import basename
from typing import Literal, NamedTuple

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, cause_of
from dtgui.imaging.decode import MAX_FILE_BYTES, RAW_SUFFIXES, ImageError
from dtgui.imaging.placement import is_retouched
from dtgui.long_paths import reachable
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.conditions import Label
from dtgui.project.content.files import checksum, files_showing, identify
from dtgui.project.content.label_groups import LabelGroup, choose_group
from dtgui.project.content.scope import Scope
from dtgui.project.project import Project
from dtgui.project.written import Copy, Written, written_by
from dtgui.sources.decoding import SourceError, file_size
from dtgui.sources.finding import fold
from dtgui.sources.photos.containers import with_xmp
from dtgui.sources.photos.mirror import for_inside
from dtgui.sources.photos.older_fields import without_outdated
from dtgui.sources.photos.sidecars import sidecars_of
from dtgui.sources.photos.xmp_editing import edited
from dtgui.sources.storing import portable_name
from dtgui.workflow.export.sidecars import (
    LabelChoice,
    Labelled,
    PhotoLabels,
    checked_ids,
    library_around,
    long_name,
    read_sidecar,
    reason_of,
)

UNLABELLED = "Unlabelled"
_LONGEST_BYTES = 200
_STAGE = "Copying images"


@dataclass(frozen=True, slots=True)
class FileCopy:
    image: Path
    target: Path
    # Present: that very file was there already. The three before it happen to earlier copies.
    outcome: Literal["copied", "updated", "moved", "removed", "present", "skipped"]
    note: str = ""
    predicted: int = 0  # how many of its labels are predictions that nobody has confirmed

    def as_json(self) -> dict[str, object]:
        values = {name: getattr(self, name) for name in self.__slots__}
        return values | {"image": str(self.image), "target": str(self.target)}


def copy_images(
    project: Project,
    scope: Scope,
    folder: Path,
    group: LabelGroup | None = None,
    labels: LabelChoice | None = None,
    progress: Progress = silent,
) -> Iterator[FileCopy]:
    """Copy these images, one at a time as the result is read.

    With a group, each goes into the subfolder of every category that it has there. With `labels`,
    each holds what its sidecar would. A copy that cannot be written stops the work.
    """
    if any(folder.resolve().is_relative_to(own) for own in project.own_folders):
        raise DtguiError(f"{folder} is the project's own. Copy to another folder.")
    if library := library_around(folder):
        raise DtguiError(f"{library} belongs to another program. Copy to another folder.")
    ids = checked_ids(project, scope, progress)
    _make(folder)
    with written_by(project, adding=True) as written:
        written.follow(folder)
        images = PhotoLabels(project, labels or LabelChoice(), written)
        copier = _Copier(images, written, folder, group, scope, with_labels=labels is not None)
        for one in images.of(ids, _STAGE, progress):
            yield from copier.copy(one)
        for one in images.of(copier.others(), "Checking earlier copies", progress):
            yield from copier.tidy(one)


def folder_group(project: Project, by_category: bool, name: str | None) -> LabelGroup | None:
    """The group whose categories make the subfolders, if any are asked for."""
    if not by_category and name is None:
        return None
    if group := choose_group(project, name):
        return group
    raise DtguiError(f"{project.name} has no categories to make folders for.")


class _Content(NamedTuple):
    image: bytes
    sidecar: bytes | None = None
    predicted: int = 0
    note: str = ""

    @property
    def digest(self) -> str:
        found = hashlib.sha256(self.image)
        found.update(self.sidecar or b"")
        return found.hexdigest()[:32]


class _Copier:
    def __init__(
        self,
        images: PhotoLabels,
        written: Written,
        folder: Path,
        group: LabelGroup | None,
        scope: Scope,
        with_labels: bool,
    ) -> None:
        self._images, self._written, self._with_labels = images, written, with_labels
        self._folder, self._layout = folder, group.id if group else 0
        self._subfolders = _subfolders(images.project, group) if group else {}
        asked = (one for one in scope.conditions if isinstance(one, Label) and not one.negated)
        self._reasons = sorted(sorted(one.categories) for one in asked if one.categories)
        self._earlier: dict[int, list[Copy]] = defaultdict(list)
        for copy in written.copies(folder) or self._from_before_format_3():
            if copy.layout == self._layout:
                self._earlier[copy.image].append(copy)

    def copy(self, one: Labelled) -> Iterator[FileCopy]:
        names, copies = self._folders_of(one), self._still_there(one)
        moved, gone = self._sort(one, copies, names)
        yield from gone
        try:
            content = self._content(one, one.file)
        except (DtguiError, OSError) as error:
            target = self._folder / names[0] / one.file.name
            yield FileCopy(one.file, target, "skipped", reason_of(error))
            return
        for number, name in enumerate(names):
            own = [c for c in copies if _subfolder(c) == name and c.picture == one.row.hash]
            done = self._renew(one, own[0], content) if own else self._add(one, name, content)
            if own and own[0] in moved:
                done = replace(done, outcome="moved")
            yield replace(done, predicted=0 if number else content.predicted)
        for copy in copies:  # those from before a retouch stay, but not with their old labels
            if copy.picture != one.row.hash:
                done = self._renew(one, copy, content)
                if copy in moved or done.outcome != "present":
                    yield replace(done, outcome="moved") if copy in moved else done

    def others(self) -> list[int]:
        """The images that were copied here before, and have not been now."""
        return sorted(self._earlier) if self._layout or self._reasons else []

    def tidy(self, one: Labelled) -> Iterator[FileCopy]:
        """Take an image's earlier copies out of the folders of labels that it has lost."""
        if not all(set(one.row.categories).intersection(any_of) for any_of in self._reasons):
            for copy in list(self._earlier[one.row.id]):
                if copy.reason == json.dumps(self._reasons) and self._is_spare(one, copy):
                    self._earlier[one.row.id].remove(copy)
                    yield self._remove(one, copy)
        names, copies = self._folders_of(one), self._earlier[one.row.id]
        if any(_subfolder(copy) not in names for copy in copies):
            moved, gone = self._sort(one, copies := self._still_there(one), names)
            yield from gone
            for copy in moved:
                with suppress(SourceError, OSError):
                    self._renew(one, copy, self._content(one, one.file))
                yield FileCopy(one.file, self._folder / copy.path, "moved")

    def _from_before_format_3(self) -> list[Copy]:
        """Copies were not recorded then. But a picture's hash was its file's, and so a copy's."""
        project, copies = self._images.project, []
        names = (*self._subfolders.values(), UNLABELLED) if self._layout else ()
        for name in names if project.former_id in self._written.author.former_ids else ():
            for file in filter(Path.is_file, (self._folder / name).glob("*")):
                with suppress(OSError):
                    images = files_showing(project, [digest := checksum(file)])
                    images.sort(key=lambda one: basename(one.path) != file.name)
                    if images and project.stored_path(file) not in (one.path for one in images):
                        path = f"{name}/{file.name}"
                        copies.append(Copy(path, images[0].id, digest, digest, self._layout, "[]"))
                        self._written.note_copy(self._folder, copies[-1])
        return copies

    def _folders_of(self, one: Labelled) -> list[str]:
        names = [self._subfolders[key] for key in one.row.categories if key in self._subfolders]
        return (names or [UNLABELLED]) if self._layout else [""]

    def _still_there(self, one: Labelled) -> list[Copy]:
        """A file is the user's once it shows another picture, or has taken its original's place."""
        found = []
        for copy in self._earlier.pop(one.row.id, ()):
            file = self._folder / copy.path
            if file.resolve() != one.file.resolve() and (
                self._is_untouched(copy) or _same_picture(file, one.file)
            ):
                found.append(copy)
            else:
                self._written.forget_copy(self._folder, copy)
        return found

    def _sort(
        self, one: Labelled, copies: list[Copy], names: list[str]
    ) -> tuple[list[Copy], list[FileCopy]]:
        """Leave `copies` in the right folders. Returns those that moved, and the ones removed."""
        moved, removed = [], []
        for copy in [copy for copy in copies if _subfolder(copy) not in names]:
            copies.remove(copy)
            free = [name for name in names if name not in map(_subfolder, copies)]
            if not free and self._is_spare(one, copy):
                removed.append(self._remove(one, copy))
            else:
                moved.append(self._move(one, copy, (free or names)[0]))
                copies.append(moved[-1])
        return moved, removed

    def _add(self, one: Labelled, name: str, content: _Content) -> FileCopy:
        for target in _targets(one, self._folder / name):
            if self._is_free(target, content.sidecar is not None):
                break
            with suppress(SourceError, OSError):
                there = _read(target)
                if there.image == content.image and content.sidecar in (None, there.sidecar):
                    return FileCopy(one.file, target, "present")
        path = target.relative_to(self._folder).as_posix()
        copy = Copy(path, one.row.id, one.row.hash, "", self._layout, json.dumps(self._reasons))
        self._written.note_copy(self._folder, copy._replace(content=content.digest))
        _write(target, content, one)
        with suppress(OSError):  # photo managers sort by this date
            status = reachable(one.file).stat()
            os.utime(reachable(target), ns=(status.st_atime_ns, status.st_mtime_ns))
        note = "" if target.name == one.file.name else f"Another file is called {one.file.name}."
        return FileCopy(one.file, target, "copied", f"{note} {content.note}".strip())

    def _renew(self, one: Labelled, copy: Copy, content: _Content) -> FileCopy:
        target = self._folder / copy.path
        there = _read(target)
        untouched = there.digest == copy.content
        replaceable = untouched and copy.picture == one.row.hash
        if not replaceable and there.digest != content.digest:
            try:  # what the user changed there stays, and only our labels are mended
                content = self._content(one, target)
            except SourceError as error:
                return FileCopy(one.file, target, "skipped", reason_of(error))
        if there.digest == content.digest or not (replaceable or self._with_labels):
            return FileCopy(one.file, target, "present")
        _write(target, content, one)
        if untouched:
            self._written.note_copy(self._folder, copy._replace(content=content.digest))
            if replaceable and there.sidecar and content.sidecar is None:
                reachable(_sidecar_beside(target)).unlink()
        return FileCopy(one.file, target, "updated", content.note)

    def _move(self, one: Labelled, copy: Copy, name: str) -> Copy:
        source = self._folder / copy.path
        target = next(path for path in _targets(one, self._folder / name) if self._is_free(path))
        moved = copy._replace(path=target.relative_to(self._folder).as_posix())
        self._written.note_copy(self._folder, moved)
        _make(target.parent)
        try:
            reachable(source).rename(reachable(target))
            if reachable(sidecar := _sidecar_beside(source)).exists():
                reachable(sidecar).rename(reachable(_sidecar_beside(target)))
        except OSError as error:
            raise DtguiError(f"Cannot move {source}: {cause_of(error)}.") from error
        self._forget(copy)
        return moved

    def _remove(self, one: Labelled, copy: Copy) -> FileCopy:
        target = self._folder / copy.path
        try:
            for path in (target, _sidecar_beside(target)):
                reachable(path).unlink(missing_ok=True)
        except OSError as error:
            raise DtguiError(f"Cannot remove {target}: {cause_of(error)}.") from error
        self._forget(copy)
        return FileCopy(one.file, target, "removed")

    def _forget(self, copy: Copy) -> None:
        self._written.forget_copy(self._folder, copy)
        if name := _subfolder(copy):
            with suppress(OSError):  # it goes only if it is empty
                reachable(self._folder / name).rmdir()

    def _is_untouched(self, copy: Copy) -> bool:
        try:
            return _read(self._folder / copy.path).digest == copy.content
        except (SourceError, OSError):
            return False

    def _is_spare(self, one: Labelled, copy: Copy) -> bool:
        """Whether nothing is lost with it."""
        has_original = copy.picture == one.row.hash and not one.row.missing
        is_original = (self._folder / copy.path).resolve() == one.file.resolve()
        return has_original and not is_original and self._is_untouched(copy)

    def _is_free(self, target: Path, with_sidecar: bool = True) -> bool:
        paths = (target, _sidecar_beside(target))[: 1 + with_sidecar]
        return not any(os.path.lexists(reachable(path)) for path in paths)

    def _content(self, one: Labelled, file: Path) -> _Content:
        """What a copy of the image's file, or of an earlier copy, should be."""
        if file == one.file and one.row.missing:
            raise SourceError("the image is missing")
        image = _read(file).image
        if not self._with_labels:
            return _Content(image)
        photo, beside = self._images.photo(file), _sidecar_beside(file)
        sidecars = [beside] if reachable(beside).is_file() else []
        if file == one.file:
            sidecars = sidecars_of(file, self._images.listing(file.parent))
        note, old, saved = "", None, None
        try:
            if sidecars:
                old, saved = read_sidecar(sidecars[0])
            elif file != one.file and photo.xmp:  # its keywords are inside, as is their record
                old, saved = photo.xmp.as_bytes(), photo.modified
            edit = edited(old, saved, photo, one.additions)
        except SourceError as error:
            if file != one.file:
                raise
            note = f"{sidecars[0].name} was left out: {error}."
            edit = edited(None, None, photo, one.additions)
        if edit.redundant and file == one.file:
            return _Content(image, note=note)
        predicted = one.count_predicted(edit)
        if file.suffix.lower() not in RAW_SUFFIXES and not (file != one.file and sidecars):
            try:
                packet = for_inside(edit.packet, photo).for_embedding()
                if labelled := with_xmp(without_outdated(image, file, photo, edit.packet), packet):
                    return _Content(labelled, None, predicted, note)
            except SourceError as error:
                note = f"{note} Its labels are in a sidecar, as {error}.".strip()
        return _Content(image, edit.packet.as_bytes(), predicted, note)


def _read(file: Path) -> _Content:
    file_size(file, MAX_FILE_BYTES)
    sidecar = reachable(_sidecar_beside(file))
    return _Content(
        reachable(file).read_bytes(), sidecar.read_bytes() if sidecar.is_file() else None
    )


def _write(target: Path, content: _Content, one: Labelled) -> None:
    _make(target.parent)
    for path, data in ((target, content.image), (_sidecar_beside(target), content.sidecar)):
        if data is not None:
            draft = f"{one.additions.project}{one.row.hash[:12]}"
            with replacing(reachable(path), draft) as stream:
                stream.write(data)


def _sidecar_beside(file: Path) -> Path:
    """Lightroom reads a raw file's sidecar, and only under the short name."""
    return file.with_suffix(".xmp") if file.suffix.lower() in RAW_SUFFIXES else long_name(file)


def _same_picture(copy: Path, original: Path) -> bool:
    try:
        return is_retouched(identify(original)[1], identify(copy)[1])
    except ImageError:
        return False


def _subfolder(copy: Copy) -> str:
    return copy.path.rpartition("/")[0]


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
    """What Windows refuses counts everywhere, as the folder may be on a stick or a share."""
    short = name.encode()[:_LONGEST_BYTES].decode(errors="ignore")
    return portable_name(re.sub(r"^\.", "_", short))


def _targets(one: Labelled, folder: Path) -> Iterator[Path]:
    """A second name comes from the picture, so copying again finds the copy that is there."""
    yield folder / one.file.name
    stem = f"{_safe(one.file.stem)} {one.row.hash[:8]}"
    yield folder / f"{stem}{one.file.suffix}"
    yield from (folder / f"{stem} ({number}){one.file.suffix}" for number in count(2))


def _make(folder: Path) -> None:
    try:
        reachable(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DtguiError(f"Cannot make the folder {folder}: {cause_of(error)}.") from error

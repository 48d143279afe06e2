"""Writing labels into XMP sidecars: the small files beside photos that photo managers read."""

import getpass
import os
import re
import stat
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from dtgui.atomic import replacing
from dtgui.batches import in_batches
from dtgui.errors import DtguiError
from dtgui.long_paths import reachable
from dtgui.permissions import can_write
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.choosing import ids_or_all
from dtgui.project.content.images import ImageRow, image_rows
from dtgui.project.content.label_groups import choose_group, keyword_group, list_groups
from dtgui.project.content.photos import ImportedKeywords, with_typed_text
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.project import Project
from dtgui.project.settings import setting
from dtgui.project.written import Written, written_by
from dtgui.sources import limits
from dtgui.sources.decoding import guess_encoding, is_unicode, read_bytes
from dtgui.sources.finding import FolderListing, is_image_name, list_folder
from dtgui.sources.photos.claims import Claims, digest, keyword_key
from dtgui.sources.photos.embedded import Photo
from dtgui.sources.photos.sidecars import pictures_like, raw_of, sidecars_of
from dtgui.sources.photos.xmp import OWNER
from dtgui.sources.photos.xmp_editing import Additions, Edit, edited
from dtgui.sources.record import LEVELS
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.importing.noticing import note_met

Outcome = Literal["created", "updated", "deleted", "unchanged", "skipped"]

# Folders that a program keeps as one document, and repairs or empties as it sees fit.
_LIBRARY = re.compile(
    r"(?i).+\.((migrated)?(photos?|ap)library|lrlibrary|lrdata|cocatalog|imovielibrary|fcpbundle)"
)
_LOCK_SECONDS = 30


@dataclass(frozen=True, slots=True)
class SidecarChange:
    image: Path
    sidecar: Path
    outcome: Outcome
    added: Sequence[str] = ()  # keywords, as group|category
    withdrawn: Sequence[str] = ()
    caption: str = ""  # one that the user typed, if it is written now
    restored: bool = False  # an existing sidecar has gained or renewed the photo's own metadata
    predicted: int = 0  # how many of its labels are predictions that nobody has confirmed
    note: str = ""  # why it was skipped, or has another name than was asked for

    def edits(self, plus: str, minus: str) -> list[str]:
        """In a few words each."""
        found = [*(minus + old for old in self.withdrawn), *(plus + new for new in self.added)]
        found += [f"{plus}caption “{self.caption}”"] if self.caption else []
        return found + ["the photo's own metadata"] * (self.restored and self.outcome == "updated")

    def as_json(self) -> dict[str, object]:
        values = {name: getattr(self, name) for name in self.__slots__}
        return values | {"image": str(self.image), "sidecar": str(self.sidecar)}


@dataclass(frozen=True, slots=True)
class LabelChoice:
    """Which labels are handed on. Those that were written before and are not chosen now, go."""

    groups: Collection[int] | None = None  # None is all
    confirmed_only: bool = False  # predictions that nobody has confirmed are left out


@dataclass(frozen=True, slots=True)
class SidecarOptions:
    labels: LabelChoice = field(default_factory=LabelChoice)
    lightroom_names: bool = False  # a new sidecar is `a.xmp`, and not `a.jpg.xmp`
    dry_run: bool = False


def write_sidecars(
    project: Project, scope: Scope, options: SidecarOptions, progress: Progress = silent
) -> Iterator[SidecarChange]:
    """Mend the sidecars of these images, one at a time as the result is read.

    An image that has no sidecar and needs none is not listed.
    """
    ids = sorted(checked_ids(project, scope, progress))
    stage = "Reading sidecars" if options.dry_run else "Writing sidecars"
    saved = []
    with written_by(project, adding=not options.dry_run) as written:
        labels = PhotoLabels(project, options.labels, written)
        for one in labels.of(ids, stage, progress):
            for number, change in enumerate(_mend_all(one, labels, options)):
                saved += [change.sidecar] if change.outcome in ("created", "updated") else []
                yield replace(change, predicted=0) if number else change  # they count once
    if saved and not options.dry_run:
        note_met(project, saved)


def choose_labels(
    project: Project, groups: str | Sequence[str] | None, confirmed_only: bool
) -> LabelChoice:
    """By the groups' names. Without any, all groups."""
    names = [groups] if isinstance(groups, str) else groups or ()
    chosen = [group.id for name in names if (group := choose_group(project, name))]
    return LabelChoice(chosen or None, confirmed_only)


def checked_ids(project: Project, scope: Scope, progress: Progress) -> list[int]:
    """After a look at the files, so that no label goes to a picture that took another's name."""
    check_files(project, progress)
    return ids_or_all(project, scope) or scope_ids(project)


def library_around(path: Path) -> str:
    """The name of another program's library that this lies in, if any."""
    return next(filter(_LIBRARY.fullmatch, Path(os.path.realpath(path)).parts), "")


class Labelled(NamedTuple):
    """An image, and what the project has to write for it."""

    row: ImageRow
    file: Path
    additions: Additions
    predicted: list[str]  # the keywords that nobody has confirmed

    def count_predicted(self, edit: Edit) -> int:
        return len(set(map(keyword_key, self.predicted)) & set(map(keyword_key, edit.shown)))


class PhotoLabels:
    """A project's labels, captions and corrected keywords, in the form that photos take them."""

    def __init__(self, project: Project, choice: LabelChoice, written: Written) -> None:
        self.project, self.written, self._choice = project, written, choice
        self.listing = lru_cache(maxsize=256)(folder_listing)
        chosen = choice.groups
        groups = {one.id: one for one in list_groups(project) if chosen is None or one.id in chosen}
        keywords = keyword_group(project)
        self._imported = ImportedKeywords(project) if keywords in groups.values() else None
        # A keyword is written as it was read, and any other label below its group's name.
        self._levels = {
            one.id: tuple(filter(str.strip, one.name.split(LEVELS))) or (one.name,)
            if groups[one.group] == keywords
            else (groups[one.group].name, one.name)
            for one in list_categories(project)
            if one.group in groups
        }
        named = (entry.get("encoding") for entry in reversed(setting(project, "imports")))
        self._encoding = next(filter(None, named), None)

    def of(self, ids: Sequence[int], stage: str, progress: Progress) -> Iterator[Labelled]:
        done = 0
        for batch in in_batches(ids):
            typed = with_typed_text(self.project, batch)
            imported = dict(self._imported.of(batch)) if self._imported else {}
            for row in image_rows(self.project, batch):
                progress(Step(stage, done, len(ids)))
                done += 1
                yield self._labelled(row, row.id in typed, imported.get(row.id, {}))

    def photo(self, file: Path) -> Photo:
        return Photo(file, self._decode, credits=True)

    def _labelled(self, row: ImageRow, typed: bool, keywords: dict[str, str]) -> Labelled:
        in_photo = set(map(keyword_key, keywords.values()))
        labels = {
            category: levels
            for category in (row.known if self._choice.confirmed_only else row.categories)
            if (levels := self._levels.get(category))
            and keyword_key(LEVELS.join(levels)) not in in_photo
        }
        additions = Additions(
            self.written.author.id,
            sorted(labels.values()),
            row.text if typed else "",
            keywords,
            self.written.claims(row.id),
            self.written.author.former_ids_for(row.id),
        )
        predicted = [LEVELS.join(labels[one]) for one in row.predicted if one in labels]
        return Labelled(row, self.project.locate(row.path), additions, predicted)

    def _decode(self, data: bytes) -> str:
        """As importing does."""
        guess = guess_encoding(data)
        encoding = guess if is_unicode(guess) else self._encoding or guess
        return data.decode(encoding, errors="replace") if encoding else ""


def folder_listing(folder: Path) -> FolderListing:
    try:
        return FolderListing(folder, *list_folder(folder, lambda: None))
    except OSError:
        return FolderListing(folder, (), ())


def read_sidecar(path: Path) -> tuple[bytes, int]:
    """Its content, and when it was saved."""
    return read_bytes(path, limits.TEXT_BYTES), reachable(path).stat().st_mtime_ns


def reason_of(error: DtguiError | OSError) -> str:
    """As a sentence, without the path."""
    cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
    reason = getattr(cause, "strerror", None) or str(cause)
    return f"{reason[:1].upper()}{reason[1:]}."


def long_name(image: Path) -> Path:
    return image.with_name(f"{image.name}.xmp")


def _mend_all(
    one: Labelled, labels: PhotoLabels, options: SidecarOptions
) -> Iterator[SidecarChange]:
    listing = labels.listing(one.file.parent)
    image = listing.file(one.file.name)  # as the disk spells it
    if not image or one.row.missing:
        if one.additions:
            note = "Its file is damaged, or is another picture now. Import again."
            note = note if image else "The image is missing."
            yield SidecarChange(one.file, long_name(one.file), "skipped", note=note)
        return
    # Two programs may each keep their own, and both must stay true.
    changes = [SidecarChange(image, sidecar, "updated") for sidecar in sidecars_of(image, listing)]
    if not changes and one.additions:
        changes = [_new_sidecar(image, listing, options)]
    for change in changes:
        try:
            with nullcontext() if options.dry_run else _lock(image):
                mended = _mend(change, one, labels, options.dry_run)
        except (DtguiError, OSError) as error:
            mended = replace(change, outcome="skipped", note=reason_of(error))
        if mended:
            yield mended


def _new_sidecar(image: Path, listing: FolderListing, options: SidecarOptions) -> SidecarChange:
    short, note = image.with_suffix(".xmp"), ""
    if options.lightroom_names or raw_of(image, listing):
        rivals = [other.name for other in pictures_like(image, listing) if other != image]
        if rivals:
            note = f"{short.name} would describe {rivals[0]} too, so the longer name is used."
        elif listing.file(short.name) or is_image_name(image.stem):
            note = f"{short.name} is for another file, so the longer name is used."
        else:
            return SidecarChange(image, short, "created")
    return SidecarChange(image, long_name(image), "created", note=note)


def _mend(
    change: SidecarChange, one: Labelled, labels: PhotoLabels, dry_run: bool
) -> SidecarChange | None:
    target = Path(os.path.realpath(change.sidecar))  # a link stays a link
    exists = reachable(target).is_file()  # another project may have come first
    if not exists and os.path.lexists(reachable(change.sidecar)):
        raise DtguiError("something else has that name")
    old, saved = read_sidecar(target) if exists else (None, None)
    edit = edited(old, saved, labels.photo(change.image), one.additions)
    outcome: Outcome = "updated" if edit.changed else "unchanged"
    if not exists:
        if edit.redundant:
            return None
        outcome = "created"
        if change.sidecar != long_name(change.image):  # which of `a.jpg` and `a.png` it is for
            owner = raw_of(change.image, labels.listing(change.image.parent)) or change.image
            edit.packet.put(OWNER, [owner.suffix[1:].upper()])
    elif edit.redundant and not reachable(change.sidecar).is_symlink():
        outcome = "deleted"
    if outcome != "unchanged":
        _require_writable(target, exists)
    if not dry_run:
        if outcome == "deleted":
            reachable(target).unlink()
        elif outcome != "unchanged":
            _save(target, old, edit.packet.as_bytes(), labels.project)
        claims = Claims() if outcome == "deleted" else edit.claims
        if set(claims.listed) != set(one.additions.written.listed):
            labels.written.note_claims(one.row.id, claims)
    return replace(
        change,
        outcome=outcome,
        added=edit.added,
        withdrawn=edit.withdrawn,
        caption=edit.caption,
        restored=edit.restored,
        predicted=one.count_predicted(edit),
    )


def _save(target: Path, old: bytes | None, new: bytes, project: Project) -> None:
    target = reachable(target)
    with replacing(target, draft=digest(project.id, ascii(target))) as stream:
        stream.write(new)
        if old is not None:
            Path(stream.name).chmod(stat.S_IMODE(target.stat().st_mode))
        if (target.read_bytes() if target.exists() else None) != old:
            raise DtguiError("another program changed it just now; write again")


def _lock(image: Path) -> AbstractContextManager[object]:
    """So that two projects take turns. It lies elsewhere, to leave nothing among the photos."""
    user = ""
    with suppress(KeyError, OSError):
        user = getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"dtgui-sidecars-{digest(user)}")
    folder.mkdir(exist_ok=True)
    return FileLock(folder / f"{digest(ascii(image.stem.casefold()))[:2]}.lock", _LOCK_SECONDS)


def _require_writable(target: Path, exists: bool) -> None:
    if library := library_around(target):
        raise DtguiError(f"it is inside {library}, which belongs to another program. Make copies")
    if _is_read_only(target.parent):
        raise DtguiError("its folder is read-only")
    if exists and _is_read_only(target):
        raise DtguiError("it is read-only")


def _is_read_only(path: Path) -> bool:
    """An administrator may write anywhere, but should heed the mark too."""
    path = reachable(path)
    # No trial is made in a folder: a dry run writes nothing, and a real write will tell.
    allowed = os.access(path, os.W_OK) if path.is_dir() else can_write(path)
    return not (allowed and path.stat().st_mode & 0o222)

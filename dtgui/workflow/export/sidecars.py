"""Writing labels into XMP sidecars: the small files beside photos that photo managers read."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.long_paths import reachable
from dtgui.permissions import can_write
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.scope import scope_ids
from dtgui.project.project import Project
from dtgui.project.settings import remember, setting
from dtgui.sources import limits
from dtgui.sources.decoding import read_bytes
from dtgui.sources.finding import FolderListing, is_image_name, list_folder
from dtgui.sources.photos.sidecars import sidecars_of
from dtgui.sources.photos.xmp_editing import Label, new_packet, with_labels
from dtgui.workflow.export.listing import image_records

Outcome = Literal["created", "updated", "unchanged", "skipped"]


@dataclass(frozen=True, slots=True)
class SidecarChange:
    image: Path
    sidecar: Path
    outcome: Outcome
    added: Sequence[str] = ()  # keywords, as group|category
    withdrawn: Sequence[str] = ()
    note: str = ""  # why it was skipped, or has another name than was asked for

    def as_json(self) -> dict[str, object]:
        values = {name: getattr(self, name) for name in self.__slots__}
        return values | {"image": str(self.image), "sidecar": str(self.sidecar)}


@dataclass(frozen=True, slots=True)
class SidecarOptions:
    lightroom_names: bool = False  # a new sidecar is `a.xmp`, and not `a.jpg.xmp`
    confirmed_only: bool = False  # predictions that nobody has confirmed are left out
    dry_run: bool = False


def write_sidecars(
    project: Project,
    images: Sequence[int] | None,
    options: SidecarOptions,
    progress: Progress = silent,
) -> Iterator[SidecarChange]:
    """Mend the sidecars of these images, or of all, one at a time as the result is read.

    An image that has neither a label nor a sidecar is not listed.
    """
    ids = sorted(scope_ids(project) if images is None else images)
    signature = _signature(project, keep=not options.dry_run)
    stage = "Reading sidecars" if options.dry_run else "Writing sidecars"

    @lru_cache(maxsize=256)
    def listing(folder: Path) -> FolderListing:
        try:
            return FolderListing(folder, *list_folder(folder, lambda: None))
        except OSError:
            return FolderListing(folder, (), ())

    for done, record in enumerate(image_records(project, ids)):
        progress(Step(stage, done, len(ids)))
        labels = [
            (group, name)
            for group, names in record.labels_by_group().items()
            for name in names
            if not (options.confirmed_only and record.origin_of(group, name).kind == "predicted")
        ]
        if record.image is not None:
            yield from _mend_all(record.image, sorted(labels), listing, signature, options)


def _signature(project: Project, keep: bool) -> str:
    """It comes from the project's place, so a reader finds the one that a writer will store."""
    signature = setting(project, "signature")
    if signature is None:
        signature = _digest(project.folder)
        if keep and project.writable:
            remember(project, "signature", signature)
    return signature


def _mend_all(
    image: Path,
    labels: list[Label],
    listing_of: Callable[[Path], FolderListing],
    signature: str,
    options: SidecarOptions,
) -> Iterator[SidecarChange]:
    listing = listing_of(image.parent)
    image = listing.file(image.name) or image  # as the disk spells it
    if not listing.file(image.name):
        if labels:
            yield SidecarChange(image, _long_name(image), "skipped", note="The image is missing.")
    elif existing := sidecars_of(image, listing):
        # Two programs may each keep their own, and both must stay true.
        for sidecar in existing:
            yield _mend(SidecarChange(image, sidecar, "updated"), labels, signature, options)
    elif labels:
        yield _mend(_new_sidecar(image, listing, options), labels, signature, options)


def _new_sidecar(image: Path, listing: FolderListing, options: SidecarOptions) -> SidecarChange:
    short, note = image.with_suffix(".xmp"), ""
    if options.lightroom_names:
        rivals = [other.name for other in listing.namesakes(image) if other != image]
        if rivals:
            note = f"{short.name} would describe {rivals[0]} too, so the longer name is used."
        elif listing.file(short.name) or is_image_name(image.stem):
            note = f"{short.name} is for another file, so the longer name is used."
        else:
            return SidecarChange(image, short, "created")
    return SidecarChange(image, _long_name(image), "created", note=note)


def _mend(
    change: SidecarChange, labels: list[Label], signature: str, options: SidecarOptions
) -> SidecarChange:
    target = Path(os.path.realpath(change.sidecar))  # a link stays a link
    try:
        if change.outcome == "updated":
            packet = read_bytes(target, limits.TEXT_BYTES)
        elif os.path.lexists(reachable(change.sidecar)):
            raise DtguiError("something else has that name")
        else:
            is_short = change.sidecar != _long_name(change.image)
            packet = new_packet(change.image.suffix if is_short else "")
        edit = with_labels(packet, labels, signature)
        if edit.packet is None:
            return replace(change, outcome="unchanged")
        mode = reachable(target).stat().st_mode if change.outcome == "updated" else None
        if _is_read_only(target.parent):
            raise DtguiError("its folder is read-only")
        if mode is not None and _is_read_only(target):
            raise DtguiError("it is read-only")
        if not options.dry_run:
            with replacing(reachable(target), draft=_digest(target)) as stream:
                stream.write(edit.packet)
                if mode is not None:
                    Path(stream.name).chmod(stat.S_IMODE(mode))
    except (DtguiError, OSError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
        reason = getattr(cause, "strerror", None) or str(cause)
        return replace(change, outcome="skipped", note=f"{reason[:1].upper()}{reason[1:]}.")
    return replace(change, added=edit.added, withdrawn=edit.withdrawn)


def _is_read_only(path: Path) -> bool:
    """An administrator may write anywhere, but should heed the mark too."""
    path = reachable(path)
    # No trial is made in a folder: a dry run writes nothing, and a real write will tell.
    allowed = os.access(path, os.W_OK) if path.is_dir() else can_write(path)
    return not (allowed and path.stat().st_mode & 0o222)


def _long_name(image: Path) -> Path:
    return image.with_name(f"{image.name}.xmp")


def _digest(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:8]

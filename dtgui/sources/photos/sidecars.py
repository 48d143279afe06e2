"""What a photo and the XMP files beside it say together, and which photo each file describes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from dtgui.imaging.decode import RAW_SUFFIXES
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.finding import NO_IMAGE_REASON, FolderListing, is_image_name, stem_of, suffix_of
from dtgui.sources.photos.claims import CAPTION, Claims, digest
from dtgui.sources.photos.description import Description
from dtgui.sources.photos.embedded import Photo, described
from dtgui.sources.photos.mirror import EVERYTHING, mirrored, renew, start_mirror
from dtgui.sources.photos.xmp import DESCRIPTION, OWNER, XmpPacket
from dtgui.sources.reading import Reading
from dtgui.sources.record import KEYWORD_GROUP, PhotoMetadata, Record, Skipped
from dtgui.sources.tables.cells import distinct_labels

_SHOT_WITH_RAW = (".jpg", ".heic")
_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif", ".heif": ".heic", ".hif": ".heic"}


def read_xmp_file(path: Path, reading: Reading) -> Iterator[Record]:
    owners = _owners(path, _owner_suffix(_read(path)), reading.finder.listing(path.parent))
    if not owners:
        reading.pass_over(path, NO_IMAGE_REASON)
    for image in owners:
        yield photo_record(image, reading, path)


def photo_record(image: Path, reading: Reading, sidecar: Path | None = None) -> Record:
    """What a photo says of itself. A sidecar's record has a text only if the sidecar adds words."""
    photo = Photo(image, partial(reading.decode, path=image))
    if sidecar:
        packet = _read(sidecar)
        start_mirror(packet, photo, reachable(sidecar).stat().st_mtime_ns)
        said, facts, speaks = _with_sidecar(photo, packet)
        typed = _typed_caption(packet)
    else:
        said, facts, speaks, typed = photo.description(), photo.facts(), True, None
    metadata = _wordless(*facts.items())
    if said != Description():
        metadata = PhotoMetadata(
            facts, said.text(), said.keyword_names(), said.keyword_words(), typed
        )
    return Record(image, sidecar or image, metadata.text if speaks else "", photo=metadata)


@lru_cache(maxsize=1024)
def _wordless(*facts: tuple[str, str]) -> PhotoMetadata:
    """Shared, as a million pictures may say nothing but a few sizes."""
    return PhotoMetadata(dict(facts), "", (), ())


def with_photo_metadata(records: Sequence[Record], reading: Reading) -> Iterator[Record]:
    """A photo has its facts and keywords even where another file gives its text."""
    read = {record.image for record in records if record.photo}
    for record in records:
        reading.pace.tick()
        if (image := record.image) and image not in read:
            read.add(image)
            for sidecar in (*sidecars_of(image, reading.finder.listing(image.parent)), None):
                try:
                    record = replace(record, photo=photo_record(image, reading, sidecar).photo)
                    break
                except SourceError as error:  # a damaged sidecar leaves the photo to speak
                    if sidecar and sidecar not in reading.files:
                        fault = Skipped(sidecar.name, str(error), record.source, unread=sidecar)
                        reading.skipped.append(fault)
        if record.photo and record.photo.keywords and not record.exported:
            names = distinct_labels((*record.groups.get(KEYWORD_GROUP, ()), *record.photo.keywords))
            record = replace(record, groups={**record.groups, KEYWORD_GROUP: names})
        yield record


def _with_sidecar(photo: Photo, sidecar: XmpPacket) -> tuple[Description, dict[str, str], bool]:
    """The words and facts of both, and whether the sidecar has words of its own.

    It counts where it speaks. What it only mirrors is taken from the photo.
    """
    renew(sidecar, photo, Claims())
    claims, extent = Claims.of(sidecar), mirrored(sidecar)
    inside, beside = photo.description(claims), photo.without_device(described(sidecar, claims))
    own_text, source = inside.text(), photo.as_xmp() if extent == EVERYTHING else XmpPacket()

    def changed(name: str, field: str = "") -> str | None:
        value = sidecar.first(name, field)
        return None if value == source.first(name, field) else value

    def first(name: str, field: str = "") -> str:
        value = changed(name, field)
        if name == "exif:DateTimeOriginal":  # which not every program corrects
            value = value or changed("photoshop:DateCreated") or None
        return photo.first(name, field) if value is None else value

    if extent == EVERYTHING:
        copied = described(source, claims)
        inside.captions = _amended(inside.captions, copied.captions, beside.captions)
        inside.people = _amended(inside.people, copied.people, beside.people)
    else:
        inside.captions = beside.captions if beside.caption_lines() else inside.captions
        inside.people = beside.people or inside.people
    names = set(beside.keyword_names())
    if (names or extent) and names != set(inside.keyword_names()):
        inside.keywords, inside.keyword_paths = beside.keywords, beside.keyword_paths
    speaks = inside.text() != own_text or (not extent and bool(beside.text()))
    return inside, photo.facts(first), speaks


def _typed_caption(sidecar: XmpPacket) -> tuple[str, str, str] | None:
    caption = sidecar.first(DESCRIPTION)
    for claim in Claims.of(sidecar).listed:
        if claim.field == CAPTION and digest(caption) in Claims([claim]).changes(CAPTION).values():
            return claim.project, str(claim), caption
    return None


def _amended(own: list[str], copied: list[str], now: list[str]) -> list[str]:
    """A photo's own texts, with the changes that the user made to their copies."""
    kept = [text for text in own if text in now or text not in copied]
    return kept + [text for text in now if text not in copied]


def _read(sidecar: Path) -> XmpPacket:
    return XmpPacket(read_bytes(sidecar, limits.TEXT_BYTES))


def _owner_suffix(sidecar: XmpPacket) -> str:
    """The suffix of the file that a sidecar says it is for, such as `.jpg`, or nothing."""
    suffix = sidecar.first(OWNER).strip(". ").lower()
    return f".{suffix}" if suffix else ""


def sidecars_of(image: Path, listing: FolderListing) -> list[Path]:
    """The sidecars that describe this image and no other: `a.jpg.xmp` before `a.xmp`."""
    if not listing.has_files_ending(".xmp"):
        return []
    raw = raw_of(image, listing)
    found = []
    for name in dict.fromkeys((image.name, image.stem, (raw or image).name)):
        if not (sidecar := listing.file(f"{name}.xmp")):
            continue
        suffix = ""
        if not is_image_name(name):
            with suppress(SourceError):  # whoever opens it next reports the damage
                suffix = _owner_suffix(_read(sidecar))
        stated = suffix or is_image_name(name)
        if (_owners(sidecar, suffix, listing) if stated else pictures_like(image, listing)) == [
            image
        ]:
            found.append(sidecar)
    return found


def raw_of(image: Path, listing: FolderListing) -> Path | None:
    """The raw file of the same shot, which may be the image itself."""
    shot = listing.namesakes(image) if _kind(image.suffix) in _SHOT_WITH_RAW else [image]
    return next((file for file in shot if _is_raw(file.suffix)), None)


def shown_by(image: Path, listing: FolderListing) -> Path:
    """The JPEG or HEIC that a camera saved with a raw file, or else the image itself."""
    shot = listing.namesakes(image) if _is_raw(image.suffix) else []
    return next((file for file in shot if _kind(file.suffix) in _SHOT_WITH_RAW), image)


def pictures_like(image: Path, listing: FolderListing) -> list[Path]:
    """The images that differ only in their suffix, and itself."""
    return _one_for_each_shot(listing.namesakes(image))


def _one_for_each_shot(namesakes: list[Path]) -> list[Path]:
    """A camera that saves a raw file and a JPEG takes one picture."""
    if any(_kind(image.suffix) in _SHOT_WITH_RAW for image in namesakes):
        return [image for image in namesakes if not _is_raw(image.suffix)]
    return namesakes


def _owners(sidecar: Path, stated_suffix: str, listing: FolderListing) -> list[Path]:
    """`a.jpg.xmp` is for `a.jpg` alone. `a.xmp` may say which of `a.jpg` and `a.png` it is for."""
    stem, suffix = sidecar.stem, stated_suffix
    if _is_raw(suffix_of(stem)):
        stem, suffix = stem_of(stem), suffix_of(stem)
    elif is_image_name(stem):
        return listing.images_called(stem)
    images = _one_for_each_shot(listing.images_called(stem))
    if _is_raw(suffix) and (shots := [i for i in images if _kind(i.suffix) in _SHOT_WITH_RAW]):
        return [image for image in shots if not _has_own_sidecar(image, listing)]
    if suffix:
        return [image for image in images if _kind(image.suffix) == _kind(suffix)]
    if len(images) > 1:
        return [image for image in images if not _has_own_sidecar(image, listing)] or images
    return images


def _has_own_sidecar(image: Path, listing: FolderListing) -> bool:
    """One without words does not count: darktable writes one for each photo that it opens."""
    own = listing.file(f"{image.name}.xmp")
    try:
        packet = _read(own) if own else XmpPacket()
        return not mirrored(packet) and bool(described(packet, Claims.of(packet)).text())
    except SourceError:  # it is reported in its turn
        return False


def _is_raw(suffix: str) -> bool:
    return suffix.lower() in RAW_SUFFIXES


def _kind(suffix: str) -> str:
    return _SPELLINGS.get(suffix.lower(), suffix.lower())

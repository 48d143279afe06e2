"""XMP files beside photos, and which photo each describes."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.finding import NO_IMAGE_REASON, FolderListing, is_image_name, stem_of, suffix_of
from dtgui.sources.photos.embedded import embedded_description
from dtgui.sources.photos.xmp import XmpPacket
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

RAW_SUFFIXES = ".cr2 .cr3 .crw .nef .nrw .arw .dng .orf .raf .rw2 .pef .srw .x3f .3fr .iiq"
_SHOT_WITH_RAW = (".jpg", ".heic")
_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif", ".heif": ".heic", ".hif": ".heic"}


def read_xmp_file(path: Path, reading: Reading) -> Iterator[Record]:
    packet = XmpPacket(read_bytes(path, limits.TEXT_BYTES))
    said = packet.description()
    captions, keywords = said.caption_lines(), said.keyword_line()
    owners = _owners(path, packet.owner_suffix(), reading.finder.listing(path.parent))
    if not owners:
        reading.pass_over(path, NO_IMAGE_REASON)
    for image in owners:
        text = said.text()
        if bool(captions) != bool(keywords):  # the photo itself may hold the other half
            inside = embedded_description(image, reading)
            text = f"{captions or inside.caption_lines()}\n{keywords or inside.keyword_line()}"
        yield Record(image, path, text.strip())


def sidecars_of(image: Path, listing: FolderListing) -> list[Path]:
    """The sidecars that describe this image and no other: `a.jpg.xmp` before `a.xmp`."""
    found = []
    for sidecar in filter(None, map(listing.file, (f"{image.name}.xmp", f"{image.stem}.xmp"))):
        suffix = ""
        if is_image_name(sidecar.stem):
            alone = listing.images_called(sidecar.stem) == [image]
        else:
            with suppress(SourceError):  # whoever opens it next reports the damage
                suffix = XmpPacket(read_bytes(sidecar, limits.TEXT_BYTES)).owner_suffix()
            owners = _owners(sidecar, suffix, listing) if suffix else listing.namesakes(image)
            alone = owners == [image]
        if alone:
            found.append(sidecar)
    return found


def _owners(sidecar: Path, stated_suffix: str, listing: FolderListing) -> list[Path]:
    """`a.jpg.xmp` is for `a.jpg` alone. `a.xmp` may say which of `a.jpg` and `a.png` it is for."""
    stem, suffix = sidecar.stem, stated_suffix
    if is_image_name(stem):
        return listing.images_called(stem)
    if _is_raw(suffix_of(stem)):
        stem, suffix = stem_of(stem), suffix_of(stem)
    images = listing.images_called(stem)
    if _is_raw(suffix):  # a camera that saves a raw file and a JPEG takes one picture
        shots = [image for image in images if _kind(image.suffix) in _SHOT_WITH_RAW]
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
        return bool(own and XmpPacket(read_bytes(own, limits.TEXT_BYTES)).description().text())
    except SourceError:  # it is reported in its turn
        return False


def _is_raw(suffix: str) -> bool:
    return suffix in RAW_SUFFIXES.split()


def _kind(suffix: str) -> str:
    return _SPELLINGS.get(suffix.lower(), suffix.lower())

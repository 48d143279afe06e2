"""Taking from a copy's IPTC and EXIF the keywords and the caption that its new XMP has dropped.

Some programs show the older fields first. Each only shrinks, so it is changed where it lies.
"""

import hashlib
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import ExifTags

from dtgui.imaging.decode import open_image
from dtgui.sources.photos.claims import CORRECTED, Claims, keyword_key
from dtgui.sources.photos.containers import blocks_of, with_png_blocks
from dtgui.sources.photos.embedded import Photo, iptc_datasets, outline
from dtgui.sources.photos.mirror import EVERYTHING, keyword_entries, mirrored
from dtgui.sources.photos.xmp import DESCRIPTION, XmpPacket

_IPTC_KEYWORD, _IPTC_CAPTION = (2, 25), (2, 120)


def without_outdated(image: bytes, file: Path, photo: Photo, sidecar: XmpPacket) -> bytes:
    """`image` is the content of `file`."""
    old = _Outdated(photo.as_xmp(), sidecar)
    if not (old.keywords or old.caption):
        return image
    with suppress(Exception), open_image(image) as opened:  # a damaged block stays as it is
        if opened.format == "PNG":
            return with_png_blocks(image, partial(_mended_block, old))
        for kind, block in blocks_of(opened, file):
            if kind in ("iptc", "photoshop"):
                image = _with_iptc_mended(image, block, old)
            elif kind == "exif":  # a TIFF file is its own block
                start = image.index(block.removeprefix(b"Exif\0\0")) if type(block) is bytes else 0
                image = _with_exif_mended(image, start, old)
    return image


class _Outdated:
    def __init__(self, own: XmpPacket, sidecar: XmpPacket) -> None:
        kept = {word for _, word in keyword_entries(sidecar)}
        keys, corrected = set(map(keyword_key, kept)), Claims.of(sidecar).changes(CORRECTED)
        # Another program's sidecar may never have had the photo's keywords.
        taken_off = {keyword_key(part) for name in corrected for part in (name, *name.split("|"))}
        self.keywords = {
            word
            for _, word in keyword_entries(own)
            if (key := keyword_key(word)) not in keys
            and (key in taken_off or mirrored(sidecar) == EVERYTHING)
        }
        self._outlines = set(map(outline, self.keywords)) - set(map(outline, kept))
        caption, now = own.first(DESCRIPTION), sidecar.first(DESCRIPTION)
        self.caption = caption if now not in ("", caption) else ""

    def is_keyword(self, value: bytes) -> bool:
        said = value.decode(errors="replace").strip()
        return said in self.keywords or outline(said) in self._outlines

    def is_caption(self, value: bytes) -> bool:
        return bool(self.caption) and outline(value.decode("latin-1")) == outline(self.caption)


def _mended_block(old: _Outdated, kind: str, block: bytes) -> bytes:
    if kind in ("iptc", "photoshop"):
        return _with_iptc_mended(block, block, old)
    if kind == "exif":
        return _with_exif_mended(block, len(block) - len(block.removeprefix(b"Exif\0\0")), old)
    return b"" if kind == "description" and old.is_caption(block) else block


def _with_iptc_mended(image: bytes, block: bytes, old: _Outdated) -> bytes:
    tests = {_IPTC_KEYWORD: old.is_keyword, _IPTC_CAPTION: old.is_caption}
    before = after = b""
    for key, value in iptc_datasets(block):
        dataset = bytes((0x1C, *key)) + len(value).to_bytes(2) + value
        before += dataset
        after += b"" if key in tests and tests[key](value) else dataset
    if after == before:
        return image
    after = after.ljust(len(before), b"\0")
    # Photoshop's digest tells readers that no other program has edited IPTC behind XMP's back.
    was, now = (
        hashlib.md5(one, usedforsecurity=False).digest()
        for one in (block, block.replace(before, after))
    )
    return image.replace(before, after).replace(was, now)


def _with_exif_mended(image: bytes, start: int, old: _Outdated) -> bytes:
    def keywords(value: bytes) -> bytes:
        words = value.decode("utf-16-le").rstrip("\0").split(";")
        return ";".join(one for one in words if not old.is_keyword(one.encode())).encode(
            "utf-16-le"
        )

    mends: dict[int, Callable[[bytes], bytes]] = {
        ExifTags.Base.XPKeywords: keywords,
        ExifTags.Base.ImageDescription: lambda value: b"" if old.is_caption(value) else value,
    }
    data = bytearray(image)
    for tag, at, length in _exif_texts(image, start):
        if tag in mends and at + length <= len(image):
            data[at : at + length] = mends[tag](image[at : at + length]).ljust(length, b"\0")
    return bytes(data)


def _exif_texts(image: bytes, start: int) -> Iterator[tuple[int, int, int]]:
    """The tag, place and length of each string of bytes in the first directory."""
    order = {b"II*\0": "<", b"MM\0*": ">"}[image[start : start + 4]]
    directory = start + struct.unpack_from(f"{order}I", image, start + 4)[0]
    for number in range(struct.unpack_from(f"{order}H", image, directory)[0]):
        entry = directory + 2 + 12 * number
        tag, kind, length, offset = struct.unpack_from(f"{order}HHII", image, entry)
        if kind in (1, 2, 7):
            yield tag, start + offset if length > 4 else entry + 8, length

"""Reading XMP, IPTC, EXIF and PNG text from an image, without decoding its pixels."""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from dtgui.imaging.decode import ImageError, open_image
from dtgui.sources.decoding import guess_encoding, is_unicode
from dtgui.sources.photos.description import Description, is_typed_comment
from dtgui.sources.photos.xmp import XmpPacket
from dtgui.sources.reading import Reading

_IPTC_CAPTIONS = ((2, 5), (2, 105), (2, 120))  # title, headline, caption
_IPTC_KEYWORDS = (2, 25)
_IPTC_CHARSET, _IPTC_UTF8 = (1, 90), b"\x1b%G"
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_ACCENTS = re.compile(r"[^\0-\x7f]|\?")
_Tag = ExifTags.Base

# Turns the values of an older standard, which names no encoding, into as many texts.
_Decoder = Callable[[list[bytes]], list[str]]


def embedded_description(path: Path, reading: Reading) -> Description:
    """The captions and keywords of every field. A bad image is reported when it is imported."""
    found = Description()
    decode = partial(_decode, path, reading, found)
    with suppress(ImageError), open_image(path) as image:
        for read in (_xmp, _iptc, _exif, _png_text):
            with suppress(Exception):  # one damaged block is no reason to lose the others
                found.include(read(image, decode))
        with suppress(Exception):
            device = _device_names(image) if found.captions else set()
            found.captions = [text for text in found.captions if _key(text) not in device]
    return found


def _decode(path: Path, reading: Reading, known: Description, values: list[bytes]) -> list[str]:
    lines = [b" ".join(value.partition(b"\0")[0].strip(b"\xff").splitlines()) for value in values]
    lines = [b"" if _CONTROL.search(line) else line for line in lines]
    if all(line.isascii() for line in lines):  # as the standards ask
        return [line.decode() for line in lines]
    if not is_unicode(guess_encoding(b"\n".join(lines))):
        # Most repeat what XMP has said in Unicode, and a wrong guess would say it twice.
        said = {_ACCENTS.sub("", text) for text in known.captions + known.keywords}
        lines = [b"" if _ACCENTS.sub("", one.decode("latin-1")) in said else one for one in lines]
    # Decoded together, as one keyword is too short to tell its encoding.
    return reading.decode(b"\n".join(lines), path).split("\n")


def _xmp(image: Image.Image, _: _Decoder) -> Description:
    packet = image.info.get("xmp")
    if not packet:
        return Description()
    return XmpPacket(packet.encode() if isinstance(packet, str) else packet).description()


def _iptc(image: Image.Image, decode: _Decoder) -> Description:
    fields = IptcImagePlugin.getiptcinfo(image) if isinstance(image, ImageFile.ImageFile) else None
    if not fields:
        return Description()

    def values(*keys: tuple[int, int]) -> list[bytes]:
        found = (fields.get(key) or [] for key in keys)
        return [one for value in found for one in (value if isinstance(value, list) else [value])]

    captions, keywords = values(*_IPTC_CAPTIONS), values(_IPTC_KEYWORDS)
    if _IPTC_UTF8 in values(_IPTC_CHARSET):  # a field's length limit may cut a letter in two
        texts = [value.decode(errors="ignore") for value in captions + keywords]
    else:
        texts = decode(captions + keywords)
    return Description(texts[: len(captions)], texts[len(captions) :])


def _exif(image: Image.Image, decode: _Decoder) -> Description:
    if not _has_exif(image):
        return Description()
    exif = image.getexif()

    def windows(tag: int) -> str:
        return bytes(exif.get(tag, b"")).decode("utf-16-le", errors="replace").rstrip("\0")

    captions = [windows(tag) for tag in (_Tag.XPTitle, _Tag.XPSubject, _Tag.XPComment)]
    if not captions[0] and (description := exif.get(_Tag.ImageDescription)):
        captions[:1] = decode([_as_bytes(description)])
    if not captions[2]:  # Windows writes its comment into both fields
        captions.append(_user_comment(exif, decode))
    return Description(captions, [word for word in windows(_Tag.XPKeywords).split(";") if word])


def _user_comment(exif: Image.Exif, decode: _Decoder) -> str:
    """Its first eight bytes should name its character set."""
    comment = _as_bytes(exif.get_ifd(ExifTags.IFD.Exif).get(_Tag.UserComment, b""))
    if comment[:7].upper() == b"UNICODE":
        text = _utf16(comment[8:], "utf-16-le" if exif.endian == "<" else "utf-16-be")
    else:
        has_prefix = comment.startswith((b"ASCII", b"JIS\0", b"\0"))
        text = decode([comment[8:] if has_prefix else comment])[0]
    text = text.partition("\0")[0].strip()
    return text if is_typed_comment(text) else ""


def _utf16(data: bytes, expected: str) -> str:
    """The byte order should be the file's, but Windows always writes little-endian."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="ignore")
    other = "utf-16-le" if expected == "utf-16-be" else "utf-16-be"
    first, second = (data.decode(order, errors="ignore") for order in (expected, other))
    return second if _likelihood(second) > 1.2 * _likelihood(first) else first


def _likelihood(text: str) -> int:
    """Swapped bytes turn an alphabet into Chinese, and Chinese into rare signs."""
    return sum(
        2 if sign < "\u1000" else "\u3000" <= sign < "\u3100" or "\u4e00" <= sign < "\ud7b0"
        for sign in text.rstrip("\0")
    )


def _png_text(image: Image.Image, _: _Decoder) -> Description:
    texts = (image.info.get(key) for key in ("Title", "Description"))
    return Description([str(text) for text in texts if isinstance(text, str)])


def _device_names(image: Image.Image) -> set[str]:
    """Many cameras and scanners put their own name in place of a caption."""
    exif = image.getexif() if _has_exif(image) else Image.Exif()
    make, model, software = (str(exif.get(t, "")) for t in (_Tag.Make, _Tag.Model, _Tag.Software))
    return set(map(_key, (make, model, make + model, software))) - {""}


def _has_exif(image: Image.Image) -> bool:
    # Asked for EXIF that it has not met yet, a PNG would decode all its pixels.
    return "exif" in image.info or image.format == "TIFF"


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _as_bytes(value: bytes | str) -> bytes:
    return value.encode("latin-1") if isinstance(value, str) else value

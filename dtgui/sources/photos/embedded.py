"""Reading XMP, IPTC, EXIF and PNG text from an image, without decoding its pixels."""

from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image, ImageFile, IptcImagePlugin

from dtgui.imaging.decode import ImageError, open_image
from dtgui.sources.decoding import decode
from dtgui.sources.photos.description import Description
from dtgui.sources.photos.xmp import parse_xmp

_IPTC_CAPTIONS = ((2, 5), (2, 105), (2, 120))  # title, headline, caption
_IPTC_KEYWORDS = (2, 25)
_Tag = ExifTags.Base


def embedded_text(path: Path) -> str:
    """The caption and keywords, or nothing. A bad image is reported when it is imported."""
    found = Description()
    with suppress(ImageError), open_image(path) as image:
        for read in (_xmp, _iptc, _exif, _png_text):
            with suppress(Exception):  # one damaged block is no reason to lose the others
                said = read(image)
                found.captions += said.captions
                # The older standards hold the same words, in an encoding that has to be guessed.
                found.keywords = found.keywords or said.keywords
    return found.text() if found.captions or found.keywords else ""


def _xmp(image: Image.Image) -> Description:
    packet = image.info.get("xmp")
    if not packet:
        return Description()
    return parse_xmp(packet.encode() if isinstance(packet, str) else packet)


def _iptc(image: Image.Image) -> Description:
    fields = IptcImagePlugin.getiptcinfo(image) if isinstance(image, ImageFile.ImageFile) else None
    if not fields:
        return Description()

    def values(*keys: tuple[int, int]) -> list[bytes]:
        found = (fields.get(key) or [] for key in keys)
        return [one for value in found for one in (value if isinstance(value, list) else [value])]

    captions, keywords = values(*_IPTC_CAPTIONS), values(_IPTC_KEYWORDS)
    # Decoded together, as one keyword is too short to tell its encoding.
    lines = (b" ".join(value.rstrip(b"\0").splitlines()) for value in captions + keywords)
    texts = decode(b"\n".join(lines)).split("\n")
    return Description(texts[: len(captions)], texts[len(captions) :])


def _exif(image: Image.Image) -> Description:
    # Asked for EXIF that it has not met yet, a PNG would decode all its pixels.
    if "exif" not in image.info and image.format != "TIFF":
        return Description()
    exif = image.getexif()

    def windows(tag: int) -> str:
        return bytes(exif.get(tag, b"")).decode("utf-16-le", errors="replace").rstrip("\0")

    captions = [windows(tag) for tag in (_Tag.XPTitle, _Tag.XPSubject, _Tag.XPComment)]
    if not captions[0] and (description := exif.get(_Tag.ImageDescription)):
        raw = description if isinstance(description, bytes) else description.encode("latin-1")
        captions.insert(0, decode(raw.partition(b"\0")[0]))
    captions.append(_user_comment(exif))
    # Scientific programs keep their settings here.
    captions = [text for text in captions if not text.startswith(("{", "<?xml", "ImageJ="))]
    return Description(captions, [word for word in windows(_Tag.XPKeywords).split(";") if word])


def _user_comment(exif: Image.Exif) -> str:
    """The comment, if it is a phrase: phones fill this field with codes and readings."""
    comment = exif.get_ifd(ExifTags.IFD.Exif).get(_Tag.UserComment)
    if not isinstance(comment, bytes):
        return ""
    if comment.startswith(b"UNICODE"):
        encoding = "utf-16-le" if exif.endian == "<" else "utf-16-be"
        text = comment[8:].decode(encoding, errors="replace")
    else:
        text = decode(comment[8:].partition(b"\0")[0]) if comment.startswith(b"ASCII") else ""
    text = text.strip("\0\ufeff ")
    wordy = sum(letter.isalpha() or letter == " " for letter in text) > 0.85 * len(text)
    return text if wordy and (" " in text or not text.isascii()) else ""


def _png_text(image: Image.Image) -> Description:
    texts = (image.info.get(key) for key in ("Title", "Description"))
    return Description([str(text) for text in texts if isinstance(text, str)])

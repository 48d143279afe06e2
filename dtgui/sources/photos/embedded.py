"""Reading XMP, IPTC, EXIF and comments from an image, without decoding its pixels."""

import codecs
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image

from dtgui.imaging.decode import ImageError, open_image
from dtgui.long_paths import reachable
from dtgui.sources.decoding import guess_encoding, is_unicode
from dtgui.sources.photos.claims import Claims
from dtgui.sources.photos.containers import Block, ExifTables, blocks_of, exif_tags
from dtgui.sources.photos.description import Description, is_filler, is_typed_comment, names_device
from dtgui.sources.photos.facts import Fields, facts_in, iso_date
from dtgui.sources.photos.xmp import (
    COMMENT,
    DESCRIPTION,
    KEYWORD_PATHS,
    NAMESPACES,
    SUBJECT,
    XmpPacket,
)

Decoder = Callable[[bytes], str]  # for the older standards, which name no encoding
_Fields = dict[str, list[str]]  # by the name of the XMP property that means the same
_Tag = ExifTags.Base

_OTHER_CAPTION, _OTHER_COMMENT, _DEVICE = "caption", "comment", "device"  # XMP has no twin of these
_TAKEN, _OFFSET = "exif:DateTimeOriginal", "offset"
# Each is a property, or a property and a field of its records.
_CAPTIONS = (
    *("dc:title", "exifEX:ImageTitle", "photoshop:Headline", DESCRIPTION, "tiff:ImageDescription"),
    *("Iptc4xmpCore:AltTextAccessibility", "Iptc4xmpCore:ExtDescrAccessibility", _OTHER_CAPTION),
    *("acdsee:caption", "acdsee:notes", "xmp:Title", "xmp:Description", "pdf:Title", "pdf:Subject"),
    *("Iptc4xmpExt:Event", "mediapro:Event", "Iptc4xmpExt:AIPromptInformation"),
    *("Iptc4xmpExt:ArtworkOrObject AOTitle", "Iptc4xmpExt:ArtworkOrObject AOContentDescription"),
    *("Iptc4xmpExt:ProductInImage ProductName", "mwg-rs:Regions Description"),
    *("Iptc4xmpExt:Headline", "Iptc4xmpExt:AboutCvTerm CvTermName"),
)
_PEOPLE = (
    *("mwg-rs:Regions Name", "MP:RegionInfo PersonDisplayName", "acdsee-rs:Regions Name"),
    *("Iptc4xmpExt:PersonInImage", "Iptc4xmpExt:PersonInImageWDetails PersonName"),
    *("Iptc4xmpExt:OrganisationInImageName", "Iptc4xmpExt:ImageRegion Name"),
    *("mediapro:People", "expressionmedia:People"),
)
_KEYWORDS = (SUBJECT, "photoshop:SupplementalCategories")
_JOINED_KEYWORDS = ("pdf:Keywords", "xmp:Keywords")
_NOT_A_NAME = re.compile(r"(?i)unknown|unnamed|unconfirmed|ignored|face ?\d*|f{16}")

_IPTC_WORDS = {
    5: "dc:title",
    105: "photoshop:Headline",
    120: DESCRIPTION,
    121: _OTHER_CAPTION,
    25: SUBJECT,
    20: "photoshop:SupplementalCategories",
    90: "photoshop:City",
    95: "photoshop:State",
    101: "photoshop:Country",
}
_IPTC_CREDITS = {
    80: "dc:creator",
    116: "dc:rights",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    85: "photoshop:AuthorsPosition",
    122: "photoshop:CaptionWriter",
    15: "photoshop:Category",
    40: "photoshop:Instructions",
    103: "photoshop:TransmissionReference",
    92: "Iptc4xmpCore:Location",
    100: "Iptc4xmpCore:CountryCode",
    10: "photoshop:Urgency",
}
_CREDITS = frozenset(_IPTC_CREDITS.values())
_IPTC_DATE, _IPTC_TIME = (2, 55), (2, 60)
_IPTC_CHARSET, _IPTC_UTF8 = (1, 90), b"\x1b%G"
_IMAGE_TITLE, _RATING = 0xA436, 0x4746
_TEXT_KEYS = {
    "title": "dc:title",
    "description": DESCRIPTION,
    "comment": _OTHER_COMMENT,
    **dict.fromkeys(("caption", "subject", "parameters", "prompt", "dream"), _OTHER_CAPTION),
    **dict.fromkeys(("invokeai_metadata", "sd-metadata"), _OTHER_CAPTION),
    "keywords": "pdf:Keywords",
    "author": "dc:creator",
    "copyright": "dc:rights",
}
# Programs read these from EXIF, with or without a sidecar.
_STAY_IN_EXIF = ("tiff:Make", "tiff:Model", "exif:GPSLatitude", "exif:GPSLongitude")
_LONGEST_SPILLED = 10_000  # what a JPEG keeps beyond its first packet is mostly depth maps

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_ACCENTS = re.compile(r"[^\0-\x7f]|\?")
_ZONE = re.compile(r"(Z|[+-]\d\d:?\d\d)$")


class Photo:
    """All that an image file says of itself. A bad image says nothing: importing reports it.

    Creators and rights whose encoding needs a guess are left out unless `credits` is set.
    """

    def __init__(self, path: Path, decode: Decoder, credits: bool = False) -> None:
        self.xmp: XmpPacket | None = None
        self.modified = 0
        self._older: _Fields = defaultdict(list)
        self._size: tuple[int, int] | None = None
        self._decoder, self._credits = decode, credits
        with suppress(ImageError, OSError), open_image(path) as image:
            self._size = _upright_size(image)
            self.modified = reachable(path).stat().st_mtime_ns
            if blocks := blocks_of(image, path):
                self._read(blocks)

    def description(self, claims: Claims | None = None) -> Description:
        """Without the keywords that dtgui wrote, by these claims or by the photo's own."""
        if not (self.xmp or self._older):
            return Description()
        ours = (Claims.of(self.xmp) if self.xmp else Claims()) + (claims or Claims())
        return self.without_device(described(self.xmp, ours, self._older))

    def without_device(self, said: Description) -> Description:
        """Many cameras and scanners put their own name in place of a caption."""
        is_device = names_device(map(self.first, ("tiff:Make", "tiff:Model", _DEVICE)))
        return replace(said, captions=[text for text in said.captions if not is_device(text)])

    def facts(self, first: Fields | None = None) -> dict[str, str]:
        """`first` takes the place of its own fields, as a sidecar's do."""
        facts = facts_in(first or self.first) if first or self.xmp or self._older else {}
        if self._size:
            facts["width"], facts["height"] = map(str, self._size)
        return facts

    def as_xmp(self) -> XmpPacket:
        """Its own packet, with what only the older standards say."""
        packet = XmpPacket(self.xmp.as_bytes(), salvage=True) if self.xmp else XmpPacket()
        # Without a caption, programs show the comment.
        comments = [
            text for name in (COMMENT, _OTHER_COMMENT) for text in self._older.get(name, ())
        ]
        captions = [*self._older.get(DESCRIPTION, ()), *filter(is_typed_comment, comments)]
        older = self._older | {DESCRIPTION: [text for text in captions if not is_filler(text)]}
        for name, values in older.items():
            if name == SUBJECT:
                packet.put(name, list(dict.fromkeys(packet.values(name) + values)))
            elif name.partition(":")[0] in NAMESPACES and name not in _STAY_IN_EXIF:
                packet.put(name, packet.values(name) or values)
        # A date without its offset would cost the photo its time zone.
        taken, offset = packet.first(_TAKEN), self.first(_OFFSET)
        if "T" in taken and not _ZONE.search(taken):
            packet.put(_TAKEN, [taken + offset])
        if "tiff:Orientation" in packet and (turn := self.first("turn")):
            packet.put("tiff:Orientation", [turn])  # in a sidecar, a stale one would count
        return packet

    def first(self, name: str, field: str = "") -> str:
        """XMP counts first, except for what cameras write into EXIF."""
        newer = self.xmp.first(name, field) if self.xmp else ""
        older = "".join(self._older.get(name, ())[:1])
        return (older or newer) if name in (_TAKEN, *_STAY_IN_EXIF) else (newer or older)

    def _read(self, blocks: list[Block]) -> None:
        first = dict(reversed(blocks))
        readers = {"xmp": self._xmp, "more xmp": self._more_xmp, "iptc": self._iptc}
        for kind, read in (readers | {"photoshop": self._iptc, "exif": self._exif}).items():
            if kind in first:
                with suppress(Exception):  # one damaged block is no reason to lose the others
                    read(first[kind])
        with suppress(Exception):
            self._texts(blocks)

    def _add(self, fields: Iterable[tuple[str, str]]) -> None:
        for name, text in fields:
            if (text := text.partition("\0")[0].strip()) and text not in self._older[name]:
                self._older[name].append(text)

    def _add_encoded(self, fields: Sequence[tuple[str, bytes]]) -> None:
        """The words are decoded without the credits, so that they read the same with or without."""
        self._add(self._decoded(one for one in fields if one[0] not in _CREDITS))
        if self._credits:
            self._add(one for one in self._decoded(fields) if one[0] in _CREDITS)

    def _decoded(self, fields: Iterable[tuple[str, bytes]]) -> list[tuple[str, str]]:
        cut = (
            (name, data.partition(b"\0")[0].strip(b"\xff").splitlines()) for name, data in fields
        )
        values = [(name, lines) for name, lines in cut if not any(map(_CONTROL.search, lines))]
        data = b"\n".join(line for _, lines in values for line in lines)
        if (xmp := self.xmp) and not data.isascii() and not is_unicode(guess_encoding(data)):
            # Most repeat what XMP has said in Unicode, and a wrong guess would say it twice.
            values = [
                (name, lines)
                for name, lines in values
                if outline(b" ".join(lines).decode("latin-1"))
                not in map(outline, xmp.values(name) + xmp.values(DESCRIPTION))
            ]
            data = b"\n".join(line for _, lines in values for line in lines)
        # Decoded together, as one keyword is too short to tell its encoding.
        texts = iter((data.decode() if data.isascii() else self._decoder(data)).split("\n"))
        return [(name, "\n".join(islice(texts, len(lines)))) for name, lines in values]

    def _xmp(self, data: bytes) -> None:
        self.xmp = XmpPacket(data, salvage=True)

    def _more_xmp(self, data: bytes) -> None:
        more = XmpPacket(data)
        for name, values in more.state().items():
            if self.xmp and name not in self.xmp and sum(map(len, values)) < _LONGEST_SPILLED:
                self.xmp.take(name, more)

    def _iptc(self, data: bytes) -> None:
        found = list(iptc_datasets(data))
        names = _IPTC_WORDS | _IPTC_CREDITS
        fields = [(names[key[1]], value) for key, value in found if key[0] == 2 and key[1] in names]
        single = {key: value.decode("latin-1") for key, value in found}
        moment = f"{single.get(_IPTC_DATE, '')} {single.get(_IPTC_TIME, '')}"
        if date := iso_date(moment):
            zone = re.search(r"([+-]\d\d):?(\d\d)$", moment) if "T" in date else None
            self._add([("photoshop:DateCreated", date + (f"{zone[1]}:{zone[2]}" if zone else ""))])
        if (_IPTC_CHARSET, _IPTC_UTF8) in found:  # a field's length limit may cut a letter in two
            self._add((name, value.decode(errors="ignore")) for name, value in fields)
        else:
            self._add_encoded(fields)

    def _exif(self, data: bytes | ExifTables) -> None:
        tags, gps, byte_order = data if isinstance(data, tuple) else exif_tags(data)
        self._add(_exif_facts(tags))
        with suppress(ValueError, TypeError):
            self._add(_position(gps))
        self._exif_words(tags, byte_order)

    def _exif_words(self, tags: dict[int, Any], byte_order: str) -> None:
        def windows(tag: int) -> str:
            return bytes(tags.get(tag, b"")).decode("utf-16-le", errors="replace").rstrip("\0")

        self._add((SUBJECT, word) for word in windows(_Tag.XPKeywords).split(";"))
        self._add([("dc:title", windows(_Tag.XPTitle))])
        self._add((_OTHER_CAPTION, windows(tag)) for tag in (_Tag.XPSubject, _Tag.XPComment))
        names: dict[int, str] = {_IMAGE_TITLE: "dc:title", _Tag.ImageDescription: DESCRIPTION}
        names |= {_Tag.Artist: "dc:creator", _Tag.Copyright: "dc:rights"}
        fields = [(name, _as_bytes(tags[tag])) for tag, name in names.items() if tags.get(tag)]
        # Windows writes its title and comment into the plain fields too, where they lose letters.
        if title := windows(_Tag.XPTitle):
            said = outline(title)
            fields = [one for one in fields if outline(one[1].decode("latin-1")) != said]
        comment = _as_bytes(tags.get(_Tag.UserComment, b""))
        if comment[:7].upper() == b"UNICODE":  # its first eight bytes should name its encoding
            self._add([(COMMENT, _utf16(comment[8:], byte_order))])
        elif comment:
            has_prefix = comment.startswith((b"ASCII", b"JIS\0", b"\0"))
            comment = comment[8:] if has_prefix else comment
            if not (said := windows(_Tag.XPComment)) or (
                outline(said) != outline(comment.decode("latin-1"))
            ):
                fields.append((COMMENT, comment))
        self._add_encoded(fields)

    def _texts(self, blocks: list[Block]) -> None:
        self._add_encoded([(_TEXT_KEYS[key], data) for key, data in blocks if key in _TEXT_KEYS])
        for key, data in blocks:
            if key == "creation time":
                self._add([("xmp:CreateDate", iso_date(data.decode("latin-1")))])


def described(packet: XmpPacket | None, ours: Claims, older: _Fields | None = None) -> Description:
    """The words in a packet and in the older fields, less the keywords that are `ours`."""

    def words(*names: str) -> list[str]:
        newer = [text for name in names for text in packet.words(*name.split())] if packet else []
        return newer + [text for name in names for text in (older or {}).get(name, ())]

    def keywords(name: str) -> list[str]:
        found = (
            [word for word in packet.values(name) if not ours.cover(name, word)] if packet else []
        )
        return found + [word for word in (older or {}).get(name, ()) if not ours.cover("", word)]

    loose = [word for name in _KEYWORDS for word in keywords(name)]
    joined = (word for line in words(*_JOINED_KEYWORDS) for word in re.split("[;,]", line))
    loose += [word for word in joined if not ours.cover("", word)]
    whole = set(loose)  # such as AC/DC, which has no levels
    paths = [
        [path] if path in whole and sign == "/" else path.split(sign)
        for name, sign in KEYWORD_PATHS.items()
        for path in keywords(name)
    ]
    tree = packet.tree_paths("mwg-kw:Keywords", "Keyword") + packet.acdsee_paths() if packet else []
    paths += [path for path in tree if not ours.cover("", "|".join(path))]
    comments = filter(is_typed_comment, words(COMMENT, _OTHER_COMMENT))
    people = [name for name in words(*_PEOPLE) if not _NOT_A_NAME.fullmatch(name)]
    return Description([*words(*_CAPTIONS), *comments], loose, paths, people)


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # A TIFF's is upright already. Asked for EXIF that it has not met yet, a PNG would decode.
    if image.format != "TIFF" and (image.format != "PNG" or "exif" in image.info):
        with suppress(Exception):
            if image.getexif().get(_Tag.Orientation) in (5, 6, 7, 8):
                return image.size[::-1]
    return image.size


def iptc_datasets(data: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    at = 0
    if resource := re.search(rb"8BIM\x04\x04(.)", data, re.DOTALL):  # inside Photoshop's block
        at = resource.start(1) + (resource[1][0] + 2 & ~1) + 4
    while data[at : at + 1] == b"\x1c" and at + 5 <= len(data):
        record, number, length = struct.unpack_from(">BBH", data, at + 1)
        at += 5
        if length & 0x8000:  # it is the size of the real length
            at, length = at + (length & 0xFF), int.from_bytes(data[at : at + (length & 0xFF)])
        yield (record, number), data[at : at + length]
        at += length


def _exif_facts(tags: dict[int, Any]) -> Iterator[tuple[str, str]]:
    def text(tag: int) -> str:
        return _as_bytes(tags.get(tag, "")).decode(errors="ignore")

    yield _TAKEN, iso_date(text(_Tag.DateTimeOriginal))
    yield "xmp:CreateDate", iso_date(text(_Tag.DateTimeDigitized))
    yield _OFFSET, "".join(_ZONE.findall(text(_Tag.OffsetTimeOriginal).strip("\0 ")))
    yield "turn", text(_Tag.Orientation)
    yield "xmp:Rating", text(_RATING)
    yield _DEVICE, text(_Tag.Software)
    for name, tag in (("tiff:Make", _Tag.Make), ("tiff:Model", _Tag.Model)):
        # ComfyUI keeps its graph here where a format has no text of its own.
        key, brace, graph = text(tag).partition(":{")
        if not brace:
            yield name, key
        elif key.lower() == "prompt":
            yield _OTHER_CAPTION, "{" + graph


def _position(gps: dict[int, Any]) -> Iterator[tuple[str, str]]:
    for name, tag in (("exif:GPSLatitude", 2), ("exif:GPSLongitude", 4)):
        if tag in gps:
            parts = gps[tag] if isinstance(gps[tag], tuple) else [gps[tag]]
            side = _as_bytes(gps.get(tag - 1, ""))[:1].decode().upper()
            # An unknown number of seconds is written as 0/0.
            yield name, ",".join(f"{max(0.0, float(part)):.6f}" for part in parts) + side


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


def outline(text: str) -> str:
    """What is left of a text in any encoding."""
    return "".join(_ACCENTS.sub("", text.partition("\0")[0]).split())


def _as_bytes(value: object) -> bytes:
    return value if isinstance(value, bytes) else str(value).encode("latin-1", errors="replace")

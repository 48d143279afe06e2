"""XMP, as photo managers write it into an image or into a file beside it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from dtgui.sources.decoding import damage_as
from dtgui.sources.photos.description import Description, is_typed_comment
from dtgui.sources.record import label_key

_DC = "{http://purl.org/dc/elements/1.1/}"
_PHOTOSHOP = "{http://ns.adobe.com/photoshop/1.0/}"
_IPTC = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}"
_ACDSEE = "{http://ns.acdsee.com/iptc/1.0/}"
_MWG = "{http://www.metadataworkinggroup.com/schemas/keywords/}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"

_CAPTIONS = (
    f"{_DC}title",
    f"{_PHOTOSHOP}Headline",
    f"{_DC}description",
    "{http://ns.adobe.com/tiff/1.0/}ImageDescription",
    f"{_IPTC}AltTextAccessibility",
    f"{_IPTC}ExtDescrAccessibility",
    f"{_ACDSEE}caption",
    f"{_ACDSEE}notes",
)
SUBJECT = f"{_DC}subject"
HIERARCHY = "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject"
TAGS_LIST = "{http://www.digikam.org/ns/1.0/}TagsList"
_COMMENT = "{http://ns.adobe.com/exif/1.0/}UserComment"
_KEYWORDS = (SUBJECT, f"{_MWG}Keyword")
_JOINED_KEYWORDS = "{http://ns.adobe.com/pdf/1.3/}Keywords"
# Hierarchical keywords, with the sign that parts their levels.
KEYWORD_PATHS = {
    HIERARCHY: "|",
    TAGS_LIST: "/",
    "{http://ns.microsoft.com/photo/1.0/}LastKeywordXMP": "/",
    "{http://ns.microsoft.com/photo/1.0}LastKeywordXMP": "/",
    "{http://ns.iview-multimedia.com/mediapro/1.0/}CatalogSets": "|",
    "{http://ns.microsoft.com/expressionmedia/1.0/}CatalogSets": "|",
    f"{_ACDSEE}keywords": "|",
}
_PANTRY = "{http://ns.adobe.com/xap/1.0/mm/}Pantry"  # describes the files that a collage is made of
_PADDING = b"\0 \t\r\n"
OWNER = f"{_PHOTOSHOP}SidecarForExtension"

NAMESPACE = "urn:dtgui:xmp/1.0/"
RECORD = f"{{{NAMESPACE}}}Added"

_WANTED = frozenset(
    (*_CAPTIONS, _COMMENT, *_KEYWORDS, _JOINED_KEYWORDS, *KEYWORD_PATHS, OWNER, RECORD)
)

ANY_FIELD = "*"
# What stands for a sign in a label where that sign would part the levels of a keyword.
LOOKALIKES = {"|": "¦", "/": "∕"}

_LEVEL_SIGNS = re.compile(r"[|¦/∕\\]")


def unpadded(packet: bytes) -> bytes:
    """In UTF-16 a zero byte is half of a letter, and no padding."""
    return packet if b"\0" in packet[:4] else packet.strip(_PADDING)


class XmpPacket:
    def __init__(self, packet: bytes) -> None:
        with damage_as("not valid XMP"):
            root = ElementTree.fromstring(unpadded(packet))
        self._values: dict[str, list[str]] = defaultdict(list)
        for name, value in _properties(root):
            self._values[name].append(value)

    def owner_suffix(self) -> str:
        """The suffix of the file that a sidecar says it is for, such as `.jpg`, or nothing."""
        return "".join(f".{value.strip('. ').lower()}" for value in self._values[OWNER][:1])

    def description(self) -> Description:
        """Without the keywords that dtgui wrote: it must not learn from its own results."""
        values, ours = self._values, read_claims(self._values[RECORD])
        loose = [(name, word) for name in _KEYWORDS for word in values[name]]
        for line in values[_JOINED_KEYWORDS]:
            loose += [(_JOINED_KEYWORDS, word) for word in re.split("[;,]", line)]
        keywords = [word for name, word in loose if not ours.cover(name, word)]
        whole = set(keywords)  # such as AC/DC, which has no levels
        paths = [
            [path] if path in whole and sign == "/" else path.split(sign)
            for name, sign in KEYWORD_PATHS.items()
            for path in values[name]
            if not ours.cover(name, path)
        ]
        captions = [text for name in _CAPTIONS for text in values[name]]
        captions += filter(is_typed_comment, values[_COMMENT])
        return Description(captions, keywords, paths)


def _properties(root: Element) -> Iterator[tuple[str, str]]:
    """A property is an attribute, an element, or an element that holds a list."""
    elements = [root]
    while elements:
        element = elements.pop()
        if element.tag in _WANTED:
            items = [item for item in element.iter() if item.text and item.text.strip()]
            default = [item for item in items if item.get(_LANGUAGE) == "x-default"]
            yield from ((element.tag, item.text or "") for item in default or items)
        elif element.tag != _PANTRY:
            yield from (pair for pair in element.items() if pair[0] in _WANTED and pair[1].strip())
            elements += reversed(element)


# The record, inside an XMP packet, of the keywords that dtgui put there.
#
# Photo managers keep a property that they do not know, so the record travels with the keywords.


class Claim(NamedTuple):
    project: str  # its signature: a project withdraws only what it wrote itself
    field: str  # ANY_FIELD also covers the copies that photo managers make in their own fields
    keyword: str

    def __str__(self) -> str:
        return " ".join(self)


class Claims:
    def __init__(self, claims: Iterable[Claim]) -> None:
        self.listed = list(dict.fromkeys(claims))
        self._keys = {(one.field, keyword_key(one.keyword)) for one in self.listed}

    def cover(self, tag: str, keyword: str) -> bool:
        if not self._keys:
            return False
        key = keyword_key(keyword)
        return (ANY_FIELD, key) in self._keys or (field_name(tag), key) in self._keys


def read_claims(lines: Iterable[str]) -> Claims:
    parts = (line.strip().split(" ", 2) for line in lines)
    return Claims(Claim(*one) for one in parts if len(one) == 3)


def field_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def keyword_key(keyword: str) -> str:
    """The same in every field, whichever sign parts its levels there."""
    return _LEVEL_SIGNS.sub("|", label_key(keyword))

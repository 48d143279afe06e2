"""XMP, as photo managers write it into an image or into a file beside it."""

from collections.abc import Iterator
from pathlib import Path

from defusedxml import ElementTree

from dtgui.sources import limits
from dtgui.sources.decoding import damage_as, read_bytes
from dtgui.sources.photos.description import Description
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_DC = "{http://purl.org/dc/elements/1.1/}"
_HEADLINE = "{http://ns.adobe.com/photoshop/1.0/}Headline"
_ALT_TEXT = "{http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/}AltTextAccessibility"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def read_xmp_file(path: Path, reading: Reading) -> Iterator[Record]:
    for image in reading.finder.twins(path):
        yield Record(image, path, parse_xmp(read_bytes(path, limits.TEXT_BYTES)).text())


def parse_xmp(packet: bytes) -> Description:
    with damage_as("not valid XMP"):
        root = ElementTree.fromstring(packet.strip(b"\0 \t\r\n"))

    def values(name: str) -> list[str]:
        found = [element.attrib[name] for element in root.iter() if name in element.attrib]
        for element in root.iter(name):
            items = [item for item in element.iter() if item.text and item.text.strip()]
            default = [item for item in items if item.get(_LANGUAGE) == "x-default"]
            found += [item.text for item in default or items]
        return found

    names = (f"{_DC}title", _HEADLINE, f"{_DC}description", _ALT_TEXT)
    return Description([text for name in names for text in values(name)], values(f"{_DC}subject"))

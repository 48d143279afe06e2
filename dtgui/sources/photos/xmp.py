"""XMP, as photo managers write it into an image or into a file beside it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy

from lxml import etree

from dtgui.sources.decoding import SourceError, damage_as

# A property goes by its usual prefix and its name, whatever prefix a file has for it.
NAMESPACES = {
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "darktable": "http://darktable.sf.net/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "dtgui": "urn:dtgui:xmp/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "expressionmedia": "http://ns.microsoft.com/expressionmedia/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "mwg-kw": "http://www.metadataworkinggroup.com/schemas/keywords/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
_PREFIXES = {address.rstrip("/"): prefix for prefix, address in NAMESPACES.items()}
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_LANGUAGE = f"{_XML}lang"

SUBJECT, HIERARCHY, TAGS_LIST = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
WINDOWS_TAGS = "MicrosoftPhoto:LastKeywordXMP"
# Hierarchical keywords, with the sign that parts their levels.
KEYWORD_PATHS = {
    HIERARCHY: "|",
    TAGS_LIST: "/",
    WINDOWS_TAGS: "/",
    "mediapro:CatalogSets": "|",
    "expressionmedia:CatalogSets": "|",
    "acdsee:keywords": "|",
}
KEYWORD_LISTS = (SUBJECT, *KEYWORD_PATHS)
DESCRIPTION, COMMENT = "dc:description", "exif:UserComment"
OWNER = "photoshop:SidecarForExtension"
ADDED, COPIED = "dtgui:Added", "dtgui:Copied"

_HOLDERS = {
    **dict.fromkeys((*KEYWORD_LISTS, "photoshop:SupplementalCategories", ADDED, COPIED), "Bag"),
    **dict.fromkeys((TAGS_LIST, "dc:creator"), "Seq"),
    **dict.fromkeys(("dc:title", DESCRIPTION, "dc:rights", COMMENT), "Alt"),
}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_PADDING = b"\0 \t\r\n"
_EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF[1:-1]}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>""".encode()

_Place = tuple[etree._Element, str | None]  # an element, or a description and its attribute


class XmpPacket:
    """Properties that can be read and replaced. The others stay as they were written."""

    def __init__(self, packet: bytes = _EMPTY, salvage: bool = False) -> None:
        """With `salvage`, a damaged packet gives what can be read."""
        if b"\0" not in packet[:4]:  # in UTF-16 a zero byte is half of a letter, and no padding
            packet = packet.strip(_PADDING)
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        with damage_as("not valid XMP"):
            root = etree.fromstring(packet, parser)
            self._tree = root.getroottree()
            # Other readers do not mind a namespace that is no proper address.
            errors = parser.error_log.filter_from_errors()
            if any(error.type_name != "WAR_NS_URI" for error in errors):
                if not salvage:
                    raise SourceError("not valid XMP")
                _drop_undeclared(root)
        self._rdf: etree._Element = next(root.iter(f"{_RDF}RDF"), None)
        if self._rdf is None or self._tree.docinfo.doctype:
            raise SourceError("not valid XMP")
        self._places: dict[str, list[_Place]] = {}
        for description in self._rdf.iterchildren(etree.Element):
            for tag in filter(_is_property, description.attrib):
                self._places.setdefault(_name(tag), []).append((description, tag))
            for element in description.iterchildren(etree.Element):
                self._places.setdefault(_name(element.tag), []).append((element, None))

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def declares(self, prefix: str) -> bool:
        """Whether a description knows the namespace, as it does once its properties are gone."""
        named = any(name.startswith(f"{prefix}:") for name in self._places)
        return named or any(
            NAMESPACES[prefix] in one.nsmap.values() for one in self._rdf.iterchildren("*")
        )

    def names(self) -> list[str]:
        return list(self._places)

    def values(self, name: str) -> list[str]:
        """Every text in a property, whether it is an attribute, an element, a list or a record."""
        found: list[str] = []
        for element, tag in self._places.get(name, ()):
            found += [element.get(tag)] if tag else _texts(element)
        return [text for text in found if text.strip()]

    def words(self, name: str, field: str = "") -> list[str]:
        """Its values in the default language, or those of one field of its records."""
        found: list[str] = []
        for element, tag in self._places.get(name, ()):
            if field and not tag:
                for part in element.iter(etree.Element):
                    found += (text for key, text in part.items() if local_name(key) == field)
                    found += _default_texts(part) if local_name(part.tag) == field else ()
            elif not field:
                found += [element.get(tag)] if tag else _default_texts(element)
        return [text for text in found if text.strip()]

    def first(self, name: str, field: str = "") -> str:
        return "".join(self.words(name, field)[:1]).strip()

    def tree_paths(self, name: str, field: str) -> list[list[str]]:
        """Of a tree of records, the `field` of each, after those of the records that hold it."""

        def own(record: etree._Element) -> list[str]:
            fields = [*record.items(), *((one.tag, one.text) for one in record.iterchildren("*"))]
            return [text for tag, text in fields if text and local_name(tag) == field]

        return [
            [
                text
                for level in (*reversed([*record.iterancestors()]), record)
                for text in own(level)
            ]
            for element, tag in self._places.get(name, ())
            for record in (() if tag else element.iter(etree.Element))
            if own(record)
        ]

    def acdsee_paths(self) -> list[list[str]]:
        """Its categories are a document of their own, inside a text."""
        parser = etree.XMLParser(resolve_entities=False, recover=True)
        text = self.first("acdsee:categories")
        root = etree.fromstring(text.encode(), parser) if text.startswith("<") else None
        return [
            [level.text or "" for level in (*reversed([*one.iterancestors("Category")]), one)]
            for one in (() if root is None else root.iterfind(".//Category[@Assigned='1']"))
        ]

    def state(self) -> dict[str, list[str]]:
        """What it says, without how it is laid out."""
        return {name: sorted(values) for name in self._places if (values := self.values(name))}

    def put(self, name: str, values: Sequence[str]) -> None:
        """Without values, the property goes."""
        values = list(map(xml_text, values))
        if values == self.values(name):
            return
        if not values:
            self._replace(name, None)
            return
        prefix, _, local = name.partition(":")
        # Some write the address without its last slash, and a prefix must not stand for both.
        spelt = (tag or old.tag for old, tag in self._places.get(name, ()))
        space = next((etree.QName(tag).namespace for tag in spelt), NAMESPACES[prefix])
        element = etree.Element(f"{{{space}}}{local}", nsmap={prefix: space})
        if kind := _HOLDERS.get(name):
            holder = etree.SubElement(element, _RDF + kind)
            language = {_LANGUAGE: "x-default"} if kind == "Alt" else {}
            for value in values[:1] if language else values:
                etree.SubElement(holder, f"{_RDF}li", language).text = value
        else:
            element.text = values[0]
        self._replace(name, element)

    def put_default(self, name: str, text: str) -> None:
        """Replace the text in the default language, and leave its translations."""
        old = "".join(self.words(name)[:1])
        items = [
            item
            for element, tag in self._places.get(name, ())
            for item in (() if tag else element.iter(f"{_RDF}li"))
            if item.text == old
        ]
        if not (items and text):
            self.put(name, [text] if text else [])
        for item in items:
            item.text = xml_text(text)

    def take(self, name: str, other: "XmpPacket") -> None:
        """Give a property the value that it has in another packet, or none."""
        element = None
        for found, tag in other._places.get(name, ())[:1]:
            if not tag:
                element = deepcopy(found)
                continue
            with suppress(ValueError):  # lxml refuses a name whose namespace is no address
                spaces = {key: url for key, url in found.nsmap.items() if f"{{{url}}}" in tag}
                element = etree.Element(tag, nsmap=spaces)
                element.text = found.get(tag)
        self._replace(name, element)

    def as_bytes(self) -> bytes:
        etree.indent(self._rdf, " ", level=1)  # it leaves the values alone
        declared = self._tree.docinfo.standalone is not None
        return etree.tostring(self._tree, encoding="UTF-8", xml_declaration=declared) + b"\n"

    def for_embedding(self) -> bytes:
        """Between the marks by which programs find a packet inside a file."""
        etree.indent(self._rdf, "")
        start = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'.encode()
        body = etree.tostring(self._tree.getroot(), encoding="UTF-8", xml_declaration=False)
        return start + body + b'\n<?xpacket end="w"?>'

    def _replace(self, name: str, new: etree._Element | None) -> None:
        old = self._places.pop(name, [])
        if new is not None:
            self._places[name] = [(new, None)]
            if old and old[0][1] is None:
                old[0][0].addprevious(new)
            else:
                self._description().append(new)
        for element, tag in old:
            if tag:
                del element.attrib[tag]
            else:
                element.getparent().remove(element)

    def _description(self) -> etree._Element:
        found = self._rdf.find(f"{_RDF}Description")
        if found is None:
            return etree.SubElement(self._rdf, f"{_RDF}Description", {f"{_RDF}about": ""})
        return found


def xml_text(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return _NOT_XML.sub("", text)


def local_name(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _drop_undeclared(root: etree._Element) -> None:
    """A name whose prefix was never declared would make any packet that holds it invalid."""
    for element in list(root.iterdescendants(etree.Element)):
        for tag in [tag for tag in element.attrib if ":" in tag.rpartition("}")[2]]:
            del element.attrib[tag]
        if ":" in element.tag.rpartition("}")[2]:
            element.getparent().remove(element)


def _name(tag: str) -> str:
    space, _, local = tag[1:].partition("}")
    prefix = _PREFIXES.get(space.rstrip("/"))
    return f"{prefix}:{local}" if prefix else tag


def _is_property(tag: str) -> bool:
    return (tag.startswith("{") and not tag.startswith((_RDF, _XML))) or tag == f"{_RDF}resource"


def _texts(element: etree._Element) -> Iterator[str]:
    for part in element.iter(etree.Element):
        yield from (text for tag, text in part.items() if _is_property(tag))
        yield part.text or ""


def _default_texts(element: etree._Element) -> list[str]:
    items = [item for item in element.iter(etree.Element) if item.text and item.text.strip()]
    default = [item for item in items if item.get(_LANGUAGE) == "x-default"]
    return [item.text for item in default or items]

"""Putting a project's labels among the keywords of an XMP packet, which keeps all else."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from dtgui.sources.decoding import SourceError, damage_as
from dtgui.sources.photos.xmp import (
    ANY_FIELD,
    HIERARCHY,
    KEYWORD_PATHS,
    LOOKALIKES,
    NAMESPACE,
    OWNER,
    RECORD,
    SUBJECT,
    TAGS_LIST,
    Claim,
    Claims,
    field_name,
    keyword_key,
    read_claims,
    unpadded,
)

Label = tuple[str, str]  # a group and a category

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_PREFIXES = {SUBJECT: "dc", HIERARCHY: "lr", RECORD: "dtgui"}
_NOT_XML = re.compile("[\0-\x1f\ufffe\uffff]")
_NEW_PACKET = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF[1:-1]}">
  <rdf:Description rdf:about="" xmlns:dtgui="{NAMESPACE}"{{}}/>
 </rdf:RDF>
</x:xmpmeta>
"""


class KeywordEdit(NamedTuple):
    packet: bytes | None  # None if nothing had to change
    added: list[str]  # as group|category
    withdrawn: list[str]


def new_packet(image_suffix: str = "") -> bytes:
    """With a suffix, it says which of `a.jpg` and `a.png` the file `a.xmp` is for."""
    namespace, name = OWNER[1:].split("}")
    owner = f' xmlns:photoshop="{namespace}" photoshop:{name}="{image_suffix[1:].upper()}"'
    return _NEW_PACKET.format(owner if image_suffix else "").encode()


def with_labels(packet: bytes, labels: Sequence[Label], project: str) -> KeywordEdit:
    """Make these labels the keywords that the project with this signature has in the packet."""
    document = _Document(packet)
    before = document.state()
    claimed = read_claims(before[RECORD])
    others = Claims(one for one in claimed.listed if one.project != project)
    foreign = {
        tag: {keyword_key(word) for word in words if not claimed.cover(tag, word)}
        for tag, words in before.items()
        if tag != RECORD
    }
    wanted = _keywords(labels, with_tags_list=bool(foreign[TAGS_LIST]))
    # darktable and Lightroom add a keyword's parents as loose keywords.
    parents = [(SUBJECT, _NOT_XML.sub("", group)) for group, _ in labels]
    taken = set().union(*foreign.values())
    mine = [
        Claim(project, field_name(tag) if keyword_key(word) in taken else ANY_FIELD, word)
        for tag, word in (*wanted, *parents)
        if keyword_key(word) not in foreign[tag]
    ]
    claims = Claims(sorted([*others.listed, *mine]))
    in_use = {level for tag in KEYWORD_PATHS for path in foreign[tag] for level in path.split("|")}
    for tag in foreign:
        spelling = {keyword_key(word): word for field, word in wanted if field == tag}
        kept = []
        for word in before[tag]:
            if others.cover(tag, word) or not claimed.cover(tag, word):
                kept.append(word)
            elif claims.cover(tag, word) or (tag == SUBJECT and keyword_key(word) in in_use):
                kept.append(spelling.get(keyword_key(word), word))
        present = set(map(keyword_key, kept))
        document.put(tag, kept + [word for key, word in spelling.items() if key not in present])
    if set(claims.listed) != set(claimed.listed):
        document.put(RECORD, [str(one) for one in claims.listed])
    after = document.state()
    return KeywordEdit(
        None if after == before else document.as_bytes(),
        [path for path in after[HIERARCHY] if path not in before[HIERARCHY]],
        [path for path in before[HIERARCHY] if path not in after[HIERARCHY]],
    )


def _keywords(labels: Sequence[Label], with_tags_list: bool) -> list[tuple[str, str]]:
    """Each with its field. Where digiKam's field is in use, digiKam and Immich read no other."""
    found = []
    for label in labels:
        levels = [_NOT_XML.sub("", name) or "\ufffd" for name in label]
        found.append((SUBJECT, levels[1]))
        for tag in (HIERARCHY, TAGS_LIST)[: 1 + with_tags_list]:
            sign = KEYWORD_PATHS[tag]
            found.append((tag, sign.join(one.replace(sign, LOOKALIKES[sign]) for one in levels)))
    return found


class _Document:
    """A packet whose lists of keywords can be read and replaced."""

    def __init__(self, packet: bytes) -> None:
        with damage_as("not valid XMP"):
            root = etree.fromstring(unpadded(packet), etree.XMLParser(resolve_entities=False))
        self._tree = root.getroottree()
        self._declared = self._tree.docinfo.standalone is not None
        self._rdf: etree._Element = next(root.iter(f"{_RDF}RDF"), None)
        if self._rdf is None or self._tree.docinfo.doctype:
            raise SourceError("not valid XMP")

    def state(self) -> dict[str, list[str]]:
        return {tag: list(self._values(tag)) for tag in (SUBJECT, *KEYWORD_PATHS, RECORD)}

    def put(self, tag: str, values: list[str]) -> None:
        if values == list(self._values(tag)):
            return
        old = self._rdf.findall(f"*/{tag}")
        home = old[0].getparent() if old else self._description()
        for description in self._rdf.iterchildren(etree.Element):
            description.attrib.pop(tag, None)
        if values:
            names = {_PREFIXES[tag]: etree.QName(tag).namespace} if tag in _PREFIXES else None
            field = etree.SubElement(home, tag, nsmap=None if old else names)
            holder = etree.SubElement(field, _RDF + ("Seq" if tag == TAGS_LIST else "Bag"))
            for value in values:
                etree.SubElement(holder, f"{_RDF}li").text = value
            if old:
                old[0].addprevious(field)
        for element in old:
            element.getparent().remove(element)

    def as_bytes(self) -> bytes:
        etree.indent(self._rdf, " ", level=1)  # it leaves the values alone
        data = etree.tostring(self._tree, encoding="UTF-8", xml_declaration=self._declared)
        return data + b"\n"

    def _values(self, tag: str) -> Iterator[str]:
        """Some programs write a single keyword as an attribute or as plain text."""
        for description in self._rdf.iterchildren(etree.Element):
            items = (one for field in description.findall(tag) for one in field.iter(etree.Element))
            texts = (description.get(tag), *(item.text for item in items))
            yield from (text for text in texts if text and text.strip())

    def _description(self) -> etree._Element:
        found = self._rdf.find(f"{_RDF}Description")
        if found is None:
            return etree.SubElement(self._rdf, f"{_RDF}Description", {f"{_RDF}about": ""})
        return found

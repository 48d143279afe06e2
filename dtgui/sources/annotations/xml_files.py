"""Annotations in XML: CVAT's for many images, and Pascal VOC's for one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import ElementTree

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.annotations.named_images import annotation, with_images
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.reading import Reading
from dtgui.sources.record import EMPTY, Record
from dtgui.sources.tables.cells import parse_split
from dtgui.sources.tables.guessing import is_prose
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import role_of


def read_xml(path: Path, reading: Reading) -> Iterator[Record]:
    file_size(path, limits.XML_BYTES)
    with damage_as("not valid XML"), reachable(path).open("rb") as stream:
        events = ElementTree.iterparse(stream, ("start", "end"))
        _, root = next(events)
        if root.tag not in ("annotations", "annotation"):
            raise SourceError("of XML files, only CVAT's and Pascal VOC's annotations are read")
        parts = _children(root, events, reading)
        if root.tag == "annotation":
            return _voc(parts, path, reading)
        records = list(_cvat(parts, path))
    if not records:
        raise SourceError("it annotates no images; from CVAT, export “CVAT for images”")
    return with_images(records, path, reading)


def _children(
    root: Element, events: Iterator[tuple[str, Element]], reading: Reading
) -> Iterator[Element]:
    """Each child of the root when it is whole. None is kept."""
    depth = held = 0
    for event, element in events:
        reading.pace.tick()
        depth, held = depth + (1 if event == "start" else -1), held + (event == "start")
        if held > limits.XML_ELEMENTS:
            raise SourceError(f"a part has more than the limit of {limits.XML_ELEMENTS:,} elements")
        if event == "end" and depth == 0:
            yield element
            root.clear()
            held = 0


def _cvat(parts: Iterator[Element], path: Path) -> Iterator[Record]:
    """Tags and shapes are labels. An attribute is text if it is called so, or is a sentence."""
    for image in parts:
        if image.tag != "image" or not image.get("name"):
            continue
        texts, labels, columns = [], [], {}
        for shape in image:
            label = shape.get("label", "")
            said = [(one.get("name", ""), one.text or "") for one in shape.findall("attribute")]
            worded = [text for name, text in said if role_of(name) == "text" or is_prose(text)]
            texts += worded
            columns.update(
                {name: text for name, text in said if name and text and text not in worded}
            )
            if not (worded and role_of(label) == "text"):  # a tag that only carries the caption
                labels.append(label)
        record = annotation(image.attrib["name"], path, texts, labels)
        yield replace(record, split=parse_split(image.get("subset", "")), columns=columns or EMPTY)


def _voc(parts: Iterator[Element], path: Path, reading: Reading) -> Iterator[Record]:
    name, labels = "", []
    for part in parts:
        if part.tag == "filename":
            name = (part.text or "").strip()
        elif part.tag == "object":
            labels.append(part.findtext("name") or "")
    record = annotation(name or path.stem, path, (), labels)
    # Files are renamed in pairs, and the name inside is then out of date.
    if twins := reading.finder.twins(path):
        return (replace(record, image=image, image_cell="") for image in twins)
    if TableImages(path, reading).candidates(path.stem):
        record = replace(record, image_cell=path.stem)
    return with_images([record], path, reading)

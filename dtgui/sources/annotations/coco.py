"""COCO annotations: captions give the text, and instances the labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dtgui.sources.decoding import SourceError, tidy
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels
from dtgui.sources.tables.grid import SAMPLE_ROWS
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.json_loading import load_json
from dtgui.sources.tables.json_shapes import holds_objects


def is_coco(value: Any) -> bool:
    if not isinstance(value, dict) or not holds_objects(value.get("images")):
        return False
    return "id" in value["images"][0] and isinstance(value.get("annotations"), list)


def read_with_captions(path: Path, reading: Reading) -> bool:
    """Whether this is an instances file that the reader of its captions file takes along."""
    return _partner(path, "instances", "captions", reading) in reading.files


def read_coco(data: dict[str, Any], path: Path, reading: Reading) -> Iterator[Record]:
    texts: dict[str, list[str]] = {}
    labels: dict[str, list[str]] = {}
    _gather(data, texts, labels, reading)
    if instances := _partner(path, "captions", "instances", reading):
        try:
            more = load_json(instances, reading)
            if not is_coco(more):
                raise SourceError("it holds no COCO annotations")
            _gather(more, texts, labels, reading)
        except SourceError as error:
            reading.skip(instances.name, str(error), instances)
    images = TableImages(path, reading)
    images.settle(list(texts)[:SAMPLE_ROWS])
    for name, captions in texts.items():
        reading.pace.tick()
        image = images.find(name)
        if isinstance(image, Path):
            text = "\n".join(dict.fromkeys(captions))
            yield Record(image, path, text, distinct_labels(dict.fromkeys(labels[name])))
        else:
            reading.skip(name, image, path)


def _gather(
    data: dict[str, Any],
    texts: dict[str, list[str]],
    labels: dict[str, list[str]],
    reading: Reading,
) -> None:
    """Add to the captions and the category names of each file name."""
    categories = {str(item.get("id")): item.get("name") for item in _objects(data, "categories")}
    names = {}
    for item in _objects(data, "images"):
        reading.pace.tick()
        key = str(item.get("id"))
        names[key] = name = str(item.get("file_name") or item.get("filename") or key)
        texts.setdefault(name, [])
        labels.setdefault(name, [])
    for item in _objects(data, "annotations"):
        reading.pace.tick()
        if (owner := names.get(str(item.get("image_id")))) is None:
            continue
        if isinstance(caption := item.get("caption"), str) and tidy(caption):
            texts[owner].append(tidy(caption))
        if category := categories.get(str(item.get("category_id"))):
            labels[owner].append(str(category))


def _objects(data: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    items = data.get(key)
    return (item for item in (items if isinstance(items, list) else ()) if isinstance(item, dict))


def _partner(path: Path, own: str, other: str, reading: Reading) -> Path | None:
    name, found = re.subn(own, other, path.name, flags=re.IGNORECASE)
    return reading.finder.listing(path.parent).file(name) if found else None

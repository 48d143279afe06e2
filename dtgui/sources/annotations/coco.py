"""COCO annotations: captions give the text, and instances the labels."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dtgui.sources.annotations.named_images import annotation, with_images
from dtgui.sources.decoding import SourceError
from dtgui.sources.json_data.loading import LISTS, holds_objects, load_json, objects_in
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record


def _is_coco(value: Any) -> bool:
    if not isinstance(value, dict) or not holds_objects(value.get("images")):
        return False
    return "id" in value["images"][0] and isinstance(value.get("annotations"), LISTS)


def read_with_captions(path: Path, reading: Reading) -> bool:
    """Whether this is an instances file that the reader of its captions file takes along."""
    return _partner(path, "instances", "captions", reading) in reading.files


def read_coco(data: Any, path: Path, reading: Reading) -> Iterator[Record] | None:
    if not _is_coco(data):
        return None
    texts: dict[str, list[str]] = {}
    labels: dict[str, list[str]] = {}
    _gather(data, texts, labels, reading)
    if instances := _partner(path, "captions", "instances", reading):
        try:
            more = load_json(instances, reading)
            if not _is_coco(more):
                raise SourceError("it holds no COCO annotations")
            _gather(more, texts, labels, reading)
        except SourceError as error:
            reading.skip(instances.name, str(error), instances)
    records = [annotation(name, path, captions, labels[name]) for name, captions in texts.items()]
    return with_images(records, path, reading)


def _gather(
    data: dict[str, Any],
    texts: dict[str, list[str]],
    labels: dict[str, list[str]],
    reading: Reading,
) -> None:
    """Add to the captions and the category names of each file name."""
    categories = {
        str(item.get("id")): item.get("name") for item in objects_in(data.get("categories"))
    }
    names = {}
    for item in objects_in(data.get("images")):
        reading.pace.tick()
        key = str(item.get("id"))
        names[key] = name = str(item.get("file_name") or item.get("filename") or key)
        texts.setdefault(name, [])
        labels.setdefault(name, [])
    for item in objects_in(data.get("annotations")):
        reading.pace.tick()
        if (owner := names.get(str(item.get("image_id")))) is None:
            continue
        if isinstance(caption := item.get("caption"), str):
            texts[owner].append(caption)
        if category := categories.get(str(item.get("category_id"))):
            labels[owner].append(str(category))


def _partner(path: Path, own: str, other: str, reading: Reading) -> Path | None:
    name, found = re.subn(own, other, path.name, flags=re.IGNORECASE)
    return reading.finder.listing(path.parent).file(name) if found else None

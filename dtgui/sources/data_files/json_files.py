"""JSON and JSON Lines: a table, COCO annotations, or the notes on one image."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dtgui.sources import limits
from dtgui.sources.annotations.coco import is_coco, read_coco, read_with_captions
from dtgui.sources.data_files.delimited import LINE
from dtgui.sources.decoding import SourceError, read_bytes, tidy
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import listed, parse_split, split_labels
from dtgui.sources.tables.guessing import has_words
from dtgui.sources.tables.json_loading import json_decoder, json_reason, load_json, parse_json
from dtgui.sources.tables.json_shapes import flatten, grid_of
from dtgui.sources.tables.names import role_of
from dtgui.sources.tables.rows import read_grid

_CAMERA_NOTES = ("exif", "metadata.exif")


def read_json(path: Path, reading: Reading) -> Iterator[Record]:
    if read_with_captions(path, reading):
        return iter(())
    value = load_json(path, reading)
    if is_coco(value):
        return read_coco(value, path, reading)
    if isinstance(value, dict) and (twins := reading.finder.twins(path)):
        return (_notes_on(image, value, path) for image in twins)
    return read_grid(grid_of(value, reading.pace.tick), path, reading)


def read_json_lines(path: Path, reading: Reading) -> Iterator[Record]:
    text = reading.decode(read_bytes(path, limits.TABLE_BYTES), path)
    decoder = json_decoder(reading.pace.tick)
    items: Any = []
    faults = []
    for number, line in enumerate(LINE.finditer(text), 1):
        reading.pace.tick()
        try:
            if line[0].strip():
                items.append(decoder.decode(line[0].rstrip().removesuffix(",")))
        except (ValueError, RecursionError) as error:
            faults.append((f"line {number}", json_reason(error, with_line=False)))
    if faults or len(items) == 1:
        with suppress(SourceError):  # it may be one value, or indented ones
            items, faults = parse_json(text, reading.pace.tick), []
    if faults and not items:
        raise SourceError(": ".join(faults[0]))
    for name, reason in faults:
        reading.skip(name, reason, path)
    return read_grid(grid_of(items, reading.pace.tick), path, reading)


def _notes_on(image: Path, notes: dict[str, Any], path: Path) -> Record:
    """As WebDataset, img2dataset and Google Takeout keep them beside each image."""
    texts: list[str] = []
    labels: list[str] = []
    split = None
    for name, cell in flatten(notes).items():
        role = None if name.lower().startswith(_CAMERA_NOTES) else role_of(name)
        if role == "text":
            texts += [tidy(text) for text in listed(cell) or [cell] if has_words(text)]
        elif role == "labels":
            labels += split_labels(cell)
        elif role == "split":
            split = parse_split(cell)
    return Record(image, path, "\n".join(dict.fromkeys(texts)), tuple(labels), split)

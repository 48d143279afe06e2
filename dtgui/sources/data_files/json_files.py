"""JSON and JSON Lines: another tool's export, the notes on one image, or a table."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from dtgui.sources import limits
from dtgui.sources.annotations import read_coco, read_fiftyone, read_with_captions
from dtgui.sources.data_files.layouts import read_table
from dtgui.sources.decoding import SourceError, tidy
from dtgui.sources.finding import is_image_name
from dtgui.sources.json_data import (
    LISTS,
    flatten,
    grid_of,
    grid_of_objects,
    load_json,
    objects_in,
    parse_json,
    parse_json_lines,
    read_json_text,
)
from dtgui.sources.label_studio import label_studio_grid
from dtgui.sources.photos.exiftool import exiftool_row, is_exiftool_json, with_exiftool_roles
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.social import (
    read_flickr,
    read_gallery_dl,
    read_instagram,
    read_instaloader,
    read_takeout,
)
from dtgui.sources.tables.cells import distinct_labels, listed, parse_split, split_labels
from dtgui.sources.tables.guessing import has_words, is_prose
from dtgui.sources.tables.names import role_of
from dtgui.sources.tables.texts import names_sibling, without_markup

_CAMERA_NOTES = ("exif", "metadata.exif")


def read_json(path: Path, reading: Reading) -> Iterable[Record]:
    if read_with_captions(path, reading):
        return ()
    value = load_json(path, reading)
    for read in _EXPORTS:
        if (records := read(value, path, reading)) is not None:
            return records
    if grid := label_studio_grid(value, reading.pace.tick):
        return read_table(grid, path, reading)
    if isinstance(value, dict) and (twins := reading.described_by(path)):
        return _notes(twins, value, path, reading)
    grid = grid_of(value, reading.pace.tick)
    # Settings and the like have titles and descriptions too, which must not be trained on.
    lists_texts = isinstance(value, LISTS) and grid.called("text", "caption")
    return read_table(
        grid, path, reading, needs_images=reading.was_met_in_folder(path) and not lists_texts
    )


def read_json_lines(path: Path, reading: Reading) -> Iterable[Record]:
    text, tick = read_json_text(path, reading), reading.pace.tick
    items: Any
    items, faults = parse_json_lines(text, tick)
    if faults or len(items) == 1:
        with suppress(SourceError):  # it may be one value, or indented ones
            items, faults = parse_json(text, tick), {}
    if faults and (not items or len(faults) > limits.BROKEN_LINES):
        raise SourceError(f"line {min(faults)}: {faults[min(faults)]}")
    for number, reason in faults.items():
        reading.fail(f"line {number}", reason, path)
    return read_table(label_studio_grid(items, tick) or grid_of(items, tick), path, reading)


def _notes(images: list[Path], notes: dict[str, Any], path: Path, reading: Reading) -> list[Record]:
    records = [notes_on(image, notes, path) for image in images]
    if not (records[0].text or records[0].labels) and holds_unread_words(notes):
        reading.pass_over(path, "no key in it is called caption, text, title or label")
    return records


def _read_exiftool(value: Any, path: Path, reading: Reading) -> Iterable[Record] | None:
    photos = [value] if isinstance(value, dict) else value
    if not is_exiftool_json(photos):
        return None
    if len(photos) == 1:
        row = exiftool_row(photos[0])
        name, text = row.pop("SourceFile"), row.pop("text")
        if not is_image_name(name):
            reading.pass_over(path, "it describes a file that is not an image")
            return ()
        if twins := reading.finder.twins(path):
            twins = [image for image in twins if name.endswith(image.name)] or twins
            return [Record(image, path, text, columns=row) for image in twins]
    grid = grid_of_objects(map(exiftool_row, objects_in(photos)), reading.pace.tick)
    return read_table(with_exiftool_roles(grid), path, reading)


# Each gives None for JSON that is not its tool's.
_EXPORTS: tuple[Callable[[Any, Path, Reading], Iterable[Record] | None], ...] = (
    read_coco,
    read_fiftyone,
    _read_exiftool,
    read_takeout,
    read_flickr,
    read_instaloader,
    read_gallery_dl,
    read_instagram,
)


# A JSON object that describes the image beside it, as WebDataset and img2dataset keep them.


def notes_on(image: Path, notes: dict[str, Any], path: Path) -> Record:
    texts: list[str] = []
    labels: list[str] = []
    split = None
    for name, cell in flatten(notes).items():
        role = None if name.lower().startswith(_CAMERA_NOTES) else role_of(name)
        if role == "text":
            said = (text for text in listed(cell) or [cell] if not names_sibling(text))
            texts += [tidy(without_markup(text)) for text in said if has_words(text)]
        elif role == "labels":
            labels += split_labels(cell)
        elif role == "split":
            split = parse_split(cell)
    return Record(image, path, "\n".join(dict.fromkeys(texts)), distinct_labels(labels), split)


def holds_unread_words(notes: dict[str, Any]) -> bool:
    """Whether a sentence stands under a key that does not say what it is."""
    cells = flatten(notes).items()
    return any(
        has_words(cell) and is_prose(cell)
        for name, cell in cells
        if not name.lower().startswith(_CAMERA_NOTES)
    )

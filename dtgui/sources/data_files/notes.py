"""A JSON object that describes the image beside it, as WebDataset and img2dataset keep them."""

from pathlib import Path
from typing import Any

from dtgui.sources.decoding import tidy
from dtgui.sources.json_data.shapes import flatten
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels, listed, parse_split, split_labels
from dtgui.sources.tables.guessing import has_words, is_prose
from dtgui.sources.tables.names import role_of
from dtgui.sources.tables.texts import without_markup

_CAMERA_NOTES = ("exif", "metadata.exif")


def notes_on(image: Path, notes: dict[str, Any], path: Path) -> Record:
    texts: list[str] = []
    labels: list[str] = []
    split = None
    for name, cell in flatten(notes).items():
        role = None if name.lower().startswith(_CAMERA_NOTES) else role_of(name)
        if role == "text":
            texts += [
                tidy(without_markup(text)) for text in listed(cell) or [cell] if has_words(text)
            ]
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

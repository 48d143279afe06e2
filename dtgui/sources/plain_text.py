"""Text files: an image's caption, a table under another name, or a text alone."""

import re
from collections.abc import Iterator
from pathlib import Path

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.annotations import read_yolo
from dtgui.sources.data_files.table_files import read_delimited_text
from dtgui.sources.decoding import decode, file_size, read_bytes, tidy
from dtgui.sources.finding import NO_IMAGE_REASON
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.social import read_post_caption
from dtgui.sources.tables.cells import distinct_labels, names_image

_ABOUT_THE_FOLDER = re.compile(
    r"(?i)(read.?me|licen[cs]es?|copying|credits|changelog|notice|authors|robots|requirements)"
    r"([._-].*)?"
)
_CELL_BREAK = re.compile(r"[,\t;|]")
_SAMPLED_LINES = 40
_SAMPLED_BYTES = 100_000


def read_plain_text(path: Path, reading: Reading) -> Iterator[Record]:
    if not reading.finder.twins(path) and is_about_folder(path, reading):
        return
    twins = reading.described_by(path)
    is_table = not twins and file_size(path) > limits.TEXT_BYTES and _starts_as_table(path)
    data = read_bytes(path, limits.TABLE_BYTES if is_table else limits.TEXT_BYTES)
    text = reading.decode(data, path)
    if is_table or _lists_images(text, least=2 if twins else 1):
        yield from read_delimited_text(text, path, reading)
        return
    text = tidy(text)
    records = read_yolo(text, path, reading)
    if records is None and not twins:
        records = read_post_caption(text, path, reading)
    if records is not None:
        yield from records
        return
    for image in twins:
        yield Record(image, path, text)
    if not twins and text:
        yield Record(None, path, text)
    elif not twins:
        reading.skip(path.name, "the file is empty", path)


def read_class_file(path: Path, reading: Reading) -> Iterator[Record]:
    """WebDataset keeps an image's class in a `.cls` file."""
    images = reading.described_by(path)
    if not images:
        reading.pass_over(path, NO_IMAGE_REASON)
    for image in images:
        lines = reading.decode(read_bytes(path, limits.TEXT_BYTES), path).splitlines()
        yield Record(image, path, labels=distinct_labels(lines))


def is_about_folder(path: Path, reading: Reading) -> bool:
    """Whether this is a README or its like, and was only met on the way."""
    return bool(_ABOUT_THE_FOLDER.fullmatch(path.stem) and reading.root_of(path))


def _starts_as_table(path: Path) -> bool:
    with reachable(path).open("rb") as stream:
        return _lists_images(decode(stream.read(_SAMPLED_BYTES)), least=1)


def _lists_images(text: str, least: int) -> bool:
    lines = text[:_SAMPLED_BYTES].splitlines()
    lines = [line for line in lines if line.strip(",\t;| ")][:_SAMPLED_LINES]
    naming = sum(any(map(_is_file_name, _CELL_BREAK.split(line))) for line in lines)
    return naming >= max(least, len(lines) / 3)


def _is_file_name(cell: str) -> bool:
    # A sentence may end in a file's name, and is no name itself.
    return names_image(cell.strip().strip('"')) and len(cell.split()) < 7

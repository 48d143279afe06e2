"""CSV, TSV and other delimited text, such as Flickr8k's token files."""

import csv
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.data_files.layouts import read_table
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import unguard_formula
from dtgui.sources.tables.grid import TOO_WIDE, Grid, Row, find_header
from dtgui.sources.tables.image_names import image_names, names_images
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import plain_role

_DELIMITERS = ",\t;|"
_MOST_CELLS = 50 * limits.TABLE_COLUMNS  # an unquoted text adds one at each comma
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_EMPTY_ROWS = re.compile(r"(?:[,;|\t ]*+\r?\n){1,10000}+")


def read_delimited(path: Path, reading: Reading) -> Iterator[Record]:
    data = read_bytes(path, limits.TABLE_BYTES)
    if data.count(b"\n") > limits.TABLE_ROWS:
        raise SourceError(f"more than the limit of {limits.TABLE_ROWS:,} lines")
    return read_delimited_text(reading.decode(data, path), path, reading)


def read_delimited_text(text: str, path: Path, reading: Reading) -> Iterator[Record]:
    # It is process-wide, so it is raised only for a text that could hold so long a cell.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), limits.TEXT_BYTES)))
    return read_table(_best_grid(text, path, reading), path, reading)


def _best_grid(text: str, path: Path, reading: Reading) -> Grid:
    """The text cut at the delimiter under which its cells name real images."""
    images = TableImages(path, reading)
    grids, faults = [], []
    for delimiter in _DELIMITERS:
        try:
            grids.append(find_header(_rows(text, delimiter, reading.pace.tick), delimiter))
        except SourceError as error:  # too many columns, perhaps only under the wrong delimiter
            faults.append(error)
    merits = [_merit(grid, images) for grid in grids]
    if faults and not any(map(any, merits)):
        raise faults[0]
    return grids[merits.index(max(merits))]


def _merit(grid: Grid, images: TableImages) -> tuple[int, ...]:
    rows = [cells for _, cells in grid.sample]
    width = len(grid.header)
    return (
        sum(
            any(images.at_hand(name) for cell in cells[:width] for name in image_names(cell))
            for cells in rows
        ),
        sum(plain_role(name) is not None for name in grid.header),
        sum(any(map(names_images, cells[:width])) for cells in rows),
        sum(len(cells) == width > 1 for cells in rows),
    )


def _rows(text: str, delimiter: str, tick: Callable[[], None]) -> Iterator[Row]:
    position = number = 0

    def lines() -> Iterator[str]:
        nonlocal position
        while line := _LINE.match(text, position):
            if line.end() - position > limits.TEXT_BYTES:
                raise SourceError(
                    f"a line is longer than the limit of {limits.TEXT_BYTES // limits.MB} MB"
                )
            position = line.end()
            yield line[0]

    reader = csv.reader(lines(), delimiter=delimiter, strict=True)
    while position < len(text):
        tick()
        if empty := _EMPTY_ROWS.match(text, position):  # a spreadsheet may save a million
            position, number = empty.end(), number + empty[0].count("\n")
            continue
        start, number = position, number + 1
        try:
            cells = next(reader)
        except csv.Error:
            # A stray quote spoils its own line only, and does not swallow those that follow.
            position = start
            cells = next(lines()).rstrip("\r\n").split(delimiter)
            reader = csv.reader(lines(), delimiter=delimiter, strict=True)
        if len(cells) > _MOST_CELLS:
            raise SourceError(TOO_WIDE)
        yield number, [unguard_formula(cell) for cell in cells]

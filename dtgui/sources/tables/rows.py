"""Turning the rows of a table, in whatever format it came, into records."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dtgui.sources.decoding import SourceError, tidy
from dtgui.sources.labels import label_key
from dtgui.sources.reading import Reading
from dtgui.sources.record import DEFAULT_GROUP, Columns, Record, Table
from dtgui.sources.tables.cells import listed, parse_split, split_labels
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.guessing import guess_columns
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.own_tables import refuse_own_table
from dtgui.sources.tables.pairs import PAIR_ROLES, holds_pairs, pair_record

_PREVIEW_ROWS = 8


def read_grid(grid: Grid, path: Path, reading: Reading, sheet: str = "") -> Iterator[Record]:
    if not grid.sample:
        raise SourceError("the table has no rows")
    shown = reading.shown(path) / sheet
    given = reading.options.columns_for(shown)
    in_folder = reading.was_met_in_folder(path)
    refuse_own_table(grid.header, in_folder)
    if holds_pairs(grid.header):
        given = PAIR_ROLES
    guessed = given.labels is None
    images = TableImages(path, reading)
    first_rows = tuple(tuple(_fitted(cells, grid)) for _, cells in grid.sample[:_PREVIEW_ROWS])
    columns, questions = guess_columns(grid, given, images)
    if not columns.image:
        questions = {}  # labels and sides are of images
    question = " ".join(questions.values())
    reading.tables.append(
        Table(
            shown, grid.header, first_rows, columns, question, tuple(questions), in_folder, guessed
        )
    )
    if not columns.image and not columns.text:
        raise SourceError("no column names an image or is headed as text")
    if not question:
        yield from _records(grid, columns, guessed, images, path, reading)
    elif in_folder:
        flags = " and ".join(f"--{role}-column NAME" for role in questions)
        raise SourceError(f"its columns read two ways. {question} Say so with {flags}")


def _records(
    grid: Grid, columns: Columns, guessed: bool, images: TableImages, path: Path, reading: Reading
) -> Iterator[Record]:
    if columns.image:
        images.settle(grid.column(grid.header.index(columns.image)))
    exported = holds_pairs(grid.header)
    ends_in_text = grid.header[-1] in (columns.text or ())
    for number, cells in grid.rows():
        reading.pace.tick()
        if tuple(map(str.strip, cells)) == grid.header:
            continue  # tables that were joined end to end
        if grid.delimiter and not ends_in_text and any(map(str.strip, cells[len(grid.header) :])):
            sign = "a tab" if grid.delimiter == "\t" else f"“{grid.delimiter}”"
            reason = f"it has more cells than the header; put text with {sign} in quotes"
            reading.skip(f"row {number}", reason, path)
            continue
        row = dict(zip(grid.header, _fitted(cells, grid), strict=True))
        record = pair_record(row, path) if exported else _record(row, columns, guessed, path)
        side = row.get(columns.split or "", "").strip()
        if side and not record.split:
            reading.skip(f"the split “{side}”", "it means neither train nor test", path)
        cell = row.get(columns.image or "", "")
        if not cell.strip() and record.text:
            if record.split == "test":  # a text alone is a landmark, and so is trained on
                reading.skip(f"row {number}", "it is held out, and names no image", path)
            else:
                yield record
        for name in filter(str.strip, listed(cell) or [cell]):
            image = images.find(name, (*record.labels, side))
            if isinstance(image, Path):
                yield replace(
                    record, image=image, image_cell=record.image_cell if exported else name
                )
            else:
                reading.skip(name.strip(), image, path)


def _fitted(cells: list[str], grid: Grid) -> list[str]:
    """One cell for each column. Surplus ones are pieces of the last, if it was not quoted."""
    width = len(grid.header)
    if len(cells) <= width:
        return cells + [""] * (width - len(cells))
    last = grid.delimiter.join(cells[width - 1 :]).rstrip(grid.delimiter)
    return [*cells[: width - 1], last if grid.delimiter else cells[width - 1]]


def _record(row: dict[str, str], columns: Columns, guessed: bool, path: Path) -> Record:
    texts = (text for name in columns.text or () for text in listed(row[name]) or [row[name]])
    groups = {
        DEFAULT_GROUP if guessed or label_key(name) == DEFAULT_GROUP else name: split_labels(
            row[name]
        )
        for name in columns.labels or ()
    }
    used = {columns.image, columns.split, *(columns.text or ()), *(columns.labels or ())}
    return Record(
        image=None,
        source=path,
        text="\n".join(dict.fromkeys(filter(None, map(tidy, texts)))),
        labels=groups.pop(DEFAULT_GROUP, ()),
        split=parse_split(row[columns.split]) if columns.split else None,
        groups=groups,
        columns={name: cell for name, cell in row.items() if name not in used and cell.strip()},
    )

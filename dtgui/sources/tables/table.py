"""Reading a table, in whatever format it came."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from dtgui.sources.decoding import SourceError
from dtgui.sources.reading import Reading
from dtgui.sources.record import Columns, Record, Table
from dtgui.sources.tables.grid import SAMPLE_ROWS, Grid, Row
from dtgui.sources.tables.guessing import guess_columns
from dtgui.sources.tables.image_names import names_images
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import column_key, is_id, role_of
from dtgui.sources.tables.own_tables import refuse_own_table
from dtgui.sources.tables.pairs import PAIR_ROLES, holds_pairs, pair_header
from dtgui.sources.tables.rows import RowReader

_PREVIEW_ROWS = 8


def read_grid(
    grid: Grid, path: Path, reading: Reading, sheet: str = "", needs_images: bool = False
) -> Iterator[Record]:
    if not grid.sample:
        raise SourceError("the table has no rows")
    shown, in_folder = reading.shown(path) / sheet, reading.was_met_in_folder(path)
    refuse_own_table(grid.header, in_folder)
    if holds_pairs(grid.header):
        grid = replace(grid, header=pair_header(grid.header), roles=PAIR_ROLES)
    given = reading.options.columns_for(shown)
    known = _with_defaults(given, grid.roles)
    images = TableImages(path, reading)
    columns, questions = guess_columns(grid, known, images)
    if not columns.image and known.image is None:
        grid = _with_later_images(grid, images, reading)
        columns, questions = guess_columns(grid, known, images)
    if not columns.image:
        questions = {}  # labels and sides are of images
        if needs_images and not given.text:
            raise SourceError("it names no image; import it by itself to use its texts")
    first_rows = tuple(tuple(grid.fitted(cells)) for _, cells in grid.sample[:_PREVIEW_ROWS])
    question, guessed = " ".join(questions.values()), given.labels is None
    table = Table(
        shown, grid.header, first_rows, columns, question, tuple(questions), in_folder, guessed
    )
    reading.tables.append(table)
    if not columns.image and not columns.text:
        raise SourceError("no column names an image or is headed as text")
    if not question:
        yield from RowReader(grid, table, images, path, reading).records()
    elif in_folder:
        flags = " and ".join(f"--{role}-column NAME" for role in questions)
        raise SourceError(f"its columns read two ways. {question} Say so with {flags}")


def _with_defaults(given: Columns, defaults: Columns) -> Columns:
    """The user's choices, and for the other roles the format's, less the columns chosen."""
    taken = set(map(column_key, given.names()))

    def free(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(name for name in names if column_key(name) not in taken)

    return Columns(
        defaults.image if given.image is None else given.image,
        free(defaults.text) if given.text is None else given.text,
        free(defaults.labels) if given.labels is None else given.labels,
        defaults.split if given.split is None else given.split,
    )


def _with_later_images(grid: Grid, images: TableImages, reading: Reading) -> Grid:
    """Where few rows have an image, the first may come long after the sample."""
    places = [
        place
        for place, name in enumerate(grid.header)
        if role_of(name) == "image" or is_id(name) or not grid.column(place)
    ]
    if not places:
        return grid
    read: list[Row] = []

    def pictured() -> Iterator[Row]:
        for row in grid.rest:
            reading.pace.tick()
            read.append(row)
            cells = (row[1][place] for place in places if place < len(row[1]))
            if any(names_images(cell) or images.candidates(cell) for cell in cells if cell):
                yield row

    later = list(islice(pictured(), 2 * SAMPLE_ROWS))  # enough to outweigh the sample
    return replace(grid, later=later, rest=chain(read, grid.rest))

"""Reading a table, in whatever format it came."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.reading import Reading
from dtgui.sources.record import DEFAULT_GROUP, EMPTY, Columns, Record, Table, label_key
from dtgui.sources.tables.cells import image_names, names_images, parse_split, split_labels
from dtgui.sources.tables.grid import SAMPLE_ROWS, TOO_LONG, Grid, Row
from dtgui.sources.tables.guessing import guess_columns
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import column_key, is_id, role_of
from dtgui.sources.tables.pairs import (
    PAIR_ROLES,
    holds_pairs,
    is_pair_column,
    pair_header,
    pair_record,
    refuse_own_table,
)
from dtgui.sources.tables.texts import TextColumn

_PREVIEW_ROWS = 8

_REMEMBERED = 4096  # cells that repeat share their memory
_Groups = Mapping[str, tuple[str, ...]]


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


# Turning the rows of a table into records, once its columns have their roles.


class RowReader:
    def __init__(
        self, grid: Grid, table: Table, images: TableImages, path: Path, reading: Reading
    ) -> None:
        self._grid, self._images, self._path, self._reading = grid, images, path, reading
        self._roles = roles = table.columns
        self._exported = holds_pairs(grid.header)
        self._texts = [TextColumn(name, grid, path, reading) for name in roles.text or ()]
        named = [
            name for name in roles.labels or () if not (self._exported and is_pair_column(name))
        ]
        unnamed = table.labels_guessed and len(named) == 1
        self._group_of = {
            name: DEFAULT_GROUP if unnamed or label_key(name) == DEFAULT_GROUP else name
            for name in named
        }
        used = set(roles.names())
        self._others = [name for name in grid.header if name not in used]
        self._shared = lru_cache(_REMEMBERED)(str)
        self._labels = lru_cache(_REMEMBERED)(self._split_labels)

    def records(self) -> Iterator[Record]:
        grid, reading = self._grid, self._reading
        if self._roles.image:
            sample = grid.sampled(self._roles.image)
            self._images.settle(name for cell in sample for name in image_names(cell))
        ends_in_text = grid.header[-1] in (self._roles.text or ())
        for count, (number, cells) in enumerate(grid.rows()):
            reading.pace.tick()
            if count == limits.TABLE_ROWS:
                raise SourceError(TOO_LONG)
            if tuple(map(str.strip, cells)) == grid.header:
                continue  # tables that were joined end to end
            if (
                grid.delimiter
                and not ends_in_text
                and any(map(str.strip, cells[len(grid.header) :]))
            ):
                sign = "a tab" if grid.delimiter == "\t" else f"“{grid.delimiter}”"
                reason = f"it has more cells than the header; put text with {sign} in quotes"
                reading.skip(f"row {number}", reason, self._path)
            else:
                yield from self._of_row(
                    dict(zip(grid.header, grid.fitted(cells), strict=True)), number
                )

    def _of_row(self, row: dict[str, str], number: int) -> Iterator[Record]:
        record = self._exported_record(row) if self._exported else self._record(row)
        side = row.get(self._roles.split or "", "").strip()
        if side and not record.split:
            self._skip(f"the split “{side}”", "it means neither train nor test")
        names = image_names(row.get(self._roles.image or "", ""))
        if not names and record.text:
            if record.split == "test":  # a text alone is a landmark, and so is trained on
                self._skip(f"row {number}", "it is held out, and names no image")
            else:
                yield record
        page = self._grid.pages.get(number) or (_file_name(names[0]) if len(names) > 1 else "")
        if page and record.text:
            record = replace(record, page=page, shares_page_text=True)
        hints = (
            *record.labels,
            *(name for group in record.groups.values() for name in group),
            side,
        )
        for name in names:
            image = self._images.find(name, hints)
            if isinstance(image, Path):
                yield replace(record, image=image, image_cell=self._as_written(name, record))
            else:
                self._skip(name.strip(), image)

    def _record(self, row: dict[str, str]) -> Record:
        texts = (text for column in self._texts for text in column.texts(row[column.name]))
        labels, groups = self._labels(*(row[name] for name in self._group_of))
        others = {name: self._shared(cell) for name in self._others if (cell := row[name].strip())}
        return Record(
            image=None,
            source=self._path,
            text="\n".join(dict.fromkeys(filter(None, texts))),
            labels=labels,
            split=parse_split(row[self._roles.split]) if self._roles.split else None,
            groups=groups,
            columns=others or EMPTY,
        )

    def _exported_record(self, row: dict[str, str]) -> Record:
        record = pair_record(row, self._path)
        if self._roles.text == ("text",) and not self._group_of:
            return record
        chosen = self._record(row)  # the user has given a role to a column that they added
        return replace(
            record,
            text=record.text if self._roles.text == ("text",) else chosen.text,
            groups={**record.groups, **chosen.groups},
        )

    def _split_labels(self, *cells: str) -> tuple[tuple[str, ...], _Groups]:
        groups = dict(zip(self._group_of.values(), map(split_labels, cells), strict=True))
        return groups.pop(DEFAULT_GROUP, ()), groups or EMPTY

    def _as_written(self, name: str, record: Record) -> str:
        if record.exported:
            return record.image_cell
        # An image that the table held is named by the place where it was put.
        return Path(name).name if name.startswith(str(self._reading.unpack_folder)) else name

    def _skip(self, name: str, reason: str) -> None:
        self._reading.skip(name, reason, self._path)


def _file_name(name: str) -> str:
    return name.partition("?")[0].replace("\\", "/").rpartition("/")[2]

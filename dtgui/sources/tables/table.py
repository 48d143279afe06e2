"""Reading a table, in whatever format it came."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import fold, is_remote, stem_of
from dtgui.sources.reading import Reading
from dtgui.sources.record import DEFAULT_GROUP, EMPTY, Columns, Record, Table, label_key
from dtgui.sources.tables.cells import (
    file_name,
    image_names,
    names_image,
    names_images,
    parse_split,
    split_labels,
)
from dtgui.sources.tables.grid import SAMPLE_ROWS, TOO_LONG, Grid, Row
from dtgui.sources.tables.guessing import guess_columns, has_words, listing
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import column_key, is_id, role_of
from dtgui.sources.tables.pairs import (
    PAIR_ROLES,
    holds_pairs,
    is_pair_column,
    pair_header,
    pair_record,
    refuse_own_table,
    with_files,
)
from dtgui.sources.tables.texts import TextColumn, names_sibling

_PREVIEW_ROWS = 8
_LONGEST_NAME = 255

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
        grid = grid.with_rows((number, with_files(row)) for number, row in grid.named_rows())
    given = _as_far_as_present(reading.options.columns_for(shown), grid)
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
    question = " ".join(questions.values())
    table = Table(
        shown, grid.header, first_rows, columns, given, question, tuple(questions), in_folder
    )
    reading.tables.append(table)
    if not columns.image and not columns.text:
        raise SourceError("no column names an image or is headed as text")
    if not question:
        yield from RowReader(grid, table, images, path, reading).records()
    elif in_folder:
        flags = " and ".join(f"--{role}-column NAME" for role in questions)
        raise SourceError(f"its columns read two ways. {question} Say so with {flags}")


def require_chosen_columns(reading: Reading) -> None:
    """Of several tables, each gives the chosen columns that it has. None may be missing in all."""
    headers = [name for table in reading.tables for name in table.header]
    known = set(map(column_key, headers))
    for table in reading.tables:
        for name in reading.options.columns_for(table.path).names():
            if column_key(name) not in known:
                has = "No table has a" if reading.tables[1:] else f"{table.path.name} has no"
                others = listing(list(dict.fromkeys(headers)), "and")
                raise DtguiError(f"{has} column “{name}”, only {others}.")


def _as_far_as_present(chosen: Columns, grid: Grid) -> Columns:
    """A table that lacks the chosen column of images or of sides has its own guessed."""

    def one(name: str | None) -> str | None:
        return name if not name or grid.called(name) else None

    def several(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(filter(grid.called, names))

    return Columns(
        one(chosen.image), several(chosen.text), several(chosen.labels), one(chosen.split)
    )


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
        self._first_called: dict[str, str] = {}
        self._shared = lru_cache(_REMEMBERED)(str)
        self._labels = lru_cache(_REMEMBERED)(self._split_labels)

    def records(self) -> Iterator[Record]:
        grid, reading = self._grid, self._reading
        rows: Iterable[Row] = grid.rows()
        if self._roles.image:
            sample = [name for one in grid.sampled(self._roles.image) for name in image_names(one)]
            self._images.learn_folders(sample)
            if any(map(is_remote, sample)):  # the last address may end as the first does
                rows, place = list(rows), grid.header.index(self._roles.image)
                for name in (
                    one for _, cells in rows for one in image_names(grid.fitted(cells)[place])
                ):
                    reading.pace.tick()
                    self._images.expect(name)
        ends_in_text = grid.header[-1] in (self._roles.text or ())
        for count, (number, cells) in enumerate(rows):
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
                reading.fail(f"row {number}", reason, self._path)
            else:
                yield from self._of_row(
                    dict(zip(grid.header, grid.fitted(cells), strict=True)), number
                )

    def _of_row(self, row: dict[str, str], number: int) -> Iterator[Record]:
        names = image_names(row.get(self._roles.image or "", ""))
        record = self._exported_record(row) if self._exported else self._record(row, names)
        side = row.get(self._roles.split or "", "").strip()
        if side and not parse_split(side):
            self._skip(f"the split “{side}”", "it means neither train nor test")
        if not names and record.text:
            if record.split == "test":  # a text alone is a landmark, and so is trained on
                self._skip(f"row {number}", "it is held out, and names no image")
            else:
                yield record
        page = self._grid.pages.get(number) or (self._page(names, number) if names[1:] else "")
        if page and record.text:
            record = replace(record, page=page, shares_page_text=True)
        hints = (
            *record.labels,
            *(name for group in record.groups.values() for name in group),
            side,
        )
        for name in names:
            image = self._images.find(name, hints)
            if not isinstance(image, Path) and record.stamp:
                image = self._path.parent / name  # the project may know it all the same
            if isinstance(image, Path):
                yield replace(record, image=image, image_cell=self._as_written(name, record))
            else:
                self._skip(name.strip(), image)

    def _page(self, names: list[str], number: int) -> str:
        """What the pictures of one row share. Those of another row may have the same names."""
        page = file_name(names[0])
        is_first = self._first_called.setdefault(page, names[0]) == names[0]
        return page if is_first else f"{page} (row {number})"

    def _record(self, row: dict[str, str], images: Sequence[str] = ()) -> Record:
        cells = (text for column in self._texts for text in column.texts(row[column.name]))
        texts = (text for text in cells if not _is_file_name(text, images))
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


def _is_file_name(text: str, images: Sequence[str]) -> bool:
    """Programs fill in a missing title with the file's name, such as `scan_01`."""
    if len(text) > _LONGEST_NAME:
        return False
    if names_sibling(text) or (" " not in text and names_image(text)):
        return True
    names = [fold(file_name(name.strip())) for name in images]
    return fold(text) in names or (fold(text) in map(stem_of, names) and not has_words(text))

"""A table as rows of text, and where its header is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.record import Columns
from dtgui.sources.tables.cells import names_images
from dtgui.sources.tables.names import column_key, plain_role, role_of

SAMPLE_ROWS = 200  # guesses are made from this many
_TITLE_ROWS = 30
TOO_WIDE = f"more than the limit of {limits.TABLE_COLUMNS:,} columns"
TOO_LONG = f"more than the limit of {limits.TABLE_ROWS:,} rows"

Row = tuple[int, list[str]]  # its number, as the user's editor shows it, and its cells
NamedRow = tuple[int, dict[str, str]]
_SURPLUS = ""  # the name of the cells past the last column


@dataclass(frozen=True, slots=True)
class Grid:
    header: tuple[str, ...]
    sample: list[Row]
    rest: Iterator[Row]
    has_header: bool = True
    delimiter: str = ""
    later: Sequence[Row] = ()  # some of the rest, which guesses take into account too
    roles: Columns = field(default_factory=Columns)  # as far as the exporting tool fixes them
    pages: Mapping[int, str] = field(default_factory=dict)  # by row: the product whose text it has

    def rows(self) -> Iterator[Row]:
        return chain(self.sample, self.rest)

    def column(self, index: int) -> list[str]:
        """The sample's filled cells in one column."""
        rows = chain(self.sample, self.later)
        cells = (cells[index].strip() for _, cells in rows if index < len(cells))
        return [cell for cell in cells if cell]

    def sampled(self, name: str) -> list[str]:
        return self.column(self.header.index(name))

    def called(self, *names: str) -> tuple[str, ...]:
        """Those of these columns that it has, however it spells them."""
        by_key = {column_key(name): name for name in reversed(self.header)}
        return tuple(by_key[key] for key in map(column_key, names) if key in by_key)

    def fitted(self, cells: list[str]) -> list[str]:
        """One cell for each column. Surplus ones are pieces of the last, if it was not quoted."""
        width = len(self.header)
        if len(cells) <= width:
            return cells + [""] * (width - len(cells))
        last = self.delimiter.join(cells[width - 1 :]).rstrip(self.delimiter)
        return [*cells[: width - 1], last if self.delimiter else cells[width - 1]]

    def named_rows(self) -> Iterator[NamedRow]:
        width = len(self.header)
        for number, cells in self.rows():
            row = dict(zip_longest(self.header, cells[:width], fillvalue=""))
            yield number, {**row, _SURPLUS: self.delimiter.join(cells[width:])}

    def with_rows(self, rows: Iterable[NamedRow], header: Sequence[str] = ()) -> "Grid":
        """The grid with other rows, and perhaps other columns."""
        names = tuple(header or self.header)

        def cells(row: dict[str, str]) -> list[str]:
            surplus = [row[_SURPLUS]] if row.get(_SURPLUS) else []
            return [row.get(name, "") for name in names] + surplus

        rest = ((number, cells(row)) for number, row in rows)
        return replace(self, header=names, sample=list(islice(rest, SAMPLE_ROWS)), rest=rest)


def find_header(rows: Iterable[Row], delimiter: str = "") -> Grid:
    """Drop empty rows and any title above the header. Unnamed columns get numbers."""
    filled = (row for row in rows if any(map(str.strip, row[1])))
    sample = list(islice(filled, SAMPLE_ROWS))
    position, has_header = _header_position([cells for _, cells in sample[:_TITLE_ROWS]])
    names = sample[position][1] if has_header else []
    sample = sample[position + has_header :]
    widths = [_width(cells) for _, cells in sample] or [0]
    # Cells past the usual width of delimited text are the pieces of an unquoted caption.
    usual = min((width for width in widths if width > 1), default=widths[0])
    width = max(_width(names), usual if delimiter else max(widths))
    if has_header and delimiter:
        width = len(names)
    return Grid(name_columns(names, width), sample, filled, has_header, delimiter)


def name_columns(names: list[str], width: int) -> tuple[str, ...]:
    if width > limits.TABLE_COLUMNS:
        raise SourceError(TOO_WIDE)
    header: dict[str, None] = {}
    for index in range(width):
        name = " ".join(names[index].split()) if index < len(names) else ""
        name = name or f"column {index + 1}"
        while name in header:
            name = f"{name} {index + 1}"
        header[name] = None
    return tuple(header)


def _header_position(rows: list[list[str]]) -> tuple[int, bool]:
    """The row at which the table starts, and whether that is a header."""
    first = next((n for n, cells in enumerate(rows) if any(map(names_images, cells))), None)
    above = rows[:first]
    known = [(_known_names(cells), _filled(cells)) for cells in above]
    usual = min(2, max(map(_filled, rows), default=0))
    headers = [n for n, (count, filled) in enumerate(known) if count and filled >= usual]
    if headers:
        return max(headers, key=lambda n: (known[n][0], n if first is not None else -n)), True
    if first is None:
        return next((n for n, cells in enumerate(rows) if _filled(cells) >= usual), 0), bool(rows)
    if first and _filled(rows[first - 1]) >= usual:
        return first - 1, True
    return first, False


def _known_names(cells: list[str]) -> int:
    names = [cell for cell in cells[: limits.TABLE_COLUMNS] if len(cell) < 60]
    return sum(2 if plain_role(name) else 1 for name in names if role_of(name))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)

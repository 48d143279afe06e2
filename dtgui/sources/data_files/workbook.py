"""Excel workbooks. Each visible sheet is a table."""

import re
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.data_files.layouts import read_table
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.json_data.shapes import cell_of
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.grid import find_header

_DAMAGED = "not an xlsx workbook, or one that is damaged or has a password"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})[^<>]*(?<!/)>""")
_CHUNK_BYTES = 256 * 1024


def read_workbook(path: Path, reading: Reading) -> Iterator[Record]:
    file_size(path, limits.TABLE_BYTES)
    with damage_as(_DAMAGED):
        _check_size(path, reading)
        # Given a name, calamine would go by the letter case of its suffix.
        with reachable(path).open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
    with book:
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        unread = []
        for name in names:
            grid = find_header(enumerate(_rows(book, name), 1))
            try:
                yield from read_table(grid, path, reading, name if len(names) > 1 else "")
            except SourceError as error:
                unread.append((name, grid, error))
    for name, grid, fault in unread:
        if len(names) == 1:
            raise fault
        # Beside a sheet of pairs, an empty sheet or a page of notes is no failure.
        if len(unread) == len(names) or (grid.sample and len(grid.header) > 1):
            reading.skip(f"{path.name}, sheet “{name}”", str(fault), path)


def _rows(book: CalamineWorkbook, name: str) -> Iterator[list[str]]:
    with damage_as(_DAMAGED):
        sheet = book.get_sheet_by_name(name)
        for row in sheet.iter_rows() if sheet.start else ():
            yield [cell_of(value) for value in row]


def _check_size(path: Path, reading: Reading) -> None:
    """Calamine cannot be stopped, and aborts the process when it runs out of memory."""
    with ZipFile(reachable(path)) as archive:
        parts = [part for part in archive.infolist() if part.filename.lower().endswith(".xml")]
        if sum(part.file_size for part in parts) > limits.TABLE_BYTES:
            megabytes = limits.TABLE_BYTES // limits.MB
            raise SourceError(f"it unpacks to more than the limit of {megabytes} MB")
        for part in parts:
            width = height = 0
            tail = b""
            with archive.open(part) as stream:
                while chunk := stream.read(_CHUNK_BYTES):
                    reading.pace.tick()
                    cells = _FILLED_CELL.findall(tail + chunk)
                    tail = chunk[-200:]
                    width = max([width, *map(_column_number, {column for column, _ in cells})])
                    height = max([height, *(int(row) for _, row in cells)])
                    if width * height > limits.SHEET_CELLS:
                        raise SourceError(
                            f"a sheet spans more than the limit of {limits.SHEET_CELLS:,} cells"
                        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))

"""Writing tables that import again without loss and are safe to open in a spreadsheet."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, warn
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import CELL_LETTERS, guard_formula, join_labels
from dtgui.sources.tables.pairs import PAIR_COLUMNS, STAMP_COLUMN, pair_row
from dtgui.wording import counted

# Excel's limits.
SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_pairs(
    records: Iterable[Record], path: Path, name_of: Callable[[Record], str] | None = None
) -> None:
    """Write CSV, a workbook or JSON Lines, as the suffix says. By default, a path is the name."""
    folder = path.parent.resolve()
    files = ((record, _relative(record.image, folder)) for record in records)
    rows = (pair_row(one, name_of(one) if name_of and file else file, file) for one, file in files)
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx", ".jsonl", ".ndjson"):
        raise DtguiError(f"Cannot write {path}: the name must end in .csv, .xlsx or .jsonl.")
    if suffix in (".csv", ".xlsx"):
        _write_under_one_header(rows, path)
    else:
        _write_json_lines(path, rows)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to CSV, a workbook or JSON Lines. A cell may hold a list, or None."""
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        _write_json_lines(path, (dict(zip(header, row, strict=True)) for row in rows))
    else:
        write = write_workbook if suffix == ".xlsx" else write_csv
        write(path, header, (map(_cell, row) for row in rows))


def _write_json_lines(path: Path, rows: Iterable[dict[str, object]]) -> None:
    with _text_file(path, "utf-8") as stream:
        stream.writelines(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)


def _write_under_one_header(rows: Iterable[dict[str, object]], path: Path) -> None:
    """The last row may bring a new column, so the rows wait on disk until all are known."""
    names = dict.fromkeys(PAIR_COLUMNS)
    with TemporaryFile("w+", encoding="ascii") as waiting:
        for row in rows:
            names.update(dict.fromkeys(row))
            waiting.write(json.dumps(row) + "\n")
        waiting.seek(0)
        header = sorted(names, key=lambda name: name.startswith("dtgui_"))
        write_table(path, header, (map(row.get, header) for row in map(json.loads, waiting)))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Stream rows to a CSV file in which no text can run as a formula."""
    # Excel reads UTF-8 only after a byte-order mark.
    with _text_file(path, "utf-8-sig") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(guard_formula, header))
        for row in rows:
            writer.writerow(guard_formula(cell) if isinstance(cell, str) else cell for cell in row)


@contextmanager
def _text_file(path: Path, encoding: str) -> Iterator[TextIO]:
    with replacing(path) as binary:
        stream = io.TextIOWrapper(binary, encoding, errors="backslashreplace", newline="")
        try:
            yield stream
        finally:
            stream.detach()  # flushes, and leaves the closing to `replacing`


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    if not isinstance(value, tuple | list):
        return value
    if len(value) == 1 and not isinstance(value[0], str):  # a lone number stays a number
        return value[0]
    texts = ["" if one is None else str(one) for one in value]
    return join_labels(texts) if any(texts) else ""


def _relative(image: Path | None, folder: Path) -> str:
    if image is None:
        return ""
    try:
        return os.path.relpath(image, folder).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return image.as_posix()


# Writing rows to an Excel workbook, without holding them in memory.


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """A text is stored as text, whatever it looks like. A full sheet goes on in the next."""
    if len(header) > _SHEET_COLUMNS:
        raise DtguiError(f"Excel holds {_SHEET_COLUMNS:,} columns at most. Export a .csv file.")
    cut = 0
    with replacing(path) as stream, TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(stream, options)
        as_text = book.add_format({"num_format": "@"})  # so that it stays text when it is edited
        try:
            sheet, line = _new_sheet(book, header), 0
            for row in rows:
                if (line := line + 1) == SHEET_ROWS:
                    sheet, line = _new_sheet(book, header), 1
                for column, cell in enumerate(row):
                    if isinstance(cell, int | float):
                        sheet.write_number(line, column, cell)
                    elif cell:
                        text = str(cell)
                        cut += len(text) > CELL_LETTERS
                        _write_text(sheet, line, column, text[:CELL_LETTERS], as_text)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():  # a cancelled export leaves their files open
                sheet.row_data_fh.close()
    if cut:
        warn(f"{counted(cut, 'text')} had to be cut at Excel's limit of {CELL_LETTERS:,} letters.")


def _new_sheet(book: xlsxwriter.Workbook, header: Sequence[str]) -> Worksheet:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(header):
        sheet.set_column(column, column, 20, options={"hidden": name == STAMP_COLUMN})
        _write_text(sheet, 0, column, name, bold)
    return sheet


def _write_text(sheet: Worksheet, line: int, column: int, text: str, style: object) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(line, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(line, column, text, style)

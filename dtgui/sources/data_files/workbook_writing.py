"""Writing rows to an Excel workbook, without holding them in memory."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, warn
from dtgui.wording import counted

# Excel's limits.
SHEET_ROWS, _SHEET_COLUMNS, _CELL_LETTERS = 1_048_576, 16_384, 32_767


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
                        cut += len(text) > _CELL_LETTERS
                        _write_text(sheet, line, column, text[:_CELL_LETTERS], as_text)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in book.worksheets():  # a cancelled export leaves their files open
                sheet.row_data_fh.close()
    if cut:
        warn(f"{counted(cut, 'text')} had to be cut at Excel's limit of {_CELL_LETTERS:,} letters.")


def _new_sheet(book: xlsxwriter.Workbook, header: Sequence[str]) -> Worksheet:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 20)
    for column, name in enumerate(header):
        _write_text(sheet, 0, column, name, bold)
    return sheet


def _write_text(sheet: Worksheet, line: int, column: int, text: str, style: object) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(line, column, text[:1], text[1:2], text[2:], style)
    else:
        sheet.write_string(line, column, text, style)

"""Writing tables that import again without loss and are safe to open in a spreadsheet."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.sources.data_files.workbook_writing import write_workbook
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import guard_formula, join_labels
from dtgui.sources.tables.pairs import PAIR_COLUMNS, pair_row


def write_pairs(records: Iterable[Record], path: Path) -> None:
    """Write CSV, a workbook or JSON Lines, as the suffix of `path` says."""
    folder = path.parent.resolve()
    rows = (pair_row(record, _relative(record.image, folder)) for record in records)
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
        write_table(path, list(names), (map(row.get, names) for row in map(json.loads, waiting)))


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

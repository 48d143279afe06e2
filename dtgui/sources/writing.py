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
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import guard_formula, join_labels
from dtgui.sources.tables.pairs import PAIR_COLUMNS, pair_row


def write_pairs(records: Iterable[Record], path: Path) -> None:
    """Write CSV or JSON Lines, as the suffix of `path` says."""
    folder = path.parent.resolve()
    rows = (pair_row(record, _relative(record.image, folder)) for record in records)
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl", ".ndjson"):
        raise DtguiError(f"Cannot write {path}: the name must end in .csv or .jsonl.")
    if suffix == ".csv":
        _write_under_one_header(rows, path)
        return
    with _text_file(path, "utf-8") as stream:
        stream.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _write_under_one_header(rows: Iterable[dict[str, object]], path: Path) -> None:
    """The last row may bring a new column, so the rows wait on disk until all are known."""
    names = dict.fromkeys(PAIR_COLUMNS)
    with TemporaryFile("w+", encoding="ascii") as waiting:
        for row in rows:
            names.update(dict.fromkeys(row))
            waiting.write(json.dumps(row) + "\n")
        waiting.seek(0)
        cells = ([_cell(row.get(name, "")) for name in names] for row in map(json.loads, waiting))
        write_csv(path, list(names), cells)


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
    return join_labels(value) if isinstance(value, tuple | list) else value


def _relative(image: Path | None, folder: Path) -> str:
    if image is None:
        return ""
    try:
        return os.path.relpath(image, folder).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return image.as_posix()

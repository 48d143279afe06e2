"""Writing tables that import again without loss and are safe to open in a spreadsheet."""

import csv
import io
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import EXPORT_HEADER, guard_formula, join_labels


def write_pairs(records: Iterable[Record], path: Path) -> None:
    """Write CSV or JSON Lines, as the suffix of `path` says."""
    folder = path.parent.resolve()
    rows = (_row(record, folder) for record in records)
    suffix = path.suffix.lower()
    if suffix == ".csv":
        write_csv(path, EXPORT_HEADER, ([_cell(value) for value in row] for row in rows))
    elif suffix in (".jsonl", ".ndjson"):
        with _text_file(path, "utf-8") as stream:
            for row in rows:
                fields = dict(zip(EXPORT_HEADER, row, strict=True))
                stream.write(json.dumps(fields, ensure_ascii=False) + "\n")
    else:
        raise DtguiError(f"Cannot write {path}: the name must end in .csv or .jsonl.")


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


def _row(record: Record, folder: Path) -> tuple[object, ...]:
    return (
        _relative(record.image, folder) if record.image else "",
        record.text,
        record.labels,
        record.split or "",
        record.suggested,
        record.page,
        record.shares_page_text,
    )


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else ""
    return join_labels(value) if isinstance(value, tuple | list) else value


def _relative(image: Path, folder: Path) -> str:
    try:
        return os.path.relpath(image, folder).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return image.as_posix()

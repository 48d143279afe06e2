"""Files that hold tables: delimited text, Excel workbooks and Parquet."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from dtgui.delimited import delimited_rows
from dtgui.imaging.decode import ImageError
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.data_files.layouts import read_table
from dtgui.sources.decoding import SourceError, damage_as, file_size, read_bytes
from dtgui.sources.json_data import cell_of, grid_of_objects
from dtgui.sources.reading import Reading
from dtgui.sources.record import Columns, Record
from dtgui.sources.storing import store_bytes
from dtgui.sources.tables.cells import image_names, names_images, unguard_formula
from dtgui.sources.tables.grid import TOO_LONG, TOO_WIDE, Grid, Row, find_header
from dtgui.sources.tables.images import TableImages
from dtgui.sources.tables.names import plain_role

_DELIMITERS = ",\t;|"
_MOST_CELLS = 50 * limits.TABLE_COLUMNS  # an unquoted text adds one at each comma

_DAMAGED = "not an xlsx workbook, or one that is damaged or has a password"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})[^<>]*(?<!/)>""")
_CHUNK_BYTES = 256 * 1024

_BATCH_ROWS = 200


def read_delimited(path: Path, reading: Reading) -> Iterator[Record]:
    data = read_bytes(path, limits.TABLE_BYTES)
    if data.count(b"\n") > limits.TABLE_ROWS:
        raise SourceError(f"more than the limit of {limits.TABLE_ROWS:,} lines")
    return read_delimited_text(reading.decode(data, path), path, reading)


def read_delimited_text(text: str, path: Path, reading: Reading) -> Iterator[Record]:
    return read_table(_best_grid(text, path, reading), path, reading)


def _best_grid(text: str, path: Path, reading: Reading) -> Grid:
    """The text cut at the delimiter under which its cells name real images."""
    images = TableImages(path, reading)
    grids, faults = [], []
    for delimiter in _DELIMITERS:
        try:
            grids.append(find_header(_rows(text, delimiter, reading.pace.tick), delimiter))
        except SourceError as error:  # too many columns, perhaps only under the wrong delimiter
            faults.append(error)
    scores = [_delimiter_score(grid, images) for grid in grids]
    if faults and not any(map(any, scores)):
        raise faults[0]
    return grids[scores.index(max(scores))]


def _delimiter_score(grid: Grid, images: TableImages) -> tuple[int, ...]:
    rows = [cells for _, cells in grid.sample]
    width = len(grid.header)
    return (
        sum(
            any(images.is_exact_path(name) for cell in cells[:width] for name in image_names(cell))
            for cells in rows
        ),
        sum(plain_role(name) is not None for name in grid.header),
        sum(any(map(names_images, cells[:width])) for cells in rows),
        sum(len(cells) == width > 1 for cells in rows),
    )


def _rows(text: str, delimiter: str, tick: Callable[[], None]) -> Iterator[Row]:
    def before_line(length: int) -> None:
        tick()
        if length > limits.TEXT_BYTES:
            megabytes = limits.TEXT_BYTES // limits.MB
            raise SourceError(f"a line is longer than the limit of {megabytes} MB")

    for number, cells in delimited_rows(text, delimiter, before_line):
        if len(cells) > _MOST_CELLS:
            raise SourceError(TOO_WIDE)
        yield number, [unguard_formula(cell) for cell in cells]


# Excel workbooks. Each visible sheet is a table.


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
            grid = find_header(enumerate(_sheet_rows(book, name), 1))
            try:
                yield from read_table(grid, path, reading, name if len(names) > 1 else "")
            except SourceError as error:
                unread.append((name, grid, error))
    for name, grid, fault in unread:
        if len(names) == 1:
            raise fault
        # Beside a sheet of pairs, an empty sheet or a page of notes is no failure.
        if len(unread) == len(names) or (grid.sample and len(grid.header) > 1):
            reading.fail(f"{path.name}, sheet “{name}”", str(fault), path)


def _sheet_rows(book: CalamineWorkbook, name: str) -> Iterator[list[str]]:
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


# Parquet tables, such as Hugging Face's data sets and its `metadata.parquet`.


def read_parquet(path: Path, reading: Reading) -> Iterator[Record]:
    try:
        from pyarrow import parquet
    except ImportError as error:  # optional, for its size
        raise SourceError("Parquet needs an extra package: pip install pyarrow") from error
    file_size(path)
    with (
        damage_as("not a Parquet file, or a damaged one"),
        parquet.ParquetFile(reachable(path)) as table,
    ):
        features = _features(table.schema_arrow.metadata or {})
        grid = grid_of_objects(_parquet_rows(table, features, path, reading), reading.pace.tick)
    if classes := grid.called(*_class_columns(features)):
        grid = replace(grid, roles=Columns(labels=classes))
    return read_table(grid, path, reading)


def _parquet_rows(
    table: Any, features: dict[str, Any], path: Path, reading: Reading
) -> Iterator[Any]:
    allowed = max(limits.TABLE_BYTES, 2 * file_size(path))  # images do not compress
    too_large = SourceError(f"it unpacks to more than the limit of {allowed // limits.MB} MB")
    if table.metadata.num_rows > limits.TABLE_ROWS:
        raise SourceError(TOO_LONG)
    if table.metadata.num_rows * table.metadata.num_columns > limits.SHEET_CELLS:
        raise SourceError(f"more than the limit of {limits.SHEET_CELLS:,} cells")
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    if sum(group.total_byte_size for group in groups) > allowed:
        raise too_large
    number = 0
    for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
        if (allowed := allowed - batch.nbytes) < 0:  # a cell that repeats is stored only once
            raise too_large
        for row in batch.to_pylist():
            number += 1
            try:
                yield _plain(row, features, reading.unpack_folder)
            except ImageError as error:
                reading.fail(f"row {number}", f"its image cannot be read: {error}", path)


def _features(metadata: dict[bytes, bytes]) -> dict[str, Any]:
    """What Hugging Face says of each column, such as the names of its classes."""
    try:
        return dict(json.loads(metadata[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}


def _of_items(feature: Any) -> dict[str, Any]:
    """A list's feature is that of its items. It is written in two ways."""
    while isinstance(feature, list) or (isinstance(feature, dict) and "feature" in feature):
        feature = feature[0] if isinstance(feature, list) else feature["feature"]
    return feature if isinstance(feature, dict) else {}


def _class_columns(features: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, feature in features.items():
        feature = _of_items(feature)
        if feature.get("_type") == "ClassLabel":
            yield prefix + name
        elif "_type" not in feature:
            yield from _class_columns(feature, f"{prefix}{name}.")


def _plain(value: Any, feature: Any, unpack_folder: Path) -> Any:
    """The value with a path for each image that it holds, and a name for each class."""
    feature = _of_items(feature)
    if isinstance(value, list):
        return [_plain(item, feature, unpack_folder) for item in value]
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        name = value["path"] or ""
        if not value["bytes"] or feature.get("_type", "Image") != "Image":
            return name
        return str(store_bytes(value["bytes"], name.rpartition("/")[2], unpack_folder))
    if isinstance(value, dict):
        return {key: _plain(part, feature.get(key), unpack_folder) for key, part in value.items()}
    if isinstance(value, int) and feature.get("_type") == "ClassLabel":
        names = feature.get("names") or ()
        return None if value < 0 else names[value] if value < len(names) else value  # -1 is none
    if isinstance(value, bytes):
        try:
            return str(store_bytes(value, "", unpack_folder))
        except ImageError:  # a hash, perhaps
            return None
    return value

"""Parquet tables, such as Hugging Face's `metadata.parquet`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dtgui.imaging.decode import ImageError
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.storing import store_bytes
from dtgui.sources.tables.json_shapes import grid_of
from dtgui.sources.tables.rows import read_grid

_BATCH_ROWS = 200


def read_parquet(path: Path, reading: Reading) -> Iterator[Record]:
    try:
        from pyarrow import parquet
    except ImportError as error:  # optional, for its size
        raise SourceError("Parquet needs an extra package: pip install pyarrow") from error
    allowed = max(limits.TABLE_BYTES, 2 * file_size(path))  # images do not compress
    rows = []
    with damage_as("not a Parquet file, or a damaged one"), parquet.ParquetFile(path) as table:
        if table.metadata.num_rows * table.metadata.num_columns > limits.SHEET_CELLS:
            raise SourceError(f"more than the limit of {limits.SHEET_CELLS:,} cells")
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if sum(group.total_byte_size for group in groups) > allowed:
            raise SourceError(f"it unpacks to more than the limit of {allowed // limits.MB} MB")
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            for row in batch.to_pylist():
                reading.pace.tick()
                rows.append({name: _cell(value, path, reading) for name, value in row.items()})
    return read_grid(grid_of(rows, reading.pace.tick), path, reading)


def _cell(value: Any, path: Path, reading: Reading) -> Any:
    """The value, or the path of the image that it holds."""
    name = ""
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
        name = value["path"] or ""
        value = value["bytes"] or name
    if not isinstance(value, bytes):
        return value
    try:
        return str(store_bytes(value, name.rpartition("/")[2], reading.unpack_folder))
    except ImageError:
        return name

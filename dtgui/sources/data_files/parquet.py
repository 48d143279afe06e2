"""Parquet tables, such as Hugging Face's data sets and its `metadata.parquet`."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtgui.imaging.decode import ImageError
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.data_files.layouts import read_table
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.json_data.shapes import grid_of_objects
from dtgui.sources.reading import Reading
from dtgui.sources.record import Columns, Record
from dtgui.sources.storing import store_bytes
from dtgui.sources.tables.grid import TOO_LONG

_BATCH_ROWS = 200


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
        grid = grid_of_objects(_rows(table, features, path, reading), reading.pace.tick)
    if classes := grid.called(*_class_columns(features)):
        grid = replace(grid, roles=Columns(labels=classes))
    return read_table(grid, path, reading)


def _rows(table: Any, features: dict[str, Any], path: Path, reading: Reading) -> Iterator[Any]:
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
                reading.skip(f"row {number}", f"its image cannot be read: {error}", path)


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

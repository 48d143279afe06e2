"""JSON and JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, decode, read_bytes
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.rows import read_grid


def read_json_lines(path: Path, reading: Reading) -> Iterator[Record]:
    lines = decode(read_bytes(path, limits.TABLE_BYTES)).split("\n")
    try:
        items = [json.loads(line) for line in lines if line.strip()]
    except ValueError as error:
        raise SourceError(f"not valid JSON ({error})") from error
    header = tuple(dict.fromkeys(key for item in items for key in item))
    rows = [(n, [_cell(item.get(key, "")) for key in header]) for n, item in enumerate(items, 1)]
    return read_grid(Grid(header, rows[:200], iter(rows[200:])), path, reading)


def _cell(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)

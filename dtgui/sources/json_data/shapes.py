"""Finding the table in JSON, however it is arranged."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import Any

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.json_data.loading import LISTS, holds_objects
from dtgui.sources.tables.cells import parse_split
from dtgui.sources.tables.grid import (
    SAMPLE_ROWS,
    TOO_WIDE,
    Grid,
    find_header,
    name_columns,
)
from dtgui.sources.tables.image_names import names_image, names_images
from dtgui.sources.tables.names import plain_role

_DEEPEST = 4
_NESTED = (*LISTS, dict)


def grid_of(value: Any, tick: Callable[[], None]) -> Grid:
    items = iter(_items(value, _DEEPEST))
    first = list(islice(items, 1))
    if first and isinstance(first[0], LISTS):
        lists = (item for item in chain(first, items) if isinstance(item, LISTS))
        return find_header(enumerate(([cell_of(part) for part in row] for row in lists), 1))
    return grid_of_objects(chain(first, items), tick)


def grid_of_objects(items: Iterable[Any], tick: Callable[[], None]) -> Grid:
    """The last object may bring a new column, so all are read first, and kept as tuples."""
    rows: deque[tuple[tuple[str, ...], tuple[str, ...]]] = deque()
    shapes: dict[tuple[str, ...], tuple[str, ...]] = {}  # rows with the same keys share them
    keys: dict[str, None] = {}
    shared = lru_cache(4096)(str)
    for item in items:
        tick()
        if row := flatten(item if isinstance(item, dict) else _bare(item)):
            shape = tuple(row)
            rows.append((shapes.setdefault(shape, shape), tuple(map(shared, row.values()))))
            keys.update(dict.fromkeys(row))
        if len(keys) > limits.TABLE_COLUMNS:
            raise SourceError(TOO_WIDE)

    def cells() -> Iterator[list[str]]:
        while rows:
            row = dict(zip(*rows.popleft(), strict=True))
            yield [row.get(key, "") for key in keys]

    numbered = enumerate(cells(), 1)
    return Grid(name_columns(list(keys), len(keys)), list(islice(numbered, SAMPLE_ROWS)), numbered)


def flatten(item: dict[str, Any]) -> dict[str, str]:
    """An object's cells. Those of objects inside it are named as `sentences.raw` is."""
    return {name: cell_of(value) for name, value in _fields(item, "", _DEEPEST)}


def _fields(item: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if holds_objects(value):
            gathered: dict[str, list[Any]] = {}
            for part in value:
                for name, inner in part.items() if isinstance(part, dict) else ():
                    gathered.setdefault(name, []).append(inner)
            value = gathered
        if not isinstance(value, dict):
            yield prefix + key, value
        elif depth:
            yield from _fields(value, f"{prefix}{key}.", depth - 1)


def cell_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, LISTS):
        parts = [cell_of(part) for part in value if not isinstance(part, _NESTED)]
        return json.dumps(parts, ensure_ascii=False) if parts else ""
    if value is None or value != value or isinstance(value, dict):  # pandas writes NaN for a gap
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))  # pandas makes floats of a column of whole numbers with a gap
    return str(value)


def _bare(item: Any) -> dict[str, Any]:
    if not isinstance(item, str):
        return {}
    return {"image" if names_image(item) else "text": item}


def _items(value: Any, depth: int) -> Iterable[Any]:
    if isinstance(value, LISTS):
        return value
    if not isinstance(value, dict) or not value:
        raise SourceError("it holds no table")
    keys = list(islice(value, SAMPLE_ROWS))
    if 2 * sum(map(names_image, keys)) > len(keys):
        return _keyed_by_image(value)
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), LISTS):
        return chain([value["columns"]], value["data"])
    tables = {key: part for key, part in value.items() if holds_objects(part)}
    if any(plain_role(key) == "image" and isinstance(value[key], str) for key in keys):
        return [value]
    if tables:
        return _side_by_side(tables)
    if len(value) == 1 and depth and isinstance(value[keys[0]], _NESTED):
        return _items(value[keys[0]], depth - 1)
    if any(plain_role(key) and not key[-1].isdigit() for key in keys):
        by_column = all(isinstance(part, _NESTED) for part in value.values())
        return _from_columns(value) if by_column else [value]
    return _keyed_by_image(value)  # by id, perhaps


def _keyed_by_image(value: dict[str, Any]) -> Iterable[Any]:
    def row(key: str, said: Any) -> dict[str, Any]:
        if isinstance(said, dict):
            return {"image" if names_image(key) else "key": key, **said}
        return {"image": key, "text": said}

    return (row(key, said) for key, said in value.items())


def _side_by_side(tables: dict[str, list[Any]]) -> Iterable[Any]:
    """The longest of the lists, or all of them if they are named "train" and "test"."""
    if len(tables) > 1 and all(map(parse_split, tables)):
        rows = ((side, item) for side, items in tables.items() for item in items)
        return ({"split": side, **item} for side, item in rows if isinstance(item, dict))

    def merit(items: list[Any]) -> tuple[bool, int]:
        return any(map(names_images, flatten(items[0]).values())), len(items)

    return max(tables.values(), key=merit)


def _from_columns(columns: dict[str, Any]) -> Iterable[Any]:
    cells = {
        name: part.values() if isinstance(part, dict) else part for name, part in columns.items()
    }
    return (dict(zip(cells, row, strict=True)) for row in zip_longest(*cells.values()))

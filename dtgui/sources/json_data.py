"""Parsing JSON in little memory, and finding the table in it."""

import json
import re
import sys
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.reading import Reading
from dtgui.sources.tables.cells import names_image, names_images, parse_split
from dtgui.sources.tables.grid import (
    SAMPLE_ROWS,
    TOO_LONG,
    TOO_WIDE,
    Grid,
    find_header,
    name_columns,
)
from dtgui.sources.tables.names import plain_role

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_SIGN = re.compile(r"\s*(.?)\s*", re.DOTALL)
_FILLED_LINE = re.compile(r"\S[^\r\n]*")
_SHORT = 100_000  # characters that are simply parsed and kept
_TOO_LARGE = f"an item is larger than the limit of {limits.JSON_ITEM_BYTES // limits.MB} MB"
_DEEPEST_LIST = 3  # objects around a long list

_DEEPEST = 4


class JsonList(Sequence[Any]):
    """A long list whose items are parsed when they are used: parsed, JSON grows twentyfold."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = array("q")

    def add(self, start: int) -> None:
        if len(self._starts) == limits.TABLE_ROWS:
            raise SourceError(TOO_LONG)
        self._starts.append(start)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [_DECODER.raw_decode(self._text, start)[0] for start in self._starts[index]]
        return _DECODER.raw_decode(self._text, self._starts[index])[0]


LISTS = (list, JsonList)


def holds_objects(value: Any) -> bool:
    return isinstance(value, LISTS) and bool(value) and isinstance(value[0], dict)


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """The objects of what should be a list of them."""
    return (item for item in (value if isinstance(value, LISTS) else ()) if isinstance(item, dict))


def read_json_text(path: Path, reading: Reading) -> str:
    data = read_bytes(path, limits.TABLE_BYTES)
    if data.count(b"{") > limits.TABLE_ROWS:
        raise SourceError(f"more than the limit of {limits.TABLE_ROWS:,} objects")
    return reading.decode(data, path)


def load_json(path: Path, reading: Reading) -> Any:
    return parse_json(read_json_text(path, reading), reading.pace.tick)


def parse_json(text: str, tick: Callable[[], None]) -> Any:
    """The one value in the text, or a list if several follow one another."""
    values, position = JsonList(text), _after_space(text, 0)
    if position == len(text):
        raise SourceError("the file is empty")
    try:
        parser = _JsonWalker(text, tick)
        first, end = parser.value(position)
        values.add(position)
        while (position := _after_space(text, end)) < len(text):
            values.add(position)
            end = parser.item(position)[1]
    except (ValueError, RecursionError) as error:
        raise SourceError(_reason(error)) from error
    return first if len(values) == 1 else values


def parse_json_lines(text: str, tick: Callable[[], None]) -> tuple[JsonList, dict[int, str]]:
    """The values of the sound lines, and what is wrong with each other line, by its number."""
    values, faults = JsonList(text), {}
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        tick()
        if line.end() - line.start() > limits.JSON_ITEM_BYTES:
            return JsonList(text), {number + text.count("\n", counted, line.start()): _TOO_LARGE}
        try:
            _DECODER.decode(line[0].rstrip().removesuffix(","))
            values.add(line.start())
        except (ValueError, RecursionError) as error:
            number, counted = number + text.count("\n", counted, line.start()), line.start()
            faults[number] = _reason(error, with_line=False)
            if len(faults) > limits.BROKEN_LINES:
                break
    return values, faults


def _reason(error: ValueError | RecursionError, with_line: bool = True) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "its JSON is nested too deeply, or holds too long a number"
    line = f"line {error.lineno}, " if with_line else ""
    return f"not valid JSON at {line}column {error.colno} ({error.msg.removesuffix(' at')})"


class _JsonWalker:
    """Walks the outer objects and lists of a long text, and leaves their items to `json`."""

    def __init__(self, text: str, tick: Callable[[], None]) -> None:
        self._text, self._tick = text, tick
        self._offset, self._window = 0, text[: 2 * limits.JSON_ITEM_BYTES]

    def value(self, start: int, depth: int = _DEEPEST_LIST) -> tuple[Any, int]:
        """The value at `start` and where it ends, with a JsonList for each long list."""
        sign = self._text[start : start + 1] if len(self._text) > _SHORT else ""
        if sign == "[":
            return self._list(start)
        if sign == "{" and depth:
            return self._object(start, depth)
        return _DECODER.raw_decode(self._text, start) if sign == '"' else self.item(start)

    def item(self, start: int) -> tuple[Any, int]:
        """Parsed in a window on the text, so that a huge one cannot take all memory."""
        self._tick()
        most = limits.JSON_ITEM_BYTES
        if start - self._offset > most:
            self._offset, self._window = start, self._text[start : start + 2 * most]
        try:
            value, end = _DECODER.raw_decode(self._window, start - self._offset)
        except json.JSONDecodeError as error:
            end = len(self._window) if error.msg.startswith("Unterminated") else error.pos
            if end + self._offset - start < most:
                raise json.JSONDecodeError(
                    error.msg, self._text, error.pos + self._offset
                ) from None
            raise SourceError(_TOO_LARGE) from None
        if end + self._offset - start > most:
            raise SourceError(_TOO_LARGE)
        return value, end + self._offset

    def _list(self, start: int) -> tuple[Any, int]:
        items = JsonList(self._text)
        sign, end = self._opening(start, "]")
        while sign == ",":
            items.add(end)
            sign, end = _sign(self._text, self.item(end)[1], ",]")
        return (items if end - start > _SHORT else list(items)), end

    def _object(self, start: int, depth: int) -> tuple[Any, int]:
        members: dict[str, Any] = {}
        sign, end = self._opening(start, "}")
        while sign == ",":
            if len(members) == limits.TABLE_ROWS:
                raise SourceError(TOO_LONG)
            key, end = self.item(end)
            value, end = self.value(_sign(self._text, end, ":")[1], depth - 1)
            members[sys.intern(str(key))] = value
            sign, end = _sign(self._text, end, ",}")
        return members, end

    def _opening(self, start: int, closing: str) -> tuple[str, int]:
        """A comma and the first item's place, or the closing sign if there is no item."""
        first = _after_space(self._text, start + 1)
        return (
            _sign(self._text, first, closing)
            if self._text.startswith(closing, first)
            else (",", first)
        )


def _sign(text: str, position: int, expected: str) -> tuple[str, int]:
    """The next sign, and where the value after it starts."""
    match = _SIGN.match(text, position)
    if not (match and match[1] and match[1] in expected):
        raise json.JSONDecodeError(f"Expecting '{expected[0]}' delimiter", text, position)
    return match[1], match.end()


def _after_space(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position


# Finding the table in JSON, however it is arranged.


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

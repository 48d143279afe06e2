"""Parsing JSON in little memory, and finding the table in it."""

import io
import json
import marshal
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import ijson

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.reading import Reading
from dtgui.sources.tables.cells import file_name, names_image, names_images, parse_split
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
_FILLED_LINE = re.compile(r"\S[^\r\n]*")
_TOO_LARGE = f"an item is larger than the limit of {limits.JSON_ITEM_BYTES // limits.MB} MB"
_SHORT = 100_000  # characters that are simply parsed and kept
_OUTER_LEVELS = 4  # a long list may lie inside three objects
# A string, or a number that Python writes and ijson refuses.
_STRING_OR_ODD_NUMBER = re.compile(
    r'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity|(?<![\d.])-?\d{19,}+(?![.eE])', re.DOTALL
)
_ODD_LETTER = re.compile(r"[\0-\x1f]|\\u[dD][89a-fA-F]")

_DEEPEST = 6  # levels of an item that are read as its cells


class JsonList(Sequence[Any]):
    """A long list whose items are kept packed: as objects, JSON takes twenty times its size."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []

    def append(self, item: Any) -> None:
        if len(self._packed) == limits.TABLE_ROWS:
            raise SourceError(TOO_LONG)
        self._packed.append(marshal.dumps(item))

    def __len__(self) -> int:
        return len(self._packed)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(marshal.loads, self._packed[index]))
        return marshal.loads(self._packed[index])


LISTS = (list, JsonList)
_NESTED = (*LISTS, dict)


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
    if not _FILLED_LINE.search(text):
        raise SourceError("the file is empty")
    try:
        try:
            values = _short_values(text) if len(text) < _SHORT else _Stream(text, tick).values()
        except (ijson.JSONError, UnicodeError):
            values = _Stream(_standard(text, tick), tick).values()
    except (ValueError, RecursionError, ijson.JSONError) as error:
        raise SourceError(_reason(error)) from error
    return values[0] if len(values) == 1 else values


def parse_json_lines(text: str, tick: Callable[[], None]) -> tuple[JsonList, dict[int, str]]:
    """The values of the sound lines, and what is wrong with each other line, by its number."""
    values, faults = JsonList(), {}
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        tick()
        if line.end() - line.start() > limits.JSON_ITEM_BYTES:
            return JsonList(), {number + text.count("\n", counted, line.start()): _TOO_LARGE}
        try:
            values.append(_DECODER.decode(line[0].rstrip().removesuffix(",")))
        except (ValueError, RecursionError) as error:
            number, counted = number + text.count("\n", counted, line.start()), line.start()
            faults[number] = _reason(error, with_line=False)
            if len(faults) > limits.BROKEN_LINES:
                break
    return values, faults


def _reason(error: Exception, with_line: bool = True) -> str:
    if isinstance(error, ijson.JSONError):
        problem = " ".join(str(error).replace("(right here) ------^", "").split())
        return f"not valid JSON ({problem})"
    if not isinstance(error, json.JSONDecodeError):
        return "its JSON is nested too deeply, or holds too long a number"
    line = f"line {error.lineno}, " if with_line else ""
    return f"not valid JSON at {line}column {error.colno} ({error.msg.removesuffix(' at')})"


def _short_values(text: str) -> list[Any]:
    values, end = [], 0
    while rest := _FILLED_LINE.search(text, end):
        value, end = _DECODER.raw_decode(text, rest.start())
        values.append(value)
    return values


def _standard(text: str, tick: Callable[[], None]) -> str:
    """JSON as the standard has it: without NaN, huge numbers, raw tabs and halves of an emoji."""
    mended, copied = io.StringIO(), 0
    for match in _STRING_OR_ODD_NUMBER.finditer(text):
        tick()
        if not match[0].startswith('"'):
            standard = f'"{match[0]}"' if match[0][-1].isdigit() else "null"
        elif _ODD_LETTER.search(match[0]):
            standard = json.dumps(_DECODER.decode(match[0]).encode(errors="replace").decode())
        else:
            continue
        mended.write(text[copied : match.start()] + standard)
        copied = match.end()
    return mended.getvalue() + text[copied:]


class _Stream:
    """Builds the values of a long text from ijson's events, with a JsonList for a long list."""

    def __init__(self, text: str, tick: Callable[[], None]) -> None:
        self._text, self._tick = text, tick
        self._position = self._item_start = 0

    def values(self) -> Sequence[Any]:
        events = ijson.basic_parse(self, multiple_values=True, use_float=True)
        first = self._outer(next(events), events, _OUTER_LEVELS)
        if not (second := next(events, None)):
            return [first]
        values = JsonList()
        values.append(json.loads(json.dumps(first, default=list)))
        for first_event in chain([second], events):
            values.append(self._outer(first_event, events, 0))
        return values

    def read(self, size: int) -> bytes:
        """ijson calls this. An item is refused before it can take all memory."""
        self._tick()
        if self._position - self._item_start > limits.JSON_ITEM_BYTES:
            raise SourceError(_TOO_LARGE)
        piece = self._text[self._position : self._position + size]
        self._position += len(piece)
        return piece.encode()

    def _outer(self, first: tuple[str, Any], events: Iterator[Any], levels: int) -> Any:
        event, value = first
        start = self._item_start = self._position
        if levels and event == "start_array":
            items = JsonList()
            while (inner := next(events))[0] != "end_array":
                items.append(self._outer(inner, events, 0))
            return items if self._position - start > _SHORT else list(items)
        if levels > 1 and event == "start_map":
            members: dict[str, Any] = {}
            while (key := next(events))[0] != "end_map":
                if len(members) == limits.TABLE_ROWS:
                    raise SourceError(TOO_LONG)
                members[key[1]] = self._outer(next(events), events, levels - 1)
            return members
        return _built(event, events) if event.startswith("start") else value


def _built(opening: str, events: Iterator[tuple[str, Any]]) -> Any:
    """The list or object that has just been opened. ijson's own builder takes twice as long."""
    parts = []
    for event, value in events:
        if value is None and event != "null":
            if event.startswith("end"):
                break
            value = _built(event, events)
        parts.append(value)
    return parts if opening == "start_array" else dict(zip(parts[::2], parts[1::2], strict=True))


# Finding the table in JSON, however it is arranged.


def grid_of(value: Any, tick: Callable[[], None]) -> Grid:
    items = iter(_items(value, _DEEPEST))
    first = list(islice(items, 1))
    if first and isinstance(first[0], LISTS):
        lists = (item for item in chain(first, items) if isinstance(item, LISTS))
        return find_header(enumerate(([cell_of(part) for part in row] for row in lists), 1))
    pages: dict[int, str] = {}
    grid = grid_of_objects(_picture_by_picture(chain(first, items), pages), tick)
    return replace(grid, pages=pages)


def _picture_by_picture(items: Iterable[Any], pages: dict[int, str]) -> Iterator[dict[str, str]]:
    """A row for each picture of an item. `pages` gets the rows that share their item's words."""
    count, firsts = 0, Counter[str]()
    for item in items:
        rows = list(
            filter(None, _rows_of(item if isinstance(item, dict) else _string_as_object(item)))
        )
        if len(rows) > 1:
            first = file_name(next(filter(names_images, rows[0].values()), ""))
            firsts[first] += 1
            page = first if firsts[first] == 1 else f"{first} ({firsts[first]})"
            pages.update((count + place + 1, page) for place in range(len(rows)))
        count += len(rows)
        yield from rows


def _rows_of(item: dict[str, Any], prefix: str = "", depth: int = 3) -> list[dict[str, str]]:
    """An item that lists pictures, each with notes of its own, is a row for each of them."""
    for key in [key for key, part in item.items() if depth and holds_objects(part)]:
        rows = [
            row
            for part in objects_in(item[key])
            for row in _rows_of(part, f"{prefix}{key}.", depth - 1)
        ]
        if pictured := [row for row in rows if any(map(names_images, row.values()))]:
            own = flatten({name: part for name, part in item.items() if name != key}, prefix)
            if not any(map(names_images, own.values())):
                return [own | row for row in pictured]
    return [flatten(item, prefix)]


def grid_of_objects(items: Iterable[dict[str, Any]], tick: Callable[[], None]) -> Grid:
    """The last object may bring a new column, so all are read first, and kept as tuples."""
    rows: deque[tuple[tuple[str, ...], tuple[str, ...]]] = deque()
    shapes: dict[tuple[str, ...], tuple[str, ...]] = {}  # rows with the same keys share them
    keys: dict[str, None] = {}
    shared = lru_cache(4096)(str)
    for item in items:
        tick()
        if row := flatten(item):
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


def flatten(item: dict[str, Any], prefix: str = "") -> dict[str, str]:
    """An object's cells. Those of objects inside it are named as `sentences.raw` is."""
    return {name: cell_of(value) for name, value in _fields(item, prefix, _DEEPEST)}


def _fields(item: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if holds_objects(value):
            gathered: dict[str, list[Any]] = {}
            for part in objects_in(value):
                for name, inner in part.items():
                    # Other lists inside a list stay out, such as a sentence's tokens.
                    joins = holds_objects(inner) or (isinstance(inner, list) and plain_role(name))
                    gathered.setdefault(name, []).extend(inner if joins else [inner])
            value = gathered
        if not isinstance(value, dict):
            yield prefix + key, value
        elif "@value" in value:  # JSON-LD wraps a text, to name its language
            yield prefix + key, value["@value"]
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


def _string_as_object(item: Any) -> dict[str, Any]:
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
        return _main_list(tables)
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


def _main_list(tables: dict[str, list[Any]]) -> Iterable[Any]:
    """The longest of the lists, or all of them if they are named "train" and "test"."""
    if len(tables) > 1 and all(map(parse_split, tables)):
        rows = ((side, item) for side, items in tables.items() for item in items)
        return ({"split": side, **item} for side, item in rows if isinstance(item, dict))

    def score(items: list[Any]) -> tuple[bool, int]:
        return any(map(names_images, flatten(items[0]).values())), len(items)

    return max(tables.values(), key=score)


def _from_columns(columns: dict[str, Any]) -> Iterable[Any]:
    cells = {
        name: part.values() if isinstance(part, dict) else part for name, part in columns.items()
    }
    return (dict(zip(cells, row, strict=True)) for row in zip_longest(*cells.values()))

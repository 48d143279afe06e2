"""Parsing JSON in little memory, and without keeping the window waiting."""

import json
import re
import sys
from array import array
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.reading import Reading

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_SIGN = re.compile(r"\s*(.?)\s*", re.DOTALL)
_FILLED_LINE = re.compile(r"\S[^\r\n]*")
_SHORT = 100_000  # characters that are simply parsed and kept
_DEEPEST_LIST = 3  # objects around a long list


class JsonList(Sequence[Any]):
    """A long list whose items are parsed when they are used: parsed, JSON grows twentyfold."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.starts = array("q")

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [_DECODER.raw_decode(self._text, start)[0] for start in self.starts[index]]
        return _DECODER.raw_decode(self._text, self.starts[index])[0]


LISTS = (list, JsonList)


def holds_objects(value: Any) -> bool:
    return isinstance(value, LISTS) and bool(value) and isinstance(value[0], dict)


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """The objects of what should be a list of them."""
    return (item for item in (value if isinstance(value, LISTS) else ()) if isinstance(item, dict))


def read_json_text(path: Path, reading: Reading) -> str:
    data = read_bytes(path, limits.TABLE_BYTES)
    if data.count(b"{") > limits.JSON_OBJECTS:
        raise SourceError(f"more than the limit of {limits.JSON_OBJECTS:,} objects")
    return reading.decode(data, path)


def load_json(path: Path, reading: Reading) -> Any:
    return parse_json(read_json_text(path, reading), reading.pace.tick)


def parse_json(text: str, tick: Callable[[], None]) -> Any:
    """The one value in the text, or a list if several follow one another."""
    values, position = JsonList(text), _after_space(text, 0)
    if position == len(text):
        raise SourceError("the file is empty")
    try:
        first, end = _value(text, position, _DEEPEST_LIST, tick)
        values.starts.append(position)
        while (position := _after_space(text, end)) < len(text):
            tick()
            values.starts.append(position)
            end = _DECODER.raw_decode(text, position)[1]
    except (ValueError, RecursionError) as error:
        raise SourceError(_reason(error)) from error
    return first if len(values) == 1 else values


def parse_json_lines(text: str, tick: Callable[[], None]) -> tuple[JsonList, dict[int, str]]:
    """The values of the sound lines, and what is wrong with each other line, by its number."""
    values, faults = JsonList(text), {}
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        tick()
        try:
            _DECODER.decode(line[0].rstrip().removesuffix(","))
            values.starts.append(line.start())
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


def _value(text: str, start: int, depth: int, tick: Callable[[], None]) -> tuple[Any, int]:
    """The value at `start` and where it ends, with a JsonList for each long list."""
    if len(text) > _SHORT and text.startswith("[", start):
        return _list(text, start, tick)
    if len(text) > _SHORT and text.startswith("{", start) and depth:
        return _object(text, start, depth, tick)
    return _DECODER.raw_decode(text, start)


def _list(text: str, start: int, tick: Callable[[], None]) -> tuple[Any, int]:
    items, position = JsonList(text), _after_space(text, start + 1)
    sign, end = _sign(text, position, "]") if text.startswith("]", position) else (",", position)
    while sign == ",":
        tick()
        items.starts.append(end)
        sign, end = _sign(text, _DECODER.raw_decode(text, end)[1], ",]")
    return (items if end - start > _SHORT else list(items)), end


def _object(text: str, start: int, depth: int, tick: Callable[[], None]) -> tuple[Any, int]:
    members, position = {}, _after_space(text, start + 1)
    sign, end = _sign(text, position, "}") if text.startswith("}", position) else (",", position)
    while sign == ",":
        tick()
        key, end = _DECODER.raw_decode(text, end)
        value, end = _value(text, _sign(text, end, ":")[1], depth - 1, tick)
        members[sys.intern(str(key))] = value
        sign, end = _sign(text, end, ",}")
    return members, end


def _sign(text: str, position: int, expected: str) -> tuple[str, int]:
    """The next sign, and where the value after it starts."""
    match = _SIGN.match(text, position)
    if not (match and match[1] and match[1] in expected):
        raise json.JSONDecodeError(f"Expecting '{expected[0]}' delimiter", text, position)
    return match[1], match.end()


def _after_space(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position

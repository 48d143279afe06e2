"""Parsing JSON without keeping the window waiting."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.reading import Reading

_SPACE = re.compile(r"\s*")
_GEOMETRY = ("segmentation", "keypoints", "bbox")  # nine tenths of a COCO file


def json_decoder(tick: Callable[[], None]) -> json.JSONDecoder:
    # Each call back into Python also lets other threads run.
    def finish(item: dict[str, Any]) -> dict[str, Any]:
        tick()
        for key in _GEOMETRY:
            item.pop(key, None)
        return item

    return json.JSONDecoder(object_hook=finish, strict=False)


def load_json(path: Path, reading: Reading) -> Any:
    return parse_json(reading.decode(read_bytes(path, limits.TABLE_BYTES), path), reading.pace.tick)


def parse_json(text: str, tick: Callable[[], None]) -> Any:
    """The one value in the text, or a list if several follow one another."""
    try:
        values = list(_values(text, json_decoder(tick)))
    except (ValueError, RecursionError) as error:
        raise SourceError(json_reason(error)) from error
    if not values:
        raise SourceError("the file is empty")
    return values[0] if len(values) == 1 else values


def json_reason(error: ValueError | RecursionError, with_line: bool = True) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "its JSON is nested too deeply, or holds too long a number"
    line = f"line {error.lineno}, " if with_line else ""
    return f"not valid JSON at {line}column {error.colno} ({error.msg.removesuffix(' at')})"


def _values(text: str, decoder: json.JSONDecoder) -> Iterator[Any]:
    position = 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        value, position = decoder.raw_decode(text, space.end())
        yield value

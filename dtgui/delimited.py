"""Reading the rows of CSV and its like, as people save them."""

import csv
import re
from collections.abc import Callable, Iterator

_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_EMPTY_ROWS = re.compile(r"(?:[,;|\t ]*+\r?\n){1,10000}+")
_LONGEST_CELL = 16 * 1024**2


def delimited_rows(
    text: str, delimiter: str, before_line: Callable[[int], None] = lambda length: None
) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and cells. Empty rows are left out. `before_line` may raise to stop."""
    # The limit is process-wide, so it is raised only for a text that could hold so long a cell.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), _LONGEST_CELL)))
    position = number = 0

    def lines() -> Iterator[str]:
        nonlocal position
        while line := _LINE.match(text, position):
            before_line(line.end() - position)
            position = line.end()
            yield line[0]

    reader = csv.reader(lines(), delimiter=delimiter, strict=True)
    while position < len(text):
        if empty := _EMPTY_ROWS.match(text, position):  # a spreadsheet may save a million
            before_line(0)
            position, number = empty.end(), number + empty[0].count("\n")
            continue
        start, number = position, number + 1
        try:
            cells = next(reader)
        except csv.Error:
            # A stray quote spoils its own line only, and does not swallow those that follow.
            position = start
            cells = next(lines()).rstrip("\r\n").split(delimiter)
            reader = csv.reader(lines(), delimiter=delimiter, strict=True)
        yield number, cells

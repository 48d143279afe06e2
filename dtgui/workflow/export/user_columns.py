"""What the user's own tables called each image and said of it, so that a result joins on them."""

import os
import posixpath
import re
from collections import UserString
from collections.abc import Iterable
from pathlib import Path

from dtgui.project.project import Project
from dtgui.sources.record import Record

_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


class UserColumns:
    def __init__(self, project: Project) -> None:
        with project.reading() as connection:
            found = connection.execute("SELECT DISTINCT name FROM column_values ORDER BY name")
            self.names = [name for (name,) in found]
            ends = connection.execute("SELECT min(path), max(path) FROM images").fetchone()
        # The first and last of sorted paths share just what all share.
        shared = posixpath.commonpath([(path or "").lstrip("/") for path in ends])
        folder = project.locate(shared)
        self._folder = str(folder.parent if ends[0] == ends[1] else folder).rstrip(os.sep) + os.sep

    def image_name(self, record: Record) -> str:
        """As its table had it. Without a table, its path from the folder that holds all images."""
        if record.image_cell:
            return record.image_cell
        return Path(str(record.image).removeprefix(self._folder)).as_posix()

    def cells(self, record: Record) -> list[object]:
        """A negative number is wrapped, as a CSV file would guard that text like a formula."""
        cells = (record.columns.get(name, "") for name in self.names)
        return [UserString(cell) if _NEGATIVE.fullmatch(cell) else cell for cell in cells]


def distinct_header(names: Iterable[str]) -> list[str]:
    """A name that comes again gets a number, as programs find a column by its name."""
    header: dict[str, str] = {}
    for name in names:
        free, number = name, 1
        while free.casefold() in header:
            free = f"{name}_{(number := number + 1)}"
        header[free.casefold()] = free
    return list(header.values())

"""A project's content as the records that an import would give."""

import json
import os
import posixpath
import re
from collections import UserString
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import lone_texts, page_sharers
from dtgui.project.content.label_groups import list_groups
from dtgui.project.content.scope import scope_ids
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list
from dtgui.sources.record import DEFAULT_GROUP, LabelOrigin, Record

_ROWS_AT_ONCE = 2000
_ROWS = f"""
SELECT id, path, text, held_out, page, image_cell,
    (SELECT json_group_array(json_array(category, origin, confidence))
        FROM labels WHERE image = id),
    (SELECT json_group_object(name, value) FROM column_values WHERE image = id)
FROM images WHERE id {IN_IDS}
"""

_NEGATIVE = re.compile(r"-(0|[1-9][0-9]*)(\.[0-9]+)?")


def project_records(project: Project, progress: Progress = silent) -> Iterator[Record]:
    """The images in the order of their import, and then the texts that have none."""
    yield from image_records(project, scope_ids(project), progress)
    for text, source in lone_texts(project):
        yield Record(None, project.locate(source), text)


def image_records(
    project: Project, ids: Sequence[int], progress: Progress = silent
) -> Iterator[Record]:
    """A record for each of these images, in their order. It names every group, even if empty."""
    groups = {group.id: group.name for group in list_groups(project)}
    names = {one.id: (groups[one.group], one.name) for one in list_categories(project)}
    sharers = page_sharers(project)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        progress(Step("Listing images", start, len(ids)))
        chunk = ids[start : start + _ROWS_AT_ONCE]
        with project.reading() as connection:
            rows = {row[0]: row for row in connection.execute(_ROWS, (id_list(chunk),))}
        for image, path, text, held_out, page, cell, labels, columns in filter(
            None, map(rows.get, chunk)
        ):
            origins = {
                names[category]: LabelOrigin(*origin)
                for category, *origin in json.loads(labels)
                if category in names  # another program may be adding some
            }
            named = {
                group: tuple(sorted(name for owner, name in origins if owner == group))
                for group in groups.values()
            }
            place = project.locate(path)
            yield Record(
                place,
                place,
                text,
                named.pop(DEFAULT_GROUP, ()),
                "test" if held_out else "train",
                page,
                image in sharers,
                groups=named,
                columns=json.loads(columns),
                image_cell=cell,
                origins=origins,
            )


# What the user's own tables called each image and said of it, so that a result joins on them.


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

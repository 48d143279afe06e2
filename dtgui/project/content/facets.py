"""How some images divide by state, month, folder and category."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from dtgui.progress import Progress, Step
from dtgui.project.content.categories import Category
from dtgui.project.content.conditions import TAKEN
from dtgui.project.content.dates import by_month
from dtgui.project.content.scope import Scope, scope_mask
from dtgui.project.project import Project
from dtgui.project.sql import id_list

_AT_ONCE = 20_000  # images in one transaction, so that no edit waits long
_LISTED = "json_each(?) AS listed CROSS JOIN"


def shown_in(
    project: Project,
    ids: Sequence[int],
    names: Iterable[str],
    group: int | None,
    progress: Progress,
) -> dict[str, int]:
    """How many each of these filters of SHOWN lets through."""
    listed, scopes = np.array(ids, int), (Scope(name, group=group) for name in names)
    return {one.show: int(scope_mask(project, one, listed, progress).sum()) for one in scopes}


def months_in(project: Project, ids: Sequence[int], progress: Progress) -> dict[int, int]:
    query = (
        f"SELECT substr(cell.value, 1, 7), count(*) FROM {_LISTED} column_values AS cell"
        f" ON image = listed.value AND name = '{TAKEN}' GROUP BY 1"
    )
    return by_month(list(_counted(project, ids, query, progress)))


def folders_in(project: Project, ids: Sequence[int], progress: Progress) -> Counter[str]:
    """Each folder as it is stored, with the images in it and below it."""
    query = (
        "SELECT rtrim(images.path, replace(images.path, '/', '')), count(*)"
        f" FROM {_LISTED} images ON images.id = listed.value GROUP BY 1"
    )
    counts = Counter[str]()
    for folder, images in _counted(project, ids, query, progress):
        for above in accumulate(f"{name}/" for name in folder.split("/")[:-1]):
            counts[above] += images
    return counts


def categories_in(
    project: Project, ids: Sequence[int], categories: Iterable[Category], progress: Progress
) -> Counter[tuple[str, ...]]:
    """Each path of these categories, with the images that have a label at it or below it."""
    query = (
        "SELECT own, count(*) FROM (SELECT json_group_array(category) AS own"
        f" FROM {_LISTED} labels ON image = listed.value GROUP BY image) GROUP BY own"
    )
    paths = {one.id: list(accumulate((level,) for level in one.path)) for one in categories}
    counts = Counter[tuple[str, ...]]()
    for own, images in _counted(project, ids, query, progress):
        for path in {path for category in json.loads(own) for path in paths.get(category, ())}:
            counts[path] += images
    return counts


def _counted(
    project: Project, ids: Sequence[int], query: str, progress: Progress
) -> Iterator[tuple[Any, int]]:
    """A value comes once for each part of the list that has it."""
    for start in range(0, len(ids), _AT_ONCE):
        progress(Step("Counting the images", start, len(ids)))
        with project.reading() as connection:
            rows = connection.execute(query, (id_list(ids[start : start + _AT_ONCE]),)).fetchall()
        yield from rows

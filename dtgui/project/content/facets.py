"""How some images divide by state, month, folder and category."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from dtgui.batches import in_batches
from dtgui.progress import Progress, Step
from dtgui.project.content.categories import Category
from dtgui.project.content.conditions import TAKEN, Parameters
from dtgui.project.content.dates import by_month
from dtgui.project.content.scope import Scope, scope_sql
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list

_AT_ONCE = 20_000  # images in one transaction, so that no edit waits long
_STAGE = "Counting the images"
_LISTED = "json_each(:ids) AS listed CROSS JOIN"


def shown_in(
    project: Project,
    ids: Sequence[int],
    names: Iterable[str],
    group: int | None,
    progress: Progress,
) -> dict[str, int]:
    """How many each of these filters of SHOWN lets through."""
    values, counts = Parameters(), dict.fromkeys(names, 0)
    with project.reading() as connection:
        tests = [scope_sql(connection, Scope(name, group=group), values)[0] for name in counts]
    sums = ", ".join(f"count(*) FILTER (WHERE {test})" for test in tests)
    query = f"SELECT {sums} FROM images AS shown WHERE id IN (SELECT value FROM json_each(:ids))"
    for row in _counted(project, ids, query, progress, values):
        for name, images in zip(counts, row, strict=True):
            counts[name] += images
    return counts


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
    paths = {one.id: list(accumulate((level,) for level in one.path)) for one in categories}
    query = (
        f"SELECT category, json_group_array(image) FROM labels WHERE category {IN_IDS} GROUP BY 1"
    )
    with project.reading() as connection:
        rows = connection.execute(query, (id_list(paths),)).fetchall()
    listed, found = set(ids), defaultdict[tuple[str, ...], set[int]](set)
    for category, images in rows:
        progress(Step(_STAGE))
        within = listed.intersection(json.loads(images))
        for path in paths[category]:
            found[path] |= within
    return Counter({path: len(images) for path, images in found.items()})


def _counted(
    project: Project,
    ids: Sequence[int],
    query: str,
    progress: Progress,
    values: Parameters | None = None,
) -> Iterator[Any]:
    """The query's rows for each part of the list, so a value may come several times."""
    for batch in in_batches(ids, _STAGE, progress, size=_AT_ONCE):
        with project.reading() as connection:
            rows = connection.execute(query, {"ids": id_list(batch), **(values or {})}).fetchall()
        yield from rows

"""Reading images from the project: filters, counts and rows."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list, storable

_IN_GROUP = "(:group IS NULL OR category IN (SELECT id FROM categories WHERE label_group = :group))"
_LABELS = f"SELECT 1 FROM labels WHERE image = images.id AND {_IN_GROUP}"
SHOWN = {
    "all": "removed = 0",
    "unlabelled": f"removed = 0 AND NOT EXISTS ({_LABELS})",
    "predicted": f"removed = 0 AND EXISTS ({_LABELS} AND origin = 'predicted')",
    "held_out": "removed = 0 AND held_out = 1",
    "training": "removed = 0 AND held_out = 0",
    "no_text": "removed = 0 AND text = ''",
    "missing": "removed = 0 AND missing",
    "removed": "removed = 1",
}
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Filter:
    show: str = "all"  # a key of SHOWN
    category: int | None = None
    words: str = ""  # all must occur in the text or the file's path
    group: int | None = None  # whose labels count for “unlabelled” and “predicted”; else all
    where: tuple[tuple[str, str], ...] = ()  # a table's column, and the value that it must have


@dataclass(frozen=True, slots=True)
class ImageRow:
    id: int
    path: str
    hash: str
    text: str
    page: str
    held_out: bool
    missing: bool
    removed: bool
    categories: tuple[int, ...]
    suggested: tuple[int, ...]  # those of the categories that were accepted suggestions
    predicted: tuple[int, ...]  # those that were predicted, and that nobody has confirmed

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name


def filtered_ids(project: Project, chosen: Filter) -> list[int]:
    """Held-out images come first, as their labels make the figures."""
    conditions, values = [SHOWN[chosen.show]], dict[str, object](group=chosen.group)

    def bound(value: object) -> str:
        values[name := f"value{len(values)}"] = value
        return f":{name}"

    if chosen.category is not None:
        conditions.append(
            f"id IN (SELECT image FROM labels WHERE category = {bound(chosen.category)})"
        )
    for column, cell in chosen.where:
        conditions.append(
            f"id IN (SELECT image FROM column_values WHERE name = {bound(storable(column))}"
            f" AND value = {bound(storable(cell))} COLLATE NOCASE)"
        )
    for word in storable(chosen.words).casefold().split()[:50]:
        conditions.append(f"instr(casefold(text || ' ' || path), {bound(word)})")
    query = f"SELECT id FROM images WHERE {' AND '.join(conditions)} ORDER BY held_out DESC, id"
    with project.reading() as connection:
        # As one row: each row costs a turn at the GIL, which is slow beside other work.
        found = connection.execute(f"SELECT json_group_array(id) FROM ({query})", values)
        return json.loads(found.fetchone()[0])


def count_images(project: Project, group: int | None = None) -> dict[str, int]:
    """The size of each filter of SHOWN, and of what else the project holds."""
    conditions = SHOWN | {
        "pairs": "removed = 0 AND NOT missing AND text != ''",
        "training_pairs": "removed = 0 AND NOT missing AND text != '' AND held_out = 0",
    }
    sums = ", ".join(f"count(*) FILTER (WHERE {condition})" for condition in conditions.values())
    with project.reading() as connection:
        found = connection.execute(f"SELECT {sums} FROM images", {"group": group}).fetchone()
        counts = dict(zip(conditions, found, strict=True))
        for table, what in (("skipped", "*"), ("lone_texts", "DISTINCT text")):
            (counts[table],) = connection.execute(f"SELECT count({what}) FROM {table}").fetchone()
    return counts


def image_rows(project: Project, ids: Sequence[int]) -> Iterator[ImageRow]:
    """The rows in the order of `ids`, without those that no longer exist."""
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        chunk = ids[start : start + _ROWS_AT_ONCE]
        rows = _rows_by_id(project, id_list(chunk))
        yield from (rows[image] for image in chunk if image in rows)


def _rows_by_id(project: Project, ids: str) -> dict[int, ImageRow]:
    with project.reading() as connection:
        labels: dict[int, dict[int, str]] = {}
        for image, category, origin in connection.execute(
            f"SELECT image, category, origin FROM labels WHERE image {IN_IDS}", (ids,)
        ):
            labels.setdefault(image, {})[category] = origin
        found = connection.execute(
            "SELECT id, path, hash, text, page, held_out, missing, removed FROM images"
            f" WHERE id {IN_IDS}",
            (ids,),
        ).fetchall()
    rows = {}
    for image, path, digest, text, page, held_out, missing, removed in found:
        origins = labels.get(image, {})
        suggested, predicted = (
            tuple(key for key, origin in origins.items() if origin == kind)
            for kind in ("suggested", "predicted")
        )
        flags = (bool(held_out), bool(missing), bool(removed))
        rows[image] = ImageRow(
            image, path, digest, text, page, *flags, tuple(origins), suggested, predicted
        )
    return rows


def label_counts(project: Project, ids: Sequence[int]) -> dict[int, int]:
    """For each category, how many of these images have it."""
    query = f"SELECT category, count(*) FROM labels WHERE image {IN_IDS} GROUP BY category"
    with project.reading() as connection:
        return dict(connection.execute(query, (id_list(ids),)))


def known_labels(project: Project, group: int | None = None) -> list[tuple[int, int, str]]:
    """The labels of one group or of all, as image, category and origin.

    Predictions that nobody has confirmed are left out: these labels are learned from and scored by.
    """
    query = (
        f"SELECT image, category, origin FROM labels WHERE origin != 'predicted' AND {_IN_GROUP}"
    )
    with project.reading() as connection:
        return connection.execute(query, {"group": group}).fetchall()


def column_values(project: Project, ids: Sequence[int]) -> dict[int, dict[str, str]]:
    """What the other columns of their tables say of these images."""
    cells: dict[int, dict[str, str]] = {}
    query = f"SELECT image, name, value FROM column_values WHERE image {IN_IDS}"
    with project.reading() as connection:
        for image, name, value in connection.execute(query, (id_list(ids),)):
            cells.setdefault(image, {})[name] = value
    return cells


def rejected_ids(project: Project, category: int) -> list[int]:
    with project.reading() as connection:
        rows = connection.execute("SELECT image FROM rejections WHERE category = ?", (category,))
        return [image for (image,) in rows]


def copy_pairs(project: Project) -> list[tuple[int, int]]:
    """Links that connect each group of copies and near-copies that is in the project."""
    with project.reading() as connection:
        links = connection.execute("SELECT first, second FROM copies").fetchall()
        rows = connection.execute("SELECT id FROM images WHERE removed = 0")
        present = {image for (image,) in rows}
    # A removed image may be all that links two others, which are still copies.
    groups = ([image for image in group if image in present] for group in connected(links))
    return [pair for group in groups for pair in pairwise(group)]


def lone_texts(project: Project) -> list[tuple[str, str]]:
    """The texts that have no image, each with its source."""
    with project.reading() as connection:
        return connection.execute(
            "SELECT text, min(source) FROM lone_texts GROUP BY text ORDER BY min(id)"
        ).fetchall()


def page_sharers(project: Project) -> set[int]:
    """The images whose only text is that of a page with other images on it."""
    with project.reading() as connection:
        return images_sharing_page_text(connection)


def images_sharing_page_text(connection: sqlite3.Connection) -> set[int]:
    rows = connection.execute(
        "SELECT image FROM readings WHERE text != '' GROUP BY image HAVING min(shares_page_text)"
    )
    return {image for (image,) in rows}

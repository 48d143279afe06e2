"""What a project holds of each image, for exports and for merging an edited export back in."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dtgui.project.imported import EDITED_CELLS, KEEPS_IMAGE, note_edited_cells
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.sql import IN_IDS, id_list
from dtgui.sources.record import LabelOrigin

_STATES = f"""
SELECT id, path, hash, text, held_out, page, image_cell,
    text_edited, chosen_held_out IS NOT NULL, listed_held_out IS NOT NULL,
    (SELECT json_group_array(json_array(category, origin, confidence))
        FROM labels WHERE image = id),
    (SELECT json_group_object(name, value) FROM column_values WHERE image = id)
FROM images WHERE id {IN_IDS}
"""


class ImageState(NamedTuple):
    id: int
    path: str
    hash: str
    text: str
    held_out: bool
    page: str
    image_cell: str
    text_edited: bool
    side_chosen: bool  # by the user
    side_listed: bool  # by a split column
    labels: dict[int, LabelOrigin]  # by category
    cells: dict[str, str]


def image_states(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, ImageState]:
    states = {}
    for *fields, labels, cells in connection.execute(_STATES, (id_list(ids),)):
        origins = {category: LabelOrigin(*origin) for category, *origin in json.loads(labels)}
        states[fields[0]] = ImageState._make((*fields, origins, json.loads(cells)))
    return states


class Naming(NamedTuple):
    first_path: str
    last_path: str
    shared_cells: set[str]  # the names that tables gave to several images


def naming_of(project: Project) -> Naming:
    with project.reading() as connection:
        first, last = connection.execute(
            f"SELECT min(path), max(path) FROM images WHERE {LISTED}"
        ).fetchone()
        shared = connection.execute(
            f"SELECT image_cell FROM images WHERE image_cell != '' AND {LISTED}"
            " GROUP BY image_cell HAVING count(*) > 1"
        )
        return Naming(first or "", last or "", {cell for (cell,) in shared})


def paths_and_cells(project: Project, ids: Iterable[int]) -> dict[int, tuple[str, str]]:
    """Each image's stored path, and its name in its table."""
    query = f"SELECT id, path, image_cell FROM images WHERE id {IN_IDS}"
    with project.reading() as connection:
        rows = connection.execute(query, (id_list(ids),))
        return {image: (path, cell) for image, path, cell in rows}


def files_read(project: Project, suffix: str) -> set[str]:
    """The stored paths of the sources and images with this suffix, in any letter case."""
    columns = {"source_records": "source", "lone_texts": "source", "images": "path"}
    query = " UNION ".join(
        f"SELECT {name} FROM {table} WHERE {name} LIKE :ending" for table, name in columns.items()
    )
    with project.reading() as connection:
        return {source for (source,) in connection.execute(query, {"ending": f"%{suffix}"})}


# Merging an edited export.


def images_like(
    connection: sqlite3.Connection, image: int, picture: str
) -> list[tuple[int, str, bool]]:
    """Those whose hash starts with `picture`, and `image` if it may have been retouched since.

    Each has its id, its path, and whether it has that hash now.
    """
    starts = "hash >= :picture AND hash < :picture || '~'"
    return connection.execute(
        f"SELECT id, path, 1 FROM images WHERE {starts}"
        f" UNION ALL SELECT id, path, 0 FROM images WHERE id = :image AND NOT ({starts})"
        f" AND EXISTS (SELECT 1 FROM fingerprints WHERE {starts})",
        {"image": image, "picture": picture},
    ).fetchall()


def texts_of(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, str]:
    """Of those that have one."""
    query = f"SELECT id, text FROM images WHERE id {IN_IDS} AND text != ''"
    return dict(connection.execute(query, (id_list(ids),)))


class MergedRow(NamedTuple):
    """A row of the table `merged_rows`."""

    image: int
    source: str
    stamp: int
    said: bytes
    merge: int


def merges_so_far(connection: sqlite3.Connection) -> int:
    return connection.execute("SELECT coalesce(max(merge), 0) FROM merged_rows").fetchone()[0]


def merged_rows(connection: sqlite3.Connection, ids: Iterable[int]) -> Iterator[MergedRow]:
    query = f"SELECT * FROM merged_rows WHERE image {IN_IDS} ORDER BY merge"
    return map(MergedRow._make, connection.execute(query, (id_list(ids),)).fetchall())


def note_merged(connection: sqlite3.Connection, rows: Iterable[MergedRow]) -> None:
    connection.executemany(
        "INSERT INTO merged_rows VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET (stamp, said, merge) = (excluded.stamp, excluded.said, excluded.merge)",
        rows,
    )


# In place of a table's path in `merged_rows`, for tables that do not say what was exported.
FORMER = "<former>"  # the values that the sources once gave
UNCERTAIN = "<uncertain>"  # a source may have changed before those were recorded
NO_STAMP = -1


def said_values(
    connection: sqlite3.Connection, ids: Iterable[int]
) -> Iterator[tuple[int, str, int | None, str]]:
    """Each image's text, the side that is listed for it, and its cells but for facts, as JSON."""
    return connection.execute(
        "SELECT id, text, listed_held_out, (SELECT json_group_object(name, value)"
        f" FROM column_values WHERE image = id AND NOT fact) FROM images WHERE id {IN_IDS}",
        (id_list(ids),),
    )


def took_a_name(connection: sqlite3.Connection, image: int) -> bool:
    """Whether another picture lay at its path before."""
    query = "SELECT 1 FROM images JOIN images AS other USING (path) WHERE images.id = ?"
    return bool(connection.execute(f"{query} AND other.id != images.id", (image,)).fetchone())


class Unedited(NamedTuple):
    """What the sources say of an image, and the labels that the user took off."""

    texts: list[str]
    cells: dict[str, str]
    removed_labels: set[int]


def unedited(connection: sqlite3.Connection, image: int) -> Unedited:
    said = connection.execute(
        f"SELECT text, cells FROM source_records WHERE image = ? AND {KEEPS_IMAGE} ORDER BY source",
        (image,),
    ).fetchall()
    removed = connection.execute("SELECT category FROM removed_labels WHERE image = ?", (image,))
    return Unedited(
        [text for text, _ in said if text],
        {name: cell for _, cells in reversed(said) for name, cell in json.loads(cells).items()},
        {category for (category,) in removed},
    )


def edit_cells(connection: sqlite3.Connection, image: int, cells: dict[str, str]) -> None:
    """They hold against the sources. `derive` then brings them into force."""
    query = "SELECT cells FROM source_records WHERE image = ? AND source = ?"
    (earlier,) = connection.execute(query, (image, EDITED_CELLS)).fetchone() or ("{}",)
    note_edited_cells(connection, image, json.loads(earlier) | cells)


class GroupNames(NamedTuple):
    multiple: bool
    names: dict[int, str]  # of its categories
    by_key: dict[str, int]  # former names too


def group_names(connection: sqlite3.Connection, group: int | None) -> GroupNames:
    def rows(query: str) -> list:
        return connection.execute(query, (group,)).fetchall()

    return GroupNames(
        bool(rows("SELECT 1 FROM label_groups WHERE id = ? AND multiple")),
        dict(rows("SELECT id, name FROM categories WHERE label_group = ?")),
        dict(rows("SELECT key, category FROM category_names WHERE label_group = ?")),
    )


def has_categories(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM categories").fetchone() is not None


def allow_several(connection: sqlite3.Connection, groups: Iterable[int]) -> None:
    connection.execute(
        "UPDATE label_groups SET multiple = 1, multiple_chosen = 0"
        f" WHERE NOT multiple AND id {IN_IDS}",
        (id_list(groups),),
    )

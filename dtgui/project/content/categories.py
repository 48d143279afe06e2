"""Categories: making, renaming, merging and deleting them."""

import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dtgui.errors import DtguiError
from dtgui.project.content.colours import distinct_colour, named_colour
from dtgui.project.content.label_groups import LabelGroup, first_group, group_known_as, insert_group
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.sources.record import LEVELS, clean_label, label_key

SHORTCUTS = "1234567890QWERTYUIOPASDFGHJKLZXCVBM"  # N goes to the next unlabelled image

_COLOURS_AVOIDED = 100  # the latest of a group; no eye tells more apart


@dataclass(frozen=True, slots=True)
class Category:
    id: int
    name: str
    colour: str
    shortcut: str
    count: int
    group: int

    @property
    def path(self) -> tuple[str, ...]:
        """The levels of a keyword such as “Places|Norway|Bergen”. Most names have one."""
        return tuple(filter(None, self.name.split(LEVELS))) or (self.name,)

    @property
    def title(self) -> str:
        return self.path[-1]


def list_categories(project: Project, group: int | None = None) -> list[Category]:
    """Those of one label group, or of all."""
    with project.reading() as connection:
        of_removed = dict(
            connection.execute(
                "SELECT category, count(*) FROM labels"
                " WHERE image IN (SELECT id FROM images WHERE removed > 0) GROUP BY +category"
            )
        )
        rows = connection.execute(
            "SELECT id, name, colour, shortcut, label_group,"
            " (SELECT count(*) FROM labels WHERE category = categories.id) FROM categories"
            " WHERE label_group = coalesce(?, label_group) ORDER BY casefold(name)",
            (group,),
        ).fetchall()
    return [
        Category(one, name, colour, key, count - of_removed.get(one, 0), owner)
        for one, name, colour, key, owner, count in rows
    ]


def branches(categories: Iterable[Category]) -> dict[tuple[str, ...], tuple[int, ...]]:
    """Each path that has categories below it, with those and with its own, if it is one."""
    below: dict[tuple[str, ...], list[int]] = {}
    paths = {one.id: one.path for one in categories}
    for category, path in paths.items():
        for depth in range(1, len(path)):
            below.setdefault(path[:depth], []).append(category)
    for category, path in paths.items():
        if path in below:
            below[path].insert(0, category)
    return {path: tuple(ids) for path, ids in below.items()}


def count_branches(project: Project, categories: Iterable[Category]) -> dict[tuple[str, ...], int]:
    """How many images have a label in each branch."""
    query = (
        f"SELECT count(DISTINCT image) FROM labels WHERE category {IN_IDS}"
        " AND image NOT IN (SELECT id FROM images WHERE removed > 0)"
    )
    counts = {}
    for path, ids in branches(categories).items():
        with project.reading() as connection:  # each apart, so that no edit waits long
            (counts[path],) = connection.execute(query, (id_list(ids),)).fetchone()
    return counts


def category_name(connection: sqlite3.Connection, category: int) -> str:
    row = connection.execute("SELECT name FROM categories WHERE id = ?", (category,)).fetchone()
    if row is None:
        raise DtguiError("That category no longer exists.")
    return row[0]


def group_of(connection: sqlite3.Connection, category: int) -> int:
    category_name(connection, category)  # which says so if it is gone
    query = "SELECT label_group FROM categories WHERE id = ?"
    return connection.execute(query, (category,)).fetchone()[0]


def name_of(project: Project, category: int) -> str:
    with project.reading() as connection:
        return category_name(connection, category)


def category_known_as(connection: sqlite3.Connection, name: str, group: int) -> int | None:
    """The category that has this name, or had it before a rename or merge."""
    row = connection.execute(
        "SELECT category FROM category_names WHERE label_group = ? AND key = ?",
        (group, label_key(name)),
    ).fetchone()
    return row and row[0]


def category_named(connection: sqlite3.Connection, name: str, group: int) -> int | None:
    """The category that has this name now."""
    category = category_known_as(connection, name, group)
    if category and label_key(category_name(connection, category)) == label_key(name):
        return category
    return None


def insert_category(connection: sqlite3.Connection, name: str, group: int) -> int:
    keys = connection.execute(
        "SELECT shortcut FROM categories WHERE label_group = ? AND shortcut != ''", (group,)
    )
    taken = {key for (key,) in keys}
    shortcut = next((key for key in SHORTCUTS if key not in taken), "")
    (category,) = connection.execute(
        "INSERT INTO categories (name, colour, shortcut, label_group) VALUES (?, ?, ?, ?)"
        " RETURNING id",
        (name, named_colour(name) or _new_colour(connection, name, group), shortcut, group),
    ).fetchone()
    _claim_name(connection, name, category)
    return category


def valid_name(name: str) -> str:
    name = clean_label(storable(name))
    if not name:
        raise DtguiError("A category needs a name.")
    return name


def category_for(connection: sqlite3.Connection, name: str, group: int | None) -> int:
    """The category with this name, in this group or the first. It is made if it is new."""
    group = group or first_group(connection)
    return category_named(connection, name, group) or insert_category(connection, name, group)


def add_category(project: Project, name: str, group: int | None = None) -> int:
    name = valid_name(name)
    with project.editing(f"Add category “{name}”") as edit:
        category = category_for(edit, name, group)
        edit.execute("UPDATE categories SET imported = 0 WHERE id = ?", (category,))
        return category


def add_groups(
    project: Project, groups: Mapping[str, tuple[bool, Iterable[str]]], step: str
) -> None:
    """By each group's name: whether it allows several labels, and its categories.

    What the project has under these names, or had before a rename, stays as it is.
    """
    with project.editing(step) as edit:
        for name, (multiple, categories) in groups.items():
            if (group := group_known_as(edit, name)) is None:
                group = insert_group(edit, valid_name(name), multiple, chosen=True)
            for category in map(valid_name, categories):
                if category_known_as(edit, category, group) is None:
                    insert_category(edit, category, group)


def rename_category(project: Project, category: int, name: str) -> None:
    name = valid_name(name)
    with project.editing(f"Rename “{name_of(project, category)}” to “{name}”") as edit:
        if category_named(edit, name, group_of(edit, category)) not in (None, category):
            raise DtguiError(f"There is already a category “{name}”. Merge the two instead.")
        edit.execute(
            "UPDATE categories SET name = ?, colour = coalesce(?, colour), imported = 0"
            " WHERE id = ?",
            (name, named_colour(name), category),
        )
        _claim_name(edit, name, category)


def recolour_category(project: Project, category: int, colour: str) -> None:
    with project.editing(f"Recolour “{name_of(project, category)}”") as edit:
        edit.execute(
            "UPDATE categories SET colour = ?, imported = 0 WHERE id = ?", (colour, category)
        )


def set_shortcut(project: Project, category: int, shortcut: str) -> None:
    """Give a category a key. The key's former owner gets this category's in exchange."""
    with project.editing(f"Change the key of “{name_of(project, category)}”") as edit:
        edit.execute(
            "UPDATE categories SET shortcut = (SELECT shortcut FROM categories WHERE id = ?)"
            " WHERE shortcut = ? AND shortcut != '' AND label_group = ?",
            (category, shortcut, group_of(edit, category)),
        )
        edit.execute(
            "UPDATE categories SET shortcut = ?, imported = 0 WHERE id = ?", (shortcut, category)
        )


def merge_categories(project: Project, source: int, target: int) -> None:
    if source == target:
        return
    name = f"Merge “{name_of(project, source)}” into “{name_of(project, target)}”"
    with project.editing(name) as edit:
        if group_of(edit, source) != group_of(edit, target):
            raise DtguiError("Only categories of one group can be merged.")
        edit.execute(
            "INSERT INTO labels SELECT image, ?, origin, confidence FROM labels WHERE category = ?"
            " ON CONFLICT DO UPDATE SET origin = excluded.origin, confidence = NULL"
            " WHERE origin IN ('predicted', 'imported') AND excluded.origin != 'predicted'",
            (target, source),
        )
        # What was taken off stays off, unless the image has the other of the two.
        edit.execute(
            "INSERT OR IGNORE INTO removed_labels"
            " SELECT image, ? FROM removed_labels WHERE category = ?",
            (target, source),
        )
        edit.execute(
            "DELETE FROM removed_labels WHERE category = :target AND image IN"
            " (SELECT image FROM labels WHERE category = :target AND origin != 'predicted')",
            {"target": target},
        )
        for table in ("category_names", "source_labels", "checks"):
            edit.execute(
                f"UPDATE OR IGNORE {table} SET category = ? WHERE category = ?", (target, source)
            )
        edit.execute("UPDATE categories SET imported = 0 WHERE id = ?", (target,))
        _delete(edit, source)


def delete_category(project: Project, category: int) -> None:
    with project.editing(f"Delete category “{name_of(project, category)}”") as edit:
        # Its images will get other labels, for which no check would be left to speak.
        if edit.execute("SELECT 1 FROM checks WHERE category = ?", (category,)).fetchone():
            forget_single_label_checks(edit, group_of(edit, category))
        _delete(edit, category)


def forget_single_label_checks(connection: sqlite3.Connection, group: int) -> None:
    """If the group was checked with one label an image, those checks become plain answers."""
    query = "DELETE FROM checked_scopes WHERE label_group = ? AND categories IS NULL"
    if connection.execute(query, (group,)).rowcount:
        connection.execute("DELETE FROM checked_scopes WHERE label_group = ?", (group,))
        connection.execute(
            "DELETE FROM checks"
            " WHERE category IN (SELECT id FROM categories WHERE label_group = ?)",
            (group,),
        )


def delete_group(project: Project, group: LabelGroup) -> None:
    """Delete a label group with its categories and their labels."""
    with project.editing(f"Delete group “{group.name}”") as edit:
        own = edit.execute("SELECT id FROM categories WHERE label_group = ?", (group.id,))
        for (category,) in own.fetchall():
            _delete(edit, category)
        for table in ("label_group_names", "source_labels", "chosen_groups", "checked_scopes"):
            edit.execute(f"DELETE FROM {table} WHERE label_group = ?", (group.id,))
        edit.execute(
            "UPDATE source_groups SET label_group = NULL WHERE label_group = ?", (group.id,)
        )
        edit.execute("DELETE FROM label_groups WHERE id = ?", (group.id,))


def _delete(connection: sqlite3.Connection, category: int) -> None:
    connection.execute("UPDATE source_labels SET category = NULL WHERE category = ?", (category,))
    for table in ("labels", "removed_labels", "rejections", "checks", "category_names"):
        connection.execute(f"DELETE FROM {table} WHERE category = ?", (category,))
    connection.execute("DELETE FROM categories WHERE id = ?", (category,))


def _claim_name(connection: sqlite3.Connection, name: str, category: int) -> None:
    connection.execute(
        "INSERT INTO category_names VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET category = excluded.category",
        (group_of(connection, category), label_key(name), category),
    )


def _new_colour(connection: sqlite3.Connection, name: str, group: int) -> str:
    latest = connection.execute(
        "SELECT colour FROM categories WHERE label_group = ? ORDER BY id DESC LIMIT ?",
        (group, _COLOURS_AVOIDED),
    )
    used, neighbours = [colour for (colour,) in latest], []
    for side in ("key < ? ORDER BY key DESC", "key > ? ORDER BY key"):
        neighbours += connection.execute(
            "SELECT colour FROM category_names AS names JOIN categories ON category = id"
            f" WHERE names.label_group = ? AND {side} LIMIT 2",
            (group, label_key(name)),
        ).fetchall()
    return distinct_colour(used, [colour for (colour,) in neighbours])

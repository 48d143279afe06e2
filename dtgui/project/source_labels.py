"""Which category a source means by a label, whatever the user has since renamed or merged."""

import sqlite3
from collections.abc import Iterable

from dtgui.project.content.categories import category_known_as, insert_category
from dtgui.project.content.label_groups import count_with_several, group_known_as, insert_group
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.sources.record import DEFAULT_GROUP, KEYWORD_GROUP, clean_label, label_key

Label = tuple[str, str]  # the names of a group and of a category, as a source spells them

_MULTIPLE = (DEFAULT_GROUP, KEYWORD_GROUP)

_UNUSED = """
SELECT id FROM categories WHERE imported
EXCEPT SELECT id FROM categories WHERE EXISTS (SELECT 1 FROM labels WHERE category = id)
EXCEPT SELECT category FROM removed_labels EXCEPT SELECT category FROM rejections
"""
_SAID = """
SELECT DISTINCT category FROM source_records, json_each(labels) AS said
JOIN source_labels ON source_labels.id = said.value
"""


def bind_labels(
    connection: sqlite3.Connection, labels: Iterable[Label]
) -> tuple[dict[Label, int], list[str]]:
    """Each label's row in `source_labels`, with a new group or category where one is needed.

    Also returns the names of the groups and categories that stay out, as the user deleted them.
    """
    cleaned = {label: name for label in labels if (name := clean_label(storable(label[1])))}
    titles = dict.fromkeys(title for title, _ in cleaned)
    groups = {title: _bind_group(connection, clean_label(storable(title))) for title in titles}
    deleted = {title: None for title, group in groups.items() if group is None}
    spellings: dict[int, list[str]] = {}
    rows = {}
    # In alphabetical order, so that new categories get their keys as the sidebar lists them.
    for label, name in sorted(cleaned.items(), key=lambda item: label_key(item[1])):
        if group := groups[label[0]]:
            rows[label], category = _bind_label(connection, group, name)
            if category is None:
                deleted[name] = None
            else:
                spellings.setdefault(category, []).append(name)
    _respell(connection, spellings)
    return rows, list(deleted)


def imported_categories(connection: sqlite3.Connection) -> dict[int, str]:
    """The names of the categories that some image has from a source."""
    having = "SELECT 1 FROM labels WHERE category = id AND origin = 'imported'"
    return dict(connection.execute(f"SELECT id, name FROM categories WHERE EXISTS ({having})"))


def prune_categories(connection: sqlite3.Connection) -> None:
    """Delete what imports made and nothing refers to any more."""
    unused = {category for (category,) in connection.execute(_UNUSED)}
    if unused:
        unused -= {category for (category,) in connection.execute(_SAID)}
    ids = (id_list(unused),)
    for table in ("source_labels", "category_names"):
        connection.execute(f"DELETE FROM {table} WHERE category {IN_IDS}", ids)
    gone = connection.execute(
        f"DELETE FROM categories WHERE id {IN_IDS} RETURNING label_group", ids
    ).fetchall()
    # A group stays if the user has named it, chosen its kind or deleted one of its categories.
    emptied = connection.execute(
        f"DELETE FROM label_groups WHERE id {IN_IDS} AND NOT multiple_chosen"
        " AND id NOT IN (SELECT label_group FROM categories)"
        " AND id NOT IN (SELECT label_group FROM source_labels)"
        " AND (SELECT count(*) FROM label_group_names WHERE label_group = id) = 1 RETURNING id",
        (id_list({group for (group,) in gone}),),
    ).fetchall()
    for table in ("source_groups", "label_group_names"):
        connection.executemany(f"DELETE FROM {table} WHERE label_group = ?", emptied)


def fit_group_kinds(connection: sqlite3.Connection) -> list[str]:
    """A source's group is single-choice unless an image has several of its categories.

    No label is dropped to fit. Returns the groups in which that overruled the user's choice.
    """
    overruled = []
    for group, name, multiple, chosen in connection.execute(
        "SELECT id, name, multiple, multiple_chosen FROM label_groups"
        " WHERE id IN (SELECT label_group FROM source_groups)"
    ).fetchall():
        if multiple and (chosen or group in (group_known_as(connection, one) for one in _MULTIPLE)):
            continue
        if (several := count_with_several(connection, group) > 0) != multiple:
            connection.execute(
                "UPDATE label_groups SET multiple = ?, multiple_chosen = 0 WHERE id = ?",
                (several, group),
            )
            overruled += [name] * chosen
    return overruled


def group_called(connection: sqlite3.Connection, name: str) -> int:
    """It is made if it is new. Only the default group and the keywords start as multiple-choice."""
    known = group_known_as(connection, name)
    return known or insert_group(connection, name, multiple=label_key(name) in _MULTIPLE)


def _bind_group(connection: sqlite3.Connection, name: str) -> int | None:
    key = label_key(name)
    query = "SELECT label_group FROM source_groups WHERE key = ?"
    bound = connection.execute(query, (key,)).fetchone()
    if bound and (bound[0] or not group_known_as(connection, name)):
        return bound[0]
    group = group_called(connection, name)
    connection.execute(
        "INSERT INTO source_groups VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET label_group = excluded.label_group",
        (key, group),
    )
    return group


def _bind_label(connection: sqlite3.Connection, group: int, name: str) -> tuple[int, int | None]:
    key = label_key(name)
    query = "SELECT id, category FROM source_labels WHERE label_group = ? AND key = ?"
    if bound := connection.execute(query, (group, key)).fetchone():
        row, category = bound
        if category is None and (category := category_known_as(connection, name, group)):
            _revive(connection, row, category)
        return row, category
    if not (category := category_known_as(connection, name, group)):
        category = insert_category(connection, name, group)
        connection.execute("UPDATE categories SET imported = 1 WHERE id = ?", (category,))
    (row,) = connection.execute(
        "INSERT INTO source_labels (label_group, key, category) VALUES (?, ?, ?) RETURNING id",
        (group, key, category),
    ).fetchone()
    return row, category


def _revive(connection: sqlite3.Connection, row: int, category: int) -> None:
    """The user has made a deleted category anew. The labels that went with it stay off."""
    connection.execute("UPDATE source_labels SET category = ? WHERE id = ?", (category, row))
    connection.execute(
        "INSERT OR IGNORE INTO removed_labels"
        " SELECT image, :category FROM source_records, json_each(labels) WHERE value = :row"
        " EXCEPT SELECT image, category FROM labels WHERE category = :category",
        {"category": category, "row": row},
    )


def _respell(connection: sqlite3.Connection, spellings: dict[int, list[str]]) -> None:
    """“caps” becomes “Caps” when the source says so, unless the user has edited the category."""
    for category, name in connection.execute(
        "SELECT id, name FROM categories WHERE imported"
    ).fetchall():
        if name not in (said := spellings.get(category, [name])):
            connection.execute("UPDATE categories SET name = ? WHERE id = ?", (said[0], category))

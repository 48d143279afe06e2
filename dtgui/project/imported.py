"""What the sources say of each image, and the text, labels and cells that follow from it."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from dtgui.progress import Progress, in_batches, silent
from dtgui.project.content.categories import category_known_as, insert_category
from dtgui.project.content.label_groups import (
    DEFAULT_GROUP,
    count_with_several,
    group_known_as,
    insert_group,
)
from dtgui.project.schema import DROPPED
from dtgui.project.sql import IN_IDS, id_list, storable, temporary_table
from dtgui.sources.record import Place, clean_label, label_key

# In place of a file's path, for what no file said.
FOLDERS = ""  # the label that an image has from its folder
BY_HAND = "<added>"  # the user added the image by itself
EDITED_CELLS = "<cells>"  # the cells that the user changed in an exported table
NO_FILE = (FOLDERS, BY_HAND, EDITED_CELLS)
# An image is in the project for as long as it has such a record.
KEEPS_IMAGE = f"source NOT IN ('{FOLDERS}', '{EDITED_CELLS}')"

Label = tuple[str, str]  # the names of a group and of a category, as a source spells them

_UNUSED = """
SELECT id FROM categories WHERE imported
EXCEPT SELECT id FROM categories WHERE EXISTS (SELECT 1 FROM labels WHERE category = id)
EXCEPT SELECT category FROM removed_labels EXCEPT SELECT category FROM rejections
"""
_SAID = """
SELECT DISTINCT category FROM source_records, json_each(labels) AS said
JOIN source_labels ON source_labels.id = said.value
"""

_DUE = "IN (SELECT value FROM json_each(:ids))"

# A dropped image keeps its text, so that a held-out caption is still known for one.
_IMAGES = (
    f"""
UPDATE images SET removed = iif(removed & {DROPPED}, removed - {DROPPED}, removed + {DROPPED})
WHERE id {_DUE} AND (removed & {DROPPED} > 0)
    = EXISTS (SELECT 1 FROM source_records WHERE image = id AND {KEEPS_IMAGE})
""",
    f"""
DELETE FROM source_records WHERE image {_DUE} AND source = '{FOLDERS}'
    AND (SELECT removed & {DROPPED} FROM images WHERE id = image)
""",
    f"""
UPDATE images SET (text, page, image_cell, listed_held_out)
    = (iif(text_edited, images.text, said.text), said.page, said.image_cell, said.held_out)
FROM (
    SELECT image, iif(count(*) = 1, max(text), joined_texts(json_group_array(text))) AS text,
        max(page) AS page, max(image_cell) AS image_cell, max(held_out) AS held_out
    FROM source_records WHERE image {_DUE} AND {KEEPS_IMAGE} GROUP BY image
) AS said
WHERE id = said.image
""",
)

_LABELS = (
    f"""
INSERT OR IGNORE INTO wanted
SELECT record.image, category, label_group
FROM source_records AS record CROSS JOIN json_each(record.labels) AS said
CROSS JOIN source_labels AS label ON label.id = said.value
WHERE record.image {_DUE} AND category IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM removed_labels AS removed
    WHERE removed.image = record.image AND removed.category = label.category)
AND NOT EXISTS (SELECT 1 FROM chosen_groups AS chosen
    WHERE chosen.image = record.image AND chosen.label_group = label.label_group)
""",
    f"""
DELETE FROM labels WHERE image {_DUE} AND origin IN ('imported', 'predicted')
AND NOT EXISTS (SELECT 1 FROM wanted WHERE image = labels.image AND category = labels.category)
AND (origin = 'imported' OR EXISTS (
    SELECT 1 FROM wanted JOIN label_groups ON label_groups.id = label_group
    WHERE image = labels.image AND NOT multiple
    AND label_group = (SELECT label_group FROM categories WHERE id = labels.category)
))
""",
    """
INSERT INTO labels (image, category, origin) SELECT image, category, 'imported' FROM wanted WHERE 1
ON CONFLICT DO UPDATE SET origin = 'imported', confidence = NULL WHERE origin = 'predicted'
""",
)

# Where sources differ, the user counts, and then the first by its path.
_CELLS = (
    f"""
INSERT OR IGNORE INTO wanted
SELECT image, key, value FROM source_records CROSS JOIN json_each(cells)
WHERE image {_DUE} AND NOT (SELECT removed & {DROPPED} FROM images WHERE images.id = image)
ORDER BY source != '{EDITED_CELLS}', source
""",
    f"""
DELETE FROM column_values WHERE image {_DUE} AND NOT EXISTS (SELECT 1 FROM wanted
    WHERE image = column_values.image AND name = column_values.name AND value != '')
""",
    """
INSERT INTO column_values SELECT * FROM wanted WHERE value != ''
ON CONFLICT DO UPDATE SET value = excluded.value
""",
)


class SourceRecord(NamedTuple):
    """A row of the table `source_records`."""

    image: int
    source: str
    text: str = ""
    labels: str = "[]"
    cells: str = "{}"
    image_cell: str = ""
    page: str = ""
    shares_page_text: bool = False
    held_out: bool | None = None
    place: str = ""
    shared_words: str = ""


_FIELDS = ", ".join(SourceRecord._fields[2:])
_NEWLY_SAID = ", ".join(f"excluded.{name}" for name in SourceRecord._fields[2:])
_VALUES = f"VALUES ({', '.join('?' * len(SourceRecord._fields))})"
_UNLESS_SAME = (
    f"ON CONFLICT DO UPDATE SET ({_FIELDS}) = ({_NEWLY_SAID})"
    f" WHERE ({_FIELDS}) IS NOT ({_NEWLY_SAID})"
)


def replace_records(
    connection: sqlite3.Connection, records: Iterable[SourceRecord], sources: Collection[str]
) -> set[int]:
    """Store the records, and retract all else that `sources` said. Returns the images affected.

    Of two records for one image and source, the later counts.
    """
    columns = f"image INTEGER, source TEXT, {_FIELDS}, PRIMARY KEY (image, source)"
    with temporary_table(connection, "incoming", columns):
        connection.executemany(f"REPLACE INTO incoming {_VALUES}", records)
        retracted = connection.execute(
            f"DELETE FROM source_records WHERE source {IN_IDS} AND NOT EXISTS (SELECT 1"
            " FROM incoming WHERE image = source_records.image AND source = source_records.source)"
            " RETURNING image",
            (json.dumps(list(sources)),),
        ).fetchall()
        stored = connection.execute(
            f"INSERT INTO source_records SELECT * FROM incoming WHERE true {_UNLESS_SAME}"
            " RETURNING image"
        ).fetchall()
    return {image for (image,) in retracted + stored}


def put_record(connection: sqlite3.Connection, record: SourceRecord) -> None:
    connection.execute(f"INSERT INTO source_records {_VALUES} {_UNLESS_SAME}", record)


def retract_folder_labels(connection: sqlite3.Connection, ids: Iterable[int]) -> set[int]:
    rows = connection.execute(
        f"DELETE FROM source_records WHERE image {IN_IDS} AND source = ? RETURNING image",
        (id_list(ids), FOLDERS),
    )
    return {image for (image,) in rows}


def sources_of_folder_labelled(
    connection: sqlite3.Connection, ids: Iterable[int]
) -> dict[int, list[str]]:
    """For those of these images that have a label from a folder, the files that speak of them."""
    rows = connection.execute(
        f"SELECT image, json_group_array(source) FROM source_records WHERE image {IN_IDS}"
        " GROUP BY image HAVING max(source = ?)",
        (id_list(ids), FOLDERS),
    )
    return {image: [one for one in json.loads(all_) if one not in NO_FILE] for image, all_ in rows}


def records_from(connection: sqlite3.Connection, sources: Iterable[str]) -> list[SourceRecord]:
    query = f"SELECT * FROM source_records WHERE source {IN_IDS}"
    return list(map(SourceRecord._make, connection.execute(query, (json.dumps(list(sources)),))))


def place_of(connection: sqlite3.Connection, image: int) -> tuple[str, Place] | None:
    """The document or saved page that shows an image, by its stored path, and where it does."""
    query = "SELECT source, place FROM source_records WHERE image = ? AND place != ''"
    found = connection.execute(query, (image,)).fetchone()
    return (found[0], Place.from_json(found[1])) if found else None


def images_by_source(connection: sqlite3.Connection) -> dict[str, list[int]]:
    """Every file that the project has content from, with the images that it speaks of."""
    images: dict[str, list[int]] = {
        source: [] for (source,) in connection.execute("SELECT source FROM lone_texts")
    }
    for source, image in connection.execute("SELECT source, image FROM source_records"):
        images.setdefault(source, []).append(image)
    return {source: ids for source, ids in images.items() if source not in NO_FILE}


def added_by_hand(connection: sqlite3.Connection) -> set[int]:
    return {record.image for record in records_from(connection, [BY_HAND])}


def replace_lone_texts(
    connection: sqlite3.Connection, texts: Iterable[tuple[str, str]], sources: Collection[str]
) -> tuple[int, list[tuple[str, str]]]:
    """Replace the image-less texts of `sources`. Each text is given after its source.

    Returns how many texts are new, and those that no source says any more.
    """
    wanted = dict.fromkeys(texts)
    stored = connection.execute("SELECT id, source, text FROM lone_texts").fetchall()
    had = {(source, text): row for row, source, text in stored}
    gone = {said: row for said, row in had.items() if said[0] in sources and said not in wanted}
    new = [said for said in wanted if said not in had]
    connection.execute(f"DELETE FROM lone_texts WHERE id {IN_IDS}", (id_list(gone.values()),))
    connection.executemany("INSERT INTO lone_texts (source, text) VALUES (?, ?)", new)
    left = {text for _, text in (had.keys() - gone.keys()) | wanted.keys()}
    return len(left - {text for _, text in had}), [said for said in gone if said[1] not in left]


# Which category a source means by a label, whatever the user has since renamed or merged.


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
        if multiple and (chosen or group == group_known_as(connection, DEFAULT_GROUP)):
            continue
        if (several := count_with_several(connection, group) > 0) != multiple:
            connection.execute(
                "UPDATE label_groups SET multiple = ?, multiple_chosen = 0 WHERE id = ?",
                (several, group),
            )
            overruled += [name] * chosen
    return overruled


def group_called(connection: sqlite3.Connection, name: str) -> int:
    """It is made if it is new. Only the default group starts as multiple-choice."""
    known = group_known_as(connection, name)
    return known or insert_group(connection, name, multiple=label_key(name) == DEFAULT_GROUP)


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


# Working out images' text, labels and cells: their source records, then the user's edits.


def derive(
    connection: sqlite3.Connection, ids: Collection[int], progress: Progress = silent
) -> None:
    """Bring these images in line with their records. Their sides are settled separately."""
    connection.create_function("joined_texts", 1, _joined_texts, deterministic=True)
    for batch in in_batches(sorted(ids), "Saving texts and labels", progress):
        due = {"ids": id_list(batch)}
        for statement in _IMAGES:
            connection.execute(statement, due)
        for columns, statements in (
            (
                "image INTEGER, category INTEGER, label_group, PRIMARY KEY (image, category)",
                _LABELS,
            ),
            ("image INTEGER, name TEXT, value TEXT, PRIMARY KEY (image, name)", _CELLS),
        ):
            with temporary_table(connection, "wanted", columns):
                for statement in statements:
                    connection.execute(statement, due)


def _joined_texts(texts: str) -> str:
    """All the texts of a JSON list, less those that another repeats word for word."""
    distinct = {f" {' '.join(text.split())} ": text for text in json.loads(texts) if text}
    return "\n".join(
        text
        for words, text in distinct.items()
        if not any(words in other and words != other for other in distinct)
    )

"""What the sources say of each image, and the text, labels and cells that follow from it."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from dtgui.batches import in_batches
from dtgui.progress import Progress, silent
from dtgui.project.content.photos import fact_columns
from dtgui.project.schema import DROPPED
from dtgui.project.source_labels import Label, bind_labels
from dtgui.project.sql import IN_IDS, id_list, storable, temporary_table
from dtgui.sources.record import DEFAULT_GROUP, Place, Record

# In place of a file's path, for what no file said.
FOLDERS = ""  # the label that an image has from its folder
BY_HAND = "<added>"  # the user added the image by itself
EDITED_CELLS = "<cells>"  # the cells that the user changed in an exported table
NO_FILE = (FOLDERS, BY_HAND, EDITED_CELLS)
# An image is in the project for as long as it has such a record.
KEEPS_IMAGE = f"source NOT IN ('{FOLDERS}', '{EDITED_CELLS}')"

_FIELDS = "text, labels, cells, image_cell, page, shares_page_text, held_out, place, shared_words"
_NEWLY_SAID = ", ".join(f"excluded.{name}" for name in _FIELDS.split(", "))
_VALUES = f"VALUES (?, ?{', ?' * len(_FIELDS.split())})"
_UPSERT = f"""
INSERT INTO source_records (image, source, {_FIELDS}) {{}}
ON CONFLICT DO UPDATE SET ({_FIELDS}) = ({_NEWLY_SAID}) WHERE ({_FIELDS}) IS NOT ({_NEWLY_SAID})
"""
_BLANK = Record(None, Path())

# A source that was not read whole keeps the records of which it now says nothing, or only a part.
_KEEP_UNREAD = f"""
REPLACE INTO incoming SELECT image, source, {_FIELDS} FROM source_records AS old
WHERE source {IN_IDS} AND NOT EXISTS (
    SELECT 1 FROM incoming AS new WHERE new.image = old.image AND new.source = old.source
    AND (new.text = old.text OR NOT instr(old.text, new.text))
    AND json_array_length(new.labels) >= json_array_length(old.labels)
) RETURNING source
"""

_SNAPSHOTS = f"""
SELECT id, path, hash, text, removed,
    (SELECT json_group_array(json_array(label_groups.name, categories.name)) FROM labels
        JOIN categories ON categories.id = category
        JOIN label_groups ON label_groups.id = label_group WHERE image = images.id),
    (SELECT json_group_object(name, value) FROM column_values WHERE image = images.id)
FROM images WHERE id {IN_IDS}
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

# Where sources differ, the user counts, and then the first by its path. Facts come last.
_CELLS = (
    f"""
INSERT OR IGNORE INTO wanted
SELECT image, key, value, source = '{EDITED_CELLS}' AND key IN (SELECT value FROM json_each(:facts))
FROM source_records CROSS JOIN json_each(cells)
WHERE image {_DUE} AND NOT (SELECT removed & {DROPPED} FROM images WHERE images.id = image)
ORDER BY source != '{EDITED_CELLS}', source
""",
    f"""
INSERT OR IGNORE INTO wanted
SELECT image, json_extract(:facts, '$.' || key), value, 1
FROM photos CROSS JOIN json_each(json_patch(noted, facts))
WHERE image {_DUE} AND NOT (SELECT removed & {DROPPED} FROM images WHERE images.id = image)
""",
    f"""
DELETE FROM column_values WHERE image {_DUE} AND NOT EXISTS (SELECT 1 FROM wanted
    WHERE image = column_values.image AND name = column_values.name AND value != '')
""",
    """
INSERT INTO column_values SELECT * FROM wanted WHERE value != ''
ON CONFLICT DO UPDATE SET (value, fact) = (excluded.value, excluded.fact)
WHERE (value, fact) != (excluded.value, excluded.fact)
""",
)


def replace_records(
    connection: sqlite3.Connection,
    said: Mapping[int, list[Record]],
    stored: Callable[[Path], str],
    sources: Collection[str],
    spared: Iterable[tuple[int, str]],
    unread: Collection[str],
    progress: Progress,
) -> tuple[set[int], list[str], set[str]]:
    """Store what is `said` of each image, and retract all else that `sources` said.

    `stored` gives a source's stored path. The records of the `spared` images and sources stay. Of
    two records for one image and source, the later counts. Returns the images affected, the names
    of the groups and categories that stay out, as the user deleted them, and those of the `unread`
    sources that have kept a record.
    """
    records = [one for own in said.values() for one in own]
    # New groups are made in the order of their columns, also where the first cells are blank.
    groups = list(dict.fromkeys(group for one in records for group in one.labels_by_group()))
    labels = dict.fromkeys(label for one in records for label in _labels(one))
    bound, deleted = bind_labels(connection, sorted(labels, key=lambda one: groups.index(one[0])))

    def rows() -> Iterator[tuple[object, ...]]:
        for batch in in_batches(said.items(), "Saving", progress):
            for image, own in batch:
                for one in own:
                    by_folder = (DEFAULT_GROUP, one.folder_label)
                    stated = (label for label in _labels(one) if label != by_folder)
                    yield image, stored(one.source), *_fields(one, map(bound.get, stated))
                if names := [one.folder_label for one in own if one.folder_label]:
                    yield image, FOLDERS, *_fields(_BLANK, [bound.get((DEFAULT_GROUP, names[-1]))])

    columns = f"image INTEGER, source TEXT, {_FIELDS}, PRIMARY KEY (image, source)"
    with temporary_table(connection, "incoming", columns):
        connection.executemany(
            f"INSERT INTO incoming SELECT image, source, {_FIELDS} FROM source_records"
            " WHERE image = ? AND source = ?",
            spared,
        )
        connection.executemany(f"REPLACE INTO incoming {_VALUES}", rows())
        kept = {one for (one,) in connection.execute(_KEEP_UNREAD, (json.dumps(list(unread)),))}
        retracted = connection.execute(
            f"DELETE FROM source_records WHERE source {IN_IDS} AND NOT EXISTS (SELECT 1"
            " FROM incoming WHERE image = source_records.image AND source = source_records.source)"
            " RETURNING image",
            (json.dumps(list(sources)),),
        )
        affected = {image for (image,) in retracted}
        renew = _UPSERT.format("SELECT * FROM incoming WHERE true") + " RETURNING image"
        affected.update(image for (image,) in connection.execute(renew))
    return affected, deleted, kept


def note_added_by_hand(connection: sqlite3.Connection, image: int) -> None:
    connection.execute(_UPSERT.format(_VALUES), (image, BY_HAND, *_fields(_BLANK)))
    connection.execute("UPDATE images SET removed = 0 WHERE id = ?", (image,))


def note_edited_cells(connection: sqlite3.Connection, image: int, cells: Mapping[str, str]) -> None:
    fields = _fields(Record(None, Path(), columns=cells))
    connection.execute(_UPSERT.format(_VALUES), (image, EDITED_CELLS, *fields))


def _fields(record: Record, labels: Iterable[int | None] = ()) -> tuple[object, ...]:
    cells = {storable(name): storable(cell) for name, cell in record.columns.items()}
    return (
        storable(record.text).strip(),
        str(sorted(set(filter(None, labels)))),
        json.dumps(cells, ensure_ascii=False) if cells else "{}",
        storable(record.image_cell),
        storable(record.page),
        record.shares_page_text,
        record.split == "test" if record.split else None,
        record.place.as_json() if record.place else "",
        storable(record.shared_words),
    )


def _labels(record: Record) -> Iterator[Label]:
    """Those that an export lists as a person's or as predicted are edits, not a source's."""
    for group, names in record.labels_by_group().items():
        for name in names:
            if not record.exported or record.origin_of(group, name).kind == "imported":
                yield group, name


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


def said_by(
    connection: sqlite3.Connection, sources: Iterable[str]
) -> list[tuple[int, str, str, str]]:
    """For each record of these sources: its image, source and text, and its name for the image."""
    query = f"SELECT image, source, text, image_cell FROM source_records WHERE source {IN_IDS}"
    return connection.execute(query, (json.dumps(list(sources)),)).fetchall()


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
    return {image for image, *_ in said_by(connection, [BY_HAND])}


def lone_texts_by_source(connection: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(connection.execute("SELECT source, text FROM lone_texts"))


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


# Working out images' text, labels and cells: their source records, then the user's edits.


def derive(
    connection: sqlite3.Connection, ids: Collection[int], progress: Progress = silent
) -> None:
    """Bring these images in line with their records. Their sides are settled separately."""
    connection.create_function("joined_texts", 1, _joined_texts, deterministic=True)
    facts = fact_columns(connection)
    for batch in in_batches(sorted(ids), "Saving texts and labels", progress):
        due = {"ids": id_list(batch)}
        for statement in _IMAGES:
            connection.execute(statement, due)
        columns = "image INTEGER, category INTEGER, label_group, PRIMARY KEY (image, category)"
        with temporary_table(connection, "wanted", columns):
            for statement in _LABELS:
                connection.execute(statement, due)
        _derive_cells(connection, batch, facts)
    if (renamed := fact_columns(connection)) != facts:  # a table has taken a name, or freed one
        every = [image for (image,) in connection.execute("SELECT image FROM photos")]
        for batch in in_batches(every, "Saving facts", progress):
            _derive_cells(connection, batch, renamed)


def _derive_cells(connection: sqlite3.Connection, ids: list[int], facts: dict[str, str]) -> None:
    columns = "image INTEGER, name TEXT, value TEXT, fact INTEGER, PRIMARY KEY (image, name)"
    with temporary_table(connection, "wanted", columns):
        for statement in _CELLS:
            connection.execute(statement, {"ids": id_list(ids), "facts": json.dumps(facts)})


def _joined_texts(texts: str) -> str:
    """All the texts of a JSON list, less those that another repeats word for word."""
    distinct = {f" {' '.join(text.split())} ": text for text in json.loads(texts) if text}
    return "\n".join(
        text
        for words, text in distinct.items()
        if not any(words in other and words != other for other in distinct)
    )


# All that an import can change about an image, to tell the user what it did.


class Snapshot(NamedTuple):
    path: str
    hash: str
    text: str
    removed: int
    labels: str  # JSON, as is the next
    cells: str


def snapshots(connection: sqlite3.Connection, ids: Iterable[int]) -> dict[int, Snapshot]:
    return {row[0]: Snapshot(*row[1:]) for row in connection.execute(_SNAPSHOTS, (id_list(ids),))}


def held_out_by_id(connection: sqlite3.Connection) -> dict[int, bool]:
    return dict(connection.execute("SELECT id, held_out FROM images WHERE removed = 0"))

"""What each source says of each image. An import replaces all that its sources said before."""

import json
import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from dtgui.project.sql import IN_IDS, id_list, temporary_table

# In place of a file's path, for what no file said.
FOLDERS = ""  # the label that an image has from its folder
BY_HAND = "<added>"  # the user added the image by itself
EDITED_CELLS = "<cells>"  # the cells that the user changed in an exported table
NO_FILE = (FOLDERS, BY_HAND, EDITED_CELLS)
# An image is in the project for as long as it has such a record.
KEEPS_IMAGE = f"source NOT IN ('{FOLDERS}', '{EDITED_CELLS}')"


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


_SAID = ", ".join(SourceRecord._fields[2:])
_NEWLY_SAID = ", ".join(f"excluded.{name}" for name in SourceRecord._fields[2:])
_VALUES = f"VALUES ({', '.join('?' * len(SourceRecord._fields))})"
_UNLESS_SAME = (
    f"ON CONFLICT DO UPDATE SET ({_SAID}) = ({_NEWLY_SAID}) WHERE ({_SAID}) IS NOT ({_NEWLY_SAID})"
)


def replace_records(
    connection: sqlite3.Connection, records: Iterable[SourceRecord], sources: Collection[str]
) -> set[int]:
    """Store the records, and retract all else that `sources` said. Returns the images affected.

    Of two records for one image and source, the later counts.
    """
    columns = f"image INTEGER, source TEXT, {_SAID}, PRIMARY KEY (image, source)"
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

"""From format 2, whose tables live on with more columns."""

import sqlite3
from functools import lru_cache
from pathlib import Path

from dtgui.encoders.image.catalogue import GENERAL_FEATURES
from dtgui.project.content.copies import link_turned_copies
from dtgui.project.content.files import stamp
from dtgui.project.exported import NO_STAMP, UNCERTAIN
from dtgui.project.imported import NO_FILE
from dtgui.project.runs.registry import untrained_run
from dtgui.project.settings import write_setting


def copy_format_2(connection: sqlite3.Connection, runs_folder: Path, derived_folder: Path) -> None:
    query = "SELECT substr(name, 5) FROM sqlite_master WHERE type = 'table' AND name GLOB 'old_*'"
    for (table,) in connection.execute(query).fetchall():
        copy_table(connection, table)
    # A group that Fill in made has a NumPy truth here: one byte, which Python always reads as true.
    connection.execute(
        "UPDATE label_groups SET multiple = multiple = x'01' WHERE typeof(multiple) = 'blob'"
    )
    keep_pictures(connection)
    note_changed_sources(connection, runs_folder.parent)
    _list_general_model(connection)


def keep_pictures(connection: sqlite3.Connection) -> None:
    """They were known by their files' checksums, and stay so, as runs and caches name them so.

    No image changes its side here. Mirrored copies join one family at the next import.
    """
    connection.execute("UPDATE images SET checksum = hash")
    link_turned_copies(connection)


def note_changed_sources(connection: sqlite3.Connection, folder: Path) -> None:
    """One that is newer than the project may have changed since a table was exported."""
    own = (stamp(folder / name) for name in ("", "project.lock", "cache", "media", "metrics"))
    made = min(modified for _, modified in filter(None, own))

    @lru_cache(1024)
    def is_newer(source: str) -> bool:
        return not (found := stamp(folder / source)) or found[1] > made

    connection.create_function("is_newer", 1, is_newer)
    connection.execute(
        "INSERT INTO merged_rows SELECT DISTINCT image, ?, ?, x'', 0 FROM source_records"
        f" WHERE source NOT IN {NO_FILE} AND is_newer(source)",
        (UNCERTAIN, NO_STAMP),
    )


def _list_general_model(connection: sqlite3.Connection) -> None:
    """A search used it without a run."""
    unlisted = connection.execute(
        "SELECT id FROM encoders WHERE features = ?"
        " AND id NOT IN (SELECT json_extract(details, '$.features_key') FROM runs)",
        (GENERAL_FEATURES,),
    )
    for (encoder,) in unlisted.fetchall():
        run = untrained_run(GENERAL_FEATURES, encoder)
        if not connection.execute("SELECT 1 FROM runs").fetchone():
            write_setting(connection, "active_metric", run.id)
        connection.execute(
            "INSERT OR IGNORE INTO runs (id, name, details) VALUES (?, ?, ?)", run.as_row()
        )


def copy_table(connection: sqlite3.Connection, table: str) -> None:
    """With the columns that it had and still has. New ones get their defaults."""
    query = "SELECT name FROM pragma_table_info(?) INTERSECT SELECT name FROM pragma_table_info(?)"
    columns = ", ".join(name for (name,) in connection.execute(query, (table, f"old_{table}")))
    if columns:
        connection.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old_{table}")

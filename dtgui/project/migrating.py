"""Running a migration: in one transaction, so that a crash leaves the old format or the new."""

import hashlib
import os
import pkgutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from dtgui.project.database import Database
from dtgui.project.schema import FORMAT_VERSION, TABLES
from dtgui.project.word_index import index_all

# For each released format, the function that fills today's tables from its own, which are
# renamed `old_NAME`. It also gets the folder of runs, and the folder for files that it derives.
_MIGRATIONS = {1: "format_1:copy_format_1", 2: "format_2:copy_format_2"}


def backup_path(database: Database) -> Path:
    return database.path.with_suffix(f".format{database.version}.sqlite")


def first_ids(database: Database) -> tuple[str, str]:
    """An old project's new id, and the former one unless it has stored another.

    Neither is drawn at random, so that a reader finds the ones that a writer will store.
    """
    digest = hashlib.sha256(os.fsencode(database.path.parent))
    former = digest.hexdigest()[:8]
    with database.reading() as connection:
        digest.update(connection.serialize())
    return digest.hexdigest()[:16], former


def migrate(
    database: Database, ids: tuple[str, str], runs_folder: Path, derived_folder: Path
) -> None:
    """The files of the old format are only read."""
    copy = pkgutil.resolve_name(f"{__package__}.migrations.{_MIGRATIONS[database.version]}")
    with database.writing() as connection:
        old = _set_aside(connection)
        for statement in _statements(TABLES):
            connection.execute(statement)
        copy(connection, runs_folder, derived_folder)
        index_all(connection)
        connection.execute("INSERT INTO settings VALUES ('keep_old_sides', 'true')")
        connection.execute(
            "INSERT INTO project VALUES (?, coalesce("
            "(SELECT json_extract(value, '$') FROM settings WHERE name = 'signature'), ?))",
            ids,
        )
        for table in old:
            _keep_counter(connection, table)
            connection.execute(f"DROP TABLE old_{table}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
    database.version = FORMAT_VERSION


def _set_aside(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'"
    for (index,) in connection.execute(query, ("index",)).fetchall():
        connection.execute(f'DROP INDEX "{index}"')
    tables = [name for (name,) in connection.execute(query, ("table",))]
    for table in tables:
        connection.execute(f'ALTER TABLE "{table}" RENAME TO "old_{table}"')
    return tables


def _keep_counter(connection: sqlite3.Connection, table: str) -> None:
    """Ids are never reused, not even those of rows that were deleted."""
    connection.execute(
        "UPDATE sqlite_sequence SET seq = max(seq,"
        " coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'old_' || :table), 0))"
        " WHERE name = :table",
        {"table": table},
    )


def _statements(script: str) -> Iterator[str]:
    """One at a time, as `executescript` would commit the transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""

"""The list of what imports left out, and why."""

import sqlite3
from collections.abc import Container

from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import Skipped


def store_skipped(
    project: Project, connection: sqlite3.Connection, skipped: list[Skipped], read: Container[str]
) -> None:
    """Replace the entries of the sources that were just `read`."""
    fresh = {
        (storable(project.stored_path(one.source)), storable(one.name)): storable(one.reason)
        for one in skipped
    }
    stored = connection.execute("SELECT source, name FROM skipped").fetchall()
    connection.executemany(
        "DELETE FROM skipped WHERE source = ? AND name = ?",
        (entry for entry in stored if entry not in fresh and entry[0] in read),
    )
    connection.executemany(
        "INSERT INTO skipped VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET reason = excluded.reason",
        ((*key, reason) for key, reason in fresh.items()),
    )


def skipped_files(project: Project) -> list[tuple[str, str, str]]:
    """Name, reason and source of each thing that imports left out."""
    with project.reading() as connection:
        return connection.execute("SELECT name, reason, source FROM skipped").fetchall()

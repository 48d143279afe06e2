"""The image files that a project knows: where each is, and what it held when last seen."""

import json
import sqlite3
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from dtgui.progress import Progress, in_batches
from dtgui.project.content.copies import Probe, stamp
from dtgui.project.content.split import draw
from dtgui.project.project import Project
from dtgui.project.schema import DROPPED, LISTED, REMOVED
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.sources.record import Skipped

SAVING = "Saving"


class KnownFile(NamedTuple):
    id: int
    path: str
    hash: str
    imported_hash: str  # what the last import found, if the file has changed since; else empty
    size: int
    modified: int
    missing: bool
    removed: bool  # by the user
    dropped: bool  # no source names it any more


def known_files(project: Project, paths: Iterable[str] | None = None) -> dict[str, KnownFile]:
    """Those at these stored paths, or all, but none that was dropped.

    A missing image may have lost its path to another, which is then the one that is listed.
    """
    if paths is None:
        files = files_where(project, LISTED)
    else:
        files = files_where(project, f"{LISTED} AND path {IN_IDS}", paths)
    return {file.path: file for file in sorted(files, key=lambda file: not file.missing)}


def files_where(project: Project, condition: str, *lists: Iterable[object]) -> list[KnownFile]:
    query = (
        "SELECT id, path, hash, imported_hash, size, modified, missing,"
        f" removed & {REMOVED}, removed & {DROPPED} FROM images WHERE {condition} ORDER BY id"
    )
    with project.reading() as connection:
        rows = connection.execute(query, [json.dumps(list(one)) for one in lists])
        return list(map(KnownFile._make, rows))


def add_files(
    connection: sqlite3.Connection, probes: Mapping[str, Probe], progress: Progress
) -> dict[str, int]:
    """Make a new image for each path, and return their ids."""
    added_in, last = connection.execute(
        "SELECT (SELECT coalesce(max(added_in), 0) + 1 FROM images),"
        " (SELECT coalesce(max(seq), 0) FROM main.sqlite_sequence WHERE name = 'images')"
    ).fetchone()
    ids = {path: image for image, path in enumerate(probes, last + 1)}
    for batch in in_batches(probes.items(), SAVING, progress):
        connection.executemany(
            "INSERT INTO images (id, family, path, hash, size, modified, draw, added_in)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (ids[at], ids[at], at, one.hash, one.size, one.modified, draw(one.hash), added_in)
                for at, one in batch
            ),
        )
    return ids


def update_files(
    connection: sqlite3.Connection,
    files: Mapping[str, KnownFile],
    probes: Mapping[str, Probe],
    by_import: bool,
) -> None:
    """Give known images the place and the content that they have now."""
    rows = []
    for path, file in files.items():
        now, imported = probes[path], file.imported_hash or file.hash
        # The next import may find the earlier picture elsewhere, and then the edits follow it.
        imported = "" if by_import or imported == now.hash else imported
        facts = (path, now.hash, imported, now.size, now.modified)
        rows.append((*facts, None if now.hash == file.hash else draw(now.hash), file.id))
    connection.executemany(
        "UPDATE images SET path = ?, hash = ?, imported_hash = ?, size = ?, modified = ?,"
        " missing = 0, draw = coalesce(?, draw) WHERE id = ?",
        rows,
    )


def mark_missing(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    connection.execute(f"UPDATE images SET missing = 1 WHERE id {IN_IDS}", (id_list(ids),))


def move_files(project: Project, connection: sqlite3.Connection, moves: Mapping[int, str]) -> None:
    """Point images at the new places of their unchanged content."""
    for image, path in moves.items():
        _, modified = stamp(project.locate(path)) or (0, 0)
        connection.execute(
            "UPDATE images SET path = ?, modified = ?, missing = 0 WHERE id = ?",
            (path, modified, image),
        )


# The list of what imports left out, and why.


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

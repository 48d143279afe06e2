"""The table of image files: what is known of each, and which are copies of one another."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dtgui.imaging.fingerprint import near_copy_pairs
from dtgui.progress import Progress, Step
from dtgui.project.content.probe import Probe, stamp
from dtgui.project.content.split import draw, join_families
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list

SAVING = "Saving"


class KnownFile(NamedTuple):
    id: int
    hash: str
    size: int
    modified: int
    missing: bool
    removed: bool


def known_files(project: Project, paths: Iterable[str] | None = None) -> dict[str, KnownFile]:
    """Those at these stored paths, or all."""
    if paths is None:
        return _files_where(project, "1")
    return _files_where(project, f"path {IN_IDS}", json.dumps(list(paths)))


def files_with_content(project: Project, hashes: Iterable[str]) -> dict[str, KnownFile]:
    return _files_where(project, f"hash {IN_IDS}", json.dumps(list(hashes)))


def _files_where(project: Project, condition: str, *values: str) -> dict[str, KnownFile]:
    query = f"SELECT path, id, hash, size, modified, missing, removed FROM images WHERE {condition}"
    with project.reading() as connection:
        return {row[0]: KnownFile._make(row[1:]) for row in connection.execute(query, values)}


def find_copies(
    project: Project, probes: Mapping[str, Probe], progress: Progress
) -> list[tuple[str, str]]:
    """Pairs of paths that show one picture, where at least one is among the probed."""
    if not probes:
        return []
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT path, hash, fingerprint FROM images JOIN fingerprints ON image = id"
        )
        files = [row for row in rows if row[0] not in probes]
    first_new = len(files)
    files += [(path, found.hash, found.fingerprint) for path, found in probes.items()]
    pairs = set(near_copy_pairs([row[2] for row in files], progress, first_new))
    first_with: dict[str, int] = {}
    for position, (_, digest, _) in enumerate(files):
        if first_with.setdefault(digest, position) != position and position >= first_new:
            pairs.add((first_with[digest], position))
    return [(files[first][0], files[second][0]) for first, second in sorted(pairs)]


def store_files(
    connection: sqlite3.Connection,
    probes: Mapping[str, Probe],
    copies: list[tuple[str, str]],
    progress: Progress,
) -> dict[str, int]:
    """Add new files and update changed ones. Returns the id of every path in the project."""
    ids = dict(connection.execute("SELECT path, id FROM images"))
    changed = id_list(ids[path] for path in probes if path in ids)
    connection.execute(
        f"DELETE FROM copies WHERE first {IN_IDS} OR second {IN_IDS}", (changed, changed)
    )
    (added_in,) = connection.execute("SELECT coalesce(max(added_in), 0) + 1 FROM images").fetchone()
    for done, (path, found) in enumerate(probes.items()):
        if done % 500 == 0:
            progress(Step(SAVING, done, 2 * len(probes)))
        facts = (found.hash, found.size, found.modified)
        if path in ids:
            connection.execute(
                "UPDATE images SET hash = ?, size = ?, modified = ?, missing = 0 WHERE id = ?",
                (*facts, ids[path]),
            )
        else:
            ids[path] = connection.execute(
                "INSERT INTO images (path, hash, size, modified, draw, added_in)"
                " VALUES (?, ?, ?, ?, ?, ?)",
                (path, *facts, draw(found.hash), added_in),
            ).lastrowid
        connection.execute(
            "INSERT INTO fingerprints VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint",
            (ids[path], found.fingerprint),
        )
    connection.execute("UPDATE images SET family = id WHERE family = 0")
    links = [(min(ids[a], ids[b]), max(ids[a], ids[b])) for a, b in copies]
    connection.executemany("INSERT OR IGNORE INTO copies VALUES (?, ?)", links)
    join_families(connection, links)
    return ids


def move_files(project: Project, connection: sqlite3.Connection, moves: Mapping[str, str]) -> None:
    """Point images at the new places of their unchanged content."""
    for old, new in moves.items():
        _, modified = stamp(project.locate(new)) or (0, 0)
        connection.execute(
            "UPDATE images SET path = ?, modified = ?, missing = 0 WHERE path = ?",
            (new, modified, old),
        )

"""Which pictures are near-copies of one another.

These are facts about pixels and not about images, so they outlast an undo and a changed file: a run
that saw a picture has seen its copies, whatever became of its file.
"""

import json
import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from dtgui.batches import in_batches
from dtgui.imaging.fingerprint import as_rows, best_turns, near_copy_pairs
from dtgui.imaging.sketches import SketchIndex, sketches_of
from dtgui.progress import Progress
from dtgui.project.content.files import Probe
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.sql import IN_IDS

# For a row of `fingerprints`, the first image that shows that picture, or NULL.
FIRST_IMAGE = f"(SELECT min(id) FROM images WHERE hash = {{}}.hash AND {LISTED})"
_WITHIN_FAMILIES = f"""
SELECT a.id, b.id FROM copies
CROSS JOIN fingerprints AS one ON one.id = first
CROSS JOIN fingerprints AS other ON other.id = second
CROSS JOIN images AS a ON a.id = {FIRST_IMAGE.format("one")}
CROSS JOIN images AS b ON b.id = {FIRST_IMAGE.format("other")}
WHERE a.family = b.family
"""
_LINKS = """
SELECT one.hash, other.hash FROM copies
JOIN fingerprints AS one ON one.id = first JOIN fingerprints AS other ON other.id = second
"""


class NewPictures(NamedTuple):
    fingerprints: dict[str, bytes]  # by hash
    copies: list[tuple[str, str]]  # pairs of hashes


class _AllFingerprints(Sequence[bytes]):
    """The stored ones and then the new. A million take 770 MB, so they stay in the database."""

    def __init__(self, connection: sqlite3.Connection, new: dict[str, bytes]) -> None:
        self._connection, self._new = connection, list(new.items())
        rows = connection.execute("SELECT id FROM fingerprints")
        self._ids = np.sort(np.fromiter((one for (one,) in rows), np.int64))

    def __len__(self) -> int:
        return len(self._ids) + len(self._new)

    def __iter__(self) -> Iterator[bytes]:
        query = "SELECT fingerprint FROM fingerprints ORDER BY id LIMIT ?"
        stored = self._connection.execute(query, (len(self._ids),))
        return (row[-1] for row in chain(stored, self._new))

    def __getitem__(self, position: Any) -> Any:
        return self._row(position)[1]

    def hash(self, position: int) -> str:
        return self._row(position)[0]

    def _row(self, position: int) -> tuple[str, bytes]:
        if position >= len(self._ids):
            return self._new[position - len(self._ids)]
        query = "SELECT hash, fingerprint FROM fingerprints WHERE id = ?"
        return self._connection.execute(query, (int(self._ids[position]),)).fetchone()


def find_copies(project: Project, probes: Iterable[Probe], progress: Progress) -> NewPictures:
    """The pictures that the project has never seen, and their near-copies among all."""
    new = {probe.hash: probe.fingerprint for probe in probes}
    with project.reading() as connection:
        query = f"SELECT hash FROM fingerprints WHERE hash {IN_IDS}"
        for (digest,) in connection.execute(query, (json.dumps(list(new)),)):
            del new[digest]
        if not new:
            return NewPictures({}, [])
        known = _AllFingerprints(connection, new)
        pairs = near_copy_pairs(known, progress, len(known) - len(new))
        return NewPictures(new, [(known.hash(one), known.hash(other)) for one, other in pairs])


def store_pictures(connection: sqlite3.Connection, pictures: NewPictures) -> None:
    connection.executemany(
        "INSERT OR IGNORE INTO fingerprints (hash, fingerprint) VALUES (?, ?)",
        pictures.fingerprints.items(),
    )
    connection.executemany(
        "INSERT OR IGNORE INTO copies SELECT one.id, other.id"
        " FROM fingerprints AS one, fingerprints AS other WHERE one.hash = ? AND other.hash = ?",
        pictures.copies,
    )


def link_turned_copies(connection: sqlite3.Connection) -> None:
    """For a project from before mirrored and turned pictures counted as copies."""
    known = _AllFingerprints(connection, {})
    for pairs in in_batches(near_copy_pairs(known), size=512):
        turns, _ = best_turns(*(as_rows(known[pair[side]] for pair in pairs) for side in (0, 1)))
        links = [(known.hash(one), known.hash(other)) for one, other in compress(pairs, turns)]
        store_pictures(connection, NewPictures({}, links))


def fingerprints_of(project: Project, hashes: Iterable[str]) -> dict[str, bytes]:
    with project.reading() as connection:
        query = f"SELECT hash, fingerprint FROM fingerprints WHERE hash {IN_IDS}"
        return dict(connection.execute(query, (json.dumps(list(hashes)),)))


def sketches_for(project: Project, hashes: Iterable[str]) -> np.ndarray:
    """By which other projects know these pictures, in an order that says nothing of them."""
    return np.unique(sketches_of(as_rows(fingerprints_of(project, hashes).values())), axis=0)


def sketched(project: Project, hashes: Iterable[str], sketches: np.ndarray) -> set[str]:
    """Those of these pictures that have one of the sketches, or nearly."""
    index, found = SketchIndex(sketches), set[str]()
    for batch in in_batches(hashes, size=8192):
        marks = fingerprints_of(project, batch)
        found.update(compress(marks, index.holds(as_rows(marks.values()))))
    return found


def pictures_with(project: Project, fingerprints: Container[bytes]) -> dict[str, bytes]:
    """Those that have one of these very fingerprints, by their hashes."""
    with project.reading() as connection:
        rows = connection.execute("SELECT hash, fingerprint FROM fingerprints")
        return {digest: mark for digest, mark in rows if mark in fingerprints}


def copy_pairs(project: Project) -> list[tuple[int, int]]:
    """Links that connect each group of copies and near-copies that is in the project."""
    with project.reading() as connection:
        links = identical_files(connection) + connection.execute(_WITHIN_FAMILIES).fetchall()
        rows = connection.execute("SELECT id FROM images WHERE removed > 0")
        absent = {image for (image,) in rows}
    # A removed image may be all that links two others, which are still copies.
    groups = ([image for image in group if image not in absent] for group in connected(links))
    return [pair for group in groups for pair in pairwise(group)]


def identical_files(connection: sqlite3.Connection) -> list[tuple[int, int]]:
    """Links from the first image with each picture to the others that have it."""
    return connection.execute(
        f"SELECT first, id FROM (SELECT hash, min(id) AS first FROM images WHERE {LISTED}"
        f" GROUP BY hash HAVING count(*) > 1) JOIN images USING (hash)"
        f" WHERE {LISTED} AND id != first"
    ).fetchall()


def near_copies_of(
    project: Project, hashes: Container[str], new: Iterable[tuple[str, str]] = ()
) -> list[tuple[str, str]]:
    """Each of these pictures with each of its near-copies, by the stored links and the `new`."""
    with project.reading() as connection:
        links = chain(connection.execute(_LINKS), new)
        return [pair for link in links for pair in (link, link[::-1]) if pair[0] in hashes]

"""Which pictures are near-copies of one another.

These are facts about file contents and not about images, so they outlast an undo and a changed
file: a run that saw a picture has seen its copies, whatever became of its file.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtgui.imaging.decode import ImageError, load_image
from dtgui.imaging.fingerprint import fingerprint, near_copy_pairs
from dtgui.long_paths import reachable
from dtgui.progress import Progress
from dtgui.project.cache.thumbnails import THUMBNAIL_SIDE, keep_thumbnail
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.sql import IN_IDS

# For a row of `fingerprints`, the first image that has that content, or NULL.
FIRST_IMAGE = f"(SELECT min(id) FROM images WHERE hash = {{}}.hash AND {LISTED})"
_WITHIN_FAMILIES = f"""
SELECT a.id, b.id FROM copies
CROSS JOIN fingerprints AS one ON one.id = first
CROSS JOIN fingerprints AS other ON other.id = second
CROSS JOIN images AS a ON a.id = {FIRST_IMAGE.format("one")}
CROSS JOIN images AS b ON b.id = {FIRST_IMAGE.format("other")}
WHERE a.family = b.family
"""

_FINGERPRINT_SIDE = 128


class NewPictures(NamedTuple):
    fingerprints: dict[str, bytes]  # by content hash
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


@dataclass(frozen=True, slots=True)
class Probe:
    hash: str
    size: int
    modified: int
    fingerprint: bytes


def find_copies(project: Project, probes: Iterable[Probe], progress: Progress) -> NewPictures:
    """The contents that the project has never seen, and their near-copies among all."""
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


def fingerprint_of(connection: sqlite3.Connection, content_hash: str) -> bytes | None:
    query = "SELECT fingerprint FROM fingerprints WHERE hash = ?"
    row = connection.execute(query, (content_hash,)).fetchone()
    return row and row[0]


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
    """Links from the first image with each content to the others that have it."""
    return connection.execute(
        f"SELECT first, id FROM (SELECT hash, min(id) AS first FROM images WHERE {LISTED}"
        f" GROUP BY hash HAVING count(*) > 1) JOIN images USING (hash)"
        f" WHERE {LISTED} AND id != first"
    ).fetchall()


def with_copies_of_former(connection: sqlite3.Connection, hashes: set[str]) -> set[str]:
    """These contents, and the near-copies of those of them that no image has any more."""
    query = f"SELECT hash FROM images WHERE {LISTED} AND hash {IN_IDS}"
    present = connection.execute(query, (json.dumps(list(hashes)),))
    former = hashes - {digest for (digest,) in present}
    if not former:
        return hashes
    links = connection.execute(
        "SELECT one.hash, other.hash FROM copies JOIN fingerprints AS one ON one.id = first"
        " JOIN fingerprints AS other ON other.id = second"
    )
    return hashes.union(*(link for link in links if not former.isdisjoint(link)))


# Looking at an image file before the project takes it.


def content_hash(path: Path) -> str:
    with reachable(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def stamp(path: Path | str) -> tuple[int, int] | None:
    """Size and time of change, or None if the file is not there."""
    try:
        status = os.stat(reachable(path))  # noqa: PTH116  (making a Path costs more than this)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def holds_content(path: Path, digest: str, last_stamp: tuple[int, int]) -> bool:
    try:
        return stamp(path) == last_stamp or content_hash(path) == digest
    except (OSError, ValueError):
        return False


def probe(project: Project, path: Path) -> Probe | ImageError:
    """Decode the whole image, since half a JPEG passes any lighter check."""
    try:
        picture = load_image(path, THUMBNAIL_SIDE)
        status, digest = reachable(path).stat(), content_hash(path)
    except ImageError as error:
        return ImageError(str(error))  # without its traceback, which holds the pixels
    except OSError as error:
        return ImageError(f"the file cannot be read ({error.strerror})")
    if project.writable:
        keep_thumbnail(project, path, digest, picture)
    picture.thumbnail((_FINGERPRINT_SIDE, _FINGERPRINT_SIDE))
    return Probe(digest, status.st_size, status.st_mtime_ns, fingerprint(picture))

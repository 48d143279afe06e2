"""The image files that a project knows: where each is, and which picture it held when last seen.

A picture is known by the hash of its pixels, so its file's name and metadata may change freely. One
that a project had before format 3 keeps the hash of its file at that time.
"""

import hashlib
import json
import os
import sqlite3
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from dtgui.batches import chunks, in_batches
from dtgui.imaging.decode import MAX_FILE_BYTES, ImageError, ImageSource, load_image
from dtgui.imaging.fingerprint import fingerprint
from dtgui.long_paths import reachable
from dtgui.progress import Progress
from dtgui.project.cache.thumbnails import THUMBNAIL_SIDE, keep_thumbnail
from dtgui.project.content.split import draw
from dtgui.project.project import Project
from dtgui.project.schema import DROPPED, LISTED, REMOVED
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.sources.record import Skipped

MEDIA = "media"  # the project's folder for images that came inside another file

_FINGERPRINT_SIDE = 128
_AT_ONCE = 5000


class KnownFile(NamedTuple):
    id: int
    path: str
    hash: str
    imported_hash: str  # what the last import found, if the picture has changed since; else empty
    checksum: str
    size: int
    modified: int
    missing: bool
    removed: bool  # by the user
    dropped: bool  # no source names it any more

    @property
    def as_imported(self) -> str:
        return self.imported_hash or self.hash


class Probe(NamedTuple):
    """What a file holds now."""

    hash: str
    fingerprint: bytes
    checksum: str
    size: int
    modified: int


def known_files(project: Project, paths: Iterable[str] | None = None) -> dict[str, KnownFile]:
    """Those at these stored paths, or all, but none that was dropped.

    A missing image may have lost its path to another, which is then the one that is listed.
    """
    if paths is None:
        files = files_where(project, LISTED)
    else:
        files = files_where(project, f"{LISTED} AND path {IN_IDS}", paths)
    return {file.path: file for file in sorted(files, key=lambda file: not file.missing)}


def files_by_id(project: Project, ids: Iterable[int]) -> list[KnownFile]:
    return files_where(project, f"id {IN_IDS}", ids)


def files_showing(
    project: Project, hashes: Iterable[str], or_at: Iterable[str] = ()
) -> list[KnownFile]:
    """The images, dropped ones too, that have or were imported with these pictures, or paths."""
    wanted = list(hashes)
    condition = f"hash {IN_IDS} OR imported_hash {IN_IDS} OR path {IN_IDS}"
    return files_where(project, condition, wanted, wanted, or_at)


def unpacked_files(project: Project) -> list[KnownFile]:
    return files_where(project, f"path GLOB '{MEDIA}/*'")


def missing_files(project: Project) -> list[KnownFile]:
    return files_where(project, f"missing AND {LISTED}")


def files_where(project: Project, condition: str, *lists: Iterable[object]) -> list[KnownFile]:
    query = (
        "SELECT id, path, hash, imported_hash, checksum, size, modified, missing,"
        f" removed & {REMOVED}, removed & {DROPPED} FROM images WHERE {condition} ORDER BY id"
    )
    with project.reading() as connection:
        rows = connection.execute(query, [json.dumps(list(one)) for one in lists])
        return list(map(KnownFile._make, rows))


def has_more_images_than(project: Project, count: int) -> bool:
    with project.reading() as connection:
        query = "SELECT 1 FROM images WHERE removed = 0 LIMIT 1 OFFSET ?"
        return bool(connection.execute(query, (count,)).fetchone())


def touched_files(project: Project, progress: Progress) -> tuple[list[KnownFile], bool]:
    """The files that are not as they were last seen, and whether there are any others."""
    with project.reading() as connection:
        (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM images").fetchone()
    query = f"SELECT id, path, size, modified, missing FROM images WHERE {LISTED} AND id BETWEEN"
    touched, listed = list[int](), 0
    for part in chunks(last, _AT_ONCE, "Checking files", progress):
        with project.reading() as connection:
            rows = connection.execute(f"{query} ? AND ?", (part.start + 1, part.stop)).fetchall()
        listed += len(rows)
        touched += (
            image
            for image, path, size, modified, missing in rows
            if missing or stamp(project.place(path)) != (size, modified)
        )
    return files_by_id(project, touched), listed > len(touched)


def is_untouched(project: Project, file: KnownFile) -> bool:
    return not file.missing and stamp(project.place(file.path)) == (file.size, file.modified)


def add_files(
    connection: sqlite3.Connection, probes: Mapping[str, Probe], progress: Progress
) -> dict[str, int]:
    """Make a new image for each path, and return their ids."""
    added_in, last = connection.execute(
        "SELECT (SELECT coalesce(max(added_in), 0) + 1 FROM images),"
        " (SELECT coalesce(max(seq), 0) FROM main.sqlite_sequence WHERE name = 'images')"
    ).fetchone()
    ids = {path: image for image, path in enumerate(probes, last + 1)}
    for batch in in_batches(probes.items(), "Saving", progress):
        connection.executemany(
            "INSERT INTO images (id, family, path, hash, draw, added_in, checksum, size, modified)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (ids[at], ids[at], at, one.hash, draw(one.hash), added_in, *one[2:])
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
    """Give known images the place and the picture that they have now."""
    rows = []
    for path, file in files.items():
        now = probes[path]
        # The next import may find the earlier picture elsewhere, and then the edits follow it.
        imported = "" if by_import or file.as_imported == now.hash else file.as_imported
        drawn = None if now.hash == file.hash else draw(now.hash)
        rows.append((path, now.hash, imported, drawn, *now[2:], file.id))
    connection.executemany(
        "UPDATE images SET path = ?, hash = ?, imported_hash = ?, draw = coalesce(?, draw),"
        " checksum = ?, size = ?, modified = ?, missing = 0 WHERE id = ?",
        rows,
    )


def mark_missing(connection: sqlite3.Connection, ids: Iterable[int]) -> None:
    connection.execute(f"UPDATE images SET missing = 1 WHERE id {IN_IDS}", (id_list(ids),))


# Looking at an image file.


def stamp(path: Path | str) -> tuple[int, int] | None:
    """Size and time of change, or None if the file is not there."""
    try:
        status = os.stat(reachable(path))  # noqa: PTH116  (making a Path costs more than this)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def checksum(path: Path) -> str:
    with reachable(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def hash_of(project: Project, path: Path) -> str:
    """What the project calls the picture in a file, or would. Empty if that cannot be read."""
    found = probe(project, path)
    return "" if isinstance(found, ImageError) else found.hash


def identify(source: ImageSource) -> tuple[str, bytes]:
    """The hash and the fingerprint that a picture has in any project made in format 3."""
    return _identity(load_image(source, THUMBNAIL_SIDE))


def probe(project: Project, path: Path) -> Probe | ImageError:
    """Decode all of a file that is new to the project: half a JPEG passes any lighter check."""
    try:
        seen = stamp(path) or (0, 0)
        # The decoder says what is wrong with a file that is empty, too long or not there.
        digest = checksum(path) if 0 < seen[0] <= MAX_FILE_BYTES else ""
        if known := _picture_in(project, digest):
            return Probe(*known, digest, *seen)
        picture = load_image(path, THUMBNAIL_SIDE)
        found = Probe(*_identity(picture), digest, *seen)
    except ImageError as error:
        return ImageError(str(error))  # without its traceback, which holds the pixels
    except OSError as error:
        return ImageError(f"the file cannot be read ({error.strerror})")
    if project.writable:
        keep_thumbnail(project, path, found.hash, picture)
    return found


def _identity(picture: Image.Image) -> tuple[str, bytes]:
    digest, small = hashlib.sha256(repr(picture.size).encode() + picture.tobytes()), picture.copy()
    small.thumbnail((_FINGERPRINT_SIDE, _FINGERPRINT_SIDE))
    return digest.hexdigest()[:32], fingerprint(small)


def _picture_in(project: Project, digest: str) -> tuple[str, bytes] | None:
    query = "SELECT hash, fingerprint FROM images JOIN fingerprints USING (hash) WHERE checksum = ?"
    with project.reading() as connection:
        return connection.execute(query, (digest,)).fetchone()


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

"""What a project has written outside itself: keywords into sidecars, and copies of its images.

It has a database of its own. Undo must leave it alone, and a command may write sidecars while the
window holds the project.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from dtgui.errors import DtguiError
from dtgui.long_paths import reachable
from dtgui.permissions import can_write
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import setting
from dtgui.project.sql import storable
from dtgui.sources.photos.claims import Claims, digest

FILE_NAME = "project.sqlite.written"
_BUSY_SECONDS = 30
_TABLES = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS keywords (
    project TEXT, image INTEGER, claims TEXT NOT NULL, PRIMARY KEY (project, image)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS copies (
    project TEXT, folder TEXT, path TEXT, image INTEGER NOT NULL, picture TEXT NOT NULL,
    content TEXT NOT NULL, layout INTEGER NOT NULL, reason TEXT NOT NULL,
    PRIMARY KEY (project, folder, path)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS folders (inode TEXT PRIMARY KEY, folder TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS authors (
    project TEXT PRIMARY KEY, author TEXT NOT NULL, home TEXT NOT NULL, inode TEXT
);
"""


class Author(NamedTuple):
    """What a project signs with. It keeps that when it moves, and a copy of it gets its own."""

    id: str
    former_ids: list[str]  # from before format 3, or from before it was copied with its photos
    last_image: int | None  # of those that were copied with it

    def former_ids_for(self, image: int) -> list[str]:
        return self.former_ids if self.last_image is None or image <= self.last_image else []


class Copy(NamedTuple):
    path: str  # from the folder that was copied to
    image: int
    picture: str  # the image's hash at that time
    content: str  # a digest of what was written, which tells whether the user has changed it
    layout: int  # the group whose categories made the subfolders, or 0
    reason: str  # the labels that the images were chosen by, as JSON


class Written:
    def __init__(self, connection: sqlite3.Connection, project: Project, adding: bool) -> None:
        self._connection, self._project, self._adding = connection, project, adding
        self._stored = cache(lambda folder: storable(project.stored_path(folder.resolve())))

    @cached_property
    def author(self) -> Author:
        project, connection = self._project, self._connection
        here, inode = storable(str(project.folder)), _inode(project.folder)
        query = "SELECT author, home, inode FROM authors WHERE project = ?"
        row = connection.execute(query, (project.id,)).fetchone()
        was, home, home_inode = row or (None, None, None)
        former = [project.former_id] if project.former_id else []
        author = Author(*json.loads(was)) if was else Author(digest(project.id, here), former, None)
        if not (inode and inode == home_inode) and (found := _original(project, home, home_inode)):
            with found as original:
                author = self._part_from(original, author, digest(author.id, here))
        if self._adding and row != (now := (json.dumps(author), here, inode)):
            connection.execute("REPLACE INTO authors VALUES (?, ?, ?, ?)", (project.id, *now))
        return author

    def _part_from(self, original: Project, was: Author, new_id: str) -> Author:
        """What was copied with the project is its own. What both reach stays the original's."""
        project, connection = self._project, self._connection
        if self._adding:
            connection.create_function(
                "is_own", 1, lambda folder: project.place(folder) != original.place(folder)
            )
            connection.execute(
                "UPDATE copies SET project = ? WHERE project = ? AND is_own(folder)",
                (new_id, was.id),
            )
            connection.execute("DELETE FROM folders")
        own, theirs = _image_files(project), _image_files(original)
        # One that has lost its images will be relinked to the original's.
        if own.keys() & theirs.keys() or 2 * len(own) <= len(theirs):
            return Author(new_id, [], None)
        return Author(new_id, [*was.former_ids, was.id], max(own.values()))

    def claims(self, image: int) -> Claims:
        query = "SELECT claims FROM keywords WHERE project = ? AND image = ?"
        found = self._connection.execute(query, (self._project.id, image)).fetchone()
        return Claims.parse(json.loads(found[0]) if found else ())

    def note_claims(self, image: int, claims: Claims) -> None:
        lines = json.dumps(list(map(str, claims.listed)))
        self._connection.execute(
            "REPLACE INTO keywords VALUES (?, ?, ?)", (self._project.id, image, lines)
        )

    def follow(self, folder: Path) -> None:
        """Keep the copies of a folder that was renamed, or that the project has moved away from."""
        _, now = self._place(folder)
        if inode := _inode(folder):
            names = {"inode": inode, "now": now}
            self._connection.execute(
                "UPDATE OR REPLACE copies SET folder = :now WHERE folder != :now"
                " AND folder = (SELECT folder FROM folders WHERE inode = :inode)",
                names,
            )
            self._connection.execute("REPLACE INTO folders VALUES (:inode, :now)", names)

    def copies(self, folder: Path) -> list[Copy]:
        query = f"SELECT {', '.join(Copy._fields)} FROM copies WHERE project = ? AND folder = ?"
        return list(map(Copy._make, self._connection.execute(query, self._place(folder))))

    def note_copy(self, folder: Path, copy: Copy) -> None:
        values = (*self._place(folder), *copy)
        self._connection.execute("REPLACE INTO copies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)

    def forget_copy(self, folder: Path, copy: Copy) -> None:
        self._connection.execute(
            "DELETE FROM copies WHERE project = ? AND folder = ? AND path = ?",
            (*self._place(folder), copy.path),
        )

    def _place(self, folder: Path) -> tuple[str, str]:
        return self.author.id, self._stored(folder)


@contextmanager
def written_by(project: Project, adding: bool = False) -> Iterator[Written]:
    """On a read-only disk, what is added is forgotten afterwards."""
    path = reachable(project.folder / FILE_NAME)
    writable = adding and can_write(path.parent)
    stored = writable or (path.exists() and not adding)
    try:
        # A job's results may be read on another thread than the one that closes it.
        connection = sqlite3.connect(
            path if stored else ":memory:", _BUSY_SECONDS, 0, None, check_same_thread=False
        )
        with closing(connection):
            if path.exists() and not stored:
                with closing(sqlite3.connect(path)) as earlier:
                    earlier.backup(connection)
            connection.executescript(_TABLES)
            yield Written(connection, project, adding)
    except sqlite3.Error as error:
        raise DtguiError(f"Cannot use {path}: {error}. It is safe to delete that file.") from error


def _original(project: Project, home: str | None, inode: str | None) -> Project | None:
    """The project that last wrote, from `home`, if this one is only a copy of it."""
    places = [Path(one) for one in (home, *setting(project, "homes")) if one]
    # Until it has written, any earlier place counts. Later, the others may hold its copies.
    suspects = places[:1] if home else places
    for parent in {one.parent for one in (project.folder, *places)} if inode else ():
        with suppress(OSError):  # it may have been renamed
            suspects += [one for one in parent.iterdir() if _inode(one) == inode]
    for folder in suspects:
        with suppress(OSError, DtguiError):
            if not folder.samefile(project.folder):
                other = Project(folder, "read")
                # Two copies of an earlier format get two ids when they are migrated.
                if (other.former_id or other.id) == (project.former_id or project.id):
                    return other
                other.close()
    return None


def _image_files(project: Project) -> dict[str, int]:
    with project.reading() as connection:
        rows = connection.execute(f"SELECT id, path FROM images WHERE {LISTED} AND NOT missing")
        return {project.place(path): image for image, path in rows}


def _inode(folder: Path) -> str | None:
    """It stays through a rename or a move on one disk. Some network drives have none."""
    with suppress(OSError):
        if (status := reachable(folder).stat()).st_ino:
            return f"{status.st_dev} {status.st_ino}"
    return None

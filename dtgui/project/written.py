"""What a project has written outside itself: keywords into sidecars, and copies of its images.

It has a database of its own. Undo must leave it alone, and a command may write sidecars while the
window holds the project.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dtgui.errors import DtguiError
from dtgui.long_paths import reachable
from dtgui.permissions import can_write
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.photos.claims import Claims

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
"""


class Copy(NamedTuple):
    path: str  # from the folder that was copied to
    image: int
    picture: str  # the image's hash at that time
    content: str  # a digest of what was written, which tells whether the user has changed it
    layout: int  # the group whose categories made the subfolders, or 0
    reason: str  # the labels that the images were chosen by, as JSON


class Written:
    def __init__(self, connection: sqlite3.Connection, project: Project) -> None:
        self._connection, self._project = connection, project.id
        self._stored = cache(lambda folder: storable(project.stored_path(folder.resolve())))

    def claims(self, image: int) -> Claims:
        query = "SELECT claims FROM keywords WHERE project = ? AND image = ?"
        found = self._connection.execute(query, (self._project, image)).fetchone()
        return Claims.parse(json.loads(found[0]) if found else ())

    def note_claims(self, image: int, claims: Claims) -> None:
        lines = json.dumps(list(map(str, claims.listed)))
        self._connection.execute(
            "REPLACE INTO keywords VALUES (?, ?, ?)", (self._project, image, lines)
        )

    def follow(self, folder: Path) -> None:
        """Keep the copies of a folder that was renamed, or that the project has moved away from."""
        status = reachable(folder).stat()
        if status.st_ino:  # some network drives have none
            names = {"inode": f"{status.st_dev} {status.st_ino}", "now": self._stored(folder)}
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
        return self._project, self._stored(folder)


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
            yield Written(connection, project)
    except sqlite3.Error as error:
        raise DtguiError(f"Cannot use {path}: {error}. It is safe to delete that file.") from error

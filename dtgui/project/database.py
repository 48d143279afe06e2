"""Connections to `project.sqlite`: one writer, any number of readers, from any thread."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.project.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

_BUSY_SECONDS = 60
_OLDEST_SQLITE = (3, 36)  # RETURNING came in 3.35, and `serialize` in 3.36


class ReadOnlyProject(DtguiError):
    """A change was asked of a project that cannot be written now."""


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise DtguiError(
            f"dtgui needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, and this Python "
            f"has {sqlite3.sqlite_version}. Use a Python from uv or conda-forge: each has its own."
        )


def create_database(path: Path) -> None:
    # Built in memory and renamed into place, so that no crash leaves half a schema.
    connection = sqlite3.connect(":memory:")
    try:
        connection.executescript(SCHEMA)
        with replacing(path) as stream:
            stream.write(connection.serialize())
    finally:
        connection.close()


class Database:
    """Uses a rollback journal, not WAL: the one file is then whole at rest, on any drive."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._writer: sqlite3.Connection | None = None
        self.write_turn = threading.RLock()
        self.around_writing: Callable[[], AbstractContextManager[None]] = nullcontext
        try:
            self.version = self._checked_version()
        except DtguiError:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that sees one state of the project throughout."""
        with self._plain_errors():
            path = self.path
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                connection.execute("BEGIN")
                yield connection
            finally:
                connection.rollback()
                if path == self.path:
                    self._idle.append(connection)
                else:
                    connection.close()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Yield the writer inside a transaction, which is on disk when the block ends."""
        with self.write_turn, self._plain_errors(), self.around_writing():
            if self._writer is None:
                self._writer = self._connect()
            try:
                self._writer.execute("BEGIN IMMEDIATE")
                yield self._writer
                self._writer.commit()
            except BaseException:
                self._writer.rollback()
                raise

    def back_up(self, target: Path) -> None:
        with self.reading() as connection, replacing(target) as stream:
            stream.write(connection.serialize())

    def switch_to_copy(self, path: Path) -> None:
        """From now on, read and write a private copy, which leaves the project's file alone."""
        with self.write_turn:
            with self.reading() as connection, closing(sqlite3.connect(path)) as copy:
                connection.backup(copy)
            self.path = path
            self.close()

    def check_integrity(self) -> None:
        with self.reading() as connection:
            try:
                (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            except UnicodeDecodeError:  # SQLite's message quotes the damage
                verdict = ""
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) != sqlite3.SQLITE_ERROR:
                    raise
                verdict = ""
        if verdict != "ok":
            raise DtguiError(f"{self.path} is damaged. Restore it from a backup.")

    def close(self) -> None:
        with self.write_turn:
            for connection in (*self._idle, self._writer):
                if connection is not None:
                    connection.close()
            self._idle, self._writer = [], None

    def _connect(self) -> sqlite3.Connection:
        if not self.path.is_file():  # connecting would create an empty one
            raise DtguiError(f"{self.path} is gone. Was the project moved while it was open?")
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            # Without spilling, a long import shuts readers out only while it commits.
            connection.executescript("PRAGMA cache_spill = OFF; PRAGMA temp_store = MEMORY")
        except sqlite3.Error:
            connection.close()
            raise
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return connection

    def _checked_version(self) -> int:
        with self.reading() as connection:
            (application,) = connection.execute("PRAGMA application_id").fetchone()
            (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION and application == APPLICATION_ID:
            raise DtguiError(
                f"{self.path.parent} was saved by a newer dtgui (project format {version}; this "
                f"one reads up to {FORMAT_VERSION}). Update dtgui to open it. Nothing was changed."
            )
        if application != APPLICATION_ID or version < 1:
            raise DtguiError(f"{self.path} is damaged, or is not a dtgui project.")
        return version

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            match getattr(error, "sqlite_errorcode", 0) & 0xFF:
                case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                    message = f"{self.path} is damaged ({error}). Restore it from a backup."
                case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                    message = f"The disk is full or failing ({error}). The change was not saved."
                case sqlite3.SQLITE_BUSY:
                    message = f"Another program has locked {self.path}. Close it and try again."
                case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                    raise ReadOnlyProject(f"{self.path} cannot be written ({error}).") from error
                case _:
                    raise
            raise DtguiError(message) from error

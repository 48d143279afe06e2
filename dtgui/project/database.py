"""Connections to `project.sqlite`: one writer, any number of readers, from any thread."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.project.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

_BUSY_SECONDS = 60
_OLDEST_SQLITE = (3, 36)  # RETURNING came in 3.35, and `serialize` in 3.36

CHECKSUMMED_BYTES = 64 * 10**6  # about 40,000 images; its checksum takes under 0.1 s
_WRITES = slice(24, 28)  # in SQLite's header: rises with every transaction, and not with damage

_WEEK = 7 * 24 * 3600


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


# Never reading a damaged database as a sound one, without checking a large one at every opening.
#
# A seal in the cache holds the stamp of the file as dtgui last wrote or checked it. A small
# database is sealed with a checksum when it is closed, which also shows damage that SQLite cannot
# see.


class Soundness:
    def __init__(self, database: Database, cache: Path) -> None:
        self._database, self._file, self._seal = database, database.path, cache / "database.seal"
        self._trusted = ""  # the file's stamp when it was last known to be sound

    def verify(self, may_seal: bool) -> None:
        stamp, seal = file_stamp(self._file), read_seal(self._seal)
        if seal != stamp and not self._has_checksum(seal):
            self._database.check_integrity()
            if may_seal and not self._is_small():
                write_seal(self._seal, stamp)
        self._trusted = stamp

    @contextmanager
    def writing(self) -> Iterator[None]:
        """What dtgui writes to a sound database leaves it sound."""
        sound = self._is_untouched()
        write_seal(self._seal, self._trusted if sound else "")  # a crash must leave no checksum
        yield
        if sound:
            self._trusted = file_stamp(self._file)
            write_seal(self._seal, self._trusted)

    def seal(self) -> None:
        with suppress(DtguiError, OSError):
            if self._is_untouched() and self._is_small():
                write_seal(self._seal, " ".join(self._checksum()))

    def _has_checksum(self, seal: str) -> bool:
        if not seal.startswith("checksum") or not self._is_small():
            return False
        sealed, found = seal.split(), self._checksum()
        if len(sealed) == len(found) and sealed[1] == found[1] and sealed[2] != found[2]:
            raise DtguiError(
                f"{self._file} is damaged: it is not as dtgui left it. Restore it from a backup. "
                f"To open it as it is, delete {self._seal}."
            )
        return sealed == found

    def _checksum(self) -> list[str]:
        # Through SQLite, since closing the file by another handle would drop SQLite's locks.
        with self._database.reading() as connection:
            try:
                connection.execute("SELECT 1 FROM sqlite_master").fetchall()
            except UnicodeDecodeError:  # SQLite's message quotes the damage
                return []
            content = connection.serialize()
        return ["checksum", content[_WRITES].hex(), f"{zlib.crc32(content):08x}"]

    def _is_untouched(self) -> bool:
        try:
            return file_stamp(self._file) == self._trusted
        except OSError:
            return False

    def _is_small(self) -> bool:
        return self._file.stat().st_size <= CHECKSUMMED_BYTES


# Noting that a file was sound, so that it is checked in full only when it may have changed.


def file_stamp(path: Path) -> str:
    """Changes whenever the file is written, and every week, as a disk can also fail unseen."""
    status = path.stat()
    week = int(time.time() // _WEEK)
    return f"stamp {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {week}"


def read_seal(path: Path) -> str:
    try:
        return path.read_text("ascii")
    except (OSError, ValueError):
        return ""


def write_seal(path: Path, seal: str) -> None:
    with suppress(OSError):  # the file is then checked again
        path.parent.mkdir(exist_ok=True)
        path.write_text(seal, "ascii")

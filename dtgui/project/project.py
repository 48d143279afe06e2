"""A project folder: its database, its lock, and the paths inside it."""

import os
import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, Self

import filelock

from dtgui.errors import DtguiError
from dtgui.long_paths import expand_home
from dtgui.permissions import can_write
from dtgui.project.database import (
    Database,
    ReadOnlyProject,
    Soundness,
    create_database,
    require_recent_sqlite,
)
from dtgui.project.history import History
from dtgui.project.migrating import backup_path, first_ids, migrate
from dtgui.project.schema import FORMAT_VERSION

DATABASE_NAME = "project.sqlite"
_LOCK_NAME = "project.lock"
_OWN_FOLDERS = ("cache", "media", "metrics")

Access = Literal["read", "write", "create"]


def is_project(path: Path) -> bool:
    return (path / DATABASE_NAME).is_file() or (path.name == DATABASE_NAME and path.is_file())


class Project:
    """An open project. One program at a time may write to it; any number may read.

    Parameters
    ----------
    folder : str or path
        The project's folder.
    access : {"write", "read", "create"}, default="write"
        "read" never changes the database, and works while another program has the project open.
        "create" is "write" that first makes the project if there is none. Writing to a project
        of an earlier format migrates it, and leaves a backup in its folder.
    """

    def __init__(self, folder: str | os.PathLike, access: Access = "write") -> None:
        require_recent_sqlite()
        folder = expand_home(folder).resolve()
        self.folder = folder.parent if folder.name == DATABASE_NAME else folder
        self.is_new = access == "create" and not is_project(self.folder)
        self._made_folder = not self.folder.exists()
        self._lock: filelock.BaseFileLock | None = None
        self._held = ExitStack()
        # What is worked out goes to `cache`, which is elsewhere if this one cannot be written.
        self.cache = self.own_cache = self.folder / "cache"
        self.runs_folder = self.encoder_folder = self.folder / "metrics"
        if self.is_new:
            self._create()
        elif not is_project(self.folder):
            raise DtguiError(f"There is no dtgui project at {self.folder}.")
        self.database = Database(self.folder / DATABASE_NAME)
        self._soundness = Soundness(self.database, self.own_cache)
        self.history = History(self.database)
        self._stored_folder = lru_cache(maxsize=4096)(self._relative_folder)
        try:
            if access != "read":
                self._take_lock()
            elif can_write(self.folder):
                self._held.enter_context(announced_as_reader(self.cache))
            else:
                self.cache = self._scratch / "cache"
            self._verify()
            if self.database.version < FORMAT_VERSION:
                self._migrate()
            with self.reading() as connection:
                ids = connection.execute("SELECT id, former_id FROM project").fetchone()
            self.id: str = ids[0]
            self.former_id: str | None = ids[1]  # None unless it was made before format 3
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def own_folders(self) -> list[Path]:
        return [self.folder / name for name in _OWN_FOLDERS]

    @property
    def writable(self) -> bool:
        return self._lock is not None

    @property
    def work_folder(self) -> Path:
        """For files that no other program may touch meanwhile."""
        return self.cache if self.writable else self._scratch

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self.database.reading()

    @contextmanager
    def editing(self, step_name: str | None) -> Iterator[sqlite3.Connection]:
        """One transaction and, if it is named, one step of undo."""
        self.require_writable()
        with self.history.step(step_name) as connection:
            yield connection

    @contextmanager
    def noting(self) -> Iterator[sqlite3.Connection]:
        """For facts about the disk, which are no edit. A reader notes them in a private copy."""
        if not self.writable:
            self._use_private_copy()
        with self.history.step(None) as connection:
            yield connection

    def trying(self, step_name: str) -> AbstractContextManager[sqlite3.Connection]:
        """As `editing`, for an edit that may be only a trial. A reader tries it on a copy."""
        return self.editing(step_name) if self.writable else self.noting()

    def require_writable(self) -> None:
        if not self.writable:
            raise ReadOnlyProject(f"{self.name} is open for reading only, so nothing was changed.")

    def stored_path(self, path: Path) -> str:
        """The form in which a file's place is kept: it holds when both move together."""
        folder, name = os.path.split(path)
        return self._stored_folder(folder) + name

    def locate(self, stored_path: str) -> Path:
        return Path(self.place(stored_path))

    def place(self, stored_path: str) -> str:
        """As `locate`, and ten times as quick, for work on every image."""
        return os.path.normpath(os.path.join(self.folder, stored_path))  # noqa: PTH118

    def close(self) -> None:
        if self._lock is not None:
            self._soundness.seal()
        self.database.close()
        if self._lock is not None:
            self._lock.release()
            self._lock = None
        self._held.close()

    def discard_if_unused(self) -> None:
        """Close, and take away a project that this opening made and that never got content."""
        with self, self.reading() as connection:
            (used,) = connection.execute(
                "SELECT EXISTS (SELECT 1 FROM images) OR EXISTS (SELECT 1 FROM lone_texts)"
                " OR EXISTS (SELECT 1 FROM categories)"
            ).fetchone()
        if self.is_new and not used:
            for name in _OWN_FOLDERS:
                shutil.rmtree(self.folder / name, ignore_errors=True)
            for name in (DATABASE_NAME, _LOCK_NAME):
                (self.folder / name).unlink(missing_ok=True)
            if self._made_folder:
                with suppress(OSError):
                    self.folder.rmdir()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @cached_property
    def _scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory("dtgui", ignore_cleanup_errors=True)
        return Path(self._held.enter_context(folder))

    def _use_private_copy(self) -> None:
        if self.database.path.parent == self.folder:
            self.database.switch_to_copy(self._scratch / DATABASE_NAME)

    def _verify(self) -> None:
        self._soundness.verify(may_seal=self.cache == self.own_cache)
        if self.writable:
            self.database.around_writing = self._soundness.writing

    def _migrate(self) -> None:
        ids = first_ids(self.database)
        if self.writable:
            self.database.back_up(backup_path(self.database))
        else:
            self._use_private_copy()
            if self.database.version == 1:  # its encoders have no files of their own yet
                self.encoder_folder = self._scratch
        migrate(self.database, ids, self.runs_folder, self.encoder_folder)

    def _relative_folder(self, folder: str) -> str:
        real = Path(folder).resolve()
        with suppress(ValueError):  # Windows has no relative path to another drive
            real = Path(os.path.relpath(real, self.folder))
        return "" if real == Path() else real.as_posix().rstrip("/") + "/"

    def _create(self) -> None:
        if self.folder.is_file():
            raise DtguiError(f"{self.folder} is a file. Name a folder for the project.")
        for name in _OWN_FOLDERS:
            if (self.folder / name).exists():  # dtgui deletes files in these
                raise DtguiError(
                    f"{self.folder} already holds “{name}”, a name that a project needs for its "
                    "own files. Choose another folder for the project."
                )
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DtguiError(
                f"Cannot make a project at {self.folder}: {error.strerror}."
            ) from error
        create_database(self.folder / DATABASE_NAME)

    def _take_lock(self) -> None:
        if not (can_write(self.folder) and can_write(self.folder / DATABASE_NAME)):
            raise ReadOnlyProject(f"{self.folder} is read-only.")
        # The system drops this lock with the process, so a crash leaves none behind.
        lock = filelock.FileLock(self.folder / _LOCK_NAME, thread_local=False)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise ReadOnlyProject(
                f"{self.name} is open elsewhere, in another dtgui window or command."
            ) from None
        except OSError as error:
            raise ReadOnlyProject(f"{self.folder} cannot be written: {error.strerror}.") from error
        self._lock = lock


# Telling the program that edits a project that others are reading it.


@contextmanager
def announced_as_reader(cache: Path) -> Iterator[None]:
    """Holds a lock of its own, which the system drops if the program dies."""
    path = cache / "readers" / uuid.uuid4().hex
    with ExitStack() as stack:
        with suppress(OSError):  # where no file can be made, none is being deleted
            stack.callback(_remove, path)
            stack.enter_context(filelock.FileLock(path, thread_local=False))
        yield


def being_read(cache: Path) -> bool:
    for path in (cache / "readers").glob("*"):
        try:
            with filelock.FileLock(path, timeout=0):
                _remove(path)
        except OSError:  # which a timeout is too
            return True
    return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()

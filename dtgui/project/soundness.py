"""Never reading a damaged database as a sound one, without checking a large one at every opening.

A seal in the cache holds the stamp of the file as dtgui last wrote or checked it. A small database
is sealed with a checksum when it is closed, which also shows damage that SQLite cannot see.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.project.database import Database
from dtgui.project.seal import file_stamp, read_seal, write_seal

CHECKSUMMED_BYTES = 64 * 10**6  # about 40,000 images; its checksum takes under 0.1 s
_WRITES = slice(24, 28)  # in SQLite's header: rises with every transaction, and not with damage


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
            connection.execute("SELECT 1 FROM sqlite_master").fetchall()
            content = connection.serialize()
        return ["checksum", content[_WRITES].hex(), f"{zlib.crc32(content):08x}"]

    def _is_untouched(self) -> bool:
        try:
            return file_stamp(self._file) == self._trusted
        except OSError:
            return False

    def _is_small(self) -> bool:
        return self._file.stat().st_size <= CHECKSUMMED_BYTES

"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dtgui.errors import DtguiError, cause_of

PARTIAL_SUFFIX = ".partial"
# Windows will not replace a file that is open. A virus scanner or an indexer soon lets go of it.
_SECONDS_BETWEEN_TRIES = (0.02, 0.1, 0.4) if sys.platform == "win32" else ()


@contextmanager
def replacing(path: Path, draft: str = "") -> Iterator[BinaryIO]:
    """Yield a stream whose content becomes `path` once the block ends without an error.

    A kill leaves a hidden draft behind. If the draft has a name, the next try takes it away.
    """
    partial = path.with_name(f".{draft or uuid.uuid4().hex[:12]}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        # Only after closing: Windows refuses to rename an open file.
        _replace(partial, path)
        _sync_folder(path.parent)
    except OSError as error:
        raise DtguiError(f"Cannot write {path}: {cause_of(error)}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _replace(partial: Path, path: Path) -> None:
    for seconds in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(seconds)
    try:
        partial.replace(path)
    except PermissionError as error:
        if not (_SECONDS_BETWEEN_TRIES and path.is_file()):
            raise
        # Windows says only that access is denied.
        cause = "it is open in another program, such as Excel. Close it there, and try again"
        if not os.access(path, os.W_OK):
            cause = "it is read-only"
        raise PermissionError(error.errno, cause) from error


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, before the database is told of the file."""
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

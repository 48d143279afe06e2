"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dtgui.errors import DtguiError

PARTIAL_SUFFIX = ".partial"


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
        partial.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise DtguiError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut, before the database is told of the file."""
    with suppress(OSError):  # Windows cannot open a folder, and needs no such step
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

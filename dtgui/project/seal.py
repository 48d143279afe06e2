"""Noting that a file was sound, so that it is checked in full only when it may have changed."""

import time
from contextlib import suppress
from pathlib import Path

_WEEK = 7 * 24 * 3600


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

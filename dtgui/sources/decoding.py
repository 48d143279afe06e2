"""Turning a user's file into bytes or text."""

import stat
from pathlib import Path

import chardet

from dtgui.errors import DtguiError
from dtgui.sources import limits


class SourceError(DtguiError):
    """A source cannot be read. The message is the reason alone, without the path."""


def read_text(path: Path) -> str:
    """The content of a text file in any common encoding, with plain line ends."""
    try:
        return plain_line_ends(decode(read_bytes(path, limits.TEXT_BYTES)))
    except SourceError as error:
        raise DtguiError(f"Cannot read {path}: {error}.") from error


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise SourceError("not a file")
        if status.st_size > limit:
            raise SourceError(f"larger than the limit of {limit // limits.MB} MB")
        return path.read_bytes()
    except OSError as error:
        raise SourceError(system_reason(error)) from error


def decode(data: bytes) -> str:
    encoding = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,  # the first accent may come on the last line
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise SourceError("not a text file")
    return data.decode(encoding, errors="replace")


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def system_reason(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "the file is missing"
    return f"it cannot be read ({error.strerror or error})"

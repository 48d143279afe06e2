"""Turning a user's file into bytes or text."""

import locale
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from dtgui.errors import Cancelled, DtguiError
from dtgui.sources import limits

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\ufeff]")
_UNICODE: tuple[str, ...] = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_USUAL = (*_UNICODE, "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874")
_USUAL += ("gb18030", "big5hkscs", "cp932", "cp949")
# A few accents cannot tell these from cp1252, so each counts only on a system that uses it.
_USUAL += tuple({"cp1250", "cp1254", "cp1257", "cp1258"} & {locale.getencoding()})


class SourceError(DtguiError):
    """A source cannot be read. The message is the reason alone, without the path."""


def read_text(path: Path) -> str:
    """The content of a text file in any common encoding, with plain line ends."""
    try:
        return plain_line_ends(decode(read_bytes(path, limits.TEXT_BYTES)))
    except SourceError as error:
        raise DtguiError(f"Cannot read {path}: {error}.") from error


def read_bytes(path: Path, limit: int) -> bytes:
    file_size(path, limit)
    try:
        return path.read_bytes()
    except OSError as error:
        raise SourceError(system_reason(error)) from error


def file_size(path: Path, limit: int | None = None) -> int:
    """The size of a file that is fit to be opened."""
    try:
        status = path.stat()
    except OSError as error:
        raise SourceError(system_reason(error)) from error
    if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
        raise SourceError("not a file")
    if limit is not None and status.st_size > limit:
        raise SourceError(f"larger than the limit of {limit // limits.MB} MB")
    return status.st_size


@contextmanager
def damage_as(reason: str) -> Iterator[None]:
    """Around a library's parser, which raises all kinds of errors on a damaged file."""
    try:
        yield
    except (DtguiError, Cancelled, MemoryError):
        raise
    except PermissionError as error:
        raise SourceError(system_reason(error)) from error
    except Exception as error:
        raise SourceError(reason) from error


def decode(data: bytes, declared: str | None = None) -> str:
    """A declared encoding gives way to Unicode only, as when an editor saved the file again."""
    encoding = chardet.detect(
        data,
        include_encodings=(*_UNICODE, declared) if declared else _USUAL,
        no_match_encoding=declared or "cp1252",
        max_bytes=len(data) + 1,  # the first accent may come on the last line
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise SourceError("not a text file")
    return data.decode(encoding, errors="replace")


def decode_names(names: list[bytes]) -> list[str]:
    """File names in one unknown encoding, which may be a DOS code page."""
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.DOS
    encoding = chardet.detect(b"\n".join(names), encoding_era=era)["encoding"]
    return [name.decode(encoding or "cp437", errors="replace") for name in names]


def tidy(text: str) -> str:
    """The same words in one spelling: composed accents, plain spaces, no control codes."""
    text = _CONTROL.sub("", plain_line_ends(text)).replace("\xa0", " ")
    return "\n".join(map(str.rstrip, unicodedata.normalize("NFC", text).split("\n"))).strip()


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def system_reason(error: OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return "the file is missing"
    return f"it cannot be read ({error.strerror or error})"

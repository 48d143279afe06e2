"""Turning a user's file into bytes or text."""

import codecs
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from dtgui.errors import Cancelled, DtguiError, cause_of
from dtgui.long_paths import is_out_of_reach, reachable
from dtgui.sources import limits

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1b\ufeff]")
_UNICODE = re.compile(r"ascii|utf-(8|16|32).*")
_SAMPLE_LENGTH = 160
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")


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
        return reachable(path).read_bytes()
    except OSError as error:
        raise SourceError(system_reason(error)) from error


def file_size(path: Path, limit: int | None = None) -> int:
    """The size of a file that is fit to be opened."""
    try:
        status = reachable(path).stat()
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
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise SourceError(reason) from error


def decode(data: bytes) -> str:
    """For text that the user sees at once. A reader calls `Reading.decode`, which reports."""
    if not (encoding := guess_encoding(data)):
        raise SourceError("not a text file")
    return data.decode(encoding, errors="replace")


def guess_encoding(data: bytes) -> str:
    """Empty if it does not look like text. All is read, as the first accent may come last."""
    return chardet.detect(data, max_bytes=len(data) + 1, compat_names=False)["encoding"] or ""


def is_unicode(encoding: str) -> bool:
    return _UNICODE.fullmatch(encoding) is not None


def known_encoding(name: str) -> str:
    """Python's name for an encoding that the user typed."""
    try:
        b"\xff".decode(name, errors="replace")  # fails for base64 and its like too
    except (LookupError, ValueError) as error:
        raise DtguiError(
            f"There is no encoding called “{name}”. Examples: utf-8, cp1250, shift_jis."
        ) from error
    return codecs.lookup(name).name


def sample_of(text: str) -> str:
    """The first line that another encoding would show differently."""
    at = match.start() if (match := _BEYOND_ASCII.search(text)) else 0
    before = text[max(at - _SAMPLE_LENGTH // 2, 0) : at].rpartition("\n")[2]
    return tidy(before + text[at : at + _SAMPLE_LENGTH - len(before)]).partition("\n")[0]


def tidy(text: str) -> str:
    """The same words in one spelling: composed accents, plain spaces, no control codes."""
    text = _CONTROL.sub("", plain_line_ends(text)).replace("\xa0", " ")
    return "\n".join(map(str.rstrip, unicodedata.normalize("NFC", text).split("\n"))).strip()


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def system_reason(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and not is_out_of_reach(error.filename):
        return "the file is missing"
    return f"it cannot be read ({cause_of(error)})"

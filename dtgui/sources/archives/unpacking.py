"""Writing an archive's members into one folder, and nowhere else."""

import errno
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from dtgui.errors import cause_of
from dtgui.imaging.decode import MAX_FILE_BYTES
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.reading import Allowance, Reading
from dtgui.sources.storing import cannot_write, portable_name
from dtgui.sources.walking import is_hidden

CHUNK_BYTES = limits.MB
_DRIVE = re.compile(r"^[A-Za-z]:(?=[/\\])")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    size: int
    chunks: Callable[[], Iterable[bytes]]  # raises SourceError if this member is unreadable


def allowance_for(archive_size: int) -> Allowance:
    size = max(limits.ARCHIVE_FLOOR_BYTES, limits.ARCHIVE_RATIO * archive_size)
    return Allowance(size, limits.ARCHIVE_MEMBERS)


def spend(allowance: Allowance, size: int, members: int) -> None:
    allowance.size -= size
    allowance.members -= members
    if allowance.members < 0:
        raise SourceError(f"it holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files")
    if allowance.size < 0:
        raise SourceError(
            f"it unpacks to more than the limit ({limits.ARCHIVE_RATIO} times its size, or"
            f" {limits.ARCHIVE_FLOOR_BYTES // limits.GB} GB); unpack it yourself if you trust it"
        )


def unpack(members: Iterable[Member], folder: Path, reading: Reading) -> None:
    """Write the members and add them to `reading.files`."""
    for member in members:
        reading.pace.tick()
        parts = re.split(r"[/\\]", _DRIVE.sub("", member.name))
        parts = [part for part in parts if part not in ("", ".")]
        try:
            if ".." in parts:
                raise SourceError("its path leads out of the archive")
            if len(parts) > limits.FOLDER_DEPTH:
                raise SourceError(f"deeper than the limit of {limits.FOLDER_DEPTH} folders")
            if member.size > MAX_FILE_BYTES:
                raise SourceError(f"larger than the limit of {MAX_FILE_BYTES // limits.GB} GB")
            if parts and not any(map(is_hidden, parts)):
                path = folder.joinpath(*map(portable_name, parts))
                _write(member, path, reading)
                reading.files[path] = None
        except SourceError as error:
            reading.skip(member.name, str(error), folder)


def _write(member: Member, path: Path, reading: Reading) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as stream:
            for chunk in member.chunks():
                reading.pace.tick()
                stream.write(chunk)
    except SourceError:
        path.unlink()
        raise
    except FileExistsError as error:
        raise SourceError("the archive holds this name twice") from error
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise cannot_write(reading.unpack_folder, error) from error
        raise SourceError(f"it cannot be unpacked ({cause_of(error)})") from error

"""Zip archives."""

import stat
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from dtgui.sources.archives.contents import read_archive
from dtgui.sources.archives.unpacking import CHUNK_BYTES, Member, spend
from dtgui.sources.decoding import SourceError, damage_as, decode_names
from dtgui.sources.reading import Allowance, Reading
from dtgui.sources.record import Record

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800


def read_zip(path: Path, reading: Reading) -> Iterator[Record]:
    return read_archive(path, _members, reading)


def _members(path: Path, allowance: Allowance) -> Generator[Member, None, None]:
    with damage_as("not a zip archive, or an incomplete one"):
        archive = ZipFile(path)
    with archive:
        entries = [entry for entry in archive.infolist() if _is_file(entry)]
        if any(entry.flag_bits & _ENCRYPTED for entry in entries):
            raise SourceError("it has a password; unpack it first")
        # zipfile never gives more than a member's declared size, so the sum is binding.
        spend(allowance, sum(entry.file_size for entry in entries), len(entries))
        names = _legacy_names(entries)
        for entry in entries:
            name = names.get(entry.filename, entry.filename)
            yield Member(name, entry.file_size, partial(_chunks, archive, entry))


def _is_file(entry: ZipInfo) -> bool:
    return not entry.filename.endswith(("/", "\\")) and not stat.S_ISLNK(entry.external_attr >> 16)


def _legacy_names(entries: list[ZipInfo]) -> dict[str, str]:
    """Windows and macOS write names in their own encoding, which zipfile takes for cp437."""
    unmarked = (entry.filename for entry in entries if not entry.flag_bits & _UTF8_NAME)
    names = [name for name in unmarked if not name.isascii()]
    return dict(
        zip(names, decode_names([name.encode("cp437", "replace") for name in names]), strict=True)
    )


def _chunks(archive: ZipFile, entry: ZipInfo) -> Iterator[bytes]:
    # zipfile expands the rarer methods without a bound on memory.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise SourceError("it is packed by an unusual method; unpack the archive first")
    with damage_as("it is damaged in the archive"), archive.open(entry) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk

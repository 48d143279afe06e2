"""Zip archives."""

import stat
import struct
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo
from zlib import crc32

from dtgui.long_paths import reachable
from dtgui.sources.archives.contents import read_archive
from dtgui.sources.archives.unpacking import CHUNK_BYTES, Member, spend
from dtgui.sources.decoding import SourceError, damage_as
from dtgui.sources.reading import Allowance, Reading
from dtgui.sources.record import Record

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_UNICODE_PATH = 0x7075


def read_zip(path: Path, reading: Reading) -> Iterator[Record]:
    return read_archive(path, partial(_members, reading), reading)


def _members(reading: Reading, path: Path, allowance: Allowance) -> Generator[Member, None, None]:
    with damage_as("not a zip archive, or an incomplete one"):
        archive = ZipFile(reachable(path))
    with archive:
        entries = file_entries(archive)
        # zipfile never gives more than a member's declared size, so the sum is binding.
        spend(allowance, sum(entry.file_size for entry in entries), len(entries))
        for entry, name in zip(entries, _names(entries, path, reading), strict=True):
            yield Member(name, entry.file_size, partial(member_chunks, archive, entry))


def file_entries(archive: ZipFile) -> list[ZipInfo]:
    entries = [entry for entry in archive.infolist() if _is_file(entry)]
    if any(entry.flag_bits & _ENCRYPTED for entry in entries):
        raise SourceError("it has a password; unpack it first")
    return entries


def _is_file(entry: ZipInfo) -> bool:
    return not entry.filename.endswith(("/", "\\")) and not stat.S_ISLNK(entry.external_attr >> 16)


def _names(entries: list[ZipInfo], path: Path, reading: Reading) -> list[str]:
    """Windows and macOS write names in their own encoding, which zipfile takes for cp437."""
    names = [_stated_name(entry) for entry in entries]
    if unstated := [index for index, name in enumerate(names) if name is None]:
        # Decoded together, as one name is too short to tell its encoding.
        lines = (_raw_name(entries[index]).replace(b"\n", b"_") for index in unstated)
        decoded = reading.decode(b"\n".join(lines), path).split("\n")
        for index, name in zip(unstated, decoded, strict=False):
            names[index] = name
    return [name or entry.filename for name, entry in zip(names, entries, strict=True)]


def _stated_name(entry: ZipInfo) -> str | None:
    """The name, if the archive leaves no doubt about it."""
    if entry.flag_bits & _UTF8_NAME:
        return entry.filename
    # 7-Zip and WinRAR repeat it in UTF-8, after a version and the checksum of the old name.
    valid = b"\1" + crc32(_raw_name(entry)).to_bytes(4, "little")
    extra, at = entry.extra, 0
    while at + 4 <= len(extra):
        kind, size = struct.unpack_from("<HH", extra, at)
        field = extra[at + 4 : at + 4 + size]
        if kind == _UNICODE_PATH and field.startswith(valid) and field != valid:
            return field.removeprefix(valid).decode(errors="replace")
        at += 4 + size
    return entry.filename if entry.filename.isascii() else None


def _raw_name(entry: ZipInfo) -> bytes:
    # Not `filename`: since Python 3.12 it may come from the Unicode path field, and on Windows
    # its backslashes, which can be half of a Japanese letter, are replaced.
    return entry.orig_filename.encode("cp437")


def member_chunks(archive: ZipFile, entry: ZipInfo) -> Iterator[bytes]:
    # zipfile expands the rarer methods without a bound on memory.
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise SourceError("it is packed by an unusual method; unpack the archive first")
    with damage_as("it is damaged in the archive"), archive.open(entry) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            yield chunk

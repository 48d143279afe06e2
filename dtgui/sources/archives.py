"""Zip and tar archives, each read as the folder that it holds."""

import errno
import hashlib
import os
import re
import shutil
import stat
import struct
import tarfile
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo
from zlib import crc32

from dtgui.errors import cause_of
from dtgui.imaging.decode import MAX_FILE_BYTES
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.finding import FileFinder, walk
from dtgui.sources.program_files import is_hidden
from dtgui.sources.reading import Allowance, Reading, Unpacked
from dtgui.sources.record import Record, Skipped
from dtgui.sources.storing import cannot_write, make_folder, portable_name, store_file

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_UNICODE_PATH = 0x7075

_CUT_SHORT = "the archive is damaged or incomplete here"
_EXTENDED_HEADERS = (b"x", b"g", b"X", b"L", b"K")

CHUNK_BYTES = limits.MB
_DRIVE = re.compile(r"^[A-Za-z]:(?=[/\\])")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def read_zip(path: Path, reading: Reading) -> Iterator[Record]:
    return read_archive(path, partial(_zip_members, reading), reading)


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    size: int
    chunks: Callable[[], Iterable[bytes]]  # raises SourceError if this member is unreadable


def _zip_members(
    reading: Reading, path: Path, allowance: Allowance
) -> Generator[Member, None, None]:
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


# Tar archives, compressed or not, such as WebDataset's shards.


class _Entry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads an extended header into memory, whatever size it claims.
        if self.size < 0 or (self.type in _EXTENDED_HEADERS and self.size > limits.TEXT_BYTES):
            raise ValueError("a header of an impossible size")
        return super()._proc_member(archive)  # type: ignore[misc]


def read_tar(path: Path, reading: Reading) -> Iterator[Record]:
    return read_archive(path, _tar_members, reading)


def _tar_members(path: Path, allowance: Allowance) -> Generator[Member, None, None]:
    with damage_as("not a tar archive, or an incomplete one"):
        archive = tarfile.open(reachable(path), tarinfo=_Entry, encoding="utf-8")  # noqa: SIM115
    with archive:
        while True:
            try:
                with damage_as(_CUT_SHORT):
                    entry = archive.next()
            except SourceError:  # a broken download still gives what came before the break
                yield Member(path.name, 0, partial(_refused, _CUT_SHORT))
                return
            if entry is None:
                return
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            spend(allowance, max(entry.size, 0) + entry.offset_data - entry.offset, 1)
            if entry.isfile():
                yield Member(entry.name, entry.size, partial(_chunks, archive, entry))
            elif entry.islnk() or entry.issym():
                yield Member(entry.name, 0, partial(_refused, "it is a link, not a file"))


def _chunks(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    with damage_as(_CUT_SHORT):
        stream = archive.extractfile(entry)
        while stream and (chunk := stream.read(CHUNK_BYTES)):
            yield chunk


def _refused(reason: str) -> Iterator[bytes]:
    raise SourceError(reason)


# Reading an archive as the folder that it holds.


# Lists an archive's files, and spends the allowance on each before it is unpacked.
Lister = Callable[[Path, Allowance], Generator[Member, None, None]]


def read_archive(path: Path, members: Lister, outer: Reading) -> Iterator[Record]:
    depth = outer.archive.depth + 1 if outer.archive else 1
    if depth > limits.ARCHIVE_DEPTH:
        raise SourceError(f"deeper than the limit of {limits.ARCHIVE_DEPTH} nested archives")
    size = file_size(path)
    allowance = outer.archive.allowance if outer.archive else allowance_for(size)
    with _scratch_folder(path, outer) as folder:
        inner = Reading(
            outer.options,
            outer.unpack_folder,
            outer.pace,
            FileFinder(outer.pace.tick, fence=folder),
            outer.read_all,
            outer.helper,
            outer.remembered,
            Unpacked(folder, outer.shown(path), depth, allowance),
            roots={folder},
            tables=outer.tables,
            encodings=outer.encodings,
            origins=outer.origins,
        )
        with closing(members(path, allowance)) as listed:
            unpack(listed, folder, inner)
        records = outer.read_all(inner)
        outer.skipped += (
            Skipped(one.name, one.reason, path, one.unread and path) for one in inner.skipped
        )
        if not records and not inner.skipped and not inner.files:
            raise SourceError("the archive is empty")
        yield from _with_stored_images(records, path, folder, inner)
        for file in inner.files:  # one by one, as removing the folder at once reports no progress
            outer.pace.tick()
            file.unlink(missing_ok=True)


def _with_stored_images(
    records: list[Record], archive: Path, folder: Path, inner: Reading
) -> Iterator[Record]:
    """The records with their images moved out of the scratch folder."""
    places: dict[Path | None, Path] = {}
    for record in records:
        inner.pace.tick()
        image = record.image
        if image and image not in places and image.is_relative_to(folder):
            member = image.relative_to(folder)
            places[image] = store_file(image, archive.name, member, inner.unpack_folder)
            inner.origins[places[image]] = inner.shown(image)
        yield replace(record, image=places.get(image, image), source=archive)


@contextmanager
def _scratch_folder(archive: Path, reading: Reading) -> Iterator[Path]:
    # Named after the archive, so that the next import clears what a killed one left.
    key = hashlib.sha256(os.fsencode(archive)).hexdigest()[:12]
    folder = reading.unpack_folder / f".unpacking-{key}"
    shutil.rmtree(folder, ignore_errors=True)
    make_folder(folder)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


# Writing an archive's members into one folder, and nowhere else.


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
    """Write the members, and add the user's own to `reading.files`."""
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
            reading.fail(member.name, str(error), folder)
    users = {parent / name for parent, names in walk(folder, reading.pace.tick) for name in names}
    for path in reading.files.keys() - users:
        del reading.files[path]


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

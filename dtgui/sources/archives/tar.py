"""Tar archives, compressed or not, such as WebDataset's shards."""

import tarfile
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.archives.contents import read_archive
from dtgui.sources.archives.unpacking import CHUNK_BYTES, Member, spend
from dtgui.sources.decoding import SourceError, damage_as
from dtgui.sources.reading import Allowance, Reading
from dtgui.sources.record import Record

_CUT_SHORT = "the archive is damaged or incomplete here"
_EXTENDED_HEADERS = (b"x", b"g", b"X", b"L", b"K")


class _Entry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        # tarfile reads an extended header into memory, whatever size it claims.
        if self.size < 0 or (self.type in _EXTENDED_HEADERS and self.size > limits.TEXT_BYTES):
            raise ValueError("a header of an impossible size")
        return super()._proc_member(archive)  # type: ignore[misc]


def read_tar(path: Path, reading: Reading) -> Iterator[Record]:
    return read_archive(path, _members, reading)


def _members(path: Path, allowance: Allowance) -> Generator[Member, None, None]:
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

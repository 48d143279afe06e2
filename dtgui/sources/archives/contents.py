"""Reading an archive as the folder that it holds."""

import hashlib
import os
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.archives.unpacking import Member, allowance_for, unpack
from dtgui.sources.decoding import SourceError, file_size
from dtgui.sources.finding import FileFinder
from dtgui.sources.reading import Allowance, Reading, Unpacked
from dtgui.sources.record import Record, Skipped
from dtgui.sources.storing import make_folder, store_file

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
            Unpacked(folder, outer.shown(path), depth, allowance),
            roots={folder},
            tables=outer.tables,
            encodings=outer.encodings,
            origins=outer.origins,
        )
        with closing(members(path, allowance)) as listed:
            unpack(listed, folder, inner)
        records = outer.read_all(inner)
        outer.skipped += (Skipped(skip.name, skip.reason, path) for skip in inner.skipped)
        if not records and not inner.skipped and not inner.files:
            raise SourceError("the archive is empty")
        yield from _kept(records, path, folder, inner)
        for file in inner.files:  # one by one, as removing the folder at once reports no progress
            outer.pace.tick()
            file.unlink(missing_ok=True)


def _kept(records: list[Record], archive: Path, folder: Path, inner: Reading) -> Iterator[Record]:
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

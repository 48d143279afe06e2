"""The reader of each kind of document, and what they all do.

A document gives its pictures and nothing else. Its library is loaded when it is first needed, and
in the helper process if it may crash or hang. What it said is kept until the file changes.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.isolation import HelperCrashed, HelperHangs, call_by_name
from dtgui.long_paths import reachable
from dtgui.progress import Step
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, file_size
from dtgui.sources.reading import Reader, Reading
from dtgui.sources.record import Place, Record, Remembered, Skipped

CRAWL_SUFFIXES = (".warc", ".warc.gz", ".wacz")
OFTEN = 4  # a picture that is shown so often may be a logo or an ornament

_RULES_VERSION = 4  # raise it when the readers change, so that documents are read again
_MANY_PAGES = 30  # a document with as many shows its own progress


def document_reader(name: str) -> Reader:
    """`name` is that of a reader in this package, such as `packages:read_epub`."""

    def read(path: Path, reading: Reading) -> list[Record]:
        if not file_size(path):
            raise SourceError("the file is empty")
        notes = _Notes(path, reading, reading.remembered) if reading.remembered else None
        if not notes or (records := notes.recall()) is None:
            before = len(reading.skipped)
            try:
                records = list(resolve_name(f"{__package__}.{name}")(path, reading))
            finally:
                reading.pace.within = None
            reading.skipped[before:] = (
                one if one.name == path.name else replace(one, name=f"{path.name}, {one.name}")
                for one in reading.skipped[before:]
            )
            if notes:
                notes.write(records, reading.skipped[before:])
        if not records:
            reading.pass_over(path, "it holds no picture that dtgui can use")
        document = reading.name_of(path)
        places = ((one.place or Place())._replace(document=document) for one in records)
        return [
            replace(one, place=place, columns=place.cells())
            for one, place in zip(records, places, strict=True)
        ]

    return read


def read_pdf(path: Path, reading: Reading) -> Iterable[Record]:
    file_size(path, limits.PDF_BYTES)
    records, skipped = in_helper(
        f"{__package__}.pdf:cut_figures", path, reading, reading.unpack_folder
    )
    reading.skipped += skipped
    return records


def in_helper(name: str, path: Path, reading: Reading, *arguments: object) -> Any:
    """Call `module:function` with the path, the arguments and a progress callback."""
    try:
        return reading.helper.call(
            call_by_name, (name, path, *arguments), page_progress(path, reading)
        )
    except HelperCrashed as error:
        raise SourceError("the library that reads it crashed; it may be damaged") from error
    except HelperHangs as error:
        raise SourceError(
            f"it takes longer than the limit of {limits.STALL_SECONDS} seconds for one page"
        ) from error


def page_progress(path: Path, reading: Reading) -> Callable[[Step], None]:
    def report(step: Step) -> None:
        if step.total >= _MANY_PAGES:
            reading.pace.within = replace(step, subject=path.name)
        reading.pace.tick()

    return report


def has_changed(path: Path, notes: Path) -> bool:
    """Whether a document has another size than when it was last read. Copying changes its times."""
    with suppress(OSError, ValueError, SourceError):
        return json.loads(_notes_file(path, notes).read_bytes())[0][0] != file_size(path)
    return False


def _notes_file(path: Path, folder: Path) -> Path:
    return folder / f"{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]}.json"


class _Notes:
    """What a document said when it was last read. They hold while its pictures are at hand."""

    def __init__(self, path: Path, reading: Reading, folders: Remembered) -> None:
        self._path, self._reading, self._pictures = path, reading, folders.pictures
        self._file = _notes_file(reading.shown(path), folders.notes)
        status = reachable(path).stat()
        version: list[object] = [status.st_mtime_ns, status.st_ctime_ns]
        if reading.archive:  # it was just unpacked, so its times say nothing
            with path.open("rb") as stream:
                version = [hashlib.file_digest(stream, "sha256").hexdigest()]
        self._stamp = [status.st_size, *version, _RULES_VERSION, reading.options.encoding]

    def recall(self) -> list[Record] | None:
        with suppress(OSError, ValueError):
            stamp, rows, skipped = json.loads(self._file.read_bytes())
            if stamp == self._stamp and all((self._pictures / row[0]).exists() for row in rows):
                for name, reason, unread in skipped:
                    (self._reading.fail if unread else self._reading.skip)(name, reason, self._path)
                return [self._record(*row) for row in rows]
        return None

    def write(self, records: list[Record], skipped: list[Skipped]) -> None:
        unpacked = self._reading.unpack_folder
        rows = [
            (
                one.image.relative_to(unpacked).as_posix(),
                one.text,
                one.page,
                one.shares_page_text,
                one.shared_words,
                (one.place or Place()).as_json(),
            )
            for one in records
            if one.image
        ]
        reasons = [(one.name, one.reason, bool(one.unread)) for one in skipped]
        with suppress(OSError, DtguiError):  # it is then read again
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._file) as stream:
                stream.write(json.dumps([self._stamp, rows, reasons]).encode())

    def _record(
        self, image: str, text: str, page: str, shares_page_text: bool, words: str, place: str
    ) -> Record:
        return Record(
            self._pictures / image,
            self._path,
            text,
            page=page,
            shares_page_text=shares_page_text,
            shared_words=words,
            place=Place.from_json(place),
        )

"""SingleFile's self-extracting pages: a zip archive inside an HTML file."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile, ZipInfo, is_zipfile

from dtgui.sources import limits
from dtgui.sources.archives.zip import file_entries, member_chunks
from dtgui.sources.decoding import SourceError, damage_as
from dtgui.sources.pages.files import TOO_MANY_PARTS, PackedFile, PageFiles
from dtgui.sources.pages.page import read_markup
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_DAMAGED = "a self-extracting page that is damaged or incomplete"
_MEMBER_START = b"PK\3\4"


def is_zipped_page(data: bytes) -> bool:
    return _MEMBER_START in data and (b"data-sfz" in data[:2_000] or is_zipfile(BytesIO(data)))


def read_zipped_page(data: bytes, path: Path, reading: Reading) -> Iterator[Record]:
    with damage_as(_DAMAGED):
        archive = ZipFile(BytesIO(data))
    entries = file_entries(archive)
    if len(entries) > limits.PAGE_PARTS:
        raise SourceError(TOO_MANY_PARTS)
    if sum(entry.file_size for entry in entries) > limits.PAGE_BYTES:
        raise SourceError(
            f"it unpacks to more than the limit of {limits.PAGE_BYTES // limits.MB} MB"
        )

    def content(entry: ZipInfo) -> bytes:
        return b"".join(member_chunks(archive, entry))

    packed = {one.filename: PackedFile(one.filename, partial(content, one)) for one in entries}
    pages = [name for name in packed if name.rpartition("/")[2] == "index.html"]
    if not pages:
        raise SourceError(_DAMAGED)
    files = PageFiles(path, reading, packed)
    return read_markup(files.packed_markup(packed[min(pages, key=len)]), files)

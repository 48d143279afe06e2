"""Pages as browsers save them: HTML, MHTML, web archives and SingleFile's zips."""

import codecs
import mmap
import plistlib
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect
from email.feedparser import BytesFeedParser
from email.message import Message
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, cast
from zipfile import ZipFile, ZipInfo, is_zipfile

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.archives import file_entries, member_chunks
from dtgui.sources.decoding import SourceError, damage_as, file_size, read_bytes
from dtgui.sources.pages.document import joined
from dtgui.sources.pages.page import TOO_MANY_PARTS, PackedFile, PageFiles, read_markup
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

# Its example queries are held-out images, each beside its text and categories.
_OWN_REPORT = b"<footer>Written by dtgui "

_CHUNK_BYTES = 64 * 1024
_DAMAGED = "not an MHTML page, or a damaged one"

_DAMAGED_ZIP = "a self-extracting page that is damaged or incomplete"
_MEMBER_START = b"PK\3\4"


def read_html(path: Path, reading: Reading) -> Iterator[Record]:
    data = read_bytes(path, limits.PAGE_BYTES)
    if _OWN_REPORT in data[-200:]:
        raise SourceError("it is a report that dtgui wrote")
    if path.name == "archive_browser.html" and reading.root_of(path):
        raise SourceError("it is Google Takeout's list of the files")
    if is_zipped_page(data):
        return read_zipped_page(data, path, reading)
    files = PageFiles(path, reading)
    return read_markup(files.markup(data), files)


# Pages saved as one file, in which each image is a part of a MIME message.


def read_mhtml(path: Path, reading: Reading) -> Iterator[Record]:
    with damage_as(_DAMAGED):
        message = _parse(read_bytes(path, limits.PAGE_BYTES), reading)
        parts = {part: _packed(part) for part in message.walk() if not part.is_multipart()}
        pages = [part for part in parts if "html" in part.get_content_subtype()]
        if not pages:
            raise SourceError(_DAMAGED)
        # The other pages are frames. The first is the main one, unless the message names another.
        start = message.get_param("start")
        page = parts[next((one for one in pages if _header(one, "Content-ID") == start), pages[0])]
        packed = {key: parts[part] for part in parts for key in _addresses(part, page.address)}
    if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects):
        reading.fail(path.name, "the page is incomplete; its start was read", path)
    files = PageFiles(path, reading, packed)
    return read_markup(files.packed_markup(page), files)


def _parse(data: bytes, reading: Reading) -> Message:
    # The parser's cost follows the lines and the parts, not the bytes.
    if max(data.count(b"\n"), data.count(b"\r")) > limits.MHTML_LINES:
        raise SourceError(f"it has more than the limit of {limits.MHTML_LINES:,} lines")
    if data.count(b"\n--") > limits.PAGE_PARTS:
        raise SourceError(TOO_MANY_PARTS)
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    parser = BytesFeedParser()
    for start in range(0, len(data), _CHUNK_BYTES):
        reading.pace.tick()
        parser.feed(data[start : start + _CHUNK_BYTES])
    return parser.close()


def _packed(part: Message) -> PackedFile:
    address = _header(part, "Content-Location")
    return PackedFile(address, partial(_content, part), part.get_content_charset())


def _addresses(part: Message, here: str) -> Iterator[str]:
    if location := _header(part, "Content-Location"):
        yield from (location, joined(here, location))
    if identity := _header(part, "Content-ID"):
        yield "cid:" + identity.strip("<>")


def _header(part: Message, name: str) -> str:
    raw = next((value for key, value in part.raw_items() if key.lower() == name.lower()), "")
    unfolded = re.sub(r"[\r\n]+\s*", "", raw).strip()
    return unfolded.encode(errors="surrogateescape").decode(errors="replace")


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


# Safari's web archives: a property list of the page, its files and its frames.


def read_webarchive(path: Path, reading: Reading) -> Iterator[Record]:
    file_size(path, limits.PAGE_BYTES)
    with (
        damage_as("not a Safari web archive, or a damaged one"),
        reachable(path).open("rb") as stream,
        # A damaged archive may claim any size. A file would allocate that much to read it.
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
    ):
        archive = plistlib.load(cast(BinaryIO, mapped))
        kind = archive["WebMainResource"].get("WebResourceMIMEType", "text/html")
        if "html" not in kind:
            raise SourceError(f"it holds no page, but a file of type {kind:.50}")
        page = _archived(archive["WebMainResource"])
        packed = {file.address: file for file in map(_archived, _resources(archive))}
    files = PageFiles(path, reading, packed | {page.address: page})
    return read_markup(files.packed_markup(page), files)


def _resources(archive: dict[str, Any]) -> list[dict[str, Any]]:
    """Each frame is an archive of its own, and may hold more frames."""
    resources, archives = [], [archive]
    while archives:
        archive = archives.pop()
        resources += [archive["WebMainResource"], *archive.get("WebSubresources", ())]
        archives += archive.get("WebSubframeArchives", ())
        if len(resources) + len(archives) > limits.PAGE_PARTS:
            raise SourceError(TOO_MANY_PARTS)
    return resources


def _archived(resource: dict[str, Any]) -> PackedFile:
    data = b"" + resource.get("WebResourceData", b"")  # fails here if it is not bytes
    charset = str(resource.get("WebResourceTextEncodingName", ""))
    return PackedFile(str(resource.get("WebResourceURL", "")), lambda: data, charset)


# SingleFile's self-extracting pages: a zip archive inside an HTML file.


def is_zipped_page(data: bytes) -> bool:
    return _MEMBER_START in data and (b"data-sfz" in data[:2_000] or is_zipfile(BytesIO(data)))


def read_zipped_page(data: bytes, path: Path, reading: Reading) -> Iterator[Record]:
    with damage_as(_DAMAGED_ZIP):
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
        raise SourceError(_DAMAGED_ZIP)
    files = PageFiles(path, reading, packed)
    return read_markup(files.packed_markup(packed[min(pages, key=len)]), files)

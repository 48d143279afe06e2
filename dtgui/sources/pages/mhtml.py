"""Pages saved as one file, in which each image is a part of a MIME message."""

import codecs
import re
from collections.abc import Iterator
from email.feedparser import BytesFeedParser
from email.message import Message
from functools import partial
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, read_bytes
from dtgui.sources.pages.files import TOO_MANY_PARTS, PackedFile, PageFiles
from dtgui.sources.pages.markup.addresses import joined
from dtgui.sources.pages.page import read_markup
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_CHUNK_BYTES = 64 * 1024
_DAMAGED = "not an MHTML page, or a damaged one"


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

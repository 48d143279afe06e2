"""Pages saved as one file, in which each image is a part of a MIME message."""

import codecs
import re
from collections.abc import Iterator
from email.feedparser import BytesFeedParser
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urljoin

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, read_bytes
from dtgui.sources.finding import is_remote
from dtgui.sources.pages.markup.charset import decode_page
from dtgui.sources.pages.markup.parsing import parse_page
from dtgui.sources.pages.page import read_page
from dtgui.sources.pages.pictures.locating import Found, locate_on_disk, measured
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_CHUNK_BYTES = 64 * 1024
_DAMAGED = "not an MHTML page, or a damaged one"


def read_mhtml(path: Path, reading: Reading) -> Iterator[Record]:
    with damage_as(_DAMAGED):
        parts = _parts(read_bytes(path, limits.PAGE_BYTES), reading)
        page = next((part for part in parts if "html" in part.get_content_subtype()), None)
        if page is None:
            raise SourceError(_DAMAGED)
        markup = decode_page(_content(page), path, reading, page.get_content_charset())
        here = _header(page, "Content-Location")
        by_address = {unquote(key): part for part in parts for key in _addresses(part, here)}

    def locate(address: str, base: str) -> Found | str:
        whole = _joined(_joined(here, base), address)
        part = by_address.get(unquote(address), by_address.get(unquote(whole)))
        if part is None:
            return locate_on_disk(path, reading, whole if is_remote(whole) else address, "")
        name = re.split("[?#]", _header(part, "Content-Location"))[0].rpartition("/")[2]
        return measured(_content(part), unquote(name))

    return read_page(parse_page(markup, reading.pace.tick), path, reading, locate)


def _parts(data: bytes, reading: Reading) -> list[Message]:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    parser = BytesFeedParser()
    for start in range(0, len(data), _CHUNK_BYTES):
        reading.pace.tick()
        parser.feed(data[start : start + _CHUNK_BYTES])
    return [part for part in parser.close().walk() if not part.is_multipart()]


def _addresses(part: Message, here: str) -> Iterator[str]:
    if location := _header(part, "Content-Location"):
        yield from (location, _joined(here, location))
    if identity := _header(part, "Content-ID"):
        yield "cid:" + identity.strip("<>")


def _header(part: Message, name: str) -> str:
    raw = next((value for key, value in part.raw_items() if key.lower() == name.lower()), "")
    unfolded = re.sub(r"[\r\n]+\s*", "", raw).strip()
    return unfolded.encode(errors="surrogateescape").decode(errors="replace")


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _joined(base: str, address: str) -> str:
    try:
        return address if address.startswith("data:") else urljoin(base, address)
    except ValueError:
        return address

"""Web crawls, as WARC and WACZ files. A page's pictures are looked up in the crawl alone."""

import gzip
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from html import escape
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from w3lib.encoding import http_content_type_encoding
from warcio.archiveiterator import ArchiveIterator
from warcio.recordloader import ArcWarcRecord

from dtgui.long_paths import reachable
from dtgui.progress import Progress, Step
from dtgui.sources import limits
from dtgui.sources.archives import allowance_for, spend
from dtgui.sources.decoding import SourceError, damage_as, decode, file_size
from dtgui.sources.documents.readers import OFTEN, page_progress
from dtgui.sources.pages.document import InlineData, Markup, decode_page, joined
from dtgui.sources.pages.outline import Outline, PageImage, Passage
from dtgui.sources.pages.page import picture_records
from dtgui.sources.pages.parsing import parse_page
from dtgui.sources.pages.pictures import FoundPicture, measured
from dtgui.sources.reading import Reading
from dtgui.sources.record import Place, Record
from dtgui.sources.storing import make_folder

_DAMAGED = "not a web crawl, or a damaged one"
_ABSENT = "it is not in the crawl, and nothing is downloaded"
_WANTED = re.compile(r"(?i)image/|.*html|(application|binary)/octet-stream|$")
_MOST_REDIRECTS = 10


def read_crawl(path: Path, reading: Reading) -> list[Record]:
    records: list[Record] = []
    make_folder(reading.unpack_folder)
    progress = page_progress(path, reading)
    with TemporaryFile(dir=reading.unpack_folder) as spool:
        crawl = _Crawl(path, spool, partial(reading.decode, path=path), reading.pace.tick)
        if crawl.is_cut_short:
            reading.fail(path.name, "the crawl is damaged or incomplete; its start was read", path)
        for done, address in enumerate(crawl.pages):
            progress(Step("Reading pages", done, len(crawl.pages)))
            try:
                found = picture_records(crawl.outline(address), path, crawl.image, reading)
            except SourceError as error:
                reading.fail(address, str(error), path)
                continue
            records += (replace(one, place=Place(page=address)) for one in found)
    shown = Counter(record.image for record in records)
    most = max(OFTEN - 1, len({record.place for record in records}) / 2)  # or it is the site's own
    return [record for record in records if shown[record.image] <= most]


def plain_copy(path: Path, address: str, folder: Path, progress: Progress) -> str:
    """A page's words and pictures, as HTML that runs nothing and fetches nothing."""
    with TemporaryFile(dir=folder) as spool:
        crawl = _Crawl(path, spool, decode, partial(progress, Step("Reading the crawl")))
        if address not in crawl.pages:
            raise SourceError("the page is no longer in the crawl")
        outline, body = crawl.outline(address), []
        items: list[Passage | PageImage] = [*outline.passages, *outline.pictures]
        for item in sorted(items, key=attrgetter("position")):
            if isinstance(item, Passage):
                tag = f"h{item.box.heading}" if item.box.heading else "p"
                body.append(f"<{tag}>{escape(item.text)}</{tag}>")
                continue
            found = (crawl.image(one, item.base) for one in item.addresses)
            data = next((one.content for one in found if isinstance(one, FoundPicture)), None)
            if isinstance(data, bytes):
                body.append(f'<img src="data:image/*;base64,{b64encode(data).decode()}">')
    return (
        f'<!doctype html><meta charset="utf-8"><title>{escape(outline.title)}</title>'
        "<style>body{font-family:sans-serif;max-width:48em;margin:2em auto}img{max-width:100%}"
        f"</style><p><small>{escape(path.name)}: {escape(address)}</small></p>{''.join(body)}"
    )


class _Payload(NamedTuple):
    start: int
    size: int
    kind: str  # its Content-Type
    packing: str  # its Content-Encoding


class _Crawl:
    """The pages and pictures wait in one file, as a picture may come before or after its page."""

    def __init__(
        self, path: Path, spool: IO[bytes], guess: Callable[[bytes], str], tick: Callable[[], None]
    ) -> None:
        self._spool, self._guess, self._tick = spool, guess, tick
        self._payloads: dict[str, _Payload] = {}  # by address and by digest
        self._leads_to: dict[str, str] = {}  # redirects, and captures that repeat an earlier one
        self._inline = InlineData(limits.MARKUP_BYTES)
        self.pages: dict[str, _Payload] = {}
        self.is_cut_short = False
        allowance = allowance_for(file_size(path, limits.CRAWL_BYTES))
        try:
            with damage_as(_DAMAGED):
                for stream in _streams(path):
                    for record in (records := ArchiveIterator(stream, arc2warc=False)):
                        self._tick()
                        spend(allowance, max(record.length or 0, self._add(record)), 1)
                        records.read_to_end()
                        if getattr(record.raw_stream, "limit", 0):  # warcio takes that for an end
                            raise SourceError(_DAMAGED)
        except SourceError as error:  # a crawl that was broken off still gives its start
            if str(error) != _DAMAGED or not self.pages:
                raise
            self.is_cut_short = True

    def outline(self, address: str) -> Outline:
        self._inline = InlineData(limits.MARKUP_BYTES)
        markup = self._markup(self.pages[address], address)
        return parse_page(markup, lambda *_: None, self._tick)  # a frame is a page of its own

    def image(self, address: str, base: str) -> FoundPicture | str:
        if address.startswith("data:"):
            return measured(self._inline.content(address), "image")
        key = _key(joined(base, address))
        name = key.partition("?")[0].rpartition("/")[2]
        for _ in range(_MOST_REDIRECTS):
            if payload := self._payloads.get(key):
                return measured(self._content(payload), name)
            key = self._leads_to.get(key, key)
        return _ABSENT

    def _add(self, record: ArcWarcRecord) -> int:
        """Returns the bytes that it took."""
        own, http = record.rec_headers, record.http_headers
        address, digest = (
            own.get_header(f"WARC-{x}", "") for x in ("Target-URI", "Payload-Digest")
        )
        if record.rec_type not in ("response", "resource", "revisit") or address[:4] != "http":
            return 0
        status = http.get_statuscode() if http else "200"
        kind = (http or own).get_header("Content-Type", "")
        if status.startswith("3") and (target := http.get_header("Location")):
            self._leads_to[_key(address)] = _key(joined(address, target))
        elif record.rec_type == "revisit":
            self._leads_to[_key(address)] = digest
        elif status == "200" and _WANTED.match(kind):
            start = self._spool.tell()
            size = self._spool.write(record.content_stream().read(limits.PAGE_BYTES))
            packing = (http or own).get_header("Content-Encoding", "")
            payload = self._payloads[_key(address)] = _Payload(start, size, kind, packing)
            self._payloads[digest or _key(address)] = payload
            if "html" in kind.lower():
                self.pages[address] = payload
            return size
        return 0

    def _content(self, payload: _Payload) -> bytes:
        self._spool.seek(payload.start)
        return self._spool.read(payload.size)

    def _markup(self, payload: _Payload, address: str) -> Markup:
        data = self._inline.lift_from(self._content(payload))
        # Some crawlers unpack a page, and keep the header that says that it is packed.
        if payload.packing in ("br", "zstd") and not data.lstrip().startswith(b"<"):
            raise SourceError(f"it is packed with {payload.packing}, which dtgui cannot unpack")
        charset = http_content_type_encoding(payload.kind)
        return Markup(decode_page(data, self._guess, charset), address)


def _key(address: str) -> str:
    """A page may name a picture by http or https, and escape other letters than the crawler did."""
    return unquote(address.partition("#")[0].partition("://")[2])


def _streams(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Unpacked here, as warcio refuses a file that was compressed as a whole."""
    if path.suffix.lower() != ".wacz":
        with reachable(path).open("rb") as stream:
            yield _unpacked(stream)
        return
    with ZipFile(reachable(path)) as archive:
        for name in archive.namelist():
            if name.endswith((".warc", ".warc.gz")):
                with archive.open(name) as member:
                    yield _unpacked(member)


def _unpacked(stream: IO[bytes]) -> IO[bytes] | gzip.GzipFile:
    is_packed = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    return gzip.GzipFile(fileobj=stream) if is_packed else stream

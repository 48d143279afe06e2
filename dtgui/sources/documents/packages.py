"""Documents that are a zip archive of text and pictures: DOCX, ODT, PPTX and EPUB.

Each becomes a few pages of HTML, which the reader for saved pages takes.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from defusedxml import ElementTree

from dtgui.long_paths import reachable
from dtgui.progress import Step
from dtgui.sources import limits
from dtgui.sources.archives import file_entries, member_chunks
from dtgui.sources.decoding import SourceError, damage_as, decode, file_size
from dtgui.sources.documents.readers import OFTEN, in_helper, page_progress
from dtgui.sources.finding import MISSING_REASON, REMOTE_REASON, is_remote, suffix_of
from dtgui.sources.pages.document import InlineData, Markup, decode_page, joined
from dtgui.sources.pages.numbering import opening_name
from dtgui.sources.pages.page import picture_records
from dtgui.sources.pages.parsing import parse_page
from dtgui.sources.pages.pictures import FoundPicture, Unreadable, measured
from dtgui.sources.reading import Reading
from dtgui.sources.record import Place, Record
from dtgui.sources.storing import picture_name

TEXT_MEMBERS = (".xml", ".rels", "mimetype")

_ENCRYPTED = "it is encrypted; save a copy without a password or DRM"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # what Office wraps an encrypted document in
_DRAWINGS = (".emf", ".wmf", ".emz", ".wmz", ".svm", ".svg", ".eps", ".pdf", ".pct", ".wdp")
_CHART = re.compile(r"\w+/(charts/chart|diagrams/data)\w*\.xml|Object \d+/content\.xml")
_TEXT = re.compile(r"word/document\.xml|ppt/slides/\w+\.xml|content\.xml")
# A slide's plain boxes are most often its decoration, so only lines and free shapes count there.
_SHAPE = re.compile(
    rb"<(wps:cNvSpPr(?! txBox)|wps:cNvCnPr|p:cxnSp|a:custGeom|draw:connector|draw:custom-shape)\b"
)

_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([a-z][\w:]*+)((?:\s[^<>]*?)?)/>")
_WRAPPED_IMAGE = re.compile(r"""<svg\b[^<>]*+>\s*<image\b[^<>]*?href=("[^"]*"|'[^']*')""")


class Part(NamedTuple):
    """A chapter, a slide or a whole text. Its pictures' addresses lead into the archive."""

    html: str
    address: str = ""
    page: str = ""
    title: str = ""  # of the whole
    notes: str = ""


def read_docx(path: Path, reading: Reading) -> list[Record]:
    return _read_converted("docx_parts", path, reading)


def read_odt(path: Path, reading: Reading) -> list[Record]:
    return _read_converted("odt_parts", path, reading)


def read_pptx(path: Path, reading: Reading) -> list[Record]:
    return _read_converted("pptx_parts", path, reading)


def damaged(path: Path) -> str:
    return f"not a {path.suffix} document, or a damaged one"


def _read_converted(converter: str, path: Path, reading: Reading) -> list[Record]:
    with _opened(path, reading) as package:
        for name in package.names:
            if name.endswith(TEXT_MEMBERS):
                package.require_small(name)
        if b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise SourceError(_ENCRYPTED)
        parts = in_helper(f"{__package__}.office:{converter}", path, reading)
        for name in package.names:
            if _CHART.fullmatch(name) and b"MathML" not in package.read(name)[:500]:
                reading.skip(name, "it is a chart or a diagram, which dtgui cannot draw", path)
            elif _TEXT.fullmatch(name) and _SHAPE.search(package.read(name)):
                reading.skip(name, "it has drawn shapes; to get them, import it as PDF", path)
        return package.records(parts, len(parts))


def read_epub(path: Path, reading: Reading) -> list[Record]:
    with _opened(path, reading) as package:
        with damage_as(damaged(path)):
            container = ElementTree.fromstring(package.text("META-INF/container.xml"))
            contents = container.find(".//{*}rootfile").attrib["full-path"]
            book = ElementTree.fromstring(package.text(contents))
            items = {item.get("id"): item for item in book.iterfind(".//{*}item")}
            # An interactive part comes with a page that stands in for it.
            order = [one.get("idref") for one in book.iterfind(".//{*}itemref")]
            chapters = [
                joined(contents, items[key].get("href"))
                for key in dict.fromkeys([*order, *items])
                if key in items and "html" in items[key].get("media-type", "")
            ]
        locked = package.text("META-INF/encryption.xml").decode(errors="replace")
        if any(chapter in locked for chapter in chapters):  # fonts are often scrambled alone
            raise SourceError(_ENCRYPTED)
        title = (book.findtext(".//{*}title") or "").removeprefix("Unknown Title")
        parts = (
            Part(package.html(address), address, str(number), title)
            for number, address in enumerate(chapters, 1)
        )
        return package.records(parts, len(chapters))


@contextmanager
def _opened(path: Path, reading: Reading) -> Iterator["_Package"]:
    file_size(path, limits.DOCUMENT_BYTES)
    with reachable(path).open("rb") as stream:
        if stream.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            raise SourceError(f"{_ENCRYPTED}, or save it anew if it is of an old Office")
        with damage_as(damaged(path)):
            archive = ZipFile(stream)
        yield _Package(archive, path, reading)


class _Package:
    def __init__(self, archive: ZipFile, path: Path, reading: Reading) -> None:
        self._archive, self._path, self._reading = archive, path, reading
        self.names = {entry.filename: entry for entry in file_entries(archive)}
        if sum(entry.file_size for entry in self.names.values()) > limits.DOCUMENT_BYTES:
            most = limits.DOCUMENT_BYTES // limits.MB
            raise SourceError(f"it unpacks to more than the limit of {most:,} MB")
        self._inline = InlineData(limits.DOCUMENT_BYTES)

    def read(self, name: str) -> bytes:
        """Nothing, if the archive lacks it."""
        entry = self.names.get(unquote(name)) or self.names.get(name)
        return b"".join(member_chunks(self._archive, entry)) if entry else b""

    def require_small(self, name: str) -> None:
        entry = self.names.get(unquote(name)) or self.names.get(name)
        if entry and entry.file_size > limits.DOCUMENT_TEXT_BYTES:
            most = limits.DOCUMENT_TEXT_BYTES // limits.MB
            raise SourceError(f"its text is larger than the limit of {most} MB")

    def text(self, name: str) -> bytes:
        self.require_small(name)
        return self.read(name)

    def html(self, name: str) -> str:
        """An HTML parser would take XHTML's `<title/>` for a title that never ends."""
        if not (data := self.text(name)):
            self._reading.fail(name, "this section is lost from the file", self._path)
        text = decode_page(data, decode, "utf-8")
        return _EMPTY_ELEMENT.sub(r"<\1\2></\1>", _WRAPPED_IMAGE.sub(r"<img src=\1><svg><g ", text))

    def records(self, parts: Iterable[Part], count: int) -> list[Record]:
        reading = self._reading
        records: list[Record] = []
        progress = page_progress(self._path, reading)
        for done, part in enumerate(parts):
            progress(Step("Reading pages", done, count))
            outline = parse_page(
                Markup(part.html, part.address), lambda *_: None, reading.pace.tick
            )
            own = "" if outline.title == part.address.rpartition("/")[2] else outline.title
            outline.title = " – ".join(dict.fromkeys(filter(None, (own, part.title))))
            outline.summary = part.notes
            found = picture_records(
                outline, self._path, self._image, reading, is_article=bool(part.notes)
            )
            records += (replace(one, place=Place(page=part.page)) for one in found)
        # A stored picture's folder is named for its content.
        shown = Counter(record.image and record.image.parent for record in records)
        return [
            record
            for record in records
            if shown[record.image and record.image.parent] < OFTEN or opening_name(record.text)
        ]

    def _image(self, address: str, base: str) -> FoundPicture | str:
        if address.startswith("data:"):
            return measured(self._inline.content(address), "image")
        member, _, number = joined(base, address).lstrip("/").partition("#")
        try:
            content = self.read(member)
        except SourceError as error:
            return Unreadable(error)
        if not content:
            return REMOTE_REASON if is_remote(address) else MISSING_REASON
        if suffix_of(member) in _DRAWINGS:
            return f"it is a drawing in {suffix_of(member)[1:].upper()}, which dtgui cannot decode"
        name = picture_name(self._path, number) if number else unquote(member.rpartition("/")[2])
        return measured(content, name)

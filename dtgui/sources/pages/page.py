"""The records of one page, in whatever format it came."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.finding import MISSING_REASON, REMOTE_REASON, is_remote
from dtgui.sources.pages.document import InlineData, Markup, decode_page, joined
from dtgui.sources.pages.outline import Outline, PageImage
from dtgui.sources.pages.parsing import parse_page
from dtgui.sources.pages.pictures import (
    Chooser,
    FoundPicture,
    Locator,
    Unreadable,
    find_on_disk,
    is_assets_name,
    measured,
)
from dtgui.sources.pages.prose import joined_lines, page_text, picture_texts, without_boilerplate
from dtgui.sources.plain_text import is_about_folder
from dtgui.sources.reading import Reading
from dtgui.sources.record import Place, Record

_NOTHING = "the page holds no pictures and no text"

TOO_MANY_PARTS = f"it holds more than the limit of {limits.PAGE_PARTS:,} files"


@dataclass(frozen=True, slots=True)
class PackedFile:
    """One of the files in a page that was saved as one."""

    address: str
    content: Callable[[], bytes]
    charset: str | None = None


class PageFiles:
    def __init__(
        self,
        page: Path,
        reading: Reading,
        packed: Mapping[str, PackedFile] | None = None,  # by each address that it answers to
        markup_limit: int | None = None,
    ) -> None:
        self.page, self.reading = page, reading
        self._packed = {unquote(address): file for address, file in (packed or {}).items()}
        self.inline = InlineData(markup_limit or limits.MARKUP_BYTES)
        self._opened: set[PackedFile | Path] = set()

    def markup(self, data: bytes, address: str = "", charset: str | None = None) -> Markup:
        data = self.inline.lift_from(data)
        return Markup(
            decode_page(data, partial(self.reading.decode, path=self.page), charset), address
        )

    def packed_markup(self, file: PackedFile, base: str = "") -> Markup:
        self._opened.add(file)
        return self.markup(file.content(), joined(base, file.address) or base, file.charset)

    def frame(self, address: str, base: str) -> Markup | None:
        """The page that a frame shows, if it was saved and no other frame has shown it."""
        try:
            if address.startswith("data:text/html"):
                return self.markup(self.inline.content(address), base)
            if packed := self._find_packed(address, base):
                return None if packed in self._opened else self.packed_markup(packed, base)
            file = find_on_disk(self.page, self.reading, address, base)
            # A page outside the folder of saved files is a source of its own.
            if file and file not in self._opened and _is_saved_frame(file):
                self._opened.add(file)
                return self.markup(read_bytes(file, limits.PAGE_BYTES), joined(base, address))
        except SourceError as error:
            self.reading.fail(f"a frame of {self.page.name}", str(error), self.page)
        return None

    def image(self, address: str, base: str) -> FoundPicture | str:
        """The image, or the reason why there is none."""
        try:
            if address[:5].lower() == "data:":
                return measured(self.inline.content(address), "image")
            if packed := self._find_packed(address, base):
                name = re.split("[?#]", packed.address)[0].rpartition("/")[2]
                return measured(packed.content(), unquote(name))
        except SourceError as error:
            return Unreadable(error)
        if self._packed and is_remote(joined(base, address)):
            return REMOTE_REASON
        if file := find_on_disk(self.page, self.reading, address, base):
            return measured(file, file.name)
        return REMOTE_REASON if is_remote(address) or is_remote(base) else MISSING_REASON

    def _find_packed(self, address: str, base: str) -> PackedFile | None:
        if not self._packed:
            return None
        whole = joined(base, address)
        spellings = map(unquote, (whole, address, whole.partition("#")[0]))
        return next((self._packed[one] for one in spellings if one in self._packed), None)


def read_markup(markup: Markup, files: PageFiles) -> Iterator[Record]:
    return read_page(parse_page(markup, files.frame, files.reading.pace.tick), files)


def read_page(outline: Outline, files: PageFiles, is_article: bool = False) -> Iterator[Record]:
    path, reading = files.page, files.reading
    if not (outline.passages or outline.pictures or outline.title or outline.summary):
        raise SourceError(_NOTHING)
    outline, images = _with_images(outline, path, files.image, reading)
    page = outline.title[:200] or path.name
    twins = reading.finder.twins(path) if outline.pictures else reading.described_by(path)
    place = Place(reading.name_of(path))
    for record in _records(outline, images, path, is_article, reading):
        if record.image in twins:
            record = replace(record, text=joined_lines((record.text, page_text(outline))))
        yield replace(record, place=place, columns=place.cells())
    for image in twins:
        if image not in images.values():
            shared = len(twins) > 1 or any(images.values())
            yield Record(image, path, page_text(outline), page=page, shares_page_text=shared)
    is_alone = not twins and not any(images.values()) and not is_about_folder(path, reading)
    if is_alone and outline.passages and (text := page_text(outline)):
        yield Record(None, path, text, page=page)
    elif is_alone and not images:
        reading.pass_over(path, _NOTHING)


def picture_records(
    outline: Outline, source: Path, locate: Locator, reading: Reading, is_article: bool = False
) -> list[Record]:
    """For a page inside a document, which gives its pictures and nothing else."""
    outline, images = _with_images(outline, source, locate, reading)
    return list(_records(outline, images, source, is_article, reading))


def _with_images(
    outline: Outline, source: Path, locate: Locator, reading: Reading
) -> tuple[Outline, dict[PageImage, Path | None]]:
    outline, boilerplate = without_boilerplate(outline, reading.pace.tick)
    chooser = Chooser(source, outline, locate, reading)
    chooser.leave_out(boilerplate)
    images = chooser.choose()
    # Pictures that are not at hand stay in, so that their captions go to no other.
    return replace(outline, pictures=list(images)), images


def _records(
    outline: Outline,
    images: dict[PageImage, Path | None],
    source: Path,
    is_article: bool,
    reading: Reading,
) -> Iterator[Record]:
    texts = picture_texts(outline, is_article, reading.pace.tick)
    for picture, image in images.items():
        if image:
            yield Record(
                image,
                source,
                texts[picture].text,
                page=outline.title[:200] or source.name,
                shares_page_text=texts[picture].is_the_pages,
                shared_words=texts[picture].shared_caption,
            )


def _is_saved_frame(file: Path) -> bool:
    return "htm" in file.suffix.lower() and any(is_assets_name(up.name) for up in file.parents)

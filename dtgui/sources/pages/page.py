"""The records of one page, in whatever format it came."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from dtgui.sources.decoding import SourceError
from dtgui.sources.pages.markup.outline import Outline, PageImage
from dtgui.sources.pages.pictures.choosing import Chooser
from dtgui.sources.pages.pictures.locating import Locator, locate_on_disk
from dtgui.sources.pages.prose.boilerplate import without_boilerplate
from dtgui.sources.pages.prose.texts import joined_lines, page_text, picture_texts
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.text.plain import is_about_folder


def read_page(
    outline: Outline,
    path: Path,
    reading: Reading,
    locate: Locator | None = None,
    is_article: bool = False,
) -> Iterator[Record]:
    tick = reading.pace.tick
    if not (outline.passages or outline.pictures or outline.title or outline.summary):
        raise SourceError("the page holds no pictures and no text")
    outline, boilerplate = without_boilerplate(outline, tick)
    chooser = Chooser(path, outline, locate or partial(locate_on_disk, path, reading), reading)
    chooser.leave_out(boilerplate)
    images = chooser.choose()
    # Pictures that are not at hand stay in, so that their captions go to no other.
    outline = replace(outline, pictures=_without_fallbacks(images))
    texts = picture_texts(outline, is_article, tick)
    page = outline.title[:200] or path.name
    twins = reading.finder.twins(path) if outline.pictures else reading.described_by(path)
    for picture in outline.pictures:
        if image := images[picture]:
            said = texts[picture]
            text = joined_lines((said.text, page_text(outline))) if image in twins else said.text
            yield Record(image, path, text, page=page, shares_page_text=said.is_the_pages)
    for image in twins:
        if image not in images.values():
            shared = len(twins) > 1 or any(images.values())
            yield Record(image, path, page_text(outline), page=page, shares_page_text=shared)
    is_alone = not twins and not any(images.values()) and not is_about_folder(path, reading)
    if is_alone and outline.passages and (text := page_text(outline)):
        yield Record(None, path, text, page=page)


def _without_fallbacks(images: dict[PageImage, Path | None]) -> list[PageImage]:
    """A `<noscript>` repeats the picture before it, which would seem to be one of a pair."""
    pictures: list[PageImage] = []
    for picture in images:
        previous = pictures[-1] if pictures else None
        is_fallback = any(box.tag == "noscript" for box in islice(picture.box.lineage(), 3))
        if is_fallback and previous and previous.position + 1 == picture.position:
            images[previous] = images[previous] or images[picture]
        else:
            pictures.append(picture)
    return pictures

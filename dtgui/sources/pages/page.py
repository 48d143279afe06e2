"""The records of one page, in whatever format it came."""

from collections.abc import Iterator
from dataclasses import replace

from dtgui.sources.decoding import SourceError
from dtgui.sources.pages.files import PageFiles
from dtgui.sources.pages.markup.document import Markup
from dtgui.sources.pages.markup.outline import Outline
from dtgui.sources.pages.markup.parsing import parse_page
from dtgui.sources.pages.pictures.choosing import Chooser
from dtgui.sources.pages.prose.boilerplate import without_boilerplate
from dtgui.sources.pages.prose.texts import joined_lines, page_text, picture_texts
from dtgui.sources.plain_text import is_about_folder
from dtgui.sources.record import Record

_NOTHING = "the page holds no pictures and no text"


def read_markup(markup: Markup, files: PageFiles) -> Iterator[Record]:
    return read_page(parse_page(markup, files.frame, files.reading.pace.tick), files)


def read_page(outline: Outline, files: PageFiles, is_article: bool = False) -> Iterator[Record]:
    path, reading = files.page, files.reading
    tick = reading.pace.tick
    if not (outline.passages or outline.pictures or outline.title or outline.summary):
        raise SourceError(_NOTHING)
    outline, boilerplate = without_boilerplate(outline, tick)
    chooser = Chooser(path, outline, files.image, reading)
    chooser.leave_out(boilerplate)
    images = chooser.choose()
    # Pictures that are not at hand stay in, so that their captions go to no other.
    outline = replace(outline, pictures=list(images))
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
    elif is_alone and not images:
        reading.pass_over(path, _NOTHING)

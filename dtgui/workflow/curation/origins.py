"""The document or saved page that a picture came from, and that page itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.isolation import call_by_name, isolated
from dtgui.progress import Progress
from dtgui.project.imported import place_of
from dtgui.project.project import Project
from dtgui.sources.decoding import SourceError, file_size
from dtgui.sources.documents.readers import CRAWL_SUFFIXES, has_changed
from dtgui.sources.finding import suffix_of
from dtgui.sources.record import Place

_PAGE_WORDS = {".pptx": "slide", ".epub": "section"}
Box = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Origin:
    file: Path  # the document, or the archive that holds it
    place: Place
    is_stale: bool  # the file has changed since, so that its outlines no longer hold

    @property
    def title(self) -> str:
        document, page = self.place.document, self.place.page
        if page.isdigit():
            return f"{document}, {_PAGE_WORDS.get(suffix_of(document), 'page')} {page}"
        return f"{document}, {page}" if page else document

    @property
    def pages(self) -> list[int]:
        """Those of a PDF that hold the figure and its caption."""
        is_pdf = suffix_of(self.file.name) == ".pdf"
        return sorted({one.page for one in self.place.outlines if is_pdf})


class DrawnPage(NamedTuple):
    number: int
    total: int  # of the document's pages
    picture: Image.Image
    figure: list[Box]  # in the picture's pixels
    caption: list[Box]
    is_stale: bool


def origin_of(project: Project, image: int) -> Origin | None:
    with project.reading() as connection:
        found = place_of(connection, image)
    if not found:
        return None
    file = project.locate(found[0])
    return Origin(file, found[1], has_changed(file, project.cache / "documents"))


def draw_page(origin: Origin, number: int, side: int, progress: Progress) -> DrawnPage:
    """A page of a PDF, `side` pixels long."""
    outlines = () if origin.is_stale else origin.place.outlines
    turn = next((one.turn for one in outlines if one.page == number), None)
    try:
        drawing = ("dtgui.sources.documents.pdf:draw_page", origin.file, number, turn, side)
        picture, scale, count = isolated(call_by_name, *drawing, progress=progress)
    except SourceError as error:
        raise DtguiError(f"Cannot show {origin.title}: {error}.") from error
    figure, caption = (
        [tuple(scale * x for x in one.box) for one in part if one.page == number]
        for part in (outlines[:1], outlines[1:])
    )
    return DrawnPage(number, count, picture, figure, caption, origin.is_stale)


def file_to_open(project: Project, origin: Origin, progress: Progress) -> Path:
    """For another program. Few can show a page of a crawl, so that is written out."""
    try:
        file_size(origin.file)
        if not origin.file.name.lower().endswith(CRAWL_SUFFIXES):
            return origin.file
        from dtgui.sources.documents.crawls import plain_copy

        copy = project.work_folder / "page of a crawl.html"
        copy.parent.mkdir(parents=True, exist_ok=True)
        html = plain_copy(origin.file, origin.place.page, copy.parent, progress)
    except SourceError as error:
        raise DtguiError(f"Cannot open {origin.file}: {error}.") from error
    with replacing(copy) as stream:
        stream.write(html.encode(errors="replace"))
    return copy

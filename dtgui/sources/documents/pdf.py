"""A PDF's figures as records, and one of its pages as a picture. For the helper process."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

import pypdfium2
from PIL import Image

from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step
from dtgui.sources.decoding import SourceError
from dtgui.sources.documents.figure_text import figure_texts
from dtgui.sources.documents.figures import Figure, find_figures
from dtgui.sources.documents.layout import FEWEST_CURVES, Graphic, Page, Rect, analyse
from dtgui.sources.documents.pdfium import (
    DAMAGED,
    Pdf,
    embedded_picture,
    picture_of,
    read_page,
    render,
)
from dtgui.sources.reading import Pace
from dtgui.sources.record import Outlined, Place, Record, Skipped
from dtgui.sources.storing import picture_name, store_bytes

_BORDER = 12  # the widest mat around an image that is no part of the picture
_PADDING = 1.5  # for the width of strokes, and for accents


def cut_figures(
    path: Path, unpack_folder: Path, progress: Progress
) -> tuple[list[Record], list[Skipped]]:
    """All pages are read before any figure is cut, as logos are known by their repeating."""
    with closing(Pdf(path)) as pdf:
        pages, skipped = _read_pages(pdf, path, progress)
        tick = Pace(lambda _: progress(Step("Finding figures"))).tick
        body = analyse(pages, tick)
        figures = find_figures(pages, body, tick)
        texts = list(figure_texts(figures, pages, body, pdf.title(), tick))
        records = []
        # The disk is waited for while the next figures are cut.
        stored = ordered_map(partial(_store, path, unpack_folder), _pictures(pdf, figures))
        for figure, said, image in zip(figures, texts, stored, strict=True):
            progress(Step("Cutting out figures", figure.page.number, pdf.length))
            if image is None:
                where = f"page {figure.page.number}"
                skipped.append(
                    Skipped(where, "a picture there is blank or damaged", path, unread=path)
                )
                continue
            place = _place(figure)
            records.append(Record(image, path, said.text, place=place, shared_words=said.shared))
    return records, skipped


def draw_page(
    path: Path, number: int, turn: int | None, side: int, progress: Progress
) -> tuple[Image.Image, float, int]:
    """The page, `side` pixels long. Also returns the pixels in a point, and the count of pages."""
    with closing(Pdf(path)) as pdf, closing(pdf.page(number)) as page:
        turn = page.get_rotation() // 90 if turn is None else turn
        page.set_rotation(90 * turn)
        size = page.get_size()
        scale = side / max(size)
        return (
            Image.fromarray(render(page, turn, Rect(0, 0, *size), scale)[..., ::-1]),
            scale,
            pdf.length,
        )


def _read_pages(pdf: Pdf, path: Path, progress: Progress) -> tuple[list[Page], list[Skipped]]:
    pages, skipped = [], []
    for number in range(1, pdf.length + 1):
        progress(Step("Reading pages", number - 1, pdf.length))
        try:
            with closing(pdf.page(number)) as page:
                pages.append(read_page(page, number))
        except SourceError as error:
            skipped.append(Skipped(f"page {number}", str(error), path, unread=path))
    if not pages:
        raise SourceError(skipped[0].reason if skipped else DAMAGED)
    return pages, skipped


def _pictures(pdf: Pdf, figures: list[Figure]) -> Iterator[tuple[str, bytes | None]]:
    names: Counter[str] = Counter()
    for layout, own in groupby(figures, key=lambda figure: figure.page):
        with closing(pdf.page(layout.number)) as page:
            for figure in own:
                numbered = figure.caption[0][1].name if figure.caption else None
                name = numbered.key if numbered else f"page {layout.number}"
                names[name] += 1
                yield name + f"-{names[name]}" * (names[name] > 1), _picture(pdf, page, figure)


def _store(path: Path, unpack_folder: Path, picture: tuple[str, bytes | None]) -> Path | None:
    name, data = picture
    return store_bytes(data, picture_name(path, name), unpack_folder) if data else None


def _picture(pdf: Pdf, page: pypdfium2.PdfPage, figure: Figure) -> bytes | None:
    images = figure.images
    if _is_one_image(figure) and (data := embedded_picture(page, images[0], pdf.masked_widths)):
        return data
    box = figure.box if len(images) == len(figure.parts) else figure.box.grown(_PADDING)
    return picture_of(page, figure.page.turn, box.within(figure.page.box), images)


def _is_one_image(figure: Figure) -> bool:
    """With at most a border around it, and no arrow or letter on it."""
    if len(figure.images) != 1 or not figure.images[0].is_plain:
        return False
    image = figure.images[0].box
    return image.grown(_BORDER).union(figure.box) == image.grown(_BORDER) and all(
        isinstance(part, Graphic)
        and (image.share_in(part.box) > 0.95 or part.box.gap(image.grown(-2)) > 0)
        and part.curves < FEWEST_CURVES
        for part in figure.parts
    )


def _place(figure: Figure) -> Place:
    boxes = [(figure.page, figure.box), *((page, block.box) for page, block in figure.caption)]
    outlines = (
        Outlined(page.number, page.turn, Rect(*(round(side, 1) for side in box))[:])
        for page, box in boxes
    )
    return Place(page=str(figure.page.number), outlines=tuple(outlines))

"""The text on a page that belongs to one picture: its caption, its card, its cell."""

import re
from collections.abc import Callable
from itertools import islice

from dtgui.sources.pages.markup.outline import Box, Outline, PageImage, Passage

_CARD_LENGTH = 600  # a box with more text than this is a piece of the story
_CAPTION_LENGTH = 300
_LEVELS = 12
_ROWS = ("li", "tr", "article")
_ANNOUNCED = re.compile(
    r"(?i)[▲△↑]|[（(【]?(图|圖|写真|资料图)\s*(\d|[一二三四五六七八九十:：为為|丨]|[片说]\s*[:：])"
    r"|(fig(ure)?|abb(ildung)?|plate)\.?\s*\d|(photo|image|picture|above|pictured|foto)\s*\d*:"
)
_CREDITED = re.compile(r"[摄攝]\s*[)）]?$|供图|图片来源")


def find_captions(outline: Outline, tick: Callable[[], None]) -> dict[PageImage, list[Passage]]:
    captions = {}
    for index, picture in enumerate(outline.pictures):
        tick()
        captions[picture] = (
            _in_table(picture, outline)
            or _in_own_box(picture, outline)
            or _line_below(index, outline)
        )
    return captions


def _in_own_box(picture: PageImage, outline: Outline) -> list[Passage]:
    """The text of a figure, of a card among its like, or of the first small box around it."""
    best: list[Passage] = []
    fellows = range(0)
    for box in islice(picture.box.lineage(), _LEVELS):
        length, pictures = outline.length(box), outline.picture_span(box)
        if not length:
            continue
        is_card = _has_neighbour_with_picture(box, outline)
        if box.parent is None or (best and pictures != fellows):
            break
        if length > _CARD_LENGTH * (
            5 if box.tag == "figure" or (is_card and box.tag in _ROWS) else 1
        ):
            break
        passages = outline.passages_in(box)
        if len(pictures) > 1 and not _shared(passages, pictures, box, outline):
            break
        marked = [passage for passage in passages if passage.box.in_caption]
        if box.tag == "figure" or marked:
            return marked or passages
        if len(pictures) == len(outline.pictures) and box.tag not in ("p", "a", "td", "li"):
            break  # it may be the whole story
        if is_card or not best:
            best, fellows = passages, pictures
    return best


def _has_neighbour_with_picture(box: Box, outline: Outline) -> bool:
    near = box.parent.children[max(box.place - 2, 0) : box.place + 3] if box.parent else []
    return any(o is not box and o.tag == box.tag and outline.picture_span(o) for o in near)


def _shared(passages: list[Passage], pictures: range, box: Box, outline: Outline) -> bool:
    """Whether the pictures of a box stand together, with one text before or after them all."""
    first, last = (outline.pictures[index].position for index in (pictures[0], pictures[-1]))
    if any(first < passage.position < last for passage in passages):
        return False
    if box.tag == "figure" or any(passage.box.in_caption for passage in passages):
        return True
    # A heading over a row of pictures is their context, and no caption.
    return len(pictures) <= 8 and passages[-1].position > last


def _in_table(picture: PageImage, outline: Outline) -> list[Passage]:
    """In a row of pictures alone, the text of the cell below, or else above."""
    cell = next((box for box in islice(picture.box.lineage(), 5) if box.tag in ("td", "th")), None)
    if cell is None or (row := cell.parent) is None or row.parent is None or outline.length(row):
        return []
    rows = row.parent.children
    beside = rows[row.place + 1 : row.place + 2] or rows[max(row.place - 1, 0) : row.place]
    table = row.parent.parent
    if len(rows) == 1 and table:  # the other row is the table's head, or its body
        beside = [
            part.children[0]
            for part in table.children[:3]
            if part.children and part is not row.parent
        ]
    elif not outline.picture_span(rows[0]) and outline.picture_span(rows[-1]):
        beside = [rows[row.place - 1]]
    for other in beside[:1]:
        fits = len(other.children) == len(row.children) and not outline.picture_span(other)
        if fits and outline.length(other.children[cell.place]) <= _CARD_LENGTH:
            return outline.passages_in(other.children[cell.place])
    return []


def _line_below(index: int, outline: Outline) -> list[Passage]:
    """The passage right after a picture, if it is marked, worded or styled as a caption."""
    position = outline.pictures[index].position
    following = outline.pictures[index + 1 : index + 2]
    end = following[0].position if following else outline.root.end
    span = outline.passage_span(position, end)
    if not span:
        return []
    passage = outline.passages[span.start]
    if passage.box.in_caption:
        return [passage]
    worded = _ANNOUNCED.match(passage.text) or _CREDITED.search(passage.text)
    short = len(passage.text) <= _CAPTION_LENGTH and not passage.box.heading
    after = [outline.passages[index] for index in span[1:2]]
    stands_out = passage.set_off and not any(other.set_off for other in after)
    return [passage] if short and (worded or stands_out) else []

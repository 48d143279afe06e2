"""A PDF page as a reader sees it: paragraphs, drawings and images, each in its box.

Lengths are in points, from the top left of the page when it is held so that its text is upright.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from dtgui.sources.pages.numbering import FigureName, opening_name

RULE_WIDTH = 3.0
FEWEST_CURVES = 8  # with fewer, a drawing may be a table or a box around some text
_TOUCHING = 2.0
_MOST_DRAWINGS = 200  # on a page. With more, those that are near each other are joined
_CAPTION_GAP = 50
_MARGIN = 0.12  # of the page's height: where running heads and feet are
_SIDE_MARGIN = 0.08
_LOWEST_HEAD = 0.2
_END_NUMBER = re.compile(r"^\d{1,5}\b|\b\d{1,5}$")
_BAR_GAP = 30  # the widest between two bars of one chart
_PANEL_LETTER = re.compile(r"\(?[a-zA-Z]\)|\([ivx]+\)")


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def short_side(self) -> float:
        return min(self.width, self.height)

    def union(self, other: "Rect") -> "Rect":
        (a, b, c, d), (e, f, g, h) = self, other
        return Rect(a if a < e else e, b if b < f else f, c if c > g else g, d if d > h else h)

    def within(self, other: "Rect") -> "Rect":
        """The part that lies in `other`. A side is negative if there is none."""
        (a, b, c, d), (e, f, g, h) = self, other
        return Rect(a if a > e else e, b if b > f else f, c if c < g else g, d if d < h else h)

    def grown(self, by: float) -> "Rect":
        return Rect(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def gap(self, other: "Rect") -> float:
        """Negative where they overlap."""
        (a, b, c, d), (e, f, g, h) = self, other
        return max(e - c, a - g, f - d, b - h)

    def share_in(self, other: "Rect") -> float:
        part = self.within(other)
        return part.area / self.area if part.short_side > 0 else 0.0


def around(boxes: Iterable[Rect]) -> Rect:
    left, top, right, bottom = zip(*boxes, strict=True)
    return Rect(min(left), min(top), max(right), max(bottom))


@dataclass(eq=False, slots=True)
class Line:
    box: Rect
    text: str
    size: float  # of its font
    font: str
    upright: bool = True


@dataclass(eq=False, slots=True)
class Graphic:
    """An embedded image, or a drawing: paths that touch one another."""

    box: Rect
    curves: int = 0  # how many of a drawing's paths are neither rules nor rectangles
    image: tuple[int, ...] = ()  # its index among the page's objects, and in each form on the way
    content: int = 0  # a checksum
    pixels: tuple[int, int] = (0, 0)
    is_plain: bool = False  # the image is shown whole, upright and undistorted


class Role(Enum):
    PROSE = auto()
    HEADING = auto()
    CAPTION = auto()  # of a numbered figure or table
    RUNNING = auto()  # a running head or foot
    OTHER = auto()  # such as the lettering of a figure


@dataclass(eq=False, slots=True)
class Block:
    """A paragraph, or any other lines that stand together."""

    lines: list[Line]
    box: Rect
    role: Role = Role.OTHER
    name: FigureName | None = None

    @property
    def size(self) -> float:
        return self.lines[-1].size

    @property
    def length(self) -> int:
        return sum(len(line.text) for line in self.lines)


@dataclass(eq=False, slots=True)
class Page:
    number: int  # from 1
    box: Rect
    turn: int  # the quarter turns, clockwise, that set its text upright
    lines: list[Line]
    graphics: list[Graphic]
    captions: list[Rect]  # the lines that open with a figure's number
    blocks: list[Block] = field(default_factory=list)

    def in_margin(self, box: Rect) -> bool:
        return in_margin(box, self.box)


def in_margin(box: Rect, page: Rect) -> bool:
    across, down = _SIDE_MARGIN * page.width, _MARGIN * page.height
    return box.gap(Rect(across, down, page.right - across, page.bottom - down)) > 0


def text_share(box: Rect, lines: Iterable[Line]) -> float:
    return sum(line.box.area * line.box.share_in(box) for line in lines) / max(box.area, 1)


class Style(NamedTuple):
    size: float
    font: str

    def has_size(self, size: float) -> bool:
        return abs(size - self.size) < 0.04 * self.size


def analyse(pages: Sequence[Page], tick: Callable[[], None]) -> Style:
    """Find each page's blocks, and drop what repeats. Returns the style of the running text."""
    lengths: Counter[Style] = Counter()
    for page in pages:
        for line in page.lines:
            lengths[Style(line.size, line.font)] += len(line.text)
    body = max(lengths, key=lengths.__getitem__, default=Style(10.0, ""))
    common = {style for style, length in lengths.items() if length > lengths.total() / 10}
    running = _running_lines(pages) | _numbered_heads(pages, body)
    leading = _usual_leading(pages, body)
    _drop_furniture(pages)
    for page in pages:
        tick()
        page.blocks = _blocks([line for line in page.lines if line not in running], body, leading)
        for block in page.blocks:
            block.role = _role(block, page, body, common)
        page.blocks += [Block([one], one.box, Role.RUNNING) for one in page.lines if one in running]
    _find_headings(pages, body)
    return body


# Lines into blocks.


def _usual_leading(pages: Sequence[Page], body: Style) -> float:
    """The gap between two lines of running text, which is wide in a manuscript."""
    gaps = [
        second.box.top - first.box.bottom
        for page in pages
        for first, second in pairwise(page.lines)
        if first.size == second.size == body.size and first.box.width > 20 * body.size
    ]
    return float(np.median(gaps).clip(0, 1.6 * body.size)) if len(gaps) > 20 else 0.0


def _blocks(lines: list[Line], body: Style, leading: float) -> list[Block]:
    """In the order in which they were drawn, which is mostly that of reading."""
    blocks: list[Block] = []
    recent: list[Block] = []
    for line in sorted(lines, key=lambda line: (round(line.box.bottom), line.box.left)):
        recent = [one for one in recent if line.box.top - one.box.bottom < one.size + leading]
        for block in reversed(recent) if line.upright else ():
            if _continues(block, line, body, leading):
                block.lines.append(line)
                block.box = block.box.union(line.box)
                break
        else:
            blocks.append(Block([line], line.box))
            if line.upright:
                blocks[-1].name = opening_name(line.text)
                recent.append(blocks[-1])
    for first, second in combinations([block for block in blocks if block.name], 2):
        if _is_translation(second, first) and second in blocks:
            first.lines += second.lines
            first.box = first.box.union(second.box)
            blocks.remove(second)
    order = {line: index for index, line in enumerate(lines)}
    return sorted(blocks, key=lambda block: order[block.lines[0]])


def _is_translation(block: Block, caption: Block) -> bool:
    """As “Fig. 3” is, right under “Rys. 3”."""
    own, other = block.name, caption.name
    if not (own and other) or own.kind == other.kind:
        return False
    is_under = (
        block.box.within(caption.box).width > 0 and block.box.gap(caption.box) < 2 * block.size
    )
    return is_under and (own.number, own.is_table) == (other.number, other.is_table)


def _continues(block: Block, line: Line, body: Style, leading: float) -> bool:
    last, box, size = block.lines[-1], line.box, line.size
    if box.top < last.box.bottom - size / 2:  # a justified line may have wide gaps
        inside = block.box.left < box.left and box.right < block.box.right + size
        return inside and len(block.lines) > 1
    if box.left > block.box.right or box.right < block.box.left:
        return False
    if abs(size - last.size) > 0.08 * size:
        return False
    if body.has_size(size) and not block.name and _changes_width(block, line):
        return False
    if len(block.lines) > 1:
        leading = max(block.lines[1].box.top - block.lines[0].box.bottom, 0.1 * size)
    elif not body.has_size(size) or leading < 0.45 * size:
        leading = 0.45 * size
    if box.top - last.box.bottom > leading + 0.3 * size:
        return False
    room = max(block.box.width, box.right - block.box.left) - (last.box.right - block.box.left)
    first_word = len(line.text.partition(" ")[0]) / len(line.text) * box.width
    ended = room > min(first_word, 8 * size) + 2 * size
    if (name := opening_name(line.text)) and name.is_sure:
        # A sentence may go on with “Figure 3.” at the start of a line.
        is_full = last.box.width > 0.85 * max(block.box.width, box.width, 12 * size)
        return is_full and line.font == last.font and last.text[-1] not in ".。" and not block.name
    # In small type, a caption's title and its legend make one block.
    return not (ended and (body.has_size(size) or (line.font != last.font and not block.name)))


def _changes_width(block: Block, line: Line) -> bool:
    """Text that flows around a picture is cut there, or its box would cover the picture."""
    last, step = block.lines[-1].box, 6 * line.size
    left, right = abs(line.box.left - last.left), line.box.right - block.box.right
    is_centred = abs(abs(right) - left) < line.size
    return not is_centred and (left > step or (right > step and len(block.lines) > 1))


def _role(block: Block, page: Page, body: Style, common: set[Style]) -> Role:
    """`common` are the styles that much of the document is in."""
    first, is_body = block.lines[0], body.has_size(block.size)
    if block.name and block.name.is_sure:
        return Role.CAPTION
    if not first.upright or block.box.width < 12 * block.size or _is_lettering(block, page):
        return Role.OTHER
    rows, has_body_font = len(block.lines), any(line.font == body.font for line in block.lines)
    if is_body:
        return Role.PROSE if rows > 1 or has_body_font else Role.OTHER
    is_text = has_body_font or any(Style(line.size, line.font) in common for line in block.lines)
    return Role.PROSE if rows > 2 and is_text else Role.OTHER


def _find_headings(pages: Sequence[Page], body: Style) -> None:
    """A short line belongs to the running text, and to no figure, if it lines up with it."""
    margins: set[int] = set()
    styles: set[Style] = set()
    undecided = []
    for page in pages:
        prose = [
            one.box for one in page.blocks if one.role is Role.PROSE and body.has_size(one.size)
        ]
        margins.update(round(box.left) + slack for box in prose for slack in (-1, 0, 1))
        for block in page.blocks:
            first = block.lines[0]
            if block.role is not Role.OTHER or not first.upright or block.size < 0.9 * body.size:
                continue
            if _is_lettering(block, page) or _titles_a_chart(block, page):
                continue
            if not re.search(r"[^\W\d]{2}", first.text):
                continue
            style, reach = Style(first.size, first.font), 3 * block.size
            near = [box for box in prose if box.gap(block.box) < reach]
            aligned = [box for box in near if abs(box.left - block.box.left) < 2 * body.size]
            is_clear = all(one.box.gap(block.box) > reach for one in page.graphics)
            if style == body or len(block.lines) > 2:
                is_text = any(box.gap(block.box) < block.size for box in aligned)
                block.role = Role.PROSE if is_text else Role.OTHER
            elif any(box.top > block.box.top for box in (near if is_clear else aligned)):
                block.role = Role.HEADING
                styles.add(style)
            else:
                undecided.append((block, style))
    for block, style in undecided:
        is_large = style.size > 1.15 * body.size
        if (style in styles) + is_large + (round(block.box.left) in margins) >= 2:
            block.role = Role.HEADING


def _titles_a_chart(block: Block, page: Page) -> bool:
    box = block.box
    spanning = (one for one in page.graphics if one.box.left < box.left - block.size / 4)
    return any(
        not one.image and one.box.right > box.right and one.box.gap(box) < 0.75 * block.size
        for one in spanning
        if one.box.height > 4 * block.size
    )


def _is_lettering(block: Block, page: Page) -> bool:
    """Whether it is a panel's own caption, or lies in a drawing that is more than a tinted box."""
    if _PANEL_LETTER.match(block.lines[0].text):
        return True
    return any(
        one.curves >= FEWEST_CURVES or (len(block.lines) < 4 and one.box.area < 0.3 * page.box.area)
        for one in page.graphics
        if not one.image and block.box.share_in(one.box) > 0.9
    )


# What repeats from page to page.


def _is_many(count: int, pages: Sequence[Page]) -> bool:
    return count >= min(max(2, len(pages) / 2), 4)


def _running_lines(pages: Sequence[Page]) -> set[Line]:
    alike = defaultdict(list)
    for page in pages:
        for line in page.lines:
            is_letter = len(line.text) < 4 and not line.text.isdigit()  # of a panel
            is_watermark = not line.upright and line.box.short_side > page.box.width / 4
            is_apart = is_watermark or page.in_margin(line.box)
            if is_apart and not (is_letter or opening_name(line.text)):
                alike[re.sub(r"[\d ]+", "", line.text), round(line.box.top)].append((page, line))
    repeated = (one for one in alike.values() if _is_many(len(dict(one)), pages))
    return {line for found in repeated for _, line in found}


def _numbered_heads(pages: Sequence[Page], body: Style) -> set[Line]:
    """A running head that names its section, or stands low, is known by the page's number in it."""
    heads = defaultdict(list)
    for page in pages:
        top = min((line.box.top for line in page.lines), default=0)
        row = [line for line in page.lines if line.box.top < top + body.size / 2]
        if top > _LOWEST_HEAD * page.box.height or any(
            line.size > 1.1 * body.size or opening_name(line.text) for line in row
        ):
            continue
        for number in {number for line in row for number in _END_NUMBER.findall(line.text)}:
            heads[int(number) - page.number, round(top)].append(row)
    counting = (rows for rows in heads.values() if _is_many(len(rows), pages))
    return {line for rows in counting for row in rows for line in row}


def _drop_furniture(pages: Sequence[Page]) -> None:
    """Logos, rules and backgrounds."""

    def key(graphic: Graphic) -> tuple[int, ...]:
        return (graphic.content,) if graphic.image else (graphic.content, *map(round, graphic.box))

    def stays(graphic: Graphic, page: Page) -> bool:
        box = graphic.box
        if not _is_many(counts[key(graphic)], pages):
            return not (page.in_margin(box) and box.height < RULE_WIDTH)
        if page.in_margin(box) or box.short_side < RULE_WIDTH:
            return False
        # A manual shows one screen many times, and charts of one kind have the same axes.
        near = (one for one in page.captions if -2 < box.gap(one) < _CAPTION_GAP)
        return any(box.within(one).width > 0 or box.short_side > _CAPTION_GAP for one in near)

    counts = Counter(one for page in pages for one in set(map(key, page.graphics)))
    for page in pages:
        page.graphics = [graphic for graphic in page.graphics if stays(graphic, page)]


# Paths into drawings.


def drawings(paths: np.ndarray, captions: Sequence[Rect]) -> list[Graphic]:
    """Each row of `paths` is a box, and then how many curves the path counts for."""
    found, gap = [], _TOUCHING
    while len(groups := _touching(paths, gap)) > _MOST_DRAWINGS:
        gap *= 2
    for group in groups:
        box = Rect(*group[:, :2].min(0).tolist(), *group[:, 2:4].max(0).tolist())
        if held := [caption for caption in captions if caption.share_in(box) > 0.9]:
            inner = group[~_is_frame(group, box, held)]
            if len(inner) < len(group):
                found += drawings(inner, captions)
                continue
        content = hash(tuple((group[:, :4].sum(0) / len(group)).round().tolist()))
        found.append(Graphic(box, int(group[:, 4].sum()), content=content + len(group)))
    return found


def bar_charts(paths: np.ndarray, lines: Sequence[Line]) -> np.ndarray:
    """A path around each row of bars, which joins them and tells them from a table's cells."""
    is_box = (paths[:, 4] == 0) & ((paths[:, 2:4] - paths[:, :2]).min(1) > RULE_WIDTH)
    rows = defaultdict(list)  # bars are equally thick, and stand on one line
    for bar in map(Rect._make, paths[is_box, :4].tolist()):
        rows["upright", round(bar.bottom), round(bar.width)].append(bar)
        rows["lying", round(bar.left), round(bar.height)].append(bar)
    charts = []
    for (_, _, thickness), bars in rows.items():
        bars.sort(key=lambda bar: (round(bar.left), bar.top))
        gaps = (first.gap(second) for first, second in pairwise(bars))
        ends = [at for at, gap in enumerate(gaps, 1) if gap > min(3 * thickness, _BAR_GAP)]
        for start, end in pairwise([0, *ends, len(bars)]):
            row = bars[start:end]
            is_uneven = len({round(bar.width + bar.height) for bar in row}) > 2
            if is_uneven and text_share(around(row), lines) < 0.25:  # or it highlights words
                charts.append((*around(row), FEWEST_CURVES))
    return np.array(charts).reshape(-1, 5)


def _touching(paths: np.ndarray, gap: float) -> list[np.ndarray]:
    """Stops early when there are too many groups."""
    groups: list[np.ndarray] = []
    rest = paths[np.argsort(-(paths[:, 2:4] - paths[:, :2]).sum(1), kind="stable")]
    while len(rest) and len(groups) <= _MOST_DRAWINGS:
        group, count = rest[:1], 0
        while count < len(group):
            count, low, high = len(group), group[:, :2].min(0), group[:, 2:4].max(0)
            near = ((rest[:, :2] <= high + gap) & (rest[:, 2:4] >= low - gap)).all(1)
            group = rest[near]
        groups.append(group)
        rest = rest[~near]
    return groups


def _is_frame(paths: np.ndarray, box: Rect, captions: list[Rect]) -> np.ndarray:
    """The paths that make a border, a grid or a tint around a figure and its caption."""
    left, top, right, bottom = paths[:, :4].T
    inner = box.grown(-2 * RULE_WIDTH)
    is_frame = (right < inner.left) | (left > inner.right) | (bottom < inner.top)
    is_frame |= top > inner.bottom
    is_rule = np.minimum(right - left, bottom - top) < RULE_WIDTH
    for caption in captions:
        x, y = (caption.left + caption.right) / 2, (caption.top + caption.bottom) / 2
        across, down = (left < x) & (x < right), (top < y) & (y < bottom)
        is_frame |= (across & down) | (is_rule & (down | (right - left > 0.9 * box.width)))
    return is_frame

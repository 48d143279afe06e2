"""Finding a PDF's figures, and which caption belongs to which.

Each numbered caption takes the nearest graphic, and that grows by its neighbours for as long as no
running text is in the way. The pictures that are left take the plain words beside them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import filterfalse, pairwise

from dtgui.sources.documents.layout import (
    FEWEST_CURVES,
    RULE_WIDTH,
    Block,
    Graphic,
    Line,
    Page,
    Rect,
    Role,
    Style,
    around,
    text_share,
)

# What it costs to pair a caption with a graphic is their distance, in points, and one of these.
_BESIDE = 20
_ASKEW = 30  # the graphic may be that of the next column
_OVER_THE_PAGE = 42
_UNUSUAL_SIDE = 45
_DOUBTFUL = 60  # the caption may be a sentence, or the graphic a rule or a line of text
_LAST_RESORT = 300
_FARTHEST = 150

_REACHES = (3, 8, 16, 32, 64, 128, 320)  # the gaps that a figure grows over, round by round
_LEAP = 128  # from this round on, it may grow over a note
_LETTERING_REACH = 16
_SMALLEST = 24
_SMALLEST_UNNUMBERED = 36
_SMALL = 110  # a logo or a badge is seldom larger
_LONGEST_STUB = 60
_LONGEST_PLAIN_CAPTION = 600


class Side(Enum):
    """Where a caption stands."""

    BELOW = 0
    ABOVE = 1
    RIGHT = 2
    LEFT = 3


@dataclass(eq=False, slots=True)
class Figure:
    page: Page
    box: Rect
    parts: list[Graphic | Block]
    caption: list[tuple[Page, Block]] = field(default_factory=list)

    @property
    def images(self) -> list[Graphic]:
        return [part for part in self.parts if isinstance(part, Graphic) and part.image]

    def add(self, part: Graphic | Block) -> None:
        self.parts.append(part)
        self.box = self.box.union(part.box)


def find_figures(pages: Sequence[Page], body: Style, tick: Callable[[], None]) -> list[Figure]:
    """In the order of reading."""
    for page in pages:
        tick()
        page.graphics = [
            one
            for one in page.graphics
            if not (
                any(box.share_in(one.box) for box in page.captions) and _is_background(one, page)
            )
        ]
    numbered = _seeds(pages, body, tick)
    taken = {block for figures in numbered.values() for one in figures for _, block in one.caption}
    following = dict(pairwise(pages))
    found: list[Figure] = []
    for page in pages:
        for figure in numbered[page]:
            _complete_caption(figure, following, body, taken)
    has_numbers = any(not _is_table(one) for figures in numbered.values() for one in figures)
    for page in pages:
        tick()
        _grow(numbered[page], page, body)
        figures = [one for one in numbered[page] if _is_picture(one)]
        figures += _unnumbered(page, numbered[page], body, taken, has_numbers)
        found += sorted(figures, key=lambda one: (round(one.box.top / _SMALLEST), one.box.left))
    _borrow_legends(found, pages, taken)
    return found


def _is_background(graphic: Graphic, page: Page) -> bool:
    """A tint, a border or a faint picture, with running text on it."""
    box = graphic.box
    if box.short_side < _SMALLEST / 2 or graphic.curves >= FEWEST_CURVES:
        return False
    prose = (one.box for one in page.blocks if one.role is Role.PROSE and len(one.lines) > 1)
    return sum(one.area * one.share_in(box) for one in prose) > 0.35 * box.area


def _is_table(figure: Figure) -> bool:
    name = figure.caption[0][1].name
    return name is not None and name.is_table


def _is_picture(figure: Figure) -> bool:
    return figure.box.short_side >= _SMALLEST / 2 and (
        not _is_table(figure) or len(figure.images) == len(figure.parts)
    )


def _side(caption: Rect, picture: Rect) -> tuple[Side, Rect] | None:
    """Where a caption stands, and the space between. None if it faces no side of the picture."""
    shared = caption.within(picture)
    if shared.width > 0 and shared.width > shared.height:
        if caption.top + caption.bottom > picture.top + picture.bottom:
            return Side.BELOW, Rect(shared.left, picture.bottom, shared.right, caption.top)
        return Side.ABOVE, Rect(shared.left, caption.bottom, shared.right, picture.top)
    if shared.height > 0:
        if caption.left > picture.left:
            return Side.RIGHT, Rect(picture.right, shared.top, caption.left, shared.bottom)
        return Side.LEFT, Rect(caption.right, shared.top, picture.left, shared.bottom)
    return None


def _cuts(box: Rect, obstacle: Rect) -> bool:
    return box.short_side > 0 and box.gap(obstacle) < -2


# Numbered figures.


@dataclass(slots=True)
class _Pairing:
    cost: float
    side: Side
    page: Page
    part: Graphic | Block
    caption_page: Page
    caption: Block


def _seeds(
    pages: Sequence[Page], body: Style, tick: Callable[[], None]
) -> dict[Page, list[Figure]]:
    """For each caption, the one part of its figure that is nearest to it."""
    pairings = list(_plates_in_order(pages))
    votes: Counter[tuple[Page | None, Side]] = Counter()
    names = (block.name for page in pages for block in page.blocks)
    sure = {name.key for name in names if name and name.is_sure}
    for index, page in enumerate(pages):
        tick()
        for caption in page.blocks:
            if not caption.name or not _may_be_caption(caption, caption.name.key in sure, body):
                continue
            own = list(_on_its_page(caption, page, body))
            sides = {one.side for one in own if one.cost < _DOUBTFUL}
            if len(sides) == 1 and not caption.name.is_table:
                votes.update((scope, side) for scope in (page, None) for side in sides)
            pairings += own
            if caption.role is Role.CAPTION and not caption.name.is_table:
                for other in pages[max(index - 1, 0) : index + 2]:
                    if abs(other.number - page.number) == 1:
                        pairings += _over_the_page(caption, caption.name.key, page, other)
    for one in pairings:
        below, above, right, left = (
            votes[None, side] + 2 * votes[one.caption_page, side] for side in Side
        )
        one.cost += _BESIDE * (
            (one.side in (Side.LEFT, Side.RIGHT)) != (left + right > above + below)
        )
        is_table = one.caption.name and one.caption.name.is_table
        unusual = Side.BELOW if is_table or above > below else Side.ABOVE
        one.cost += _UNUSUAL_SIDE * (one.side is unusual)
    figures: dict[Page, list[Figure]] = {page: [] for page in pages}
    paired: set[Graphic | Block] = set()
    placed: set[tuple[str, int]] = set()  # each figure's key, with the pages around it
    for one in sorted(pairings, key=lambda one: one.cost):
        if one.part in paired or one.caption in paired:
            continue
        figure = Figure(one.page, one.part.box, [one.part], [(one.caption_page, one.caption)])
        if one.cost >= _DOUBTFUL and _would_be_reached(figure, figures[one.page]):
            continue
        # The legend of a figure that has its number on the next page needs no graphic here.
        key = one.caption.name.key if one.caption.name else ""
        if one.cost >= _UNUSUAL_SIDE and (key, one.page.number) in placed:
            continue
        placed.update((key, one.page.number + step) for step in (-1, 1))
        paired.update((one.part, one.caption))
        one.caption.role = Role.CAPTION
        if one.side is Side.BELOW and one.caption_page is one.page:
            _free_notes(one.part.box, one.caption.box, one.page, body)
        figures[one.page].append(figure)
    return figures


def _may_be_caption(block: Block, is_number_in_use: bool, body: Style) -> bool:
    """“Figure 3 cells in culture” may be one, but “Figure 3 shows cells.” is none."""
    if block.role is Role.CAPTION or not body.has_size(block.size):
        return block.role is Role.CAPTION or not (is_number_in_use and block.role is Role.PROSE)
    return not is_number_in_use and len(block.lines) < 3 and block.lines[-1].text[-1] not in ".:。"


def _would_be_reached(figure: Figure, others: list[Figure]) -> bool:
    """A doubtful caption takes no panel away from a figure."""
    return any(figure.box.gap(other.box) < _LETTERING_REACH for other in others)


def _obstacles(page: Page) -> list[Block]:
    return [block for block in page.blocks if block.role not in (Role.OTHER, Role.RUNNING)]


def _title_lines(caption: Block, page: Page) -> list[Block]:
    """Under a bare “Figure 3” may stand a title and a subtitle, which look like headings."""
    if not (caption.name and caption.name.is_bare and len(caption.lines) == 1):
        return []
    box, em = caption.box, caption.size
    return [
        one
        for one in page.blocks
        if 0 < one.box.top - box.top < 5 * em and one.box.within(box).width > 0
        if len(one.lines) < 3 and not one.name
    ]


def _is_note(block: Block, body: Style) -> bool:
    """A lone line, or small print, among a figure's parts is a panel's title or a note."""
    is_small = block.size < 0.92 * body.size
    return block.role is not Role.CAPTION and (len(block.lines) == 1 or is_small)


def _is_panel(part: Graphic | Block) -> bool:
    return isinstance(part, Graphic) and _is_large(part.box)


def _is_ruled(graphic: Graphic) -> bool:
    """It may be a table, or a box around some text."""
    return not graphic.image and graphic.curves < FEWEST_CURVES


def _is_large(box: Rect) -> bool:
    """Too large for a logo or an ornament."""
    return box.area > _SMALL**2 and box.short_side > _SMALL / 2


def _free_notes(figure: Rect, caption: Rect, page: Page, body: Style) -> None:
    """They count as lettering, so that the figure may grow over them."""
    between = figure.union(caption)._replace(top=figure.bottom, bottom=caption.top)
    for block in _obstacles(page):
        if _is_note(block, body) and _cuts(between, block.box):
            block.role = Role.OTHER


def _listing(caption: Block, page: Page, body: Style) -> Block | None:
    """A figure that is all text, such as a program or aligned sequences, above its caption."""
    lines: list[Line] = []
    box = caption.box._replace(bottom=caption.box.top)
    for block in sorted(page.blocks, key=lambda one: -one.box.bottom):
        if block.box.top >= caption.box.top or block.box.within(box).width <= 0:
            continue
        is_text = block.role is Role.PROSE and any(one.font == body.font for one in block.lines)
        is_heading = block.role is Role.HEADING and block.size > 1.1 * body.size
        if block.name and block.name.is_table:
            return None
        if is_text or is_heading or block.name or block.role is Role.RUNNING:
            break
        if box.gap(block.box) > 3 * body.size:
            break
        lines += block.lines
        box = box.union(block.box)
    drawn = (one.box for one in page.graphics if one.box.short_side > _SMALLEST / 2)
    if len(lines) < 3 or any(
        box.gap(one) < _LETTERING_REACH and one.top < box.bottom for one in drawn
    ):
        return None
    return Block(lines, around(line.box for line in lines))


def _on_its_page(caption: Block, page: Page, body: Style) -> Iterator[_Pairing]:
    is_table = bool(caption.name and caption.name.is_table)
    is_sentence = caption.role is not Role.CAPTION
    if is_sentence and is_table:
        return
    own = [caption, *_title_lines(caption, page)]
    obstacles = [block for block in _obstacles(page) if block not in own]
    if not (is_sentence or is_table) and (listing := _listing(caption, page, body)):
        cost = _DOUBTFUL + caption.box.gap(listing.box) / 2
        yield _Pairing(cost, Side.BELOW, page, listing, page, caption)
    is_plate = not obstacles and len(own) == len(caption.lines) == 1
    is_plate = is_plate and bool(caption.name and caption.name.is_bare and not is_table)
    lettering = [one.box for one in page.blocks if one.role is Role.OTHER]
    rows = (one for one in page.blocks if one.role is Role.OTHER and len(one.lines) > 2)
    parts: list[Graphic | Block] = [*page.graphics, *(() if is_sentence else rows)]
    for part in parts:
        gap = max(caption.box.gap(part.box), 0)
        if is_plate and _is_panel(part):  # its number may stand in any corner
            yield _Pairing(_ASKEW + gap / 100, Side.BELOW, page, part, page, caption)
        if gap > (_BESIDE if is_sentence else _FARTHEST * (1 + (_is_panel(part) and not is_table))):
            continue
        is_rule = part.box.short_side < RULE_WIDTH and not is_table
        if is_rule and all(part.box.gap(one) > _SMALLEST for one in lettering):
            continue  # it parts the caption from the text
        # A short caption at the margin may stand clear of a centred figure.
        facing = _side(caption.box, part.box)
        widened = caption.box._replace(right=max(caption.box.right, part.box.left + _SMALLEST))
        side, between = facing or _side(widened, part.box) or (None, part.box)
        in_the_way = [one for one in obstacles if _cuts(between, one.box)]
        if side is None or not all(
            side is Side.BELOW and _is_note(one, body) for one in in_the_way
        ):
            continue
        if side is not Side.ABOVE and any(_cuts(between, one.box) for one in page.blocks):
            gap /= 2  # an axis or a panel has its lettering there
        cost = gap + _ASKEW * (not facing) + _DOUBTFUL * (is_sentence + len(in_the_way))
        if isinstance(part, Block):
            cost += _DOUBTFUL if is_table else _LAST_RESORT
        elif is_table:  # its caption may be below it, and so above a figure
            is_drawn = part.curves >= FEWEST_CURVES or part.box.width < _SMALLEST
            cost += _DOUBTFUL * is_drawn
        elif part.box.short_side < _SMALLEST / 2 or _is_background(part, page):
            cost += _DOUBTFUL + _UNUSUAL_SIDE
        yield _Pairing(cost, side, page, part, page, caption)


def _over_the_page(caption: Block, key: str, page: Page, other: Page) -> Iterator[_Pairing]:
    """A caption that did not fit on its figure's page opens the next, or ends the one before."""
    if any(one.name and one.name.key == key and one.role is Role.CAPTION for one in other.blocks):
        return
    side = Side.BELOW if other.number < page.number else Side.ABOVE

    def at_edge(box: Rect, on: Page, top: bool) -> bool:
        beyond = (
            box._replace(top=0, bottom=box.top)
            if top
            else box._replace(top=box.bottom, bottom=on.box.bottom)
        )
        things = [one.box for one in on.graphics if one.box.short_side > _SMALLEST]
        things += [one.box for one in _obstacles(on)]
        return not any(_cuts(beyond, thing) for thing in things if not on.in_margin(thing))

    is_next = at_edge(caption.box, page, top=side is Side.BELOW)
    for graphic in other.graphics:
        if graphic.box.short_side < _SMALLEST or other.in_margin(graphic.box):
            continue
        if is_next and at_edge(graphic.box, other, top=side is Side.ABOVE):
            yield _Pairing(_OVER_THE_PAGE, side, other, graphic, page, caption)
        elif _is_plate(other):
            yield _Pairing(_FARTHEST + _DOUBTFUL, side, other, graphic, page, caption)
        elif _is_panel(graphic) and not (_is_ruled(graphic) or _figure_captions(other)):
            yield _Pairing(_FARTHEST + 2 * _DOUBTFUL, side, other, graphic, page, caption)


def _figure_captions(page: Page) -> list[Block]:
    named = (one for one in page.blocks if one.name and not one.name.is_table)
    return [one for one in named if one.role is Role.CAPTION]


def _is_plate(page: Page) -> bool:
    return not any(one.role in (Role.PROSE, Role.CAPTION) for one in page.blocks)


def _plates_in_order(pages: Sequence[Page]) -> Iterator[_Pairing]:
    """A manuscript lists its captions, and ends with a page for each figure."""
    legends: list[tuple[Page, Block]] = []
    plates: list[tuple[Page, Graphic]] = []
    for page in pages:
        if not (panel := next(filter(_is_panel, page.graphics), None)):
            legends += ((page, one) for one in _figure_captions(page))
        elif legends and _is_plate(page):
            plates.append((page, panel))
    if len(legends) == len(plates) > 1 and legends[-1][0].number < plates[0][0].number:
        for legend, plate in zip(legends, plates, strict=True):
            yield _Pairing(0, Side.BELOW, *plate, *legend)


def _grow(figures: list[Figure], page: Page, body: Style) -> None:
    if not figures:
        return
    seeds = {figure.parts[0] for figure in figures}
    free: list[Graphic | Block] = [
        *page.graphics,
        *(b for b in page.blocks if b.role is Role.OTHER),
    ]
    free = [part for part in free if part not in seeds]
    obstacles = _obstacles(page)
    for table in filter(_is_table, figures):
        _grow_table(table, page, obstacles)
        free = [part for part in free if part.box.share_in(table.box.grown(RULE_WIDTH)) < 0.5]
    # Lettering between two figures goes with the graphic that is nearest to it.
    panels = [one for one in page.graphics if one.box.short_side > _SMALLEST and len(figures) > 1]
    owners = {
        part: min(panels, key=lambda one: one.box.gap(part.box))
        for part in free
        if panels and isinstance(part, Block)
    }
    for reach in _REACHES:
        count = None
        while count != len(free):
            count = len(free)
            for figure in filterfalse(_is_table, figures):
                others = [one.box for one in figures if one is not figure]
                free = [
                    part
                    for part in free
                    if (part in owners and owners[part].box.share_in(figure.box) < 0.5)
                    or not _take(figure, part, reach, body, obstacles, others)
                ]
    for figure in figures:  # what looked like a heading or a paragraph, but lies inside
        inside = (one for one in obstacles if one.box.share_in(figure.box) > 0.5)
        for block in [one for one in inside if one.role is not Role.CAPTION]:
            figure.parts.append(block)
            if _is_note(block, body):
                figure.box = figure.box.union(block.box)


def _grow_table(table: Figure, page: Page, obstacles: list[Block]) -> None:
    """Over its rules and tinted rows, so that no figure takes them."""
    if table.images:
        return
    rows = list(filter(_is_ruled, page.graphics))
    ahead = [one.box for one in page.graphics if one not in rows]
    ahead += [one.box for one in obstacles if one.role is not Role.PROSE or len(one.lines) > 4]
    for row in sorted(rows, key=lambda one: table.box.gap(one.box)):
        box, grown = table.box, table.box.union(row.box)
        is_flush = abs(row.box.left - box.left) + abs(row.box.right - box.right) < RULE_WIDTH
        is_row = is_flush and (row.box.height < RULE_WIDTH or box.gap(row.box) < _SMALLEST)
        if (is_row or box.gap(row.box) < _REACHES[1]) and not any(
            _cuts(grown, one) for one in ahead
        ):
            table.add(row)


def _take(
    figure: Figure,
    part: Graphic | Block,
    reach: float,
    body: Style,
    obstacles: list[Block],
    others: list[Rect],
) -> bool:
    gap = figure.box.gap(part.box)
    if gap > reach:
        return False
    page, caption = figure.caption[0]
    whole = figure.box.union(caption.box) if page is figure.page else figure.box
    is_between = part.box.share_in(whole.grown(1)) > 0.9
    if not is_between and gap > _farthest(part, figure, body):
        return False
    grown = figure.box.union(part.box)
    if grown != figure.box:
        if _is_panel(part) and reach >= _LEAP:
            # Panels may have titles between them, and leave a corner to a long caption.
            cornered = caption if len(caption.lines) > 2 else None
            obstacles = [
                one for one in obstacles if one is not cornered and not _is_note(one, body)
            ]
        ahead = [one.box for one in obstacles if one.box.share_in(figure.box) < 0.5] + others
        if any(
            _cuts(grown, box) and box.share_in(grown) > box.share_in(figure.box) + 0.01
            for box in ahead
        ):
            return False
        if page is figure.page and not is_between and _is_past(part.box, caption.box, figure.box):
            return False
    figure.add(part)
    return True


def _farthest(part: Graphic | Block, figure: Figure, body: Style) -> float:
    """How far from a figure a part of it may lie."""
    box, (touching, close, near, loose, far, stacked, in_a_row) = part.box, _REACHES
    if isinstance(part, Block):
        has_body_font = part.lines[0].font == body.font
        if figure.images and box.width > _SMALL and (len(part.lines) > 2 or has_body_font):
            return -touching  # a note or a sidebar
        is_formula = has_body_font and body.has_size(part.size)
        if is_formula or figure.page.in_margin(box):
            return close
        offset = abs(box.left + box.right - figure.box.left - figure.box.right) / 2
        is_axis_title = len(part.lines) == 1 and offset < 0.2 * figure.box.width
        is_doubtful = has_body_font or (body.has_size(part.size) and not is_axis_title)
        return near if figure.images or is_doubtful else loose
    if box.short_side < RULE_WIDTH:
        is_page_rule = figure.box.height > _SMALLEST and box.width > 1.2 * figure.box.width
        return -math.inf if is_page_rule else near
    is_wide_box = _is_ruled(part) and box.width > 2 * _SMALL
    is_boxed_text = is_wide_box and figure.images and text_share(box, figure.page.lines) > 0.1
    if is_boxed_text:
        return touching
    panels = [one.box for one in figure.parts if isinstance(one, Graphic)]
    if box.short_side > _SMALLEST and any(
        box.within(one).height > 0.7 * max(box.height, one.height) for one in panels
    ):
        return in_a_row
    over = (figure.box, *(panels if box.short_side > _SMALLEST else ()))
    is_stacked = any(box.within(one).width > 0.5 * max(box.width, one.width) for one in over)
    return stacked if is_stacked else far


def _is_past(box: Rect, caption: Rect, figure: Rect) -> bool:
    """Whether a box lies on the far side of a caption that is above or below its figure."""
    is_level = box.within(caption).height > 0
    is_below = figure.bottom <= caption.top <= box.top
    return not is_level and (is_below or box.bottom <= caption.bottom <= figure.top)


def _complete_caption(
    figure: Figure, following: dict[Page, Page], body: Style, taken: set[Block]
) -> None:
    """Add the paragraphs, the column and the page into which a caption runs on."""

    def free_blocks(page: Page) -> list[Block]:
        blocks = (one for one in page.blocks if one.role is not Role.RUNNING and not one.name)
        inside = figure.box if page is figure.page else Rect(0, 0, 0, 0)
        return [one for one in blocks if one not in taken and one.box.share_in(inside) < 0.5]

    while True:
        page, last = figure.caption[-1]
        rest = next((one for one in free_blocks(page) if _runs_on(last, one, figure, body)), None)
        if not rest and page in following and _is_unfinished(last) and _ends_page(last, page):
            page = following[page]
            alike = (one for one in free_blocks(page) if _is_alike(one, last) and one.length > 10)
            rest = min(alike, key=lambda one: (round(one.box.top), one.box.left), default=None)
            if rest and body.has_size(last.size) and not rest.lines[0].text[0].islower():
                rest = None
        if not rest:
            return
        figure.caption.append((page, rest))
        rest.role = Role.CAPTION
        taken.add(rest)


def _runs_on(last: Block, block: Block, figure: Figure, body: Style) -> bool:
    em, below = last.size, block.box.top - last.box.bottom
    is_under = below > -1 and _side(block.box, last.box) is not None
    is_level = abs(block.box.top - last.box.top) < em / 2
    is_next = is_level and 0 < block.box.left - last.box.right < 4 * em
    if last.name and last.name.is_bare and len(last.lines) == 1:
        is_text = block.role is Role.PROSE and body.has_size(block.size)
        return is_next or (is_under and below < (em if is_text else 1.5 * em))
    if body.has_size(em) or not _is_alike(block, last):
        return False
    if is_next and len(last.lines) > 1:
        spans = figure.box.right > block.box.left + em and last.box.top > figure.box.top
        return spans or _is_unfinished(last)
    is_aligned = abs(block.box.left - last.box.left) < 2 * em
    return is_under and is_aligned and below < em and block.length > 20


def _is_alike(first: Block, second: Block) -> bool:
    return abs(first.size - second.size) < 0.02 * first.size


def _is_unfinished(block: Block) -> bool:
    """Its last line is full, and ends no sentence."""
    last = block.lines[-1]
    full = max(0.9 * block.box.width, 20 * block.size) if len(block.lines) > 1 else 30 * block.size
    return last.box.width > full and last.text.rstrip(')]”’"')[-1:] not in ".!?。"


def _ends_page(block: Block, page: Page) -> bool:
    later = (one for one in page.blocks if one.box.top > block.box.bottom)
    return all(one.role is Role.RUNNING or page.in_margin(one.box) for one in later)


def _borrow_legends(figures: list[Figure], pages: Sequence[Page], taken: set[Block]) -> None:
    """For a figure with only “Figure 3” or “Figure 3, continued”, whose caption is elsewhere."""
    legends = defaultdict(list)
    for page in pages:
        for block in page.blocks:
            if block.role is Role.CAPTION and block.name:
                legends[block.name.key].append((page, block))
    whole = {figure.caption[0]: figure.caption for figure in figures if figure.caption}
    for figure in figures:
        if len(figure.caption) != 1 or not (name := (stub := figure.caption[0][1]).name):
            continue
        for page, block in legends[name.key] if stub.length < _LONGEST_STUB else ():
            is_near = abs(page.number - figure.page.number) <= 2
            if block.length > 2 * stub.length and (
                is_near or (name.is_bare and block not in taken)
            ):
                figure.caption = whole.get((page, block), [(page, block)])


# Pictures without a number, as in a catalogue or a magazine.


def _unnumbered(
    page: Page, numbered: list[Figure], body: Style, taken: set[Block], has_numbers: bool
) -> list[Figure]:
    used = {part for figure in numbered for part in figure.parts}
    graphics = [
        one
        for one in page.graphics
        if not any(one.box.share_in(other.box) > 0.5 for other in numbered)
        and not (one in used or _is_background(one, page))
    ]
    figures = [
        figure
        for figure in _pictures(page, graphics, body)
        if figure.box.short_side >= _SMALLEST_UNNUMBERED
        and max(figure.box.width, figure.box.height) < 7 * figure.box.short_side
    ]
    used |= taken | {part for figure in figures for part in figure.parts}
    free = [one for one in page.blocks if one not in used and one.role is not Role.RUNNING]
    _add_plain_captions(figures, [one for one in free if one.lines[0].upright], body)

    def is_decoration(figure: Figure) -> bool:
        if _is_large(figure.box):
            return False
        is_masthead = page.in_margin(figure.box) or (has_numbers and page.number == 1)
        return is_masthead or not (figure.caption or len(figures) > 3)

    return [figure for figure in figures if not is_decoration(figure)]


def _pictures(page: Page, graphics: list[Graphic], body: Style) -> list[Figure]:
    """Drawings with what is in them, and images, joined where they are tiles or layers of one."""
    figures: list[Figure] = []
    images = [one for one in graphics if one.image and min(one.pixels) > 8]
    for drawing in graphics:
        if drawing.curves >= FEWEST_CURVES and drawing.box.short_side >= _SMALLEST_UNNUMBERED:
            held = [one for one in images if one.box.share_in(drawing.box) > 0.9]
            is_frame = sum(one.box.area for one in held) > 0.25 * drawing.box.area
            if not is_frame and text_share(drawing.box, page.lines) < 0.15:
                figures.append(_with_lettering(Figure(page, drawing.box, [drawing, *held]), body))
                images = [one for one in images if one not in held]
    tiled: list[Figure] = []
    for image in images:
        figure = Figure(page, image.box, [image])
        for other in [one for one in tiled if _are_one(one.box, image.box)]:
            tiled.remove(other)
            figure = Figure(page, figure.box.union(other.box), other.parts + figure.parts)
        tiled.append(figure)
    return figures + [one for one in tiled if len(one.parts) > 1 or min(one.images[0].pixels) > 32]


def _are_one(first: Rect, second: Rect) -> bool:
    whole, shared = first.union(second), first.within(second)
    is_strip = second.width > 3 * second.height or second.height > 3 * second.width
    is_tile = is_strip and first.gap(second) < 1 and whole.area < 1.05 * (first.area + second.area)
    return is_tile or (shared.short_side > 0 and shared.area > 0.7 * whole.area)


def _with_lettering(figure: Figure, body: Style) -> Figure:
    """But without its title, which is its caption."""
    for _ in range(2):  # an axis has its numbers, and then its title
        box = figure.box
        for block in figure.page.blocks:
            is_label = block.role is Role.OTHER and block.length < 25 * len(block.lines)
            if block.box.bottom < box.top and block.size >= body.size and block.length > 10:
                continue
            reach = (3 if block.box.within(box).height > 0 else 1) * block.size
            if is_label and block not in figure.parts and box.gap(block.box) < reach:
                figure.add(block)
    return figure


def _add_plain_captions(figures: list[Figure], blocks: list[Block], body: Style) -> None:
    """All the pictures of a page tend to have their words on the same side."""
    options: dict[Side, dict[Figure, Block]] = {side: {} for side in Side}
    for figure in figures:
        for block in sorted(blocks, key=lambda one: -figure.box.gap(one.box)):
            if side := _plain_side(block, figure, figures, body):
                options[side][figure] = block
    given: set[Block] = set()
    for side in sorted(Side, key=lambda side: -len(options[side])):
        new = {one: block for one, block in options[side].items() if not one.caption}
        for figure, block in new.items():
            if block not in given:
                run = _run_of(block, side, figure, figures, [b for b in blocks if b not in given])
                figure.caption = [(figure.page, one) for one in run]
        given.update(block for figure in new for _, block in figure.caption)


def _plain_side(block: Block, figure: Figure, figures: list[Figure], body: Style) -> Side | None:
    gap, facing = figure.box.gap(block.box), _side(block.box, figure.box)
    if not facing or block.length > _LONGEST_PLAIN_CAPTION:
        return None
    side, between = facing
    is_body = body.has_size(block.size) and block.lines[0].font == body.font
    # In a list, a small picture may have a wide cell to itself.
    is_listed = side is Side.RIGHT and len(figures) > 1 and not is_body
    is_listed = is_listed and not any(_cuts(between, one.box) for one in figures)
    if gap > (_FARTHEST if is_listed else max(2.5 * block.size, _BESIDE)):
        return None
    if block.role is Role.CAPTION or not any(map(str.isalnum, block.lines[0].text)):
        return None
    if not figure.images and not any(map(str.isalpha, block.lines[0].text)):
        return None  # a number on a neighbour's axis
    if side in (Side.LEFT, Side.RIGHT):
        is_level = block.box.top > figure.box.top - 2 * block.size
        is_level = is_level and block.box.bottom < figure.box.bottom + 2 * block.size
        return side if is_level and (len(figures) > 1 or not is_body) else None
    row = around(one.box for one in figures if one.box.within(figure.box).height > 0)
    fits = (
        row.left - 3 * block.size < block.box.left and block.box.right < row.right + 3 * block.size
    )
    if not fits and block.role is not Role.OTHER and len(block.lines) > 1:
        return None
    if block.role is Role.HEADING and block.size > 1.1 * body.size and gap > block.size:
        return None
    if len(figures) == 1 and (block.role is Role.HEADING or (is_body and side is Side.ABOVE)):
        return None
    return side if len(figures) > 1 or not is_body or len(block.lines) < 3 else None


def _run_of(
    first: Block, side: Side, figure: Figure, figures: list[Figure], blocks: list[Block]
) -> list[Block]:
    """A caption may have a name, a description and a price, each in its own style."""
    run, box = [first], first.box
    for block in sorted(blocks, key=lambda one: first.box.gap(one.box)):
        if block is first or block.role is Role.CAPTION:
            continue
        if side in (Side.LEFT, Side.RIGHT):
            is_own = block.box.top < figure.box.bottom and block.box.bottom > figure.box.top
            is_own = is_own and block.box.within(box).width > 0
        else:
            column = figure.box.union(first.box).grown(block.size)
            is_own = column.left < block.box.left and block.box.right < column.right
            is_apart = box.gap(block.box) > 1.5 * max(figure.box.gap(first.box), block.size / 2)
            is_apart = is_apart or block.size > first.size
            is_story = len(figures) == 1 or (len(block.lines) > 2 and is_apart)
            is_own = is_own and (block.role is Role.OTHER or not is_story)
        grown = box.union(block.box)
        is_clear = not any(_cuts(grown, one.box) for one in figures)
        is_near = box.gap(block.box) < 1.2 * block.size or block.box.within(box).height > 0
        if is_own and is_clear and is_near:
            run.append(block)
            box = grown
    if sum(one.length for one in run) > _LONGEST_PLAIN_CAPTION:  # the story goes on there
        return [first]
    return sorted(run, key=lambda one: (round(one.box.top), one.box.left))

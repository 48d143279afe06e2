"""Putting together the text of each picture: its own words first, then those around it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from dtgui.sources.decoding import tidy
from dtgui.sources.pages.numbering import Quotations, citations, opening_name
from dtgui.sources.pages.outline import Box, Outline, PageImage, Passage
from dtgui.sources.record import clean_label
from dtgui.sources.tables.cells import names_image

_LONGEST_TEXT = 20_000
_LONGEST_PART = 2_000
LONGEST_BESIDE_CAPTION = 600  # of nearby text, so that it does not drown the picture's own
_OPENING_LENGTH = 600  # of the story, for a picture with no words of its own or near it
_FEW_PICTURES = 6
_SAYS_NOTHING = re.compile(
    r"(?i)(image|img|photo|picture|pic|figure|thumbnail|untitled|alt( text)?|dscn?|null|undefined"
    r"|bild|foto|(enter )?image description( here)?|图片|圖片|图像|配图|画像"
    r"|在这里插入图片描述)?[\W\d_]*"
    r"|click (here )?(to|for) .{0,25}|点击.{0,8}|https?://\S+|[\da-f_-]{16,}"
)
_FOOTNOTE_MARK = re.compile(r"\[\d+\]")

_CARD_LENGTH = 600  # a box with more text than this is a piece of the story
_CAPTION_LENGTH = 300
_LEVELS = 12
_ROWS = ("li", "tr", "article")
_ANNOUNCED = re.compile(
    r"(?i)[▲△↑]|[（(【]?(图|圖|写真|资料图)\s*(\d|[一二三四五六七八九十:：为為|丨]|[片说]\s*[:：])"
    r"|(fig(ure)?|abb(ildung)?|plate)\.?\s*\d|(photo|image|picture|above|pictured|foto)\s*\d*:"
)
_PANEL_LETTERS = re.compile(r"(\(?[a-hA-H][).]? ?){1,8}")
_CREDITED = re.compile(r"[摄攝]\s*[)）]?$|供图|图片来源")

_LEADER = "." * 8  # in a table of contents
_NEARBY_LENGTH = 400  # paragraphs are added until there is this much
_MOST_PASSAGES = 12
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d]{3,}")

_TAGS = ("nav", "footer", "dialog")
_NAMED = re.compile(
    r"nav|navbar|navbox|navigation|breadcrumbs?|crumbs?|footer|foot|contentinfo|masthead|topbar"
    r"|toolbar|pagination|pager|cookies?(bar|banner|notice|consent)|consent|newsletter|subscribe"
    r"|share|sharing|social|ads?|advert|advertisement|adsbygoogle|sponsored|outbrain|taboola"
    r"|comments|comment(list|form|body|wrapper)|related|recommend(ed|ations?)?|copyright|catlinks"
    r"|reflist|sronly|visuallyhidden|screenreadertext|skiplink|siteheader|authorbio|authorbox"
)
# These also name content, such as a restaurant's menu. They count when they are mostly links.
_NAMED_IF_LINKS = re.compile(r"menu|sidebar|side|toc|header|head|top|banner|widget|tags|hot|rank")


@dataclass(frozen=True, slots=True)
class PictureText:
    text: str
    is_the_pages: bool  # nothing in it is this picture's alone
    shared_caption: str = ""  # its caption, if other pictures have that too


def picture_texts(
    outline: Outline, is_article: bool, tick: Callable[[], None]
) -> dict[PageImage, PictureText]:
    """`is_article` says that the page is known to hold nothing but its author's text."""
    captions = find_captions(outline, tick)
    own: dict[PageImage, list[str]] = {}
    taken: set[Passage] = set()
    for picture, caption in captions.items():
        tick()
        own[picture] = _own_words(picture, caption)
        taken.update(caption, _labelling(picture, outline))
    taken.update(filter(_is_caption, outline.passages))  # of a chart or a table, perhaps
    citing = _citing(captions, outline, taken, tick)
    sharers = Counter(caption[0] for caption in captions.values() if caption)
    contexts = find_contexts(outline, {p: " ".join(own[p]) for p in own}, taken, tick)
    uses = Counter(p for c in contexts.values() for p in (c.heading, *c.nearby))
    one_subject = len(contexts) == 1 or (is_article and _has_one_subject(contexts, outline))
    story = joined_lines(_story(outline, taken))
    headline = next((p.text for p in outline.passages if p.box.heading == 1 and p not in taken), "")
    headline = "" if headline in outline.title else headline
    texts = {}
    for picture, context in contexts.items():
        tick()
        # Many sites repeat the page's title as the alternative text of every picture.
        has_own = any(text not in outline.title and text != headline for text in own[picture])
        if len(story) > _OPENING_LENGTH and _is_teaser(picture, captions[picture]):
            texts[picture] = PictureText(joined_lines(own[picture]), is_the_pages=False)
            continue
        nearby = "\n".join(passage.text[:_LONGEST_PART] for passage in context.nearby)
        for sentence in citing[picture]:
            nearby = nearby.replace(f"{sentence} ", "")
        caption = captions[picture]
        if one_subject:
            wider = story
        elif has_own or nearby or (context.heading and uses[context.heading] == 1):
            wider = outline.summary if is_article else ""
        else:
            wider = clipped(story, _OPENING_LENGTH)
        parts = (
            *(clipped(text, _LONGEST_PART) for text in own[picture]),
            clipped("\n".join(citing[picture]), LONGEST_BESIDE_CAPTION),
            context.heading.text[:_LONGEST_PART] if context.heading else "",
            clipped(
                nearby, LONGEST_BESIDE_CAPTION if has_own and not one_subject else _LONGEST_PART
            ),
            outline.title[:_LONGEST_PART],
            headline[:_LONGEST_PART],
            wider,
        )
        alone = has_own or any(uses[p] == 1 for p in (context.heading, *context.nearby) if p)
        is_the_pages = len(contexts) > 1 and (one_subject or not alone)
        shared = caption[0].text[:_LONGEST_PART] if caption and sharers[caption[0]] > 1 else ""
        texts[picture] = PictureText(joined_lines(parts), is_the_pages, shared)
    return texts


def _citing(
    captions: dict[PageImage, list[Passage]],
    outline: Outline,
    taken: set[Passage],
    tick: Callable[[], None],
) -> dict[PageImage, list[str]]:
    """The sentences that name each picture by its number."""
    names = {one: opening_name(own[0].text) for one, own in captions.items() if own}
    sentences = defaultdict(list)
    kinds = {name.kind for name in names.values() if name}
    for passage in outline.passages if kinds else ():
        tick()
        if passage not in taken and is_prose(passage):
            for key, sentence in citations(passage.text, kinds):
                sentences[key].append(sentence)
    quoted = Quotations(captions[one][0].text for one, name in names.items() if name)
    citing: dict[PageImage, list[str]] = defaultdict(list)
    for picture, name in names.items():
        if name:
            own = captions[picture][0].text
            citing[picture] = quoted.without_others(sentences[name.key][:_MOST_PASSAGES], own)
    return citing


def page_text(outline: Outline) -> str:
    return joined_lines([outline.title, *_story(outline, set())])


def _story(outline: Outline, taken: set[Passage]) -> list[str]:
    prose = (p for p in outline.passages if p not in taken and (p.box.heading or is_prose(p)))
    return [outline.summary, *(passage.text for passage in prose)]


@dataclass(slots=True)
class Context:
    heading: Passage | None = None
    nearby: list[Passage] = field(default_factory=list)


def _has_one_subject(contexts: dict[PageImage, Context], outline: Outline) -> bool:
    """Whether all of the page's text is about each of its pictures, as in a recipe."""
    headings = {context.heading for context in contexts.values()}
    levels = {heading.box.heading if heading else 0 for heading in headings}
    each_has_a_section = len(headings) == len(contexts) and len(levels) == 1
    has_bare_section = any(p.box.heading > 1 and p not in headings for p in outline.passages)
    return len(contexts) <= _FEW_PICTURES and has_bare_section and not each_has_a_section


def _is_teaser(picture: PageImage, caption: list[Passage]) -> bool:
    """Whether a picture and its words lead to another page, whose subject is not this one's."""
    return picture.box.in_link and any(p.is_link and not p.box.in_caption for p in caption)


def _own_words(picture: PageImage, caption: list[Passage]) -> list[str]:
    names = ("alt", "title", "aria-label", "aria-description", "data-caption")
    given = [clean_label(picture.attributes.get(name, "")[:_LONGEST_PART]) for name in names]
    given = [_FOOTNOTE_MARK.sub("", text) for text in given]
    given = [text for text in given if not _SAYS_NOTHING.fullmatch(text) and not names_image(text)]
    words = [one for one in caption if not _is_letter(one)] or caption
    return [*(passage.text for passage in words), *given, *filter(None, picture.labels)]


def _labelling(picture: PageImage, outline: Outline) -> Iterable[Passage]:
    """The passages that are a picture's ARIA label, whole."""
    for box in picture.label_boxes:
        if outline.length(box) <= _LONGEST_PART:
            yield from outline.passages_in(box)


def joined_lines(parts: Iterable[str]) -> str:
    """The parts, each on its own lines, with no line twice."""
    lines: dict[str, str] = {}
    length = 0
    for line in (line for part in parts for line in tidy(part).split("\n")):
        if length > _LONGEST_TEXT:
            break
        if line and line.casefold() not in lines:
            lines[line.casefold()] = line
            length += len(line)
    return clipped("\n".join(lines.values()), _LONGEST_TEXT)


def clipped(text: str, length: int) -> str:
    """Cut at a space, if there is one near."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length)
    return text[: space if space > 0 else length].rstrip()


# The text on a page that belongs to one picture: its caption, its card, its cell.


def find_captions(outline: Outline, tick: Callable[[], None]) -> dict[PageImage, list[Passage]]:
    captions = {}
    for picture in outline.pictures:
        tick()
        captions[picture] = _in_table(picture, outline) or _in_own_box(picture, outline)
    _add_stated_captions(captions, outline, tick)
    taken = {passage for caption in captions.values() for passage in caption}
    for index, picture in enumerate(outline.pictures):
        if not captions[picture] and taken.isdisjoint(below := _line_below(index, outline)):
            captions[picture] = below
    return captions


def _is_caption(passage: Passage) -> bool:
    name = opening_name(passage.text)
    return passage.box.in_caption or bool(name and name.is_sure and not passage.box.heading)


def _add_stated_captions(
    captions: dict[PageImage, list[Passage]], outline: Outline, tick: Callable[[], None]
) -> None:
    """Captions that are marked or numbered, and stand loose above or below a row of pictures.

    Where one stands between two rows, the rows that leave no doubt show the page's habit.
    """
    own = {passage for caption in captions.values() for passage in caption}
    items: list[Passage | PageImage] = [
        *(
            one
            for one in outline.passages
            if _is_caption(one) or not (one in own or _is_letter(one))
        ),
        *outline.pictures,
    ]

    def kind(item: Passage | PageImage) -> str:
        tick()
        if isinstance(item, PageImage):
            return "" if any(map(_is_caption, captions[item])) else "picture"
        name = opening_name(item.text)
        is_free = item not in own and _is_caption(item) and not (name and name.is_table)
        return "caption" if is_free else ""

    ordered = groupby(sorted(items, key=attrgetter("position")), key=kind)
    runs: list[tuple[str, list[Any]]] = [
        ("", []),
        *((k, list(run)) for k, run in ordered),
        ("", []),
    ]
    rows = [index for index, (name, _) in enumerate(runs) if name == "picture"]
    habit = sum((runs[row + 1][0] == "caption") - (runs[row - 1][0] == "caption") for row in rows)
    given: set[Passage] = set()
    for side in (1, -1) if habit >= 0 else (-1, 1):
        for row in rows:
            pictures, (name, run) = runs[row][1], runs[row + side]
            if name != "caption" or not given.isdisjoint(captions[pictures[0]]):
                continue
            free = [one for one in run if one not in given]
            if len(free) != len(pictures):
                free = (free[:1] if side == 1 else free[-1:]) * len(pictures)
            for picture, caption in zip(pictures, free, strict=False):
                captions[picture] = [caption, *captions[picture]]
                given.add(caption)


def _is_letter(passage: Passage) -> bool:
    return _PANEL_LETTERS.fullmatch(passage.text) is not None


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
    worded = _ANNOUNCED.match(passage.text) or _CREDITED.search(passage.text)
    short = len(passage.text) <= _CAPTION_LENGTH and not passage.box.heading
    after = [outline.passages[index] for index in span[1:2]]
    stands_out = passage.set_off and not any(other.set_off for other in after)
    return [passage] if short and (worded or stands_out) else []


# The heading and the paragraphs that are nearest to each picture.


def find_contexts(
    outline: Outline, own: Mapping[PageImage, str], taken: set[Passage], tick: Callable[[], None]
) -> dict[PageImage, Context]:
    """`own` is each picture's own text. The passages in `taken` are some picture's caption."""
    contexts = {}
    for heading, items in _stretches(outline, taken, tick):
        runs = [list(run) for _, run in groupby(items, key=type)]
        for index, run in enumerate(runs):
            before = _leading(runs[index - 1][::-1]) if index else []
            after = _leading(runs[index + 1]) if index + 1 < len(runs) else []
            # Pictures and paragraphs take turns, and the first or the last turn shows the order.
            if isinstance(runs[0][0], PageImage) and after:
                before = []
            elif isinstance(runs[-1][0], PageImage) and before:
                after = []
            for picture in run:
                tick()
                if isinstance(picture, PageImage):
                    contexts[picture] = Context(heading, _nearby(own[picture], before, after))
    return contexts


def _stretches(
    outline: Outline, taken: set[Passage], tick: Callable[[], None]
) -> Iterator[tuple[Passage | None, list[Passage | PageImage]]]:
    """The prose and pictures between one heading and the next, in each section."""
    current: dict[Box | None, tuple[Passage | None, list[Passage | PageImage]]] = {}
    everything: list[Passage | PageImage] = [*outline.passages, *outline.pictures]
    for item in sorted(everything, key=attrgetter("position")):
        tick()
        section = item.box.section
        if section not in current:
            outer = section.parent.section if section and section.parent else None
            current[section] = current.get(outer, (None, []))[0], []
        if isinstance(item, PageImage):
            current[section][1].append(item)
        elif item in taken:
            continue
        elif item.box.heading:
            yield current[section]
            current[section] = item, []
        elif is_prose(item):
            current[section][1].append(item)
    yield from current.values()


def is_prose(passage: Passage) -> bool:
    leads_on = passage.is_link or _LEADER in passage.text
    return not leads_on and any(map(str.isalpha, passage.text))


def _leading(run: list[Passage | PageImage]) -> list[Passage]:
    passages: list[Passage] = []
    for item in run[:_MOST_PASSAGES]:
        if isinstance(item, Passage) and sum(len(p.text) for p in passages) < _NEARBY_LENGTH:
            passages.append(item)
    return passages


def _nearby(own: str, before: list[Passage], after: list[Passage]) -> list[Passage]:
    if not (before and after and own):
        return [*reversed(before), *after]
    words = set(_WORD.findall(own.casefold()))

    def agreement(side: list[Passage]) -> int:
        return len(words.intersection(_WORD.findall(side[0].text[:2_000].casefold())))

    return after if agreement(after) > agreement(before) else before[::-1]


# Telling a page's content from the navigation, banners and footers around it.


def without_boilerplate(
    outline: Outline, tick: Callable[[], None]
) -> tuple[Outline, list[PageImage]]:
    """The outline of the content, and the pictures that are no part of it."""
    dropped = bytearray(outline.root.end)
    headline = next((p.position for p in outline.passages if p.box.heading == 1), -1)
    boxes = list(outline.root.children)
    while boxes:
        tick()
        box = boxes.pop()
        if box.end > box.start and _is_boilerplate(box, outline, headline):
            dropped[box.start : box.end] = b"\1" * (box.end - box.start)
        else:
            boxes += box.children
    content = replace(
        outline,
        passages=[passage for passage in outline.passages if not dropped[passage.position]],
        pictures=[picture for picture in outline.pictures if not dropped[picture.position]],
    )
    if not content.title and headline >= 0:
        content.title = next(p.text for p in outline.passages if p.position == headline)
    return content, [picture for picture in outline.pictures if dropped[picture.position]]


def _is_boilerplate(box: Box, outline: Outline, headline: int) -> bool:
    if box.tag in _TAGS:
        return not (box.parent and box.parent.tag == "figure")
    if box.hidden and not outline.picture_span(box):  # with pictures, it is a slide of a gallery
        return True
    if box.in_caption or box.tag in ("main", "article", "figure") or box.heading:
        return False
    named = any(map(_NAMED.fullmatch, box.words))
    if not (
        named or box.tag in ("header", "aside") or any(map(_NAMED_IF_LINKS.fullmatch, box.words))
    ):
        return False
    length, linked = outline.length(box), outline.linked_length(box)
    prose = outline.length(outline.root) - outline.linked_length(outline.root)
    if 2 * (length - linked) > prose or _holds_main(box):
        return False  # a wrapper around the content, whatever its name
    if box.tag == "header":
        return not box.in_content and not _is_hero(box, outline)
    return not box.start <= headline < box.end and (named or 2 * linked > length)


def _holds_main(box: Box) -> bool:
    near = [*box.children, *(inner for child in box.children for inner in child.children)]
    return any(inner.tag == "main" for inner in near)


def _is_hero(header: Box, outline: Outline) -> bool:
    """Whether a header outside any article opens the story, rather than the site."""
    pictures = (outline.pictures[index] for index in outline.picture_span(header))
    return (
        not header.words.isdisjoint(("entry", "post", "article", "hero", "story"))
        or any(child.tag == "figure" for child in header.children)
        or any(len(picture.attributes.get("alt", "").split()) > 4 for picture in pictures)
    )

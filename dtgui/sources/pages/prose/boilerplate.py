"""Telling a page's content from the navigation, banners and footers around it."""

import re
from collections.abc import Callable
from dataclasses import replace

from dtgui.sources.pages.markup.outline import Box, Outline, PageImage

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

"""Putting together the text of each picture: its own words first, then those around it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dtgui.sources.decoding import tidy
from dtgui.sources.labels import clean_label
from dtgui.sources.pages.markup.outline import Outline, PageImage, Passage
from dtgui.sources.pages.prose.captions import find_captions
from dtgui.sources.pages.prose.context import Context, find_contexts, is_prose
from dtgui.sources.tables.image_names import names_image

_LONGEST_TEXT = 20_000
_LONGEST_PART = 2_000
_LONGEST_BESIDE_CAPTION = 600  # of nearby text, so that it does not drown the picture's own
_OPENING_LENGTH = 600  # of the story, for a picture with no words of its own or near it
_FEW_PICTURES = 6
_SAYS_NOTHING = re.compile(
    r"(?i)(image|img|photo|picture|pic|figure|thumbnail|untitled|alt( text)?|dscn?|null|undefined"
    r"|bild|foto|(enter )?image description( here)?|图片|圖片|图像|配图|画像"
    r"|在这里插入图片描述)?[\W\d_]*"
    r"|click (here )?(to|for) .{0,25}|点击.{0,8}|https?://\S+|[\da-f_-]{16,}"
)
_FOOTNOTE_MARK = re.compile(r"\[\d+\]")


@dataclass(frozen=True, slots=True)
class PictureText:
    text: str
    is_the_pages: bool  # nothing in it is this picture's alone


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
        if one_subject:
            wider = story
        elif has_own or nearby or (context.heading and uses[context.heading] == 1):
            wider = outline.summary if is_article else ""
        else:
            wider = _clipped(story, _OPENING_LENGTH)
        parts = (
            *(_clipped(text, _LONGEST_PART) for text in own[picture]),
            context.heading.text[:_LONGEST_PART] if context.heading else "",
            _clipped(
                nearby, _LONGEST_BESIDE_CAPTION if has_own and not one_subject else _LONGEST_PART
            ),
            outline.title[:_LONGEST_PART],
            headline[:_LONGEST_PART],
            wider,
        )
        alone = has_own or any(uses[p] == 1 for p in (context.heading, *context.nearby) if p)
        is_the_pages = len(contexts) > 1 and (one_subject or not alone)
        texts[picture] = PictureText(joined_lines(parts), is_the_pages)
    return texts


def page_text(outline: Outline) -> str:
    return joined_lines([outline.title, *_story(outline, set())])


def _story(outline: Outline, taken: set[Passage]) -> list[str]:
    prose = (p for p in outline.passages if p not in taken and (p.box.heading or is_prose(p)))
    return [outline.summary, *(passage.text for passage in prose)]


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
    return [*(passage.text for passage in caption), *given, *filter(None, picture.labels)]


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
    return _clipped("\n".join(lines.values()), _LONGEST_TEXT)


def _clipped(text: str, length: int) -> str:
    """Cut at a space, if there is one near."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", length - 30, length)
    return text[: space if space > 0 else length].rstrip()

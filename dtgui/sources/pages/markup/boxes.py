"""What an element's tag and attributes say about its content."""

import re
from functools import lru_cache

from dtgui.sources.pages.markup.outline import Box

_SECTIONS = ("article", "section", "aside", "main")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|nobr|q|rb|ruby|s|samp"
    "|small|span|strong|sub|sup|time|tt|u|var|wbr|picture|source|noscript|template"
)
_SILENT_TAGS = ("button", "noscript", "pre", "rt", "rp", "label")
_SILENT_WORDS = frozenset(("editsection", "headerlink", "hatnote", "magnify", "byline"))
_SET_OFF_TAGS = ("em", "i", "small", "center", "cite")
_CAPTION = re.compile(
    r"\w*caption(text)?|gallerytext|cutline|bildunterschrift|legende"
    r"|(img|image|pic|photo|picture)_?(desc|description|text|txt|title|info|intro|alt|note)"
)
_HIDDEN_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_CENTRED_STYLE = re.compile(r"(?i)text-align\s*:\s*center")
# "has-sidebar" and "tag-social" describe the content, and do not name a part of the page.
_DESCRIBES = re.compile(r"(?i)(has|with|without|no|not|is|tag|category|product_(cat|tag))[-_]")


def open_box(tag: str, attributes: dict[str, str], parent: Box, position: int) -> Box:
    names = " ".join(attributes.get(key, "") for key in ("class", "id", "role"))
    words = name_words(names[:500])
    style = attributes.get("style", "")
    box = Box(tag, parent, position, words=words, place=len(parent.children))
    parent.children.append(box)
    box.hidden = "hidden" in attributes or "sfhidden" in words or bool(_HIDDEN_STYLE.search(style))
    box.section = box if tag in _SECTIONS else parent.section
    box.heading = _HEADINGS.get(tag, parent.heading)
    box.in_caption = parent.in_caption or _is_caption(tag, words)
    box.in_content = parent.in_content or tag in ("article", "main", "section", "figure")
    box.in_link = parent.in_link or (tag == "a" and "href" in attributes)
    box.set_off = (
        parent.set_off
        or tag in _SET_OFF_TAGS
        or attributes.get("align", "").lower() == "center"
        or bool(_CENTRED_STYLE.search(style))
    )
    box.mute = (
        (parent.mute and tag != "figcaption")  # a whole figure may be in a <noscript>
        or tag in _SILENT_TAGS
        or not words.isdisjoint(_SILENT_WORDS)
        or (parent.in_caption and "credit" in words)
        or (tag == "sup" and bool(words))  # a footnote's mark
    )
    return box


def breaks_text(box: Box) -> bool:
    """Whether the text before this box and the text inside it are separate passages."""
    starts_caption = box.in_caption and box.parent is not None and not box.parent.in_caption
    return not _INLINE.fullmatch(box.tag) or starts_caption or (box.hidden and not box.mute)


@lru_cache(maxsize=4096)
def name_words(names: str) -> frozenset[str]:
    """`site-logo` and `siteLogo` give "site", "logo" and "sitelogo"."""
    words: set[str] = set()
    for name in names.split():
        if not _DESCRIBES.match(name):
            parts = [word for piece in re.split(r"[\W_]", name) for word in _camel_words(piece)]
            words.update(parts, ["".join(parts)])
    return frozenset(words)


def _camel_words(piece: str) -> list[str]:
    """A generated name such as `3ad9f` or `bAdXq` stays whole, and so says nothing by chance."""
    piece = re.sub(r"(?<=[a-zA-Z]{3})\d+$", "", piece)
    parts = re.split("(?<=[a-z])(?=[A-Z])", piece)
    return [part.lower() for part in (parts if min(map(len, parts)) > 2 else [piece])]


def _is_caption(tag: str, words: frozenset[str]) -> bool:
    return tag == "figcaption" or any(map(_CAPTION.fullmatch, words))

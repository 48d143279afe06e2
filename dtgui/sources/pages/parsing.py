"""Turning HTML into an outline."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.pages.document import TOO_MANY, Document, Markup, addresses_of, attributes_of
from dtgui.sources.pages.outline import Box, Outline, PageImage, Passage
from dtgui.sources.record import clean_label

_NEVER_CONTENT = frozenset(("script", "style", "svg", "math", "select", "textarea", "title")) | {
    "audio",
    "video",
    "canvas",
    "map",
    "noembed",
    "noframes",
    "datalist",
}
_IMAGE_TAGS = ("img", "amp-img")
_FRAME_TAGS = ("iframe", "frame", "template")
_LONGEST_LABEL = 2_000
_LONGEST_PASSAGE = 100_000  # no picture takes a fifth of this
_DEEPEST_FRAME = 5

# Takes a frame's address and the base address around it. Gives its page, if that is at hand.
FrameOpener = Callable[[str, str], Markup | None]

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

_TAKEN_OVER = ("alt", "title", "width", "height")


def parse_page(markup: Markup, open_frame: FrameOpener, tick: Callable[[], None]) -> Outline:
    """What a frame shows becomes part of the page, in the frame's place."""
    document = Document(markup, tick)
    builder = _Builder(open_frame, tick)
    builder.walk(document)
    title = document.tree.css_first("title:not(svg title)")
    notes = {
        (attributes_of(meta).get("name") or attributes_of(meta).get("property", "")).lower(): meta
        for meta in document.tree.css("head meta[content]")
    }

    def note(name: str) -> str:
        return (
            clean_label(attributes_of(notes[name])["content"][:_LONGEST_PASSAGE])
            if name in notes
            else ""
        )

    outline = Outline(
        builder.root,
        builder.passages,
        builder.pictures,
        title=(clean_label(title.text()[:_LONGEST_LABEL]) if title else "") or note("og:title"),
        summary=note("description") or note("og:description"),
    )
    outline.pictures = without_fallbacks(outline)
    return outline


class _Builder:
    def __init__(self, open_frame: FrameOpener, tick: Callable[[], None]) -> None:
        self.root = Box("html", None, 0)
        self.passages: list[Passage] = []
        self.pictures: list[PageImage] = []
        self._open_frame, self._tick = open_frame, tick
        self._pieces: list[tuple[str, Box]] = []
        self._sources: list[dict[str, str]] = []
        self._by_id: dict[str, tuple[LexborNode, Box]] = {}
        self._elements = self._frames = 0

    def walk(self, document: Document) -> None:
        # A loop, as pages nest deeper than Python recurses.
        box, node = self.root, document.first_node()
        after: list[tuple[LexborNode | None, Document]] = []
        while node is not None or after:
            self._tick()
            if node is None:
                box, (node, document) = self._close(box), after.pop()
            elif node.is_element_node and node.tag not in _NEVER_CONTENT:
                after.append((node.next, document))
                box = self._open(node, box, document)
                if box.tag not in _FRAME_TAGS:
                    node = node.child
                elif inner := self._framed(node, box, document):
                    node, document = inner.first_node(), inner
                else:
                    node = None
            else:
                if node.is_text_node and not box.mute:
                    self._pieces.append(((node.text_content or "")[:_LONGEST_PASSAGE], box))
                node = node.next
        self._close(self.root)
        self._resolve_labels()

    def _position(self) -> int:
        return len(self.passages) + len(self.pictures)

    def _framed(self, node: LexborNode, box: Box, outer: Document) -> Document | None:
        given = attributes_of(node)
        if box.hidden or given.get("width") in ("0", "1") or outer.depth == _DEEPEST_FRAME:
            return None
        if box.tag == "template":  # only the saved inside of a web component is shown
            is_shown = any(name.startswith("shadow") for name in given)
            inside = (node.html or "").partition(">")[2] if is_shown else ""
            markup = Markup(inside, outer.base) if "<img" in inside else None
        elif given.get("srcdoc"):
            markup = Markup(given["srcdoc"], outer.base)
        else:
            markup = self._open_frame(given["src"], outer.base) if given.get("src") else None
        if markup is None:
            return None
        self._frames += 1
        if self._frames > limits.PAGE_FRAMES:
            raise SourceError(f"it has more than the limit of {limits.PAGE_FRAMES:,} frames")
        return Document(markup, self._tick, outer)

    def _open(self, node: LexborNode, parent: Box, document: Document) -> Box:
        self._elements += 1
        if self._elements > limits.PAGE_ELEMENTS:  # the parser repeats tags that were left open
            raise SourceError(TOO_MANY)
        attributes = attributes_of(node)
        box = open_box(node.tag or "", attributes, parent, self._position())
        if breaks_text(box):
            self._end_passage()
            box.start = self._position()
        if "id" in attributes:
            self._by_id.setdefault(attributes["id"], (node, box))
        if box.tag == "source" and parent.tag == "picture":
            self._sources.append(attributes)
        elif box.tag in _IMAGE_TAGS:
            if shared := document.shared_image(attributes.get("style", "")):
                attributes["src"] = shared
            addresses = addresses_of(attributes, self._sources)
            self.pictures.append(
                PageImage(self._position(), box, attributes, addresses, document.base)
            )
            self._sources = []
        return box

    def _close(self, box: Box) -> Box:
        holds_picture = bool(self.pictures) and self.pictures[-1].position >= box.start
        if holds_picture or breaks_text(box):
            self._end_passage()
        box.end = self._position()
        return box.parent or box

    def _end_passage(self) -> None:
        pieces, self._pieces = self._pieces, []
        if text := clean_label("".join(piece for piece, _ in pieces)[:_LONGEST_PASSAGE]):
            worded = [(piece.strip(), box) for piece, box in pieces if piece.strip()]
            linked = sum(len(" ".join(piece.split())) for piece, box in worded if box.in_link)
            set_off = all(box.set_off for _, box in worded)
            self.passages.append(Passage(self._position(), text, worded[0][1], linked, set_off))

    def _resolve_labels(self) -> None:
        @cache
        def text_of(key: str) -> str:
            return clean_label(self._by_id[key][0].text()[: 4 * _LONGEST_LABEL])[:_LONGEST_LABEL]

        for picture in self.pictures:
            self._tick()
            for name in ("aria-labelledby", "aria-describedby"):
                for key in picture.attributes.get(name, "").split()[:10]:
                    if key in self._by_id:
                        picture.labels.append(text_of(key))
                        picture.label_boxes.append(self._by_id[key][1])


# What an element's tag and attributes say about its content.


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


# Joining the picture in a `<noscript>` with the placeholder that it stands in for.


def without_fallbacks(outline: Outline) -> list[PageImage]:
    """The pictures, each once. A placeholder gains the addresses of its fallback."""
    pictures = [picture for picture in outline.pictures if picture.addresses]
    wrappers = {picture: box for picture in pictures if (box := _noscript_around(picture))}
    joined: set[PageImage] = set()
    for index, fallback in enumerate(pictures):
        if fallback not in wrappers or fallback.attributes.get("width") in ("0", "1"):
            continue
        near = [
            other
            for other in pictures[max(index - 1, 0) : index + 2]
            if other not in wrappers
            and other not in joined
            and _stand_together(other, fallback, wrappers[fallback], outline)
        ]
        alike = [other for other in near if set(other.addresses) & set(fallback.addresses)]
        for placeholder in (alike or near)[:1]:
            placeholder.addresses = list(dict.fromkeys(fallback.addresses + placeholder.addresses))
            given = {name: fallback.attributes.get(name, "") for name in _TAKEN_OVER}
            placeholder.attributes.update((name, text) for name, text in given.items() if text)
            joined.update((placeholder, fallback))
    return [picture for picture in pictures if not (picture in wrappers and picture in joined)]


def _noscript_around(picture: PageImage) -> Box | None:
    return next((box for box in islice(picture.box.lineage(), 4) if box.tag == "noscript"), None)


def _stand_together(other: PageImage, fallback: PageImage, wrapper: Box, outline: Outline) -> bool:
    """Whether no text comes between them, and the element around the `<noscript>` holds both."""
    around = wrapper.parent or wrapper
    between = outline.passage_span(*sorted((other.position, fallback.position)))
    return not between and around.start <= other.position < around.end

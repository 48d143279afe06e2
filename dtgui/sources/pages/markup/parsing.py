"""Turning HTML into an outline."""

from collections.abc import Callable
from functools import cache

from selectolax.lexbor import LexborNode

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.labels import clean_label
from dtgui.sources.pages.markup.addresses import addresses_of
from dtgui.sources.pages.markup.boxes import breaks_text, open_box
from dtgui.sources.pages.markup.document import Document, Markup, attributes_of
from dtgui.sources.pages.markup.fallbacks import without_fallbacks
from dtgui.sources.pages.markup.nesting import TOO_MANY
from dtgui.sources.pages.markup.outline import Box, Outline, PageImage, Passage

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

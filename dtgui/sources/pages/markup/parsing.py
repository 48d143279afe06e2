"""Turning HTML into an outline."""

from collections.abc import Callable
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.labels import clean_label
from dtgui.sources.pages.markup.addresses import addresses_of
from dtgui.sources.pages.markup.boxes import breaks_text, open_box
from dtgui.sources.pages.markup.nesting import TOO_MANY, check_nesting
from dtgui.sources.pages.markup.outline import Box, Outline, PageImage, Passage

_NEVER_CONTENT = frozenset(
    ("script", "style", "template", "svg", "math", "select", "textarea", "title", "iframe")
) | {"audio", "video", "canvas", "map", "noembed", "noframes", "datalist"}
_IMAGE_TAGS = ("img", "amp-img")
_LONGEST_LABEL = 2_000


def parse_page(markup: str, tick: Callable[[], None]) -> Outline:
    check_nesting(markup, tick)
    document = LexborHTMLParser(markup.encode(errors="replace"))
    builder = _Builder(tick)
    if document.body:
        builder.walk(document.body)
    title = document.css_first("title:not(svg title)")
    base = document.css_first("base[href]")
    notes = {
        (_attributes(meta).get("name") or _attributes(meta).get("property", "")).lower(): meta
        for meta in document.css("head meta[content]")
    }

    def note(name: str) -> str:
        return clean_label(_attributes(notes[name])["content"]) if name in notes else ""

    return Outline(
        builder.root,
        builder.passages,
        builder.pictures,
        title=(clean_label(title.text()[:_LONGEST_LABEL]) if title else "") or note("og:title"),
        summary=note("description") or note("og:description"),
        base=_attributes(base)["href"] if base else "",
    )


class _Builder:
    def __init__(self, tick: Callable[[], None]) -> None:
        self.root = Box("html", None, 0)
        self.passages: list[Passage] = []
        self.pictures: list[PageImage] = []
        self._tick = tick
        self._pieces: list[tuple[str, Box]] = []
        self._sources: list[dict[str, str]] = []
        self._by_id: dict[str, tuple[LexborNode, Box]] = {}
        self._elements = 0

    def walk(self, body: LexborNode) -> None:
        # A loop, as pages nest deeper than Python recurses.
        box, node = self.root, body.child
        after: list[LexborNode | None] = []
        while node is not None or after:
            self._tick()
            if node is None:
                box, node = self._close(box), after.pop()
            elif node.is_element_node and node.tag not in _NEVER_CONTENT:
                after.append(node.next)
                box, node = self._open(node, box), node.child
            else:
                if node.is_text_node and not box.mute:
                    self._pieces.append((node.text_content or "", box))
                node = node.next
        self._close(self.root)
        self._resolve_labels()

    def _position(self) -> int:
        return len(self.passages) + len(self.pictures)

    def _open(self, node: LexborNode, parent: Box) -> Box:
        self._elements += 1
        if self._elements > limits.PAGE_ELEMENTS:  # the parser repeats tags that were left open
            raise SourceError(TOO_MANY)
        attributes = _attributes(node)
        box = open_box(node.tag or "", attributes, parent, self._position())
        if breaks_text(box):
            self._end_passage()
            box.start = self._position()
        if "id" in attributes:
            self._by_id.setdefault(attributes["id"], (node, box))
        if box.tag == "source" and parent.tag == "picture":
            self._sources.append(attributes)
        elif box.tag in _IMAGE_TAGS:
            addresses = addresses_of(attributes, self._sources)
            self.pictures.append(PageImage(self._position(), box, attributes, addresses))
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
        if text := clean_label("".join(piece for piece, _ in pieces)):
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


def _attributes(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}

"""A page as the readers see it: passages and pictures in reading order, inside boxes."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from operator import attrgetter

_POSITION = attrgetter("position")


@dataclass(eq=False, slots=True)
class Box:
    """An element. It holds the passages and pictures at positions from `start` up to `end`."""

    tag: str
    parent: "Box | None"
    start: int
    end: int = 0
    words: frozenset[str] = frozenset()  # of its class, id and role
    hidden: bool = False
    children: "list[Box]" = field(default_factory=list)
    place: int = 0  # among its parent's children
    # The rest is handed down from the boxes around it.
    section: "Box | None" = None
    heading: int = 0  # its level
    in_caption: bool = False
    in_content: bool = False
    in_link: bool = False
    set_off: bool = False  # centred, italic or small
    mute: bool = False  # its text is not for reading

    def lineage(self) -> "Iterator[Box]":
        box: Box | None = self
        while box:
            yield box
            box = box.parent


@dataclass(eq=False, slots=True)
class Passage:
    position: int
    text: str
    box: Box  # where it starts
    linked: int  # how many of its characters are in links
    set_off: bool

    @property
    def is_link(self) -> bool:
        return 3 * self.linked > 2 * len(self.text)


@dataclass(eq=False, slots=True)
class PageImage:
    position: int
    box: Box
    attributes: dict[str, str]
    addresses: list[str]  # best first
    base: str  # from which they start
    labels: list[str] = field(default_factory=list)  # the texts that ARIA attributes point to
    label_boxes: list[Box] = field(default_factory=list)


@dataclass(slots=True)
class Outline:
    root: Box
    passages: list[Passage]
    pictures: list[PageImage]
    title: str = ""
    summary: str = ""  # its description and keywords
    _lengths: list[int] = field(init=False)
    _linked: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self._lengths = [0, *accumulate(len(passage.text) for passage in self.passages)]
        self._linked = [0, *accumulate(passage.linked for passage in self.passages)]

    def passage_span(self, start: int, end: int) -> range:
        """The indexes of the passages between two positions."""
        return range(*(bisect_left(self.passages, at, key=_POSITION) for at in (start, end)))

    def passages_in(self, box: Box) -> list[Passage]:
        span = self.passage_span(box.start, box.end)
        return self.passages[span.start : span.stop]

    def picture_span(self, box: Box) -> range:
        ends = (bisect_left(self.pictures, at, key=_POSITION) for at in (box.start, box.end))
        return range(*ends)

    def length(self, box: Box) -> int:
        span = self.passage_span(box.start, box.end)
        return self._lengths[span.stop] - self._lengths[span.start]

    def linked_length(self, box: Box) -> int:
        span = self.passage_span(box.start, box.end)
        return self._linked[span.stop] - self._linked[span.start]

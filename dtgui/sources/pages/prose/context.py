"""The heading and the paragraphs that are nearest to each picture."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

from dtgui.sources.pages.markup.outline import Box, Outline, PageImage, Passage

_NEARBY_LENGTH = 400  # paragraphs are added until there is this much
_MOST_PASSAGES = 12
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d]{3,}")


@dataclass(slots=True)
class Context:
    heading: Passage | None = None
    nearby: list[Passage] = field(default_factory=list)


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
    return not passage.is_link and any(map(str.isalpha, passage.text))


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

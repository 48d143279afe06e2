"""Refusing a page that the HTML parser, which cannot be stopped, would take minutes over."""

import re
from collections import Counter
from collections.abc import Callable

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError

TOO_DEEP = f"its elements nest deeper than the limit of {limits.PAGE_DEPTH:,}"
TOO_MANY = f"it has more than the limit of {limits.PAGE_ELEMENTS:,} elements"

_TAG = re.compile(r"<(?:!--|(/?)([a-zA-Z][^\s/<>]*+)[^<>]*+)")
_RAW_TEXT = {
    name: re.compile(f"(?i)</{name}") for name in ("script", "style", "textarea", "title", "xmp")
}
_QUOTED = re.compile("\"[^\"]*\"?|'[^']*'?")
_COMMENT_END = re.compile("-->")
_VOID = frozenset(("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta")) | {
    "param",
    "source",
    "track",
    "wbr",
}
_FORMATTING = frozenset(("b", "big", "code", "em", "font", "i", "s", "small", "strong", "u")) | {
    "nobr",
    "strike",
    "tt",
}
_INLINE = _FORMATTING | {"a", "span"}
_CELLS = ("td", "th")
# The open elements that a tag ends without saying so.
_ENDS = {
    **{name: (name,) for name in ("p", "li", "option", "a", "tr")},
    **dict.fromkeys(("dd", "dt"), ("dd", "dt")),
    **dict.fromkeys(_CELLS, _CELLS),
}


def check_nesting(markup: str, tick: Callable[[], None]) -> None:
    """Follow the tags roughly as a parser would. Its time grows with the square of the depth."""
    ends = markup.count("</")
    if max(markup.count("<") - ends, ends) > limits.PAGE_ELEMENTS:  # spares the long count below
        raise SourceError(TOO_MANY)
    tags = _OpenTags()
    position = elements = 0
    while match := _TAG.search(markup, position):
        tick()
        position, name = match.end(), (match[2] or "").lower()
        if match[1]:
            tags.end(name)
            continue
        if ending := _RAW_TEXT.get(name) if name else _COMMENT_END:
            end = ending.search(markup, position)
            position = end.end() if end else len(markup)
        else:
            tags.start(name, match[0])
        if len(match[0]) > 2 * limits.PAGE_ATTRIBUTES:
            _check_attributes(match[0])
        elements += 1 + len(tags.carried)
        if len(tags.stack) > limits.PAGE_DEPTH:
            raise SourceError(TOO_DEEP)
        if elements > limits.PAGE_ELEMENTS:
            raise SourceError(TOO_MANY)


def _check_attributes(tag: str) -> None:
    if len(_QUOTED.sub(" ", tag).split()) > limits.PAGE_ATTRIBUTES:
        raise SourceError(f"a tag has more than the limit of {limits.PAGE_ATTRIBUTES:,} attributes")


class _OpenTags:
    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []  # each name, and its tag as written
        self.carried: set[str] = set()  # formatting left open, which each later block repeats
        self._counts: Counter[str] = Counter()

    def start(self, name: str, tag: str) -> None:
        if name in _VOID or (tag.endswith("/") and (self._counts["svg"] or self._counts["math"])):
            return
        for other, _ in reversed(self.stack[-8:] if name in _ENDS else ()):
            if other in _ENDS[name]:
                self._close(other)
                break
            if other not in _INLINE and other != "p" and not (name == "tr" and other in _CELLS):
                break
        self.stack.append((name, tag))
        self._counts[name] += 1

    def end(self, name: str) -> None:
        if not self._counts[name]:
            alike = (tag for tag in self.carried if tag[1:].lower().split()[0] == name)
            self.carried.discard(next(alike, ""))
        elif self.stack[-1][0] == name or name not in _INLINE:
            self._close(name)
        else:  # an inline element ends inline ones only
            for other, _ in reversed(self.stack[-8:]):
                if other == name:
                    self._close(name)
                if other == name or other not in _INLINE:
                    break

    def _close(self, name: str) -> None:
        closed = ""
        while closed != name:
            closed, tag = self.stack.pop()
            self._counts[closed] -= 1
            if closed in _FORMATTING and closed != name and name not in (*_CELLS, "tr", "table"):
                self.carried.add(tag)

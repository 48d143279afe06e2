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
_COMMENT_END = re.compile("-->")
_VOID = re.compile(r"area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_INLINE = re.compile(r"a|b|i|u|s|em|strong|span|font|small|big")
# One of these ends the one before it.
_ENDS_ITS_LIKE = re.compile(r"p|li|dd|dt|td|th|tr|option|a")
_SELF_CLOSING_OUTSIDE_HTML = ("svg", "math")


def check_nesting(markup: str, tick: Callable[[], None]) -> None:
    """Follow the tags roughly as a parser would. Its time grows with the square of the depth."""
    stack: list[str] = []
    opened: Counter[str] = Counter()
    position = elements = 0
    while match := _TAG.search(markup, position):
        tick()
        position, name = match.end(), (match[2] or "").lower()
        if match[1]:
            if opened[name] and (stack[-1] == name or not _INLINE.fullmatch(name)):
                _close(name, stack, opened)
            continue
        elements += 1
        if ending := _RAW_TEXT.get(name) if name else _COMMENT_END:
            end = ending.search(markup, position)
            position = end.end() if end else len(markup)
        elif not _is_empty(name, match[0], opened):
            if _ENDS_ITS_LIKE.fullmatch(name) and _is_innermost_block(name, stack):
                _close(name, stack, opened)
            stack.append(name)
            opened[name] += 1
        if len(stack) > limits.PAGE_DEPTH:
            raise SourceError(TOO_DEEP)
        if elements > limits.PAGE_ELEMENTS:
            raise SourceError(TOO_MANY)


def _is_empty(name: str, tag: str, opened: Counter[str]) -> bool:
    foreign = any(opened[outer] for outer in _SELF_CLOSING_OUTSIDE_HTML)
    return bool(_VOID.fullmatch(name)) or (foreign and tag.endswith("/"))


def _is_innermost_block(name: str, stack: list[str]) -> bool:
    for other in reversed(stack[-8:]):
        if other == name:
            return True
        if not _INLINE.fullmatch(other) and other not in ("p", "td", "th", "dd", "dt"):
            break
    return False


def _close(name: str, stack: list[str], opened: Counter[str]) -> None:
    while True:
        closed = stack.pop()
        opened[closed] -= 1
        if closed == name:
            return

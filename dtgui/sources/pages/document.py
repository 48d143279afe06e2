"""One parsed HTML document: a page, or what one of its frames shows."""

import binascii
import html
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote_to_bytes, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import (
    html_body_declared_encoding,
    read_bom,
    resolve_encoding,
    to_unicode,
)

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError

# A browser that runs scripts takes the content of `<noscript>` for text, and may save it so.
_ESCAPED_NOSCRIPT = re.compile(r"(?<=<noscript>)\s*+&lt;[^<]{0,20000}+")
# SingleFile keeps an image that is shown twice in a CSS variable, and puts a blank in `src`.
_VARIABLE = re.compile(r"""(--sf-img-\d+)\s*:\s*url\(\s*(?:["']|&quot;)?([^"'()&]+)""")
_USED_VARIABLE = re.compile(r"var\(\s*(--sf-img-\d+)")

# In quotes, the data may run over several lines.
_DATA = re.compile(
    rb"""data:(?:(?<=["']data:)[\w/+.;=-]{0,100};base64,([A-Za-z0-9+/=%\s]{256,}+)"""
    rb"|[\w/+.;=-]{0,100};base64,([A-Za-z0-9+/=%]{256,}+))"
)
_LIFTED = re.compile(r"#(\d{1,9})")
_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")

# Pages that load lazily keep the true address in one of these, and a placeholder in `src`.
_LAZY = re.compile(
    r"(data-)?(lazy|lazyload|original|actual|real|echo|hi-?res|full|large)?[-_]?(src|original)2?"
    r"|data-(lazy|lazyload|echo|url|img|image)|zoomfile|file"
)
_LAZY_SET = re.compile(r"(data-)?(lazy-|original-)?srcset|data-original-set")
_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|([^,]*+))")
_SIZE = re.compile(r"\d{1,9}(\.\d+)?")
_MOST = 40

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


@dataclass(frozen=True, slots=True)
class Markup:
    text: str
    address: str = ""  # from which its relative addresses start


class Document:
    def __init__(
        self, markup: Markup, tick: Callable[[], None], outer: "Document | None" = None
    ) -> None:
        text = _ESCAPED_NOSCRIPT.sub(lambda match: html.unescape(match[0]), markup.text)
        check_nesting(text, tick)
        self.tree = LexborHTMLParser(text.encode(errors="replace"))
        base = self.tree.css_first("base[href]")
        self.base = joined(markup.address, attributes_of(base)["href"] if base else "")
        self.depth: int = outer.depth + 1 if outer else 0
        self._outer = outer
        self._variables: dict[str, str] = dict(_VARIABLE.findall(text))

    def first_node(self) -> LexborNode | None:
        top = self.tree.css_first("frameset") or self.tree.body
        return top.child if top else None

    def shared_image(self, style: str) -> str:
        """The address of the image that an element's style takes from a variable."""
        used = _USED_VARIABLE.search(style)
        own = self._variables.get(used[1], "") if used else ""
        return own or (self._outer.shared_image(style) if used and self._outer else "")


def attributes_of(node: LexborNode) -> dict[str, str]:
    return {name: value or "" for name, value in node.attributes.items()}


# Decoding a page in the charset that it declares.


def decode_page(data: bytes, guess: Callable[[bytes], str], charset: str | None = None) -> str:
    """`charset` is one that was declared outside the markup. The order is that of browsers."""
    declared = (
        read_bom(data)[0] or resolve_encoding(charset or "") or html_body_declared_encoding(data)
    )
    text = to_unicode(data, declared) if declared else guess(data)
    return text.removeprefix("\ufeff")


# Keeping the images that are written out inside a page away from the parser.


class InlineData:
    """The parser would copy each `data:` address several times, so it gets a number instead."""

    def __init__(self, markup_limit: int) -> None:
        self._limit = self._room = markup_limit
        self._payloads: list[memoryview] = []

    def lift_from(self, page: bytes) -> bytes:
        pieces, position, view = [], 0, memoryview(page)
        for match in _DATA.finditer(page):
            start, end = match.span(match.lastindex or 0)
            self._spend(start - position)
            pieces += [page[position:start], b"#%d" % len(self._payloads)]
            self._payloads.append(view[start:end])
            position = end
        self._spend(len(page) - position)
        return b"".join((*pieces, page[position:]))

    def content(self, address: str) -> bytes:
        """What a `data:` address holds. Nothing, if it is damaged."""
        kind, _, payload = address.partition(",")
        if not kind.lower().endswith("base64"):
            return unquote_to_bytes(payload)
        lifted = _LIFTED.fullmatch(payload)
        if lifted and int(lifted[1]) < len(self._payloads):
            data = b"".join((self._payloads[int(lifted[1])], b"=="))
        else:
            data = payload.encode(errors="ignore") + b"=="
        if b"%" in data:
            data = _ESCAPE.sub(lambda match: binascii.a2b_hex(match[1]), data)
        try:
            return binascii.a2b_base64(data)
        except binascii.Error:
            return b""

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise SourceError(
                f"larger than the limit of {self._limit // limits.MB} MB, not counting its images"
            )


# The addresses at which an `<img>` element may have its image.


def addresses_of(image: dict[str, str], sources: Iterable[dict[str, str]]) -> list[str]:
    """All that the image and the `<source>` elements beside it name, with `src` last."""
    found = [value for name, value in image.items() if name != "src" and _LAZY.fullmatch(name)]
    found = [value for value in found if re.search("[./:]", value)]
    for attributes in (image, *sources):
        for name, value in attributes.items():
            if _LAZY_SET.fullmatch(name):
                found += _largest_first(value)
    found = [*found[:_MOST], image.get("src", "")]
    return list(dict.fromkeys(filter(None, map(str.strip, found))))


def joined(base: str, address: str) -> str:
    try:
        return address if address.startswith("data:") else urljoin(base, address)
    except ValueError:
        return address


def _largest_first(srcset: str) -> list[str]:
    sized: list[tuple[float, str]] = []
    position = 0
    while len(sized) < _MOST and (match := _CANDIDATE.match(srcset, position)):
        position = match.end()
        address, rest = match[1].rstrip(","), (match[2] or "").split()
        size = _SIZE.match(rest[-1]) if rest and rest[-1].endswith(("w", "x")) else None
        # Saved pages leave the spaces in their folder's name as they are.
        address = " ".join([address, *(rest[:-1] if size else rest)])
        sized.append((float(size[0]) if size else 1.0, address))
    return [address for _, address in sorted(sized, key=lambda pair: -pair[0])]


# Refusing a page that the HTML parser, which cannot be stopped, would take minutes over.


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

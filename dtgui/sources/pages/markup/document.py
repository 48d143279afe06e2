"""One parsed HTML document: a page, or what one of its frames shows."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from dtgui.sources.pages.markup.addresses import joined
from dtgui.sources.pages.markup.nesting import check_nesting

# A browser that runs scripts takes the content of `<noscript>` for text, and may save it so.
_ESCAPED_NOSCRIPT = re.compile(r"(?<=<noscript>)\s*+&lt;[^<]{0,20000}+")
# SingleFile keeps an image that is shown twice in a CSS variable, and puts a blank in `src`.
_VARIABLE = re.compile(r"""(--sf-img-\d+)\s*:\s*url\(\s*(?:["']|&quot;)?([^"'()&]+)""")
_USED_VARIABLE = re.compile(r"var\(\s*(--sf-img-\d+)")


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

"""Markdown pages, as site generators and note-taking programs keep them."""

import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import count
from pathlib import Path

from markdown_it import MarkdownIt

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, plain_line_ends, read_bytes
from dtgui.sources.finding import is_image_name
from dtgui.sources.pages.front_matter import split_front_matter
from dtgui.sources.pages.markup.nesting import TOO_MANY
from dtgui.sources.pages.markup.parsing import parse_page
from dtgui.sources.pages.page import read_page
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_FIGURE = re.compile(r"\{\{[<%]\s*(?:figure|img|image)\s([^{}]{0,2000}?)[>%]\}\}")  # Hugo
_ARGUMENT = re.compile(r'(\w++)\s*=\s*"([^"]*)"')
_FILTERED_PATH = re.compile(r"""\{\{\s*["']([^"'{}]{1,500})["']\s*\|[^{}]{0,100}\}\}""")  # Jekyll
_TEMPLATE_TAG = re.compile(r"\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,500}%\}")
_WIKI_IMAGE = re.compile(r"!\[\[([^\[\]|\n]{1,500})(?:\|([^\[\]\n]{0,500}))?\]\]")  # Obsidian
# CommonMark allows no space in an address, but people type them.
_SPACED_ADDRESS = re.compile(r"""\]\(([^()<>"\n]{1,300}?\.\w{3,4})(?=\)| +["'])""")


def read_markdown(path: Path, reading: Reading) -> Iterator[Record]:
    text = plain_line_ends(reading.decode(read_bytes(path, limits.TEXT_BYTES), path))
    matter, body = split_front_matter(text)
    covers = "".join(
        f'<p><img src="{escape(address)}" alt="{escape(alt)}"></p>'
        for address, alt in matter.images
        if is_image_name(address) and address not in body
    )
    tick = reading.pace.tick
    outline = parse_page(covers + _render(_as_commonmark(body), tick), tick)
    outline.title, outline.summary = matter.title, matter.summary
    return read_page(outline, path, reading, is_article=True)


def _as_commonmark(text: str) -> str:
    text = _TEMPLATE_TAG.sub("", _FILTERED_PATH.sub(r"\1", _FIGURE.sub(_figure, text)))
    text = _WIKI_IMAGE.sub(_wiki_image, text)
    return _SPACED_ADDRESS.sub(lambda match: f"](<{match[1].strip()}>", text)


def _figure(match: re.Match[str]) -> str:
    given = {name: escape(value) for name, value in _ARGUMENT.findall(match[1])}
    image = " ".join(f'{name}="{given.get(name, "")}"' for name in ("src", "alt", "title"))
    return f"<figure><img {image}><figcaption>{given.get('caption', '')}</figcaption></figure>"


def _wiki_image(match: re.Match[str]) -> str:
    return f"![{match[2] or ''}](<{match[1]}>)" if is_image_name(match[1]) else ""


def _render(text: str, tick: Callable[[], None]) -> str:
    pieces = count()

    def report(*_: object) -> bool:
        tick()
        if next(pieces) > limits.PAGE_ELEMENTS:
            raise SourceError(TOO_MANY)
        return False

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is followed
    parser.block.ruler.before("table", "report", report)
    parser.inline.ruler.before("text", "report", report)
    return parser.render(text)

"""Markdown pages, as site generators and note-taking programs keep them."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

import pyromark

from dtgui.sources import limits
from dtgui.sources.decoding import damage_as, plain_line_ends, read_bytes
from dtgui.sources.finding import is_image_name
from dtgui.sources.pages.files import PageFiles
from dtgui.sources.pages.front_matter import split_front_matter
from dtgui.sources.pages.markup.document import Markup
from dtgui.sources.pages.markup.parsing import parse_page
from dtgui.sources.pages.obsidian import from_obsidian
from dtgui.sources.pages.page import read_page
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

_FIGURE = re.compile(r"\{\{[<%]\s*(?:figure|img|image)\s([^{}]{0,2000}?)[>%]\}\}")  # Hugo
_ARGUMENT = re.compile(r'(\w++)\s*=\s*"([^"]*)"')
_FILTERED_PATH = re.compile(r"""\{\{\s*["']([^"'{}]{1,500})["']\s*\|[^{}]{0,100}\}\}""")  # Jekyll
_TEMPLATE_TAG = re.compile(r"\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,500}%\}")
_IMAGE_OPTIONS = re.compile(r"(?<=\))\{[:#.]?[^{}\n]{0,200}\}")  # Pandoc, Logseq
# CommonMark allows no space in an address, but people type them.
_SPACED_ADDRESS = re.compile(r"""\]\(([^()<>"\n]{1,300}?\.\w{3,4})(?=\)| +["'])""")
_EXTENSIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH


def read_markdown(path: Path, reading: Reading) -> Iterator[Record]:
    files = PageFiles(path, reading, markup_limit=limits.MARKDOWN_BYTES)
    data = files.inline.lift_from(read_bytes(path, limits.PAGE_BYTES))
    text = plain_line_ends(reading.decode(data, path))
    matter, body = split_front_matter(text)
    covers = "".join(
        f'<p><img src="{escape(address)}" alt="{escape(alt)}"></p>'
        for address, alt in matter.images
        if is_image_name(address) and address not in body
    )
    with damage_as("it cannot be read as Markdown"):
        rendered = pyromark.html(_as_commonmark(body), options=_EXTENSIONS)
    outline = parse_page(Markup(covers + rendered), files.frame, reading.pace.tick)
    outline.title, outline.summary = matter.title, matter.summary
    return read_page(outline, files, is_article=True)


def _as_commonmark(text: str) -> str:
    text = _TEMPLATE_TAG.sub("", _FILTERED_PATH.sub(r"\1", _FIGURE.sub(_figure, text)))
    text = from_obsidian(_IMAGE_OPTIONS.sub("", text))
    return _SPACED_ADDRESS.sub(lambda match: f"](<{match[1].strip()}>", text)


def _figure(match: re.Match[str]) -> str:
    given = {name: escape(value) for name, value in _ARGUMENT.findall(match[1])}
    image = " ".join(f'{name}="{given.get(name, "")}"' for name in ("src", "alt", "title"))
    return f"<figure><img {image}><figcaption>{given.get('caption', '')}</figcaption></figure>"

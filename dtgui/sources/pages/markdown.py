"""Markdown pages, as site generators and note-taking programs keep them."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import pyromark
import yaml

from dtgui.sources import limits
from dtgui.sources.decoding import damage_as, plain_line_ends, read_bytes
from dtgui.sources.finding import is_image_name
from dtgui.sources.pages.document import Markup
from dtgui.sources.pages.page import PageFiles, read_page
from dtgui.sources.pages.parsing import parse_page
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

_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"(?m)^(\w[\w-]*)[ \t]*[:=][ \t]*(.*)$")
_LONGEST = 20_000
_SUMMARY = ("subtitle", "description", "summary", "excerpt", "caption")
_KEYWORDS = ("tags", "keywords", "categories", "category")
_IMAGE = re.compile(r"(featured?|cover|hero|header)?_?(image|img|photo)s?|cover|thumbnail|banner")

_LINK = re.compile(r"(!?)\[\[([^\[\]\n]{1,1000}+)\]\](?!\()")
_COMMENT = re.compile(r"(?s)(?<!\S)%%.{0,5000}?%%")
_CALLOUT = re.compile(r"(?m)(?<=>) ?\[![\w-]{1,30}\][+-]?")
_SIZED_ALT = re.compile(r"!\[([^\[\]|\n]{0,500}+\|[^\[\]\n]{0,500}+)\](?=\()")
_LAYOUT = re.compile(r"(?i)\s*(\d+(x\d+)?|left|right|cent(er|re)|inline)?\s*")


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


# The YAML or TOML fields at the top of a Markdown page.


@dataclass(slots=True)
class FrontMatter:
    title: str = ""
    summary: str = ""
    images: list[tuple[str, str]] = field(default_factory=list)  # address, alternative text


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The fields, and the Markdown after them."""
    match = _FENCED.match(text[:_LONGEST])
    if not match or (match[2] and not _FIELD.search(match[2])):
        return FrontMatter(), text
    fields = {str(key).lower(): value for key, value in _parse(match[2] or "", match[1]).items()}
    lines = [line for name in _SUMMARY for line in _strings(fields.get(name))]
    keywords = dict.fromkeys(word for name in _KEYWORDS for word in _strings(fields.get(name)))
    matter = FrontMatter(
        " ".join(_strings(fields.get("title"))),
        "\n".join(filter(None, (*lines, ", ".join(keywords)))),
    )
    for name, value in fields.items():
        if _IMAGE.fullmatch(name.replace("-", "_")):
            inner = value if isinstance(value, dict) else {"src": value}
            alt = " ".join(_strings(inner.get("alt") or inner.get("caption")))
            for key in ("src", "image", "path", "url"):
                # Obsidian writes a link, as in `[[a.png]]`.
                addresses = (one.lstrip("![").rstrip("]") for one in _strings(inner.get(key)))
                matter.images += [(address, alt) for address in addresses]
    return matter, text[match.end() :]


def _parse(block: str, fence: str) -> dict[Any, Any]:
    try:
        fields = tomllib.loads(block) if fence == "+++" else yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        fields = None
    if isinstance(fields, dict):
        return fields
    # Typed by hand, as in `title: Soup: a history`.
    return {name: value.strip("\"'[] ") for name, value in _FIELD.findall(block)}


def _strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    texts = dict.fromkeys(item for item in items if isinstance(item, str))
    return [" ".join(text.split()) for text in texts if text.strip()]


# Rewriting what Obsidian adds to Markdown as CommonMark.


def from_obsidian(text: str) -> str:
    text = _CALLOUT.sub("", _COMMENT.sub("", text))
    text = _SIZED_ALT.sub(lambda match: f"![{_words(match[1].split('|'))}]", text)
    return _LINK.sub(_link, text)


def _link(match: re.Match[str]) -> str:
    """`![[a.png#anchor|A caption|300]]` embeds a file, and `[[Note#Heading|words]]` links one."""
    target, *options = match[2].replace("\\|", "|").split("|")  # escaped in a table
    name = target.partition("#")[0].strip()
    if not match[1]:
        return options[-1] if options else name.rpartition("/")[2]
    return f"![{_words(options)}](<{name}>)" if is_image_name(name) else ""


def _words(options: list[str]) -> str:
    bare = (option.rstrip("\\") for option in options)
    return " ".join(option for option in bare if not _LAYOUT.fullmatch(option))

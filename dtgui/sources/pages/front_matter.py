"""The YAML or TOML fields at the top of a Markdown page."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml

_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"(?m)^(\w[\w-]*)[ \t]*[:=][ \t]*(.*)$")
_LONGEST = 20_000
_SUMMARY = ("subtitle", "description", "summary", "excerpt", "caption")
_KEYWORDS = ("tags", "keywords", "categories", "category")
_IMAGE = re.compile(r"(featured?|cover|hero|header)?_?(image|img|photo)s?|cover|thumbnail|banner")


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

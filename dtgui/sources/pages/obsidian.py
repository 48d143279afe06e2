"""Rewriting what Obsidian adds to Markdown as CommonMark."""

import re

from dtgui.sources.finding import is_image_name

_LINK = re.compile(r"(!?)\[\[([^\[\]\n]{1,1000}+)\]\](?!\()")
_COMMENT = re.compile(r"(?s)(?<!\S)%%.{0,5000}?%%")
_CALLOUT = re.compile(r"(?m)(?<=>) ?\[![\w-]{1,30}\][+-]?")
_SIZED_ALT = re.compile(r"!\[([^\[\]|\n]{0,500}+\|[^\[\]\n]{0,500}+)\](?=\()")
_LAYOUT = re.compile(r"(?i)\s*(\d+(x\d+)?|left|right|cent(er|re)|inline)?\s*")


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

"""The words that a cell of text stands for: itself, its HTML's, or those of a file it names."""

import html
import re
from collections import defaultdict
from functools import cached_property
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes, tidy
from dtgui.sources.finding import MISSING_REASON, fold, is_remote, walk
from dtgui.sources.reading import Reading
from dtgui.sources.tables.cells import listed, mostly
from dtgui.sources.tables.grid import Grid

# What an editor writes. A lone `<b>` or `a < b` may well be what somebody typed.
_MARKUP = re.compile(r"(?i)</(p|div|span|li|[uo]l|h\d|strong|em|td|a|font)>|<(br ?/?|p|li)>")
_ENTITY = re.compile(r"&(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_BLOCK = re.compile(r"p|div|br|hr|li|[uod]l|d[dt]|h\d|t[rdh]|table|blockquote|section|figcaption")
_TEXT_FILE = re.compile(r"(?i)(\S+ ){0,5}\S+\.(txt|text|caption|md|html?)")
_SIBLING = re.compile(r"(?i)\S+\.(txt|xm[lp]|json|aae|pdf|psd|docx?|mov|mp[34]|avi|wav)")


def names_sibling(text: str) -> bool:
    """Whether it is only the name of a file such as those that go with a picture."""
    return len(text) < 1024 and bool(_SIBLING.fullmatch(text))


def names_text_file(cell: str) -> bool:
    return len(cell) < 1024 and bool(_TEXT_FILE.fullmatch(cell)) and not is_remote(cell)


def without_markup(text: str, is_html: bool = False) -> str:
    """The words of a text that may be HTML, with a line for each paragraph."""
    if "<" in text and (is_html or _MARKUP.search(text)):
        parser = _Words()
        # Without the end of a tag that was cut off, and what the parser fails on.
        end = text.rfind(">") + 1
        parser.feed(text[:end].replace("<![", "<!") + text[end:].replace("<", "&lt;"))
        parser.close()
        lines = (" ".join(line.split()) for line in "".join(parser.pieces).splitlines())
        return "\n".join(filter(None, lines))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._in_code = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        if _BLOCK.fullmatch(tag):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.pieces.append(data)


class TextColumn:
    def __init__(self, name: str, grid: Grid, table: Path, reading: Reading) -> None:
        self.name, self._table, self._reading = name, table, reading
        sample = grid.sampled(name)
        self._is_html = "html" in name.lower() or any(map(_MARKUP.search, sample))
        self._names_files = mostly(sample, names_text_file)

    def texts(self, cell: str) -> list[str]:
        parts = listed(cell) or [cell]
        if self._names_files:
            parts = [
                self._read(part) if names_text_file(part) else part
                for part in map(str.strip, parts)
            ]
        return [tidy(without_markup(part, self._is_html)) for part in parts]

    def _read(self, name: str) -> str:
        reading = self._reading
        try:
            file = reading.finder.at(self._table.parent, name) or self._only_file_called(name)
            reading.quoted.add(file)
            return reading.decode(read_bytes(file, limits.TEXT_BYTES), file)
        except SourceError as error:
            report = reading.skip if str(error) == MISSING_REASON else reading.fail
            report(name, str(error), self._table)
            return ""

    def _only_file_called(self, name: str) -> Path:
        found = self._files_below.get(fold(name), [])
        if len(found) > 1:
            raise SourceError("several files have this name; write its whole path in the table")
        if not found:
            raise SourceError(MISSING_REASON)
        return found[0]

    @cached_property
    def _files_below(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        folders = walk(self._table.parent, self._reading.pace.tick)
        for folder, names in islice(folders, limits.SEARCHED_FOLDERS):
            for name in filter(names_text_file, names):
                files[fold(name)].append(folder / name)
        return files

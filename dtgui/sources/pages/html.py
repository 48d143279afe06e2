"""HTML pages, with their images beside them or inside them."""

from collections.abc import Iterator
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.pages.markup.charset import decode_page
from dtgui.sources.pages.markup.parsing import parse_page
from dtgui.sources.pages.page import read_page
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

# Its example queries are held-out images, each beside its text and categories.
_OWN_REPORT = "<footer>Written by dtgui "


def read_html(path: Path, reading: Reading) -> Iterator[Record]:
    markup = decode_page(read_bytes(path, limits.PAGE_BYTES), path, reading)
    if _OWN_REPORT in markup[-200:]:
        raise SourceError("it is a report that dtgui wrote")
    return read_page(parse_page(markup, reading.pace.tick), path, reading)

"""HTML pages, with their images beside them or inside them."""

from collections.abc import Iterator
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.pages.files import PageFiles
from dtgui.sources.pages.page import read_markup
from dtgui.sources.pages.zipped import is_zipped_page, read_zipped_page
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record

# Its example queries are held-out images, each beside its text and categories.
_OWN_REPORT = b"<footer>Written by dtgui "


def read_html(path: Path, reading: Reading) -> Iterator[Record]:
    data = read_bytes(path, limits.PAGE_BYTES)
    if _OWN_REPORT in data[-200:]:
        raise SourceError("it is a report that dtgui wrote")
    if path.name == "archive_browser.html" and reading.root_of(path):
        raise SourceError("it is Google Takeout's list of the files")
    if is_zipped_page(data):
        return read_zipped_page(data, path, reading)
    files = PageFiles(path, reading)
    return read_markup(files.markup(data), files)

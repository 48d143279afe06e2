"""Text files: an image's caption, a table under another name, or a text alone."""

import re
from collections.abc import Iterator
from pathlib import Path

from dtgui.sources import limits
from dtgui.sources.decoding import decode, plain_line_ends, read_bytes
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record


def read_plain_text(path: Path, reading: Reading) -> Iterator[Record]:
    if re.match("(?i)readme|licen[cs]e|credits", path.stem):
        return
    text = plain_line_ends(decode(read_bytes(path, limits.TEXT_BYTES))).strip()
    for image in reading.finder.twins(path) or [None]:
        yield Record(image, path, text)

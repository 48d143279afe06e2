"""Safari's web archives: a property list of the page, its files and its frames."""

import plistlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.pages.files import TOO_MANY_PARTS, PackedFile, PageFiles
from dtgui.sources.pages.page import read_markup
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record


def read_webarchive(path: Path, reading: Reading) -> Iterator[Record]:
    file_size(path, limits.PAGE_BYTES)
    with (
        damage_as("not a Safari web archive, or a damaged one"),
        reachable(path).open("rb") as stream,
    ):
        archive = plistlib.load(stream)
        kind = archive["WebMainResource"].get("WebResourceMIMEType", "text/html")
        if "html" not in kind:
            raise SourceError(f"it holds no page, but a file of type {kind:.50}")
        page = _packed(archive["WebMainResource"])
        packed = {file.address: file for file in map(_packed, _resources(archive))}
    files = PageFiles(path, reading, packed | {page.address: page})
    return read_markup(files.packed_markup(page), files)


def _resources(archive: dict[str, Any]) -> list[dict[str, Any]]:
    """Each frame is an archive of its own, and may hold more frames."""
    resources, archives = [], [archive]
    while archives:
        archive = archives.pop()
        resources += [archive["WebMainResource"], *archive.get("WebSubresources", ())]
        archives += archive.get("WebSubframeArchives", ())
        if len(resources) + len(archives) > limits.PAGE_PARTS:
            raise SourceError(TOO_MANY_PARTS)
    return resources


def _packed(resource: dict[str, Any]) -> PackedFile:
    data = b"" + resource.get("WebResourceData", b"")  # fails here if it is not bytes
    charset = str(resource.get("WebResourceTextEncodingName", ""))
    return PackedFile(str(resource.get("WebResourceURL", "")), lambda: data, charset)

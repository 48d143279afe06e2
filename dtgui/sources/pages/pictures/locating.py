"""Finding the image that a page's address means, without the network."""

import binascii
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from dtgui.imaging.decode import ImageError, open_image
from dtgui.sources.finding import MISSING_REASON, REMOTE_REASON, is_remote
from dtgui.sources.pages.pictures.assets import is_assets_name
from dtgui.sources.reading import Reading
from dtgui.sources.tables.images import FILE_URL

# Site generators publish these folders at the root of the site.
_PUBLISHED = ("", "static/", "public/", "assets/", "docs/", "source/", "src/")
_LEVELS_TO_SITE_ROOT = 8


@dataclass(frozen=True, slots=True)
class Found:
    content: Path | bytes
    name: str
    size: tuple[int, int]


# Takes an address and the page's base address. Gives the image, or the reason why there is none.
Locator = Callable[[str, str], Found | str]


def measured(content: Path | bytes, name: str) -> Found | str:
    try:
        with open_image(content) as image:
            return Found(content, name, image.size)
    except ImageError as error:
        return str(error)


def locate_on_disk(page: Path, reading: Reading, address: str, base: str) -> Found | str:
    if address[:5].lower() == "data:":
        return _from_data(address)
    if is_remote(address):
        return REMOTE_REASON
    address = FILE_URL.sub("", address[:2_000])
    bare = re.split("[?#]", address)[0]
    for spelling in dict.fromkeys((unquote(address), unquote(bare), address, bare)):
        if file := _file(spelling, base, page, reading):
            return measured(file, file.name)
    return REMOTE_REASON if is_remote(base) else MISSING_REASON


def _file(path: str, base: str, page: Path, reading: Reading) -> Path | None:
    finder = reading.finder
    if path.startswith("/"):
        for folder in islice(page.parents, _LEVELS_TO_SITE_ROOT):
            for published in _PUBLISHED:
                if found := finder.at(folder, published + path.lstrip("/")):
                    return found
    elif "/" in base and not is_remote(base):
        based = finder.at(page.parent, f"{unquote(base).rpartition('/')[0]}/{path}")
        if based:
            return based
    if found := finder.at(page.parent, path):
        return found
    *folders, name = re.split(r"[/\\]", path)
    if folders and is_assets_name(folders[-1]):  # the page and its folder were renamed
        return finder.at(page.parent, f"{page.stem}_files/{name}")
    if folders:
        return None
    # Note-taking programs name an attachment without its folder.
    root = reading.root_of(page) or page.parent
    anywhere = finder.anywhere(root, name) if page.suffix.lower() == ".md" else []
    return anywhere[0] if len(anywhere) == 1 else None


def _from_data(address: str) -> Found | str:
    kind, _, payload = address.partition(",")
    data = unquote_to_bytes(payload)
    if kind.lower().endswith("base64"):
        try:
            data = binascii.a2b_base64(data + b"==")
        except binascii.Error:
            return "its data is damaged"
    return measured(data, "image")

"""Finding the image that a page's address means, without the network."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from dtgui.imaging.decode import ImageError, open_image
from dtgui.sources.finding import fold, is_remote
from dtgui.sources.pages.pictures.assets import is_assets_name
from dtgui.sources.reading import Reading
from dtgui.sources.tables.image_names import FILE_URL

# Site generators publish these folders at the root of the site.
_PUBLISHED = ("", "static/", "public/", "assets/", "docs/", "source/", "src/")
_LEVELS_TO_SITE_ROOT = 8


@dataclass(frozen=True, slots=True)
class FoundPicture:
    content: Path | bytes
    name: str
    size: tuple[int, int]


def measured(content: Path | bytes, name: str) -> FoundPicture | str:
    try:
        with open_image(content) as image:
            return FoundPicture(content, name, image.size)
    except ImageError as error:
        return str(error)


def find_on_disk(page: Path, reading: Reading, address: str, base: str) -> Path | None:
    if is_remote(address):
        return None
    address = FILE_URL.sub("", address[:2_000])
    bare = re.split("[?#]", address)[0]
    spellings = dict.fromkeys((unquote(address), unquote(bare), address, bare))
    return next(filter(None, (_file(one, base, page, reading) for one in spellings)), None)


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
    return _attachment(path, page, reading) if page.suffix.lower() == ".md" else None


def _attachment(path: str, note: Path, reading: Reading) -> Path | None:
    """Note-taking programs name an attachment from the top of their vault, or by its name alone."""
    finder = reading.finder
    above = islice(note.parents, _LEVELS_TO_SITE_ROOT)
    vault = next((up for up in above if finder.listing(up).subfolder(".obsidian")), None)
    root = vault or reading.root_of(note) or note.parent
    *folders, name = map(fold, re.split(r"[/\\]", path))
    if folders and ((found := finder.at(root, path)) or not vault):
        return found
    files = [
        file
        for file in finder.anywhere(root, name)
        if not folders or list(map(fold, file.parent.parts[-len(folders) :])) == folders
    ]
    # Of several, it is the one at the top, or else the one in a subfolder beside the note.
    top = [file for file in files if file.parent == root]
    near = [file for file in files if file.is_relative_to(note.parent)]
    return next((group[0] for group in (files, top, near) if len(group) == 1), None)

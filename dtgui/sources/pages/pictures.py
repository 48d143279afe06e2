"""Choosing a page's own pictures, and one image for each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from dtgui.imaging.decode import ImageError, open_image
from dtgui.sources.finding import REMOTE_REASON, fold, is_remote, suffix_of
from dtgui.sources.pages.numbering import opening_name
from dtgui.sources.pages.outline import Outline, PageImage
from dtgui.sources.pages.parsing import name_words
from dtgui.sources.reading import Reading
from dtgui.sources.storing import store_bytes
from dtgui.sources.tables.cells import FILE_URL

_LONGEST_NAME = 200

Size = tuple[int, int]

_ALWAYS = frozenset(
    ("logos", "wordmark", "favicon", "spacer", "sprite", "sprites", "gravatar", "qrcode")
)
# A large picture with one of these names may be of a Byzantine icon or a sheriff's badge.
_IF_SMALL = frozenset(
    ("icon", "icons", "ico", "avatar", "badge", "emoji", "smiley", "button", "btn", "arrow")
) | {
    "bullet",
    "spinner",
    "loading",
    "loader",
    "placeholder",
    "blank",
    "pixel",
    "qr",
    "ewm",
    "share",
}
_SMALL = 300
_NAMES_ITSELF = re.compile(
    r"(?i)(\S+ ){0,4}(logo|logotype|icon|avatar)|logo( \S+){1,3}|advertisement"
    r"|.{0,8}(二维码|标志|图标|头像|logo)|广告"
)
_PIXELS = re.compile(r"\s*(\d{1,6})(\.\d*)?\s*(px)?\s*")

# Site generators publish these folders at the root of the site.
_PUBLISHED = ("", "static/", "public/", "assets/", "docs/", "source/", "src/")
_LEVELS_TO_SITE_ROOT = 8

# Browsers name it in the language of their menus.
_ASSETS = re.compile(
    r"(?i)(.+)[_.-](files?|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|filer|pliki"
    r"|soubory|elemei|tiedostot|dosyalar|文件|檔案)"
)
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")


@dataclass(frozen=True, slots=True)
class FoundPicture:
    content: Path | bytes
    name: str
    size: tuple[int, int]


class Unreadable(str):
    """The reason, for an image that is there and cannot be read."""


# Takes an address and its base address. Gives the image, or the reason why there is none.
Locator = Callable[[str, str], FoundPicture | str]


class Chooser:
    def __init__(self, page: Path, outline: Outline, locate: Locator, reading: Reading) -> None:
        self._page = page
        self._outline = outline
        self._reading = reading
        self._locate = cache(locate)

    def leave_out(self, pictures: Iterable[PageImage]) -> None:
        for picture in pictures:
            self._outcomes(picture)

    def choose(self) -> dict[PageImage, Path | None]:
        """Each content picture, with its image if that is at hand. The others are reported."""
        chosen: dict[PageImage, Path | None] = {}
        for picture in self._outline.pictures:
            outcomes = self._outcomes(picture)
            # With a placeholder in `src`, a caption speaks for the true image only.
            captioned = self._is_captioned(picture)
            kept = {
                address: found
                for address, found in outcomes.items()
                if not _is_decoration(picture, address, found, captioned and len(outcomes) == 1)
            } or {
                address: found
                for address, found in outcomes.items()
                if not _is_decoration(picture, address, found, captioned)
            }
            images = [found for found in kept.values() if isinstance(found, FoundPicture)]
            if images:
                chosen[picture] = self._stored(max(images, key=lambda i: i.size[0] * i.size[1]))
            elif kept and not _is_icon_with_variants(picture, outcomes):
                chosen[picture] = None
                self._report(kept)
        return chosen

    def _outcomes(self, picture: PageImage) -> dict[str, FoundPicture | str]:
        self._reading.pace.tick()
        outcomes = {address: self._locate(address, picture.base) for address in picture.addresses}
        for found in outcomes.values():
            # Unless a record names it, it is an icon or another size, and no image alone.
            if isinstance(found, FoundPicture) and isinstance(found.content, Path):
                self._reading.left_out.add(found.content)
        return outcomes

    def _is_captioned(self, picture: PageImage) -> bool:
        for box in islice(picture.box.lineage(), 4):
            if box.tag == "figure":
                return not picture.box.heading and self._outline.length(box) > 0
            if box.tag == "figcaption":
                break
        outline, at = self._outline, picture.position
        below = [outline.passages[index].text for index in outline.passage_span(at + 1, at + 2)]
        name = opening_name(below[0]) if below else None
        is_alone = at == 0 or bool(outline.passage_span(at - 1, at))
        return is_alone and name is not None and name.is_sure and not name.is_table

    def _stored(self, found: FoundPicture) -> Path:
        if isinstance(found.content, Path):
            return found.content
        return store_bytes(found.content, found.name, self._reading.unpack_folder)

    def _report(self, failures: dict[str, FoundPicture | str]) -> None:
        address = next((key for key in failures if not key.startswith("data:")), "")
        reason = failures[address] if address else next(iter(failures.values()))
        name = address[:_LONGEST_NAME].partition("#")[0] or f"an image inside {self._page.name}"
        report = self._reading.fail if isinstance(reason, Unreadable) else self._reading.skip
        report(name, str(reason), self._page)


def _is_decoration(
    picture: PageImage, address: str, found: FoundPicture | str, captioned: bool
) -> bool:
    is_drawing = suffix_of(address.partition("?")[0]) == ".svg" or address[:14] == "data:image/svg"
    if is_drawing and not captioned and len(picture.attributes.get("alt", "").split()) < 4:
        return True
    size = found.size if isinstance(found, FoundPicture) else None
    return is_decoration(picture, address, size, captioned)


def _is_icon_with_variants(picture: PageImage, outcomes: dict[str, FoundPicture | str]) -> bool:
    """Whether a saved icon merely names larger copies of itself on the web."""
    shown = outcomes.get(picture.attributes.get("src", "").strip())
    is_saved = (
        isinstance(shown, FoundPicture) and isinstance(shown.content, Path) and min(shown.size) > 4
    )
    return is_saved and "srcset" in picture.attributes and REMOTE_REASON in outcomes.values()


# Telling icons, logos and spacers from a page's own pictures.


def is_decoration(picture: PageImage, address: str, size: Size | None, captioned: bool) -> bool:
    """`size` is that of the image itself, if it is at hand."""
    shown = _shown_size(picture)
    if captioned:  # nobody writes a caption under an icon
        return size is not None and min(size) <= 4
    if size and _is_tiny(size):
        return True
    is_small = size is None or max(size) <= _SMALL
    lazy = len(picture.addresses) > 1 and shown == (1, 1)  # the size of its placeholder
    if shown and _is_tiny(shown) and not lazy and (is_small or max(shown) <= 32):
        return True
    name = "" if address.startswith("data:") else unquote(address.partition("?")[0][-200:])
    *folders, name = re.split(r"[/\\]", name)
    words = name_words(name) | _IF_SMALL.intersection(folders[-1:])
    for box in islice(picture.box.lineage(), 3):
        if box.end - box.start <= 3:  # the names of a larger box are not about this picture
            words |= box.words
    alt = picture.attributes.get("alt", "").strip()
    if not words.isdisjoint(_ALWAYS) or any(word.endswith("logo") for word in words):
        return len(alt.split()) < 7
    is_small = is_small if size or not shown else max(shown) <= _SMALL
    if _NAMES_ITSELF.fullmatch(alt):
        return is_small or "icon" not in alt.lower()
    return is_small and not words.isdisjoint(_IF_SMALL) and len(alt.split()) < 4


def _is_tiny(size: Size) -> bool:
    short, long = sorted(size)
    return long < 64 or short <= 32 or (long > 7 * short and short < 130)


def _shown_size(picture: PageImage) -> Size | None:
    style = picture.attributes.get("style", "")[:500]
    sides = []
    for side in ("width", "height"):
        styled = re.search(rf"(?i)(?<![\w-]){side}\s*:([^;!]*)", style)
        if match := _PIXELS.fullmatch(styled[1] if styled else picture.attributes.get(side, "")):
            sides.append(int(match[1]))
    return (sides[0], sides[-1]) if sides and any(sides) else None


# Finding the image that a page's address means, without the network.


def measured(content: Path | bytes, name: str) -> FoundPicture | str:
    try:
        with open_image(content) as image:
            return FoundPicture(content, name, image.size)
    except ImageError as error:
        return Unreadable(error)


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


# The folder in which a browser saves a page's images, scripts and frames.


class PageAssets:
    """Knows the files that belong to a saved page. The page decides which of them count."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._known: dict[Path, bool] = {}

    def holds(self, path: Path) -> bool:
        folder = path.parent
        if folder not in self._known:
            self._known[folder] = any(map(self._belongs_to_page, (folder, *folder.parents)))
        return self._known[folder]

    def _belongs_to_page(self, folder: Path) -> bool:
        if not (match := _ASSETS.fullmatch(folder.name)):
            return False
        listing = self._reading.finder.listing(folder.parent)
        return any(listing.file(match[1] + end) in self._reading.files for end in _PAGE_SUFFIXES)


def is_assets_name(name: str) -> bool:
    return _ASSETS.fullmatch(name) is not None

"""Telling icons, logos and spacers from a page's own pictures."""

import re
from itertools import islice
from urllib.parse import unquote

from dtgui.sources.pages.markup.boxes import name_words
from dtgui.sources.pages.markup.outline import PageImage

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

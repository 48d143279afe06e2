"""Choosing a page's own pictures, and one image for each."""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from pathlib import Path

from dtgui.sources.finding import REMOTE_REASON, suffix_of
from dtgui.sources.pages.markup.outline import Outline, PageImage
from dtgui.sources.pages.pictures.decoration import is_decoration
from dtgui.sources.pages.pictures.locating import FoundPicture
from dtgui.sources.reading import Reading
from dtgui.sources.storing import store_bytes

_LONGEST_NAME = 200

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
        return False

    def _stored(self, found: FoundPicture) -> Path:
        if isinstance(found.content, Path):
            return found.content
        return store_bytes(found.content, found.name, self._reading.unpack_folder)

    def _report(self, failures: dict[str, FoundPicture | str]) -> None:
        address = next((key for key in failures if not key.startswith("data:")), "")
        reason = failures[address] if address else next(iter(failures.values()))
        name = address[:_LONGEST_NAME] or f"an image inside {self._page.name}"
        self._reading.skip(name, str(reason), self._page)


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

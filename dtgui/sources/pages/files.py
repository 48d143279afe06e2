"""The files that a page refers to: packed with it, written out inside it, or on disk."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, read_bytes
from dtgui.sources.finding import MISSING_REASON, REMOTE_REASON, is_remote
from dtgui.sources.pages.markup.addresses import joined
from dtgui.sources.pages.markup.charset import decode_page
from dtgui.sources.pages.markup.document import Markup
from dtgui.sources.pages.markup.inline_data import InlineData
from dtgui.sources.pages.pictures.assets import is_assets_name
from dtgui.sources.pages.pictures.locating import FoundPicture, find_on_disk, measured
from dtgui.sources.reading import Reading

TOO_MANY_PARTS = f"it holds more than the limit of {limits.PAGE_PARTS:,} files"


@dataclass(frozen=True, slots=True)
class PackedFile:
    """One of the files in a page that was saved as one."""

    address: str
    content: Callable[[], bytes]
    charset: str | None = None


class PageFiles:
    def __init__(
        self,
        page: Path,
        reading: Reading,
        packed: Mapping[str, PackedFile] | None = None,  # by each address that it answers to
        markup_limit: int | None = None,
    ) -> None:
        self.page, self.reading = page, reading
        self._packed = {unquote(address): file for address, file in (packed or {}).items()}
        self.inline = InlineData(markup_limit or limits.MARKUP_BYTES)
        self._opened: set[PackedFile | Path] = set()

    def markup(self, data: bytes, address: str = "", charset: str | None = None) -> Markup:
        data = self.inline.lift_from(data)
        return Markup(decode_page(data, self.page, self.reading, charset), address)

    def packed_markup(self, file: PackedFile, base: str = "") -> Markup:
        self._opened.add(file)
        return self.markup(file.content(), joined(base, file.address) or base, file.charset)

    def frame(self, address: str, base: str) -> Markup | None:
        """The page that a frame shows, if it was saved and no other frame has shown it."""
        try:
            if address.startswith("data:text/html"):
                return self.markup(self.inline.content(address), base)
            if packed := self._find_packed(address, base):
                return None if packed in self._opened else self.packed_markup(packed, base)
            file = find_on_disk(self.page, self.reading, address, base)
            # A page outside the folder of saved files is a source of its own.
            if file and file not in self._opened and _is_saved_frame(file):
                self._opened.add(file)
                return self.markup(read_bytes(file, limits.PAGE_BYTES), joined(base, address))
        except SourceError as error:
            self.reading.skip(f"a frame of {self.page.name}", str(error), self.page)
        return None

    def image(self, address: str, base: str) -> FoundPicture | str:
        """The image, or the reason why there is none."""
        try:
            if address[:5].lower() == "data:":
                return measured(self.inline.content(address), "image")
            if packed := self._find_packed(address, base):
                name = re.split("[?#]", packed.address)[0].rpartition("/")[2]
                return measured(packed.content(), unquote(name))
        except SourceError as error:
            return str(error)
        if self._packed and is_remote(joined(base, address)):
            return REMOTE_REASON
        if file := find_on_disk(self.page, self.reading, address, base):
            return measured(file, file.name)
        return REMOTE_REASON if is_remote(address) or is_remote(base) else MISSING_REASON

    def _find_packed(self, address: str, base: str) -> PackedFile | None:
        if not self._packed:
            return None
        whole = joined(base, address)
        spellings = map(unquote, (whole, address, whole.partition("#")[0]))
        return next((self._packed[one] for one in spellings if one in self._packed), None)


def _is_saved_frame(file: Path) -> bool:
    return "htm" in file.suffix.lower() and any(is_assets_name(up.name) for up in file.parents)

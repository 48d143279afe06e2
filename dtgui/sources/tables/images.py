"""Finding the images that the cells of one table name."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from dtgui.sources.finding import (
    MISSING_REASON,
    REMOTE_REASON,
    fold,
    is_image_name,
    is_remote,
    stem_of,
)
from dtgui.sources.reading import Reading

_CAPTION_NUMBER = re.compile(r"(?<=\w)#\d+$")  # Flickr8k's "a.jpg#0"
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
FILE_URL = re.compile(r"(?i)^file://(localhost)?(/(?=[a-z]:))?")
_FOLDER_OF_TABLES = re.compile(r"(?i)annot|label|meta|caption|text|csv|table|list|split|json")
_LONGEST_PATH = 1024


def names_image(cell: str) -> bool:
    """Whether a cell looks like the name or address of an image, be there one or not."""
    cell = cell.strip()
    if is_remote(cell):
        cell = cell.partition("?")[0]
    return len(cell) < _LONGEST_PATH and is_image_name(_CAPTION_NUMBER.sub("", cell))


class TableImages:
    def __init__(self, table: Path, reading: Reading) -> None:
        self._table = table
        self._finder = reading.finder
        self._folder = table.parent
        self._searched = [self._folder]
        if _FOLDER_OF_TABLES.search(self._folder.name):
            self._searched.append(self._folder.parent)
        if root := reading.root_of(table):
            self._searched.append(root)
        self._usual_folders: Counter[Path] = Counter()

    def at_hand(self, cell: str) -> bool:
        """Whether a cell is the exact path of an image. It costs no search."""
        return names_image(cell) and self._exact(cell) is not None

    def candidates(self, cell: str) -> list[Path]:
        if exact := self._exact(cell):
            return [exact]
        for root in self._searched:
            if found := self._search(root, cell):
                return found
        return []

    def settle(self, cells: Iterable[str]) -> None:
        """Learn where this table's images are, so that a missing one gets no stranger's place."""
        found = [self.candidates(cell) for cell in cells]
        self._usual_folders = Counter(image.parent for images in found for image in images)
        if any(folder.is_relative_to(self._folder) for folder in self._usual_folders):
            self._searched = [self._folder]

    def find(self, cell: str, hints: Iterable[str] = ()) -> Path | str:
        """The image, or the reason why there is none. Hints may name its folder."""
        found = self.candidates(cell)
        if not found:
            return REMOTE_REASON if is_remote(cell.strip()) else MISSING_REASON
        if len(found) == 1:
            return found[0]
        words = {*map(fold, hints), *re.split(r"[\W_]", fold(self._table.stem))}

        def fit(image: Path) -> tuple[int, int]:
            named = words.intersection(map(fold, image.parts[-3:-1]))
            return len(named), self._usual_folders[image.parent]

        best, second = sorted(found, key=fit, reverse=True)[:2]
        if fit(best) > fit(second):
            return best
        one, other = ("/".join(image.parts[-2:]) for image in (best, second))
        return f"it could be {one} or {other}; write its whole path in the table"

    def _exact(self, cell: str) -> Path | None:
        for spelling in _spellings(cell):
            found = self._finder.at(self._folder, spelling)
            if found and found != self._table:
                return found
        return None

    def _search(self, root: Path, cell: str) -> list[Path]:
        for spelling in _spellings(cell):
            *folders, name = fold(spelling).replace("\\", "/").split("/")
            folders = [part for part in folders if part not in ("", ".", "..")]
            found = self._finder.anywhere(root, name)
            if not found and name.isdecimal():  # COCO pads its ids
                found = self._finder.anywhere(root, name.zfill(12))
            if len(found) > 1 and not is_image_name(name):
                found = [image for image in found if fold(stem_of(image.name)) == name] or found
            if folders:
                found = [image for image in found if _fits(image, folders, root, spelling)]
            if found:
                return found
        return []


def _spellings(cell: str) -> list[str]:
    bare = cell.strip()
    if not bare or len(bare) > _LONGEST_PATH or is_remote(bare):
        return []
    spellings = [cell, bare]
    if "#" in bare:
        spellings.append(_CAPTION_NUMBER.sub("", bare))
    if "%" in bare or ":" in bare:
        spellings.append(unquote(FILE_URL.sub("", bare)))
    return list(dict.fromkeys(spellings))


def _fits(image: Path, folders: list[str], root: Path, written: str) -> bool:
    """Whether the folders as written agree with the image's, as far as both go."""
    actual = [fold(part) for part in image.parts[:-1]]
    if actual[-len(folders) :] == folders:
        return True
    # A path from the machine where the table was made ends with the part that was copied here.
    inside = actual[len(root.parts) :]
    if inside:
        return folders[-len(inside) :] == inside
    return folders[-1:] == actual[-1:] or _ABSOLUTE.match(written) is not None

"""Finding the images that the cells of one table name."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from dtgui.sources.finding import (
    MISSING_REASON,
    REMOTE_REASON,
    fold,
    is_image_name,
    is_remote,
    list_folder,
    stem_of,
)
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.addresses import Addresses, Downloads, common_start
from dtgui.sources.tables.cells import names_image, spellings

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_FOLDER_OF_TABLES = re.compile(
    r"(?i)(?<![a-z])(ann(o|ot|otation)?|label|meta|metadata|caption|text|csv|table|list|split"
    r"|jsonl?|xml|sheet|manifest)s?(?![a-z])|^(data|exports?)$"
)
_FOLDER_OF_IMAGES = re.compile(r"(?i)(jpeg)?(image|img|photo|picture|pic|upload)s?|media")

_Match = tuple[Path, Path]  # a table, and a folder in which it found images


class TableImages:
    def __init__(self, table: Path, reading: Reading) -> None:
        self._table = table
        self._finder = reading.finder
        self._tick = reading.pace.tick
        self._folder = table.parent
        self._other_roots = (
            [self._folder.parent] if _FOLDER_OF_TABLES.search(self._folder.name) else []
        )
        if (root := reading.root_of(table)) and root != self._folder:
            self._other_roots.append(root)
        self._usual_folders: Counter[Path] = Counter()
        self._addresses = Addresses()
        self._downloads: dict[tuple[Path, str], Downloads] = {}  # by root and file name

    def is_exact_path(self, cell: str) -> bool:
        """Whether a cell is the exact path of an image. It costs no search."""
        return names_image(cell) and self._exact(spellings(cell)) is not None

    def candidates(self, cell: str) -> list[Path]:
        written = spellings(cell)
        remote = is_remote(cell.strip())
        if not remote and (exact := self._exact(written)):
            return [exact]
        for root in (self._folder, *self._other_roots):
            for spelling in written:
                found = (
                    self._downloaded(root, spelling, cell)
                    if remote
                    else self._search(root, spelling)
                )
                if found:
                    return found
        return []

    def count_in_folder_of(self, image: Path) -> int:
        """The number of images in this one's folder."""
        return sum(map(is_image_name, list_folder(image.parent, self._tick)[0]))

    def learn_folders(self, cells: Iterable[str]) -> None:
        """Learn where this table's images are, so that a missing one gets no stranger's place."""
        for cell in cells:
            self._usual_folders.update(image.parent for image in self.candidates(cell))
            self.expect(cell)
        if any(folder.is_relative_to(self._folder) for folder in self._usual_folders):
            self._other_roots = []

    def expect(self, cell: str) -> None:
        """Learn of an address, so that its file is not given to another that ends alike."""
        if is_remote(cell.strip()):
            self._addresses.add(cell)

    def find(self, cell: str, hints: Iterable[str] = ()) -> Path | str:
        """The image, or the reason why there is none. Hints may name its folder."""
        found = self.candidates(cell)
        if not found:
            return REMOTE_REASON if is_remote(cell.strip()) else MISSING_REASON
        if is_remote(cell.strip()) and not self._addresses.owns(cell, found[0]):
            return "several addresses end in this name; write the file's path in the table"
        if len(found) == 1:
            return found[0]
        words = {*map(fold, (*hints, *cell.split("/")[:-1])), *_name_words(self._table)}

        def fit(image: Path) -> tuple[int, bool, int]:
            named = words.intersection(map(fold, image.parts[-3:-1]))
            beside = image.parent == self._folder and is_remote(cell.strip())
            return len(named), beside, self._usual_folders[image.parent]

        best, second = sorted(found, key=fit, reverse=True)[:2]
        if fit(best) > fit(second):
            return best
        one, other = ("/".join(image.parts[-2:]) for image in (best, second))
        return f"it could be {one} or {other}; write its whole path in the table"

    def _downloaded(self, root: Path, name: str, address: str) -> list[Path]:
        downloads = self._downloads.get((root, name)) or Downloads(self._search(root, name), root)
        if downloads.count > 1:
            self._downloads[root, name] = downloads
        return downloads.of(address)

    def _exact(self, written: list[str]) -> Path | None:
        for spelling in written:
            found = self._finder.at(self._folder, spelling)
            if found and found != self._table:
                return found
        return None

    def _search(self, root: Path, spelling: str) -> list[Path]:
        *folders, name = fold(spelling).replace("\\", "/").split("/")
        found = self._finder.anywhere(root, name)
        if not found and name.isdecimal():  # COCO pads its ids
            found = self._finder.anywhere(root, name.zfill(12))
        if len(found) > 1 and not is_image_name(name):
            found = [image for image in found if fold(stem_of(image.name)) == name] or found
        if folders := [part for part in folders if part not in ("", ".", "..")]:
            found = [image for image in found if _folders_agree(image, folders, root, spelling)]
        if root != self._folder:
            found = [image for image in found if self._is_tables_own(image, folders)]
        return found

    def _is_tables_own(self, image: Path, written: list[str]) -> bool:
        """Whether an image outside the table's folder is its own, and no neighbour's namesake."""
        shared = _shared_depth(self._folder, image)
        ours, theirs = self._folder.parts[shared:], [*map(fold, image.parts[shared:-1])]
        if _covers(self._table, image):
            return True
        if theirs and _FOLDER_OF_IMAGES.fullmatch(theirs[0]) and len(ours) == 1:
            return True
        return bool(theirs) and written[-len(theirs) :] == theirs


def _covers(table: Path, place: Path) -> bool:
    """Whether a table lies above a place, or beside it in a folder such as `annotations`."""
    apart = table.parent.parts[_shared_depth(table.parent, place) :]
    return not apart or bool(_FOLDER_OF_TABLES.search(apart[0]))


def _name_words(table: Path) -> set[str]:
    """What a table's name may say of its images' folder, as `captions_train.csv` does."""
    return {fold(table.stem), *re.split(r"[\W_]", fold(table.stem))}


def _shared_depth(one: Path, other: Path) -> int:
    """How many of their first parts two paths have in common."""
    return common_start(one.parts, other.parts)


def _folders_agree(image: Path, folders: list[str], root: Path, written: str) -> bool:
    """Whether the folders as written agree with the image's, as far as both go."""
    actual = [fold(part) for part in image.parts[:-1]]
    if actual[-len(folders) :] == folders:
        return True
    # A path from the machine where the table was made ends with the part that was copied here.
    inside = actual[len(root.parts) :]
    if inside:
        return folders[-len(inside) :] == inside
    return folders[-1:] == actual[-1:] or _ABSOLUTE.match(written) is not None


# Settling, once all files are read, which of them speak of which image.


def without_mistaken_records(records: list[Record], reading: Reading) -> list[Record]:
    """Drop the text files that a table has quoted, and the rows that found a namesake."""
    mistaken = _namesake_matches(records, reading)
    kept = []
    for record in records:
        reading.pace.tick()
        if mistaken and record.image and (record.source, record.image.parent) in mistaken:
            reading.skip(record.image_cell, MISSING_REASON, record.source)
        elif record.source not in reading.quoted:
            kept.append(record)
    return kept


def _namesake_matches(records: list[Record], reading: Reading) -> set[_Match]:
    """Where two tables with the same columns name a folder's images, they are the nearer one's.

    The other found them by a search, because its own are away.
    """
    headers = {table.path: table.header for table in reading.tables}
    kind = cache(lambda table: headers.get(reading.shown(table), table.suffix))
    nearness = cache(_nearness)
    rows = [record for record in records if record.image_cell and not record.exported]
    if len({record.source for record in rows}) < 2:
        return set()
    by_image: dict[tuple[Path, object], list[Record]] = {}
    for record in rows:
        reading.pace.tick()
        if record.image and (reading.archive or reading.unpack_folder not in record.image.parents):
            by_image.setdefault((record.image, kind(record.source)), []).append(record)
    balance: Counter[_Match] = Counter()  # the images lost to a nearer table, less those kept
    for (image, _), rivals in by_image.items():
        reading.pace.tick()
        nearest = max(nearness(record.source, image.parent) for record in rivals)
        for record in rivals:
            is_far = nearness(record.source, image.parent) < nearest
            lost = is_far and reading.finder.at(record.source.parent, record.image_cell) != image
            balance[record.source, image.parent] += 1 if lost else -1
    return {claim for claim, lost in balance.items() if lost > 0}


def _nearness(table: Path, folder: Path) -> tuple[int, int, bool]:
    depth = _shared_depth(table.parent, folder)
    words = {*_name_words(table), *map(fold, table.parent.parts[depth:])}
    return depth, len(words.intersection(map(fold, folder.parts[depth:]))), _covers(table, folder)

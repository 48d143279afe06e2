"""Finding the images that the cells of one table name."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote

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
from dtgui.sources.tables.cells import names_image, spellings

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_FOLDER_OF_TABLES = re.compile(
    r"(?i)(?<![a-z])(ann(o|ot|otation)?|label|meta|metadata|caption|text|csv|table|list|split"
    r"|jsonl?|xml|sheet|manifest)s?(?![a-z])|^(data|exports?)$"
)
_FOLDER_OF_IMAGES = re.compile(r"(?i)(jpeg)?(image|img|photo|picture|pic|upload)s?|media")

_MOST_RIVALS = 100  # files of one name that are weighed for an address

_Claim = tuple[Path, Path]  # a table, and a folder in which it found images


class TableImages:
    def __init__(self, table: Path, reading: Reading) -> None:
        self._table = table
        self._finder = reading.finder
        self._tick = reading.pace.tick
        self._folder = table.parent
        self._around = [self._folder.parent] if _FOLDER_OF_TABLES.search(self._folder.name) else []
        if (root := reading.root_of(table)) and root != self._folder:
            self._around.append(root)
        self._usual_folders: Counter[Path] = Counter()
        self._addresses = _Addresses()
        self._downloads: dict[tuple[Path, str], _Downloads] = {}  # by root and file name

    def at_hand(self, cell: str) -> bool:
        """Whether a cell is the exact path of an image. It costs no search."""
        return names_image(cell) and self._exact(spellings(cell)) is not None

    def candidates(self, cell: str) -> list[Path]:
        written = spellings(cell)
        remote = is_remote(cell.strip())
        if not remote and (exact := self._exact(written)):
            return [exact]
        for root in (self._folder, *self._around):
            for spelling in written:
                found = (
                    self._downloaded(root, spelling, cell)
                    if remote
                    else self._search(root, spelling)
                )
                if found:
                    return found
        return []

    def count_beside(self, image: Path) -> int:
        """The number of images in this one's folder."""
        return sum(map(is_image_name, list_folder(image.parent, self._tick)[0]))

    def settle(self, cells: Iterable[str]) -> None:
        """Learn where this table's images are, so that a missing one gets no stranger's place."""
        for cell in cells:
            self._usual_folders.update(image.parent for image in self.candidates(cell))
            self.expect(cell)
        if any(folder.is_relative_to(self._folder) for folder in self._usual_folders):
            self._around = []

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
        words = {*map(fold, (*hints, *cell.split("/")[:-1])), *name_words(self._table)}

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
        downloads = self._downloads.get((root, name)) or _Downloads(self._search(root, name), root)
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
            found = [image for image in found if _fits(image, folders, root, spelling)]
        if root != self._folder:
            found = [image for image in found if self._may_describe(image, folders)]
        return found

    def _may_describe(self, image: Path, written: list[str]) -> bool:
        """Whether an image outside the table's folder is its own, and no neighbour's namesake."""
        shared = shared_depth(self._folder, image)
        ours, theirs = self._folder.parts[shared:], [*map(fold, image.parts[shared:-1])]
        if oversees(self._table, image):
            return True
        if theirs and _FOLDER_OF_IMAGES.fullmatch(theirs[0]) and len(ours) == 1:
            return True
        return bool(theirs) and written[-len(theirs) :] == theirs


def oversees(table: Path, place: Path) -> bool:
    """Whether a table lies above a place, or beside it in a folder such as `annotations`."""
    apart = table.parent.parts[shared_depth(table.parent, place) :]
    return not apart or bool(_FOLDER_OF_TABLES.search(apart[0]))


def name_words(table: Path) -> set[str]:
    """What a table's name may say of its images' folder, as `captions_train.csv` does."""
    return {fold(table.stem), *re.split(r"[\W_]", fold(table.stem))}


def shared_depth(one: Path, other: Path) -> int:
    """How many of their first parts two paths have in common."""
    return _common_start(one.parts, other.parts)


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


# Matching a web address to its downloaded file, by as much of its path as the folders repeat.

_Tail = tuple[str, ...]  # folders, from the innermost outwards


def _split_address(address: str) -> tuple[str, _Tail]:
    """The name of its file, and its folders, of which the host is the last."""
    *folders, name = address.strip().partition("//")[2].partition("?")[0].split("/")
    return fold(unquote(name)), tuple(fold(unquote(part)) for part in folders[::-1] if part)


def _tail_of(image: Path) -> _Tail:
    return tuple(fold(unquote(part)) for part in image.parent.parts[::-1])


def _common_start(one: _Tail, other: _Tail) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


class _Addresses:
    """How many of a table's addresses end in each way."""

    def __init__(self) -> None:
        self._by_name: dict[str, set[_Tail]] = {}
        self._endings: dict[str, Counter[_Tail]] = {}

    def add(self, address: str) -> None:
        name, folders = _split_address(address)
        if folders not in (known := self._by_name.setdefault(name, set())):
            known.add(folders)
            self._endings.pop(name, None)

    def owns(self, address: str, image: Path) -> bool:
        """Whether no other address agrees with the image's path as far as this one does."""
        self.add(address)
        name, folders = _split_address(address)
        if len(rivals := self._by_name[name]) == 1:
            return True
        if name not in self._endings:
            ends = (one[:length] for one in rivals for length in range(len(one) + 1))
            self._endings[name] = Counter(ends)
        return self._endings[name][folders[: _common_start(folders, _tail_of(image))]] == 1


class _Downloads:
    """The files of one name. A mirror of a IIIF server has thousands called `default.jpg`."""

    def __init__(self, images: list[Path], root: Path) -> None:
        self.count, self._root_depth = len(images), len(root.parts)
        self._by_tail: dict[_Tail, list[Path]] = {}
        for image in images:
            folders = _tail_of(image)
            for length in range(len(folders) + 1):
                self._by_tail.setdefault(folders[:length], []).append(image)

    def of(self, address: str) -> list[Path]:
        """Those that agree with most of its path, unless they are the mirror of another address."""
        folders = _split_address(address)[1]
        for length in range(len(folders), -1, -1):
            if nearest := self._by_tail.get(folders[:length]):
                return [one for one in nearest[:_MOST_RIVALS] if self._may_be(one, folders, length)]
        return []

    def _may_be(self, image: Path, folders: _Tail, agreed: int) -> bool:
        own = _tail_of(image)[agreed : max(len(image.parent.parts) - self._root_depth, 0)]
        rest = folders[agreed:]
        if not rest or own[:1] == rest[-1:]:  # some downloaders keep a flat folder for each host
            return True
        return rest[-1] not in own and not (agreed and any(map(eq, own, rest)))


# Settling, once all files are read, which of them speak of which image.


def settle_claims(records: list[Record], reading: Reading) -> list[Record]:
    """Drop the text files that a table has quoted, and the rows that found a namesake."""
    mistaken = _mistaken_claims(records, reading)
    kept = []
    for record in records:
        reading.pace.tick()
        if mistaken and record.image and (record.source, record.image.parent) in mistaken:
            reading.skip(record.image_cell, MISSING_REASON, record.source)
        elif record.source not in reading.quoted:
            kept.append(record)
    return kept


def _mistaken_claims(records: list[Record], reading: Reading) -> set[_Claim]:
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
    balance: Counter[_Claim] = Counter()  # the images lost to a nearer table, less those kept
    for (image, _), rivals in by_image.items():
        reading.pace.tick()
        nearest = max(nearness(record.source, image.parent) for record in rivals)
        for record in rivals:
            is_far = nearness(record.source, image.parent) < nearest
            lost = is_far and reading.finder.at(record.source.parent, record.image_cell) != image
            balance[record.source, image.parent] += 1 if lost else -1
    return {claim for claim, lost in balance.items() if lost > 0}


def _nearness(table: Path, folder: Path) -> tuple[int, int, bool]:
    depth = shared_depth(table.parent, folder)
    words = {*name_words(table), *map(fold, table.parent.parts[depth:])}
    return depth, len(words.intersection(map(fold, folder.parts[depth:]))), oversees(table, folder)

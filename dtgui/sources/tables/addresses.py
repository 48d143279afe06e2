"""Matching a web address to its downloaded file, by as much of its path as the folders repeat."""

from collections import Counter
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote

from dtgui.sources.finding import fold
from dtgui.sources.tables.cells import without_query

_MOST_RIVALS = 100  # files of one name that are weighed for an address

_Tail = tuple[str, ...]  # folders, from the innermost outwards


def _split_address(address: str) -> tuple[str, _Tail]:
    """The name of its file, and its folders, of which the host is the last."""
    *folders, name = without_query(address.strip()).partition("//")[2].split("/")
    return fold(unquote(name)), tuple(fold(unquote(part)) for part in folders[::-1] if part)


def _tail_of(image: Path) -> _Tail:
    return tuple(fold(unquote(part)) for part in image.parent.parts[::-1])


def common_start(one: _Tail, other: _Tail) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


class Addresses:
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
        return self._endings[name][folders[: common_start(folders, _tail_of(image))]] == 1


class Downloads:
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

"""Which row of a file of vectors belongs to which image."""

import os
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dtgui.imaging.decode import IMAGE_SUFFIXES

NO_ROW = -1


class RowFinder:
    """A name fits the image that it leads to from the file's folder, or whose path ends in it.

    Where that is in doubt, an image gets no row: a wrong vector would go unnoticed.
    """

    def __init__(self, names: Sequence[str], folder: str) -> None:
        self._folder = _plain(folder)
        self._rows = {_plain(name.strip()): row for row, name in enumerate(names) if name.strip()}
        suffixes = (posixpath.splitext(name)[1].lower() for name in self._rows)
        self._bare = not any(suffix in IMAGE_SUFFIXES for suffix in suffixes)  # as ids are

    def rows_of(self, paths: Sequence[str], whole_collection: bool) -> np.ndarray:
        """The paths are absolute. Only a whole collection shows that its folder has moved."""
        paths = [_plain(os.path.splitext(p)[0] if self._bare else p) for p in paths]  # noqa: PTH122
        found = _matched(self._rows, paths, self._folder)
        if whole_collection and found.max(initial=NO_ROW) == NO_ROW:
            shared = len(posixpath.commonprefix(list(self._rows)).rpartition("/")[0])
            moved = {name[shared:].lstrip("/"): row for name, row in self._rows.items()}
            found = _matched(moved, paths, self._folder)
        return found


def _matched(rows: dict[str, int], paths: Sequence[str], folder: str) -> np.ndarray:
    exact = {
        posixpath.normpath(f"{folder}/{name}") if name[:3] == "../" else f"{folder}/{name}": row
        for name, row in rows.items()
    }
    found = [rows.get(path, exact.get(path, NO_ROW)) for path in paths]
    taken = set(found)
    endings = {name.replace("../", ""): row for name, row in rows.items() if row not in taken}
    for depth in sorted({name.count("/") + 1 for name in endings}, reverse=True):
        open_paths = {path for path, row in zip(paths, found, strict=True) if row == NO_ROW}
        tails = {path: "/".join(path.split("/")[-depth:]) for path in open_paths}
        claims = Counter(tails.values())
        sure = {
            path: endings.get(tail, NO_ROW) for path, tail in tails.items() if claims[tail] == 1
        }
        found = [sure.get(path, row) for path, row in zip(paths, found, strict=True)]
    return np.array(found, np.int64)


def _plain(path: str) -> str:
    """The same for a name as Windows, macOS and Linux write it."""
    return unicodedata.normalize("NFC", path.replace("\\", "/").removeprefix("./"))

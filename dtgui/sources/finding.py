"""Finding the file that a table or page means, however its name was typed."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from dtgui.imaging.decode import IMAGE_SUFFIXES
from dtgui.sources import limits
from dtgui.sources.walking import list_folder, walk

_REMOTE = re.compile(r"(?i)(https?|ftps?|s3|gs|hf)://|//[\w-]+\.\w")
REMOTE_REASON = "it is on the web, and nothing is downloaded"
NO_IMAGE_REASON = "the image that it describes is not there"
MISSING_REASON = "the file is missing"


def fold(name: str) -> str:
    """A file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def suffix_of(name: str) -> str:
    _, dot, ending = name.rpartition(".")
    return dot + ending.lower() if dot else ""


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def is_image_name(name: str) -> bool:
    return suffix_of(name) in IMAGE_SUFFIXES


def is_remote(name: str) -> bool:
    return _REMOTE.match(name) is not None


class FolderListing:
    """The entries of one folder."""

    def __init__(self, folder: Path, files: Iterable[str], subfolders: Iterable[str]) -> None:
        self.folder = folder
        self._files = _spellings(files)
        self._subfolders = _spellings(subfolders)

    def file(self, name: str) -> Path | None:
        found = self._files.get(name) or self._files.get(fold(name))
        return self.folder / found if found else None

    def subfolder(self, name: str) -> Path | None:
        found = self._subfolders.get(name) or self._subfolders.get(fold(name))
        return self.folder / found if found else None

    def images_called(self, stem: str) -> list[Path]:
        """The images whose name is `stem`, with or without their suffix."""
        if is_image_name(stem) and (image := self.file(stem)):
            return [image]
        names = self._images_by_stem.get(fold(stem), [])
        exact = [name for name in names if stem_of(name) == stem]
        return [self.folder / name for name in exact or names]

    def namesakes(self, image: Path) -> list[Path]:
        """The images whose names differ from this one's only in suffix or case, and itself."""
        return [self.folder / name for name in self._images_by_stem.get(fold(image.stem), [])]

    @cached_property
    def _images_by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for name in dict.fromkeys(self._files.values()):
            if is_image_name(name):
                by_stem[fold(stem_of(name))].append(name)
        return by_stem


def _spellings(names: Iterable[str]) -> dict[str, str]:
    exact = {name: name for name in names}
    return {fold(name): name for name in exact} | exact


class FileFinder:
    """Looks names up in folders, each of which it lists once."""

    def __init__(self, tick: Callable[[], None], fence: Path | None = None) -> None:
        self._tick = tick
        self._fence = fence  # an archive's content may name nothing outside itself
        self._listings: dict[Path, FolderListing] = {}
        self._folders: dict[tuple[Path, str], FolderListing | None] = {}
        self._indexes: dict[Path, dict[str, list[Path]]] = {}

    def listing(self, folder: Path) -> FolderListing:
        if folder not in self._listings:
            try:
                entries = list_folder(folder, self._tick) if self._allows(folder) else ([], [])
            except (OSError, UnicodeError):  # the second for a name that no file can have
                entries = [], []
            self._listings[folder] = FolderListing(folder, *entries)
        return self._listings[folder]

    def twins(self, path: Path) -> list[Path]:
        """The images that `a.txt`, `a.jpg.txt` or `a.caption.txt` stands beside."""
        listing = self.listing(path.parent)
        key, _, kind = path.stem.rpartition(".")
        found = listing.images_called(path.stem)
        if not found and kind.replace("-", "").isalpha() and not is_image_name(path.stem):
            return listing.images_called(key)
        return found

    def at(self, base: Path, written: str) -> Path | None:
        """The file at a path that is absolute or starts from `base`."""
        for spelling in dict.fromkeys((written, written.replace("\\", "/"))):
            folders, slash, name = spelling.rpartition("/")
            if (base, folders + slash) not in self._folders:
                self._folders[base, folders + slash] = self._descend(base, folders + slash)
            listing = self._folders[base, folders + slash]
            if listing and (found := listing.file(name)):
                return found
        return None

    def anywhere(self, root: Path, name: str) -> list[Path]:
        """The images under `root` that have this name, with or without their suffix."""
        if root not in self._indexes:
            self._indexes[root] = self._index(root) if self._allows(root) else {}
        return self._indexes[root].get(fold(name), [])

    def _allows(self, folder: Path) -> bool:
        return self._fence is None or folder.is_relative_to(self._fence)

    def _descend(self, base: Path, folders: str) -> FolderListing | None:
        path = Path(folders)
        if folders.replace("\\", "/").startswith("//") and path.anchor != base.anchor:
            return None  # on Windows, opening it would contact another machine
        folder = Path(path.anchor) if path.is_absolute() else base
        for part in path.parts[bool(path.anchor) :]:
            if part == "..":
                folder = folder.parent
            else:  # a folder that cannot be listed may still be passed through
                folder = self.listing(folder).subfolder(part) or folder / part
            if "\0" in part or len(folder.parts) > limits.FOLDER_DEPTH:
                return None
        return self.listing(folder)

    def _index(self, root: Path) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for count, (folder, names) in enumerate(walk(root, self._tick)):
            if count == limits.SEARCHED_FOLDERS:
                break
            for name in filter(is_image_name, names):
                self._tick()
                image = folder / name
                index[fold(name)].append(image)
                index[fold(stem_of(name))].append(image)
        return index

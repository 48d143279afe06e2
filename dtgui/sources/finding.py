"""Finding the file that a table or page means, however its name was typed."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from dtgui.imaging.decode import IMAGE_SUFFIXES
from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.program_files import users_entries

_REMOTE = re.compile(r"(?i)(https?|ftps?|s3|gs|hf)://|//[\w-]+\.\w")
REMOTE_REASON = "it is on the web, and nothing is downloaded"
NO_IMAGE_REASON = "the image that it describes is not there"
MISSING_REASON = "the file is missing"

_TEXT_FOLDER = re.compile(r"(?i)(.*[\W_])?(text|txt|caption|description|prompt|annotation)s?(\b|_)")
_IMAGE_FOLDER = re.compile(r"(?i)(.*[\W_])?(image|img|photo|picture|pic|jpe?g)s?(\b|_)")
_LABEL_FOLDERS = ("label", "labels")  # what they hold must not become training text
_LEVELS = 4

# By an image's name, and by its name with the subfolders that lead to it.
_Index = dict[tuple[str, ...], list[Path]]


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

    def has_files_ending(self, suffix: str) -> bool:
        return bool(self._by_suffix.get(suffix))

    def files_ending(self, *suffixes: str) -> list[Path]:
        return [self.folder / name for suffix in suffixes for name in self._by_suffix[suffix]]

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
    def _by_suffix(self) -> dict[str, list[str]]:
        by_suffix = defaultdict(list)
        for name in dict.fromkeys(self._files.values()):
            by_suffix[suffix_of(name)].append(name)
        return by_suffix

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


# Listing the user's files under a folder.


def walk(
    root: Path, tick: Callable[[], None], failed: Callable[[Path, OSError], None] | None = None
) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder once, nearest first, with its sorted file names."""
    seen: set[str] = set()
    # Links come last, so that a folder is met under its own name first.
    folders = [root]
    links: list[Path] = []
    while folders or links:
        level, folders = folders or links, []
        if level is links:
            links = []
        for folder in level:
            tick()
            real = os.path.realpath(folder)
            if real in seen or (seen and root.is_relative_to(real)):
                continue
            seen.add(real)
            try:
                files, subfolders = list_folder(folder, tick)
            except OSError as error:
                if failed:
                    failed(folder, error)
                continue
            files, subfolders = users_entries(folder, files, subfolders)
            yield folder, files
            for child in (folder / name for name in subfolders):
                (links if reachable(child).is_symlink() else folders).append(child)


def list_folder(folder: Path, tick: Callable[[], None]) -> tuple[list[str], list[str]]:
    """The names of the files and of the subfolders."""
    files: list[str] = []
    subfolders: list[str] = []
    with os.scandir(reachable(folder)) as entries:
        for entry in entries:
            tick()
            try:
                (subfolders if entry.is_dir() else files).append(entry.name)
            except OSError:
                continue  # a link to itself
    return sorted(files), sorted(subfolders)


# Finding the image of a text that is kept apart: `texts/1.txt` for `images/birds/1.jpg`.


class SiblingImages:
    def __init__(self, files: Iterable[Path], tick: Callable[[], None]) -> None:
        self._files, self._tick = files, tick
        self._indexes: dict[tuple[Path, bool], _Index] = {}

    def of(self, text: Path) -> list[Path]:
        """One of the two folders must say by its name what it holds.

        Otherwise the captions of a folder whose images are away would go to a neighbour's.
        """
        if text.parent in self._images:
            return []
        for level, folder in enumerate(islice(text.parents, _LEVELS)):
            is_named = bool(_TEXT_FOLDER.match(folder.name))
            if folder.name.lower() in _LABEL_FOLDERS or (level and not is_named):
                continue
            index = self._index(folder.parent, is_named)
            path = tuple(map(fold, (*text.parent.relative_to(folder).parts, text.stem)))
            images = index.get(("", *path)) or index.get(path[-1:], [])
            if not images or images[0].is_relative_to(folder):
                continue
            if images[0].parent != images[-1].parent:
                raise SourceError("images in several folders have its name; put it beside its own")
            return images
        return []

    @cached_property
    def _images(self) -> dict[Path, list[Path]]:
        by_folder = defaultdict(list)
        for file in self._files:
            self._tick()
            if is_image_name(file.name):
                by_folder[file.parent].append(file)
        return dict(by_folder)

    @cached_property
    def _folders_below(self) -> dict[Path, list[Path]]:
        below = defaultdict(list)
        for folder in self._images:
            for above in (folder, *islice(folder.parents, _LEVELS)):
                below[above].append(folder)
        return dict(below)

    def _index(self, base: Path, any_folder: bool) -> _Index:
        if (base, any_folder) not in self._indexes:
            index: _Index = defaultdict(list)
            for folder in self._folders_below.get(base, ()):
                branch, *inner = map(fold, folder.relative_to(base).parts or ("",))
                if not (any_folder or _IMAGE_FOLDER.match(branch)):
                    continue
                for image in self._images[folder]:
                    self._tick()
                    for name in (fold(image.name), fold(stem_of(image.name))):
                        index[(name,)].append(image)
                        index[("", *inner, name)].append(image)
            self._indexes[base, any_folder] = index
        return self._indexes[base, any_folder]

"""Finding the image of a text that is kept apart: `texts/1.txt` for `images/birds/1.jpg`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import fold, is_image_name, stem_of

_TEXT_FOLDER = re.compile(r"(?i)(.*[\W_])?(text|txt|caption|description|prompt|annotation)s?(\b|_)")
_IMAGE_FOLDER = re.compile(r"(?i)(.*[\W_])?(image|img|photo|picture|pic|jpe?g)s?(\b|_)")
_LABEL_FOLDERS = ("label", "labels")  # what they hold must not become training text
_LEVELS = 4

# By an image's name, and by its name with the subfolders that lead to it.
_Index = dict[tuple[str, ...], list[Path]]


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

"""Listing the user's files under a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from dtgui.long_paths import reachable

_SYSTEM_NAMES = re.compile(
    r"(?is)(\.|~\$).*|(eh)?thumbs(_vista)?\.db|(desktop|picasa)\.ini|zbthumbnail\.info|icon\r"
    r"|__macosx|@eadir|\$recycle\.bin|system volume information|node_modules|__pycache__"
    r"|.*[:\uf03a]zone\.identifier|project\.(sqlite.*|lock)"
)
_PROJECT_FOLDERS = ("cache", "media", "metrics")


def is_hidden(name: str) -> bool:
    """Whether a system or a program made this, such as `._a.jpg` or Excel's `~$a.xlsx`."""
    return _SYSTEM_NAMES.fullmatch(name) is not None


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
            if "project.sqlite" in files:
                subfolders = [name for name in subfolders if name not in _PROJECT_FOLDERS]
            yield folder, [name for name in files if not is_hidden(name)]
            for child in (folder / name for name in subfolders if not is_hidden(name)):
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

"""Paths that need care: those that start with `~`, and those too long for Windows by default."""

import ntpath
import os
import sys
from pathlib import Path
from typing import TypeVar

# Below the limit by enough for a draft's name. Other systems allow a thousand characters or more.
SAFE_LENGTH = 235 if sys.platform == "win32" else None
EXTENDED = "\\\\?\\"  # a path that starts so has no such limit

PathOrText = TypeVar("PathOrText", bound=Path | str)


def expand_home(typed: str | os.PathLike) -> Path:
    """`~/a` is in the user's home. `~draft` is a file's name, and not another user's home."""
    path = Path(typed)
    return path.expanduser() if path.parts[:1] == ("~",) else path


def reachable(path: PathOrText) -> PathOrText | Path:
    """The path to hand to the system. It is not to be stored, compared or shown."""
    if SAFE_LENGTH is None or len(whole := ntpath.abspath(str(path))) <= SAFE_LENGTH:
        return path
    if whole.startswith(EXTENDED):
        return path
    on_network = whole.startswith("\\\\")
    return Path(EXTENDED + ("UNC" + whole[1:] if on_network else whole))


def is_out_of_reach(name: object) -> bool:
    """Whether the system may have refused this name for its length alone."""
    return SAFE_LENGTH is not None and len(str(name)) > SAFE_LENGTH and EXTENDED not in str(name)

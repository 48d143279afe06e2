"""Reaching a file whose path is longer than the 259 characters that Windows allows by default."""

import ntpath
import sys
from pathlib import Path
from typing import TypeVar

# Below the limit by enough for a draft's name. Other systems allow a thousand characters or more.
SAFE_LENGTH = 235 if sys.platform == "win32" else None
EXTENDED = "\\\\?\\"  # a path that starts so has no such limit

PathOrText = TypeVar("PathOrText", bound=Path | str)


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

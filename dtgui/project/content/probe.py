"""Looking at an image file before the project takes it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from dtgui.imaging.decode import ImageError, load_image
from dtgui.imaging.fingerprint import fingerprint
from dtgui.long_paths import reachable
from dtgui.project.cache.thumbnails import THUMBNAIL_SIDE, keep_thumbnail
from dtgui.project.project import Project

_FINGERPRINT_SIDE = 128


@dataclass(frozen=True, slots=True)
class Probe:
    hash: str
    size: int
    modified: int
    fingerprint: bytes


def content_hash(path: Path) -> str:
    with reachable(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:32]


def stamp(path: Path | str) -> tuple[int, int] | None:
    """Size and time of change, or None if the file is not there."""
    try:
        status = os.stat(reachable(path))  # noqa: PTH116  (making a Path costs more than this)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def holds_content(path: Path, digest: str, last_stamp: tuple[int, int]) -> bool:
    try:
        return stamp(path) == last_stamp or content_hash(path) == digest
    except (OSError, ValueError):
        return False


def probe(project: Project, path: Path) -> Probe | ImageError:
    """Decode the whole image, since half a JPEG passes any lighter check."""
    try:
        picture = load_image(path, THUMBNAIL_SIDE)
        status, digest = reachable(path).stat(), content_hash(path)
    except ImageError as error:
        return ImageError(str(error))  # without its traceback, which holds the pixels
    except OSError as error:
        return ImageError(f"the file cannot be read ({error.strerror})")
    if project.writable:
        keep_thumbnail(project, path, digest, picture)
    picture.thumbnail((_FINGERPRINT_SIDE, _FINGERPRINT_SIDE))
    return Probe(digest, status.st_size, status.st_mtime_ns, fingerprint(picture))

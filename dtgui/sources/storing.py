"""Giving an image that was inside another file a lasting place of its own."""

import filecmp
import hashlib
import re
from pathlib import Path

from dtgui.atomic import replacing
from dtgui.errors import DtguiError, cause_of
from dtgui.imaging.decode import open_image
from dtgui.sources.finding import is_image_name, stem_of

_UNSAFE = re.compile('[\\x00-\\x1f<>:"/\\\\|?*\ud800-\udfff]|[. ]$')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)")
_LONGEST_STEM = 50  # characters, of up to four bytes each


def portable_name(name: str) -> str:
    """A name that every system allows for a file."""
    name = _UNSAFE.sub("_", name)
    return f"_{name}" if _DEVICE.match(name) else name


def picture_name(document: Path, own: str) -> str:
    """For a picture that has none in its document. `store_bytes` gives it the right suffix."""
    return f"{document.stem[: _LONGEST_STEM // 2]} {own}.picture"


def store_bytes(data: bytes, name: str, unpack_folder: Path) -> Path:
    """Write an image where its content says. Raises ImageError if it is none."""
    with open_image(data) as image:
        suffix = "." + (image.format or "jpeg").lower().replace("jpeg2000", "jp2")
    if is_image_name(name):
        suffix = name[name.rindex(".") :]
    stem = portable_name(stem_of(name)[:_LONGEST_STEM]).lstrip(".") or "image"
    path = unpack_folder / "embedded" / hashlib.sha256(data).hexdigest()[:16] / (stem + suffix)
    if not path.exists():
        make_folder(path.parent)
        with replacing(path) as stream:
            stream.write(data)
    return path


def store_file(file: Path, archive_name: str, member: Path, unpack_folder: Path) -> Path:
    """Move an unpacked image to its place. One that an earlier import left is never replaced."""
    folder = portable_name(archive_name[-_LONGEST_STEM:])
    path = unpack_folder / folder / member
    try:
        if path.exists() and not filecmp.cmp(file, path, shallow=False):
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()[:12]
            path = unpack_folder / f"{folder}-{digest}" / member
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            file.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    return path


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(folder, error) from error


def cannot_write(path: Path, error: OSError) -> DtguiError:
    return DtguiError(f"Cannot write {path}: {cause_of(error)}.")

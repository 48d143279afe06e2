"""Small versions of the project's images, kept in the cache where that saves time."""

import uuid
from contextlib import suppress
from pathlib import Path

from PIL import Image

from dtgui.imaging.decode import ImageError, load_image
from dtgui.project.project import Project

THUMBNAIL_SIDE = 384
_WORTH_KEEPING_BYTES = 120_000  # a smaller file decodes about as fast as its thumbnail would


def thumbnail(project: Project, stored_path: str, picture_hash: str, side: int) -> Image.Image:
    path = project.locate(stored_path)
    if side > THUMBNAIL_SIDE:
        with suppress(ImageError):  # the cache may still show a file that is missing
            return load_image(path, side)
    with suppress(ImageError):
        return load_image(_cached(project.own_cache, picture_hash), side)
    picture = load_image(path, THUMBNAIL_SIDE)
    if _still_holds(project, path, picture_hash):
        keep_thumbnail(project, path, picture_hash, picture)
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    return picture


def keep_thumbnail(project: Project, path: Path, picture_hash: str, picture: Image.Image) -> None:
    if project.cache != project.own_cache:
        return
    with suppress(OSError):  # without the cache, browsing is only slower
        if path.stat().st_size >= _WORTH_KEEPING_BYTES:
            target = _cached(project.cache, picture_hash)
            partial = target.with_suffix(f".{uuid.uuid4().hex[:8]}")
            target.parent.mkdir(parents=True, exist_ok=True)
            picture.save(partial, "JPEG", quality=88)
            partial.replace(target)


def _still_holds(project: Project, path: Path, picture_hash: str) -> bool:
    """Another picture may have taken the file's name since the project last looked."""
    query = "SELECT 1 FROM images WHERE hash = ? AND size = ?"
    with suppress(OSError), project.reading() as connection:
        return bool(connection.execute(query, (picture_hash, path.stat().st_size)).fetchone())
    return False


def _cached(cache: Path, picture_hash: str) -> Path:
    return cache / "thumbnails" / picture_hash[:2] / f"{picture_hash}.jpg"

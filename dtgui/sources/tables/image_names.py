"""The names of images in a cell, and the spellings under which their files may lie."""

import re
from urllib.parse import unquote

from dtgui.sources.finding import is_image_name, is_remote, stem_of
from dtgui.sources.tables.cells import listed

FILE_URL = re.compile(r"(?i)^file://(localhost)?(/(?=[a-z]:))?")
_CAPTION_NUMBER = re.compile(r"(?<=\w)#\d+$")  # Flickr8k's "a.jpg#0"
_BETWEEN_NAMES = re.compile(r"[,;|\n]| (?=https?://)")
_VIDEO = re.compile(r"(?i)\.(mp4|mov|webm|m4v)(\?|$)")
_NO_IMAGE = re.compile(r"(?i)[-–—?]*|#?n/?a|nan|none|null|no[ _](photo|image|picture|selection)")
# Label Studio serves files from disk by a query, and puts eight hex digits before an upload.
_LOCAL_FILE = "/data/local-files/?d="
_UPLOAD = re.compile(
    r"(?:upload/|images/\d+/|upload/\d+/|(?:^|/)(?=\d*[a-f]))([\da-f]{8}-([^/]+))$"
)
_LONGEST_PATH = 1024


def names_image(cell: str) -> bool:
    """Whether a cell looks like the name or address of an image, be there one or not."""
    cell = cell.strip()
    if is_remote(cell):
        cell = cell.partition("?")[0]
    return len(cell) < _LONGEST_PATH and is_image_name(_CAPTION_NUMBER.sub("", cell))


def image_names(cell: str) -> list[str]:
    """A cell may name no image, one, or a list of them."""
    if _NO_IMAGE.fullmatch(cell.strip()):
        return []
    if items := listed(cell):
        return [item for item in items if item.strip()]
    if _BETWEEN_NAMES.search(cell):
        parts = [part for part in map(str.strip, _BETWEEN_NAMES.split(cell)) if part]
        pictures = [part for part in parts if not _VIDEO.search(part)]
        if pictures and all(map(names_image, pictures)):
            return pictures
    return [cell]


def names_images(cell: str) -> bool:
    return any(map(names_image, image_names(cell)))


def spellings(cell: str) -> list[str]:
    """The paths that a name may stand for, the likeliest first."""
    bare = cell.strip()
    if not bare or len(bare) > _LONGEST_PATH:
        return []
    if _LOCAL_FILE in bare:
        path = unquote(bare.partition(_LOCAL_FILE)[2])
        return [path, f"/{path}"]
    if is_remote(bare):  # it may have been downloaded, perhaps in another format
        written = bare.partition("?")[0].rpartition("/")[2]
        name = unquote(written)
        found = [name, written, stem_of(name)] if is_image_name(name) else []
    else:
        found = [cell, bare]
        if "#" in bare:
            found.append(_CAPTION_NUMBER.sub("", bare))
        if "%" in bare or ":" in bare:
            found.append(unquote(FILE_URL.sub("", bare)))
    if "-" in bare and is_image_name(bare) and (upload := _UPLOAD.search(unquote(bare))):
        found += [upload[1], upload[2], upload[2].replace("_", " ")]
    return list(dict.fromkeys(found))

"""Telling the user's own files from those that systems and programs keep for themselves."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from dtgui.imaging.decode import ImageError, load_image, open_image
from dtgui.imaging.fingerprint import as_rows, copy_gaps, fingerprint

_HIDDEN = re.compile(
    r"(?is)(\.|~\$).*|(eh)?thumbs(_vista)?\.db|(desktop|picasa)\.ini|zbthumbnail\.info|icon\r"
    r"|__macosx|@eadir|\$recycle\.bin|system volume information|node_modules|__pycache__"
    r"|.*[:\uf03a]zone\.identifier|project\.(sqlite.*|lock)"
)
_BINS_AND_CACHES = re.compile(
    r"[#@]recycle(\.bin)?|recycle bin|_gsdata_|site-packages|thmbnl|avf_info"
    r"|[#@~]snapshots?|@recently-snapshot|@\.?__thumb|@transcode|@sharebin|@syno\w+|@tmp"
    r"|(?-i:RECYCLE[RD])|lost\+found|network trash folder|temporary items|backups\.backupdb"
    r"|files_(trashbin|versions)|appdata_oc\w{10}|dfsrprivate|_vti_cnf|ipod photo cache"
    r"|.*\.(lrdata|lrcat-data)",
    re.IGNORECASE,
)
_APPLE_LIBRARY = re.compile(r"(?i).*\.(migrated)?(photos?|ap)library|iphoto library")
_APPLE_ORIGINALS = ("originals", "masters")

# A program's folder, by entries that it always has, and the entries that it keeps for itself.
_LAYOUTS = {
    ("project.sqlite",): "cache|media|metrics",  # dtgui
    ("jpegimages",): (  # Pascal VOC, as CVAT and labelme write it too
        r"segmentation\w*|imagesets|annotationsvisualization|(labelmap|class_names)\.txt"
    ),
    ("thumbs", "encoded-video"): "thumbs|encoded-video|profile|backups",  # Immich
    ("sidecar", "cache"): "sidecar|cache",  # PhotoPrism
    ("galleries", "_data"): "_data|themes|plugins",  # Piwigo
    ("capture", "selects", "trash"): "trash",  # a session of Capture One
}
# The same, by the end of the folder's own path.
_PLACES = {
    r"captureone|.*\.cocatalog": r"cache|settings\d*",
    r".*\.lrlibrary/[^/]+": "previews|proxies",  # Lightroom
    "luminar[^/]*catalog": "previewcache|cachedocuments|backups",
    "takeout/google [^/]+": "trash|bin",
    "(?-i:Trash)": "files|info|expunged",  # of Linux desktops
    "timeshift": "snapshots.*",
    "resources": "_gen",  # Hugo
    "misc": "thm",  # DJI's memory cards
    "catalog/product": "cache",  # Magento
    "sites/[^/]+/files": "styles",  # Drupal
    "wp-content": "cache|plugins|themes",  # WordPress
}
_AT_PLACE = [(re.compile(f"(?i)(^|/)({place})$"), own) for place, own in _PLACES.items()]

_SIZE = re.compile(r"(?i)(.+)[-_](\d{1,5})x(\d{1,5})(?:@2x)?")
_MARKED_SMALL = re.compile(
    r"(?i)(?:thumb(?:nail)?s?|tn)[-_](.+)"
    r"|(.+)(?:[-_.](?:thumb(?:nail)?|preview|scaled|\d{2,4}(?:w|px))|\.(?:jpe?g|png))"
)
_PREVIEW_FOLDER = re.compile(r"(?i)_?(thumb(nail)?|preview)s?|resized|\d{2,4}(x\d{2,4}|px)")
# A garment may be small too, so with these names the pixels must agree as well.
_SIZE_WORD = r"small|medium|(re)?sized|low[-_ ]?res|web|mini|s|m|sm|md|th|[\d.]{1,4}x"
_MAYBE_SMALL = re.compile(  # but “a_small” is how people name a copy that they made themselves
    rf"(?i)(.+?)([-_.@ ](?!small)\(?({_SIZE_WORD}|\d+x\d+(-\d)?)\)?)(\.jpe?g|\.png)?"
)
_MAYBE_SMALL_FOLDER = re.compile(f"(?i){_SIZE_WORD}")
_MASK_FOLDER = re.compile(r"(?i)(seg\w*[-_]?)?masks|segmentations?|trimaps")
_MASK = "a mask"
_ORIGINALS_FOLDERS = ("images", "imgs", "photos", "pictures", "originals", "full", "large")
_WIKI_PREVIEW = re.compile(r"(?i).*/thumb/(\w/\w\w/)?([^/]+\.\w+)/[^/]*\d+px-\2[^/]*")


def is_hidden(name: str) -> bool:
    """Whether a system or a program made this, such as `._a.jpg` or Excel's `~$a.xlsx`."""
    return _HIDDEN.fullmatch(name) is not None


def users_entries(
    folder: Path, files: list[str], subfolders: list[str]
) -> tuple[list[str], list[str]]:
    """A folder's files and subfolders, less bins, snapshots, caches and a data set's masks."""
    if _APPLE_LIBRARY.fullmatch(folder.name):
        return [], [name for name in subfolders if name.lower() in _APPLE_ORIGINALS]
    names = {name.lower() for name in (*subfolders, *files)}
    patterns = [own for marks, own in _LAYOUTS.items() if names.issuperset(marks)]
    patterns += [own for place, own in _AT_PLACE if place.search("/".join(folder.parts[-3:]))]
    programs_own = re.compile("|".join(patterns), re.IGNORECASE)

    def kept(entries: list[str]) -> list[str]:
        return [one for one in entries if not is_hidden(one) and not programs_own.fullmatch(one)]

    return kept(files), [name for name in kept(subfolders) if not _BINS_AND_CACHES.fullmatch(name)]


class DerivedImages:
    """The previews, resized copies and masks among images. Each has its original among them too."""

    def __init__(self, images: Collection[Path]) -> None:
        self._by_stem = {(str(one.parent).lower(), one.stem.lower()): one for one in images}

    def kind_of(self, image: Path) -> str:
        """Empty for a picture in its own right. A name alone is no proof: `left_thumb.jpg`."""
        if _WIKI_PREVIEW.fullmatch(image.as_posix()):
            return "a resized copy"
        for kind, folder, stem in _possible_originals(image):
            original = self._by_stem.get((str(folder).lower(), stem.lower()))
            if original and (_is_flat(image) if kind == _MASK else _is_smaller(image, original)):
                return kind
        for folder, stem in _unlikely_originals(image):
            original = self._by_stem.get((str(folder).lower(), stem.lower()))
            if original and _is_smaller(image, original) and _is_copy(image, original):
                return "a resized copy"
        return ""


def _possible_originals(image: Path) -> Iterator[tuple[str, Path, str]]:
    """What the image would be, if its original lay in that folder under that name."""
    stems = [image.stem]
    if (sized := _SIZE.fullmatch(image.stem)) and _has_size(image, int(sized[2]), int(sized[3])):
        stems += [sized[1], f"{sized[1]}-scaled"]
    elif marked := _MARKED_SMALL.fullmatch(image.stem):
        stems.append(marked[1] or marked[2])
    for stem in stems[1:]:
        yield "a resized copy", image.parent, stem
    parts = image.parent.parts
    for depth in range(max(len(parts) - 3, 1), len(parts)):
        above, below = parts[:depth], parts[depth + 1 :]
        if _PREVIEW_FOLDER.fullmatch(parts[depth]):
            for name in ("", *_ORIGINALS_FOLDERS):
                yield from (("a preview", Path(*above, name, *below), stem) for stem in stems)
        elif _MASK_FOLDER.fullmatch(parts[depth]):
            stem = image.stem.removesuffix("_mask")
            yield from ((_MASK, Path(*above, name, *below), stem) for name in _ORIGINALS_FOLDERS)


def _unlikely_originals(image: Path) -> Iterator[tuple[Path, str]]:
    if marked := _MAYBE_SMALL.fullmatch(image.stem):
        yield image.parent, marked[1]
    if _MAYBE_SMALL_FOLDER.fullmatch(image.parent.name):
        yield from ((image.parent.parent / name, image.stem) for name in ("", *_ORIGINALS_FOLDERS))


def _is_copy(image: Path, original: Path) -> bool:
    with suppress(ImageError):
        marks = (as_rows([fingerprint(load_image(one, 128))]) for one in (image, original))
        return bool(np.isfinite(copy_gaps(*marks)[0]))
    return False


def _has_size(image: Path, width: int, height: int) -> bool:
    """`poster-24x36.jpg` is named for its size in inches, and is a picture of its own."""
    across, down = _size(image)
    return across in (width, 2 * width) or down in (height, 2 * height)


def _is_smaller(image: Path, original: Path) -> bool:
    return max(_size(image)) < max(_size(original))


def _size(image: Path) -> tuple[int, int]:
    with suppress(ImageError), open_image(image) as opened:
        return opened.size
    return 0, 0


def _is_flat(image: Path) -> bool:
    """Whether it has the few colours of a mask, and is no photo of one."""
    with suppress(Exception), open_image(image) as opened:  # importing reports any damage
        return len(opened.getbands()) == 1 or opened.getcolors() is not None
    return False

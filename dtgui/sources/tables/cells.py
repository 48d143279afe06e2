"""What the cells of a table mean, when it is read and when it is written."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from urllib.parse import unquote

from dtgui.sources.finding import is_image_name, is_remote, stem_of
from dtgui.sources.record import Split, clean_label, label_key

# A text that already starts with an apostrophe before a sign gets one more, so reading can undo it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_QUOTED = re.compile(r"""\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\s*,?""", re.DOTALL)
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "restval", "trainval", "训练", "训练集"), "train"),
    **dict.fromkeys(("test", "testing", "tst", "val", "valid", "validation", "validate"), "test"),
    **dict.fromkeys(("dev", "eval", "evaluation", "heldout", "holdout"), "test"),
    **dict.fromkeys(("测试", "测试集", "验证", "验证集"), "test"),
}

CELL_LETTERS = 32_767  # Excel's limit

FILE_URL = re.compile(r"(?i)^file://(localhost)?(/(?=[a-z]:))?")
_CAPTION_NUMBER = re.compile(r"(?<=\w)#\d+$")  # Flickr8k's "a.jpg#0"
# The second is for addresses that hold commas, as IIIF's do.
_BETWEEN_NAMES = (re.compile(r"[,;|\n]| (?=https?://)"), re.compile(r"[,;|\s]+(?=https?://)"))
_VIDEO = re.compile(r"(?i)\.(mp4|mov|webm|m4v)(\?|$)")
_NO_IMAGE = re.compile(r"(?i)[-–—?]*|#?n/?a|nan|none|null|no[ _](photo|image|picture|selection)")
# Label Studio serves files from disk by a query, and puts eight hex digits before an upload.
_LOCAL_FILE = "/data/local-files/?d="
_UPLOAD = re.compile(
    r"(?:upload/|images/\d+/|upload/\d+/|(?:^|/)(?=\d*[a-f]))([\da-f]{8}-([^/]+))$"
)
_LONGEST_PATH = 1024


def mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(1 for cell in cells if test(cell)) > len(cells)


def list_cell(items: Iterable[str]) -> str:
    """The cell that `listed` reads as these items."""
    filled = list(dict.fromkeys(filter(None, items)))
    return json.dumps(filled, ensure_ascii=False) if filled else ""


def guard_formula(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def join_labels(labels: Sequence[str]) -> str:
    if any(";" in label or label.startswith("[") for label in labels):
        return json.dumps(labels, ensure_ascii=False)
    return ";".join(labels)


def split_labels(cell: str) -> tuple[str, ...]:
    return distinct_labels(listed(cell) or cell.split(";"))


def distinct_labels(labels: Iterable[str]) -> tuple[str, ...]:
    by_key: dict[str, str] = {}
    for label in labels:
        by_key.setdefault(label_key(label), clean_label(label))
    return tuple(label for key, label in by_key.items() if key)


def listed(cell: str) -> list[str] | None:
    """The items of a cell that holds a list of strings, as JSON or pandas writes one."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    items, position = [], 1
    while match := _QUOTED.match(cell, position):
        items.append(_unquote(match[1]))
        position = match.end()
    return None if cell[position:-1].strip() else items or [""]


def _unquote(item: str) -> str:
    try:
        return json.loads(item, strict=False)
    except ValueError:
        return item[1:-1].replace("\\n", "\n").replace("\\'", "'")


@lru_cache(maxsize=256)
def parse_split(cell: str) -> Split | None:
    """The side that a word such as "Training", "val2017" or "held out" names, if any."""
    return _SPLITS.get(re.sub(r"[\W\d_]|(set|split)$", "", label_key(cell)))


# The names of images in a cell, and the spellings under which their files may lie.


def names_image(cell: str) -> bool:
    """Whether a cell looks like the name or address of an image, be there one or not."""
    cell = cell.strip()
    if is_remote(cell):
        cell = without_query(cell)
    return len(cell) < _LONGEST_PATH and is_image_name(_CAPTION_NUMBER.sub("", cell))


def image_names(cell: str) -> list[str]:
    """A cell may name no image, one, or a list of them."""
    if _NO_IMAGE.fullmatch(cell.strip()):
        return []
    if items := listed(cell):
        return [item for item in items if item.strip()]
    for between in _BETWEEN_NAMES if _BETWEEN_NAMES[0].search(cell) else ():
        parts = [part for part in map(str.strip, between.split(cell)) if part]
        pictures = [part for part in parts if not _VIDEO.search(part)]
        if pictures and all(map(names_image, pictures)):
            return pictures
    return [cell]


def names_images(cell: str) -> bool:
    return any(map(names_image, image_names(cell)))


def file_name(name: str) -> str:
    """The last part of a path or an address."""
    return name.partition("?")[0].replace("\\", "/").rpartition("/")[2]


def without_query(address: str) -> str:
    return address.partition("?")[0].partition("#")[0]


def spellings(cell: str) -> list[str]:
    """The paths that a name may stand for, the likeliest first."""
    bare = cell.strip()
    if not bare or len(bare) > _LONGEST_PATH:
        return []
    if _LOCAL_FILE in bare:
        path = unquote(bare.partition(_LOCAL_FILE)[2])
        return [path, f"/{path}"]
    if is_remote(bare):  # it may have been downloaded, perhaps in another format
        written = without_query(bare).rpartition("/")[2]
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

"""What the cells of a table mean, when it is read and when it is written."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from dtgui.sources.labels import clean_label, label_key
from dtgui.sources.record import Split

# A text that already starts with an apostrophe before a sign gets one more, so reading can undo it.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_QUOTED = re.compile(r"""\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')\s*,?""", re.DOTALL)
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "restval", "trainval", "训练", "训练集"), "train"),
    **dict.fromkeys(("test", "testing", "tst", "val", "valid", "validation", "validate"), "test"),
    **dict.fromkeys(("dev", "eval", "evaluation", "heldout", "holdout"), "test"),
    **dict.fromkeys(("测试", "测试集", "验证", "验证集"), "test"),
}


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

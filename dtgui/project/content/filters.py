"""Which images a list holds and in what order, and the queries that find them.

Each query follows an index in the order asked for, so that its first rows come at once.
"""

import re
import sqlite3
import unicodedata
from dataclasses import dataclass

from dtgui.project.schema import CELL_ORDER, NAME_ORDER
from dtgui.project.sql import storable

IN_GROUP = "(:group IS NULL OR +category IN (SELECT id FROM categories WHERE label_group = :group))"
PREDICTED = f"origin = 'predicted' AND {IN_GROUP}"
SHOWN = {
    "all": "removed = 0",
    "unlabelled": "removed = 0 AND NOT EXISTS"
    f" (SELECT 1 FROM labels WHERE image = shown.id AND {IN_GROUP})",
    "predicted": "removed = 0",  # this and the next are narrowed in `_subsets`
    "last_import": "removed = 0",
    "held_out": "removed = 0 AND held_out = 1",
    "training": "removed = 0 AND held_out = 0",
    "no_text": "removed = 0 AND text = ''",
    "missing": "removed = 0 AND missing",
    "removed": "removed = 1",
}
LAST_IMPORT = "added_in = (SELECT max(added_in) FROM images)"
_FEW = 20_000  # so many are sorted sooner than they would be met in a walk through all images

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Order:
    by: str = ""  # "name", "date", "confidence" or "column"; else held-out images come first
    column: str = ""
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Filter:
    show: str = "all"  # a key of SHOWN
    category: int | None = None
    words: str = ""  # each must start a word of the text or of the file's path
    group: int | None = None  # whose labels count for “unlabelled” and “predicted”; else all
    where: tuple[tuple[str, str], ...] = ()  # a table's column, and the value that it must have
    folder: str = ""  # as stored, with its last slash. Its subfolders count too
    order: Order = Order()


@dataclass(frozen=True, slots=True)
class _Subset:
    """Images that an index of some table lists."""

    table: str
    image: str  # the column that holds the image's id
    condition: str

    @property
    def query(self) -> str:
        return f"SELECT {self.image} FROM {self.table} WHERE {self.condition}"


def filter_queries(
    connection: sqlite3.Connection, chosen: Filter
) -> tuple[list[str], dict[str, object]]:
    """Queries for ids, whose results make the list one after another, and their parameters."""
    values: dict[str, object] = {
        "group": chosen.group,
        "category": chosen.category,
        "column": storable(chosen.order.column),
    }
    conditions, few = [SHOWN[chosen.show]], False
    for subset in _subsets(chosen, values):
        probe = f"SELECT count(*) < {_FEW} FROM ({subset.query} LIMIT {_FEW})"
        if not few and connection.execute(probe, values).fetchone()[0]:
            few = True
            conditions.append(f"id IN ({subset.query})")
        else:
            conditions.append(f"EXISTS ({subset.query} AND {subset.image} = shown.id)")
    words = unicodedata.normalize("NFC", storable(chosen.words)).casefold().split()[:50]
    conditions += [word_condition(connection, word, values) for word in words]
    return _in_order(chosen, " AND ".join(conditions), few), values


def _subsets(chosen: Filter, values: dict[str, object]) -> list[_Subset]:
    subsets = []
    if chosen.show == "predicted":
        subsets.append(_Subset("labels", "image", _predictions(chosen)))
    elif chosen.category is not None:
        subsets.append(_Subset("labels", "image", "category = :category"))
    if chosen.show == "last_import":
        subsets.append(_Subset("images", "id", LAST_IMPORT))
    elif chosen.show in ("no_text", "missing", "removed"):  # rare, as a rule
        subsets.append(_Subset("images", "id", SHOWN[chosen.show]))
    if chosen.folder:
        values["folder"] = storable(chosen.folder).removesuffix("/")
        within = "path >= :folder || '/' AND path < :folder || '0'"  # “0” follows “/”
        subsets.append(_Subset("images", "id", within))
    for number, (column, cell) in enumerate(chosen.where):
        values |= {f"name{number}": storable(column), f"cell{number}": storable(cell)}
        equal = f"name = :name{number} AND value = :cell{number} COLLATE NOCASE"
        subsets.append(_Subset("column_values", "image", equal))
    return subsets


def _predictions(chosen: Filter) -> str:
    return PREDICTED + ("" if chosen.category is None else " AND +category = :category")


def _in_order(chosen: Filter, condition: str, few: bool) -> list[str]:
    """Images that lack what is sorted by come last, in either direction."""
    order, images = chosen.order, "images AS shown" + " NOT INDEXED" * few

    def by(*keys: str) -> str:
        return "ORDER BY " + ", ".join(key + " DESC" * order.descending for key in keys)

    plain = f"SELECT id FROM {images} WHERE {condition}"
    if order.by == "name":
        return [f"{plain} {by(*NAME_ORDER, 'id')}"]
    if order.by == "date":
        return [f"{plain} {by('modified', 'id')}"]
    held_out_first = "ORDER BY held_out DESC, id"
    keys: tuple[str, ...]
    if order.by == "column":
        table, has, keys, once = "column_values", "name = :column", CELL_ORDER, "1"
    elif order.by == "confidence":
        table, has, keys = "labels", _predictions(chosen), ("confidence",)
        once = (  # an image with several predictions goes by the least sure
            f"category = (SELECT category FROM labels WHERE image = shown.id AND {has}"
            " ORDER BY confidence LIMIT 1)"
        )
    else:
        return [f"{plain} {held_out_first}"]
    joined = f"{images} CROSS JOIN {table}" if few else f"{table} CROSS JOIN {images}"
    return [
        f"SELECT id FROM {joined} WHERE image = id AND {has} AND {once} AND {condition}"
        f" {by(*keys, 'image')}",
        f"{plain} AND NOT EXISTS (SELECT 1 FROM {table} WHERE image = shown.id AND {has})"
        f" {held_out_first}",
    ]


# Matching a typed word at the starts of words, so that “men” does not find “Women”.


def word_condition(connection: sqlite3.Connection, word: str, values: dict[str, object]) -> str:
    """SQL for the images whose text or path has this casefolded word. It adds to `values`."""
    connection.create_function("has_word", 2, has_word, deterministic=True)
    values[name := f"word{len(values)}"] = word
    both = "(text || ' ' || path)"
    # SQLite itself rules out most rows quickly, but it folds the case of ASCII only.
    beyond_ascii = f"length({both}) < length(CAST({both} AS BLOB))"
    return f"(instr(lower({both}), :{name}) OR {beyond_ascii}) AND has_word({both}, :{name})"


def has_word(text: str, word: str) -> bool:
    """Digits, and scripts without capitals, match anywhere: many of those join their words."""
    text = unicodedata.normalize("NFC", text)
    if word not in text.casefold():
        return False
    if not _has_case(word[0]):
        return True
    return _starts_word(text, word) or _starts_word(_CASE_CHANGE.sub(" ", text), word)


def _starts_word(text: str, word: str) -> bool:
    text, at = text.casefold(), -1
    while (at := text.find(word, at + 1)) > 0 and _has_case(text[at - 1]):
        pass
    return at >= 0


def _has_case(character: str) -> bool:
    return character.islower() or character.isupper()

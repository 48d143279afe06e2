"""The images that say what was typed, and the names that a typed sentence may use."""

import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import Stemmer

from dtgui.encoders.text.languages import stop_words
from dtgui.project.content.conditions import PLACE, TAKEN, Parameters
from dtgui.project.content.scope import Scope, scope_sql
from dtgui.project.project import Project
from dtgui.project.sql import id_list
from dtgui.project.word_index import TABLE, phrase_query, spaced_words

_MOST_TERMS = 50
_NUMBERED = re.compile(r"[\w-]{3,}\d")
_TERM = re.compile(r"""["“„]([^"“”]+)["“”]?|([^\s,，、]+)""")  # a quoted phrase, or a word
_WORD = re.compile(r"[^\W_]+")

# Steps from each value to the next through the index, where DISTINCT would read them all.
_PLACES = f"""
WITH RECURSIVE places (place) AS (
    SELECT '' UNION ALL SELECT (
        SELECT min(value COLLATE NOCASE) FROM column_values
        WHERE name = '{PLACE}' AND value COLLATE NOCASE > place
    ) FROM places WHERE place IS NOT NULL
) SELECT place FROM places WHERE place != ''
"""
_DATES = f"""
SELECT {{}}(value COLLATE NOCASE) FROM column_values
WHERE name = '{TAKEN}' AND value COLLATE NOCASE BETWEEN '1' AND '3'
"""


def ids_saying(project: Project, typed: str, scope: Scope) -> np.ndarray:
    """The images of a scope that have every typed word, in any form, case and accents.

    Each word may be in the text, the file name, a cell or a label. Words such as “the” are not
    asked for, unless they are in quotes. A name that ends in a digit, such as “IMG_12”, stands for
    those that start so, if no image has it whole.
    """
    terms = [phrase or word for phrase, word in _TERM.findall(typed) if _WORD.search(phrase + word)]
    telling = [term for term in terms if term.lower() not in _stop_words()]
    if not (terms := (telling or terms)[:_MOST_TERMS]):
        return np.empty(0, int)
    values, indexed, sets = Parameters(), [], []
    matching = f"SELECT rowid FROM {TABLE} WHERE {TABLE} MATCH {{}}"
    with project.reading() as connection:
        names = connection.execute("SELECT id, name FROM categories").fetchall()
        for term in terms:
            if categories := [one for one, name in names if name_key(term) in name_key(name)]:
                listed = f"SELECT value FROM json_each({values.add(id_list(categories))})"
                labelled = f"SELECT image FROM labels WHERE category IN ({listed})"
                sets.append(f"{matching.format(values.add(phrase_query(term)))} UNION {labelled}")
            else:
                indexed.append(phrase_query(term))
        if indexed:  # together, as FTS5 then reads little of a common word's list
            sets.append(matching.format(values.add(" AND ".join(indexed))))
        saying = " INTERSECT ".join(f"SELECT * FROM ({one})" for one in sets)
        within, _ = scope_sql(connection, scope, values)
        query = (
            "SELECT json_group_array(id) FROM images AS shown NOT INDEXED"
            f" WHERE id IN ({saying}) AND {within}"
        )
        (found,) = connection.execute(query, values).fetchone()
    if found == "[]" and _NUMBERED.fullmatch(typed):
        return ids_saying(project, f"{typed}*", scope)
    return np.sort(np.array(json.loads(found), int))


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """Its stems, each between spaces: the same for “Café”, “cafe” and “cafés”."""
    stems = Stemmer.Stemmer("english", 0).stemWords(_WORD.findall(spaced_words(name)))
    return f" {' '.join(stems)} "


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(stop_words("english"))


@dataclass(frozen=True, slots=True)
class Names:
    """What a project has that a sentence can name."""

    years: range  # from the first image taken to the last
    places: list[str]  # such as “Lisbon, Lisboa, Portugal”
    categories: list[tuple[int, str, int, str]]  # each id and name, then those of its group


def list_names(project: Project) -> Names:
    with project.reading() as connection:
        first, last = (
            connection.execute(
                f"SELECT CAST(substr(({_DATES.format(end)}), 1, 4) AS INTEGER)"
            ).fetchone()[0]
            for end in ("min", "max")
        )
        places = [place for (place,) in connection.execute(_PLACES)]
        categories = connection.execute(
            "SELECT categories.id, categories.name, label_group, label_groups.name FROM categories"
            " JOIN label_groups ON label_groups.id = label_group ORDER BY label_group"
        ).fetchall()
    return Names(range(first, last + 1) if first else range(0), places, categories)

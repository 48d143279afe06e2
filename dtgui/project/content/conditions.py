"""The conditions that a scope is made of: on labels, cells, folders and imports."""

import json
import re
import sqlite3
import unicodedata
from dataclasses import dataclass

from dtgui.project.schema import CELL_ORDER
from dtgui.project.sql import storable
from dtgui.project.word_index import folded

TAKEN, PLACE = "taken", "place"  # the facts that are not compared as other cells are
LAST_IMPORT = "(SELECT max(added_in) FROM images)"

_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-\d\d([T ].*)?)?")
_YEAR = re.compile(r"\d{4}")
# “007” and “1.2.3” are codes, and no numbers. So is an id that is too long for a float.
_NUMBER = re.compile(
    r"(?!(\D*\d){16})[$€£¥₹ ]*[+-]?((0|[1-9]\d*)([.,]\d+)?|[.,]\d+"
    r"|[1-9]\d{0,2}((,\d\d)*(,\d{3})+(\.\d+)?|(\.\d{3})+,\d+))"
)
_NUMBER_KEY = CELL_ORDER[0]


class Parameters(dict[str, object]):
    """The named values of a query."""

    def add(self, value: object) -> str:
        """Returns the placeholder that stands for the value."""
        self[name := f"value{len(self)}"] = value
        return f":{name}"


@dataclass(frozen=True, slots=True)
class Subset:
    """Images that an index of some table lists, or else all the others."""

    table: str
    image: str  # the column that holds the image's id
    condition: str
    negated: bool = False

    @property
    def query(self) -> str:
        return f"SELECT {self.image} FROM {self.table} WHERE {self.condition}"


@dataclass(frozen=True, slots=True)
class Label:
    """Having one of these categories of a group or, if none is named, any of its categories."""

    group: int
    categories: tuple[int, ...] = ()
    negated: bool = False
    branch: tuple[str, ...] = ()  # the path that they all lie under, if they were chosen by it

    def subset(self, connection: sqlite3.Connection, values: Parameters) -> Subset:
        listed = ", ".join(str(int(category)) for category in self.categories)
        every = f"SELECT id FROM categories WHERE label_group = {values.add(self.group)}"
        return Subset("labels", "image", f"category IN ({listed or every})", self.negated)


@dataclass(frozen=True, slots=True)
class Cell:
    """A comparison with a column of a table, or with a fact.

    Numbers compare as numbers and texts without regard to case. A date stands for all of its year,
    month or day. A place is equal to each of its parts, whatever the accents. "" is no value.
    """

    column: str
    operator: str  # =, !=, <, <=, > or >=
    value: str

    def subset(self, connection: sqlite3.Connection, values: Parameters) -> Subset:
        negated, value = self.operator == "!=", storable(self.value)
        own = f"name = {values.add(storable(self.column))}"
        if not value:
            test, negated = "value != ''", not negated
        elif _DATE.fullmatch(value) or (self.column == TAKEN and _YEAR.fullmatch(value)):
            test = self._in_period(value, values)
        elif self.operator in ("=", "!="):
            equal = values.add(json.dumps(self._equal_values(connection, value)))
            test = f"value COLLATE NOCASE IN (SELECT value FROM json_each({equal}))"
        else:  # in SQLite every number is less than any text, so each is kept to its kind
            key = _sort_key(connection, value)
            kind = ">= ''" if isinstance(key, str) else "< ''"
            test = f"{_NUMBER_KEY} {self.operator} {values.add(key)} AND {_NUMBER_KEY} {kind}"
        return Subset("column_values", "image", f"{own} AND {test}", negated)

    def _in_period(self, start: str, values: Parameters) -> str:
        end = start + "~"  # which follows all that a date can go on with
        ranges = {"<": ("0", start), "<=": ("0", end), ">": (end, ":"), ">=": (start, ":")}
        low, high = map(values.add, ranges.get(self.operator, (start, end)))  # “:” follows “9”
        test = f"value COLLATE NOCASE >= {low} AND value COLLATE NOCASE < {high}"
        if self.operator in ranges or self.column == TAKEN:
            return test
        return f"{test} AND value NOT GLOB {low} || '[^-T :.Z+]*'"  # as the code “1001-123” does

    def _equal_values(self, connection: sqlite3.Connection, typed: str) -> list[str]:
        """The forms in which the column holds a value. Each is then found through the index."""
        cells = "SELECT DISTINCT value COLLATE NOCASE FROM column_values WHERE name = ?"
        column = storable(self.column)
        if _NUMBER.fullmatch(typed):  # “10” is “$10.00”, and “2013” is any date in that year
            key = _sort_key(connection, typed)
            found = connection.execute(f"{cells} AND {_NUMBER_KEY} = ?", (column, key))
            same = (one for (one,) in found if _NUMBER.fullmatch(one) or _DATE.fullmatch(one))
            return [typed, *same]
        if self.column == PLACE:
            wanted = place_parts(typed)
            found = connection.execute(cells, (column,))
            return [one for (one,) in found if wanted and wanted <= place_parts(one)]
        if typed.isascii():  # whose case SQLite ignores by itself
            return [typed]
        key = unicodedata.normalize("NFC", typed).casefold()
        found = connection.execute(cells, (column,))
        return [one for (one,) in found if unicodedata.normalize("NFC", one).casefold() == key]


@dataclass(frozen=True, slots=True)
class Folder:
    """Lying in one of these folders, or below it."""

    paths: tuple[str, ...]  # as stored, each with its last slash
    negated: bool = False

    def subset(self, connection: sqlite3.Connection, values: Parameters) -> Subset:
        folders = (values.add(storable(path).removesuffix("/")) for path in self.paths)
        # “0” follows “/”.
        within = " OR ".join(f"path >= {one} || '/' AND path < {one} || '0'" for one in folders)
        return Subset("images", "id", f"({within})", self.negated)


@dataclass(frozen=True, slots=True)
class Import:
    """A comparison with the number of the import that added an image."""

    operator: str
    number: int | None  # from 1; None is the latest that added any

    def subset(self, connection: sqlite3.Connection, values: Parameters) -> Subset:
        number = LAST_IMPORT if self.number is None else values.add(self.number)
        return Subset("images", "id", f"added_in {self.operator} {number}")


Condition = Label | Cell | Folder | Import


def place_parts(place: str) -> set[str]:
    """The town, region and country of “Évora, Alentejo, Portugal”, as plain lower-case letters."""
    return {" ".join(part.replace("-", " ").split()) for part in folded(place).split(",")} - {""}


def _sort_key(connection: sqlite3.Connection, value: str) -> float | str:
    """As the index of cells has it: the number that it starts with, or else its lower case."""
    query = f"SELECT {_NUMBER_KEY} FROM (SELECT ? AS value)"
    return connection.execute(query, (value,)).fetchone()[0]

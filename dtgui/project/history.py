"""Undo and redo of any edit: triggers log what reverses each changed row."""

import sqlite3
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from operator import itemgetter

from dtgui.project import word_index
from dtgui.project.database import Database

_ROWS_A_STATEMENT = 400
_FEW_IMAGES = 1000
NEVER_UNDONE = ("fingerprints", "copies")  # facts about file contents, which runs rely on


@dataclass(frozen=True, slots=True)
class _Step:
    name: str
    first: int  # its rows in the log
    last: int


class History:
    """Lasts while the project is open. The log is temporary, and rolls back with its edit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self.revisions = Counter[str]()  # how many transactions have changed each table
        # The ids that each of the latest revisions of `images` changed, or None if they were many.
        self._changed_images = deque[tuple[int, list[int] | None]](maxlen=_FEW_IMAGES)

    @property
    def images_revision(self) -> int:
        """Rises whenever the images, their sides or any text changes."""
        return self.revisions["images"] + self.revisions["lone_texts"]

    @property
    def undo_name(self) -> str:
        return "".join(step.name for step in self._done[-1:])

    @property
    def redo_name(self) -> str:
        return "".join(step.name for step in self._undone[-1:])

    def images_changed_since(self, revision: int) -> set[int] | None:
        """The images added, changed or deleted since `revisions["images"]`, if they are few."""
        later = [(number, ids) for number, ids in self._changed_images.copy() if number > revision]
        if later and (later[0][0] != revision + 1 or any(ids is None for _, ids in later)):
            return None
        return {image for _, ids in later for image in ids or ()}

    @contextmanager
    def step(self, name: str | None) -> Iterator[sqlite3.Connection]:
        """One transaction. Without a name it is housekeeping, which undo passes over."""
        with self._database.write_turn:
            with self._logged() as (connection, first):
                yield connection
                last = _log_end(connection)
            if name is not None and last >= first:
                self._done.append(_Step(name, first, last))
                self._undone.clear()

    def join_last_steps(self) -> None:
        """Make one step of the last two, if they have one name, as the moves of a drag have."""
        if len(self._done) > 1 and self._done[-2].name == self._done[-1].name:
            first, last = self._done[-2:]
            if first.last + 1 == last.first:  # or housekeeping between them would be undone too
                self._done[-2:] = [_Step(last.name, first.first, last.last)]

    def clear(self) -> None:
        self._done.clear()
        self._undone.clear()

    def undo(self) -> None:
        self._reverse(self._done, self._undone)

    def redo(self) -> None:
        self._reverse(self._undone, self._done)

    def _reverse(self, source: list[_Step], target: list[_Step]) -> None:
        with self._database.write_turn:
            if not source:
                return
            step = source[-1]
            span = (step.first, step.last)
            with self._logged() as (connection, first):
                entries = connection.execute(
                    "SELECT name, reverse, row FROM log WHERE id BETWEEN ? AND ? ORDER BY id DESC",
                    span,
                ).fetchall()
                for statement in _statements(connection, entries):
                    connection.execute(statement)
                connection.execute("DELETE FROM log WHERE id BETWEEN ? AND ?", span)
                last = _log_end(connection)
            source.pop()
            target.append(_Step(step.name, first, last))

    @contextmanager
    def _logged(self) -> Iterator[tuple[sqlite3.Connection, int]]:
        with self._database.writing() as connection:
            _install_log(connection)
            first = _log_end(connection) + 1
            yield connection, first
            word_index.index_changes(connection)
            rows = connection.execute("SELECT DISTINCT name FROM log WHERE id >= ?", (first,))
            changed = [table for (table,) in rows]
            images = _few_images(connection, first)
        if "images" in changed:
            self._changed_images.append((self.revisions["images"] + 1, images))
        self.revisions.update(changed)


def _few_images(connection: sqlite3.Connection, first: int) -> list[int] | None:
    """A logged row of `images` starts with its id, as in "(12,"."""
    query = "SELECT CAST(substr(row, 2) AS INTEGER) FROM log WHERE id >= ? AND name = 'images'"
    rows = connection.execute(f"{query} LIMIT {_FEW_IMAGES}", (first,)).fetchall()
    return [image for (image,) in rows] if len(rows) < _FEW_IMAGES else None


def _statements(
    connection: sqlite3.Connection, entries: list[tuple[str, str, str]]
) -> Iterator[str]:
    """Rows that changed alike share a statement, as compiling one costs more than running it."""
    keys = cache(lambda table: ",".join(_columns_and_keys(connection, table)[1]))
    for (table, reverse), alike in groupby(entries, itemgetter(0, 1)):
        start = f"DELETE FROM {table}" if reverse == "DELETE" else f"UPDATE {table} SET {reverse}"
        while rows := [row for *_, row in islice(alike, _ROWS_A_STATEMENT)]:
            values = f"VALUES {','.join(rows)}"
            if reverse == "INSERT":
                yield f"INSERT OR IGNORE INTO {table} {values}"
            elif len(rows) == 1:
                yield f"{start} WHERE ({keys(table)}) = {rows[0]}"
            else:  # without the SELECT, SQLite would not use the table's index
                yield f"{start} WHERE ({keys(table)}) IN (SELECT * FROM ({values}))"


def _log_end(connection: sqlite3.Connection) -> int:
    (end,) = connection.execute("SELECT coalesce(max(seq), 0) FROM temp.sqlite_sequence").fetchone()
    return end


def _install_log(connection: sqlite3.Connection) -> None:
    if connection.execute("SELECT 1 FROM sqlite_temp_master WHERE name = 'log'").fetchone():
        return
    # An entry is kept short, as an import holds several for each image in memory.
    connection.execute(
        "CREATE TEMP TABLE log (id INTEGER PRIMARY KEY AUTOINCREMENT,"
        " name TEXT,"  # of the table
        " reverse TEXT,"  # INSERT, DELETE, or an update's assignments
        " row TEXT)"  # its values for INSERT, and else its keys
    )
    word_index.watch_words(connection)
    for (table,) in connection.execute(
        "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        f" AND name NOT LIKE '{word_index.TABLE}%'"
    ).fetchall():
        for trigger in () if table in NEVER_UNDONE else _triggers(connection, table):
            connection.execute(trigger)


def _triggers(connection: sqlite3.Connection, table: str) -> Iterator[str]:
    columns, keys = _columns_and_keys(connection, table)
    new_keys, old_values = _quoted("new", keys), _quoted("old", columns)
    # Only the columns that changed, so that undo leaves later housekeeping alone.
    restored = " || ".join(
        f"iif(old.{column} IS new.{column}, '', ',{column}=' || quote(old.{column}))"
        for column in columns
    )
    changed = " OR ".join(f"old.{column} IS NOT new.{column}" for column in columns)
    for event, condition, reverse in (
        ("INSERT", "1", f"'DELETE', {new_keys}"),
        ("DELETE", "1", f"'INSERT', {old_values}"),
        ("UPDATE", changed, f"substr({restored}, 2), {new_keys}"),
    ):
        yield (
            f"CREATE TEMP TRIGGER log_{table}_{event} AFTER {event} ON main.{table} "
            f"WHEN {condition} BEGIN INSERT INTO log VALUES (NULL, '{table}', {reverse}); END"
        )


def _columns_and_keys(connection: sqlite3.Connection, table: str) -> tuple[list[str], list[str]]:
    described = connection.execute("SELECT name, pk FROM pragma_table_info(?)", (table,)).fetchall()
    return [name for name, _ in described], [name for name, in_key in described if in_key]


def _quoted(side: str, columns: list[str]) -> str:
    """SQL that writes a trigger's old or new values as a row, such as "(1,'a')"."""
    return "'(' || " + " || ',' || ".join(f"quote({side}.{one})" for one in columns) + " || ')'"

"""Passing values to SQLite."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# Any number of ids as one parameter; SQLite limits the number of parameters.
IN_IDS = "IN (SELECT value FROM json_each(?))"


def id_list(ids: Iterable[int]) -> str:
    return json.dumps([int(one) for one in ids])


@contextmanager
def temporary_table(connection: sqlite3.Connection, name: str, columns: str) -> Iterator[None]:
    """Within a transaction, whose rollback takes the table away if the block fails."""
    connection.execute(f"CREATE TEMP TABLE {name} ({columns}) WITHOUT ROWID")
    yield
    connection.execute(f"DROP TABLE temp.{name}")


def storable(text: str) -> str:
    """The text without what SQLite cuts or refuses: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "").encode("utf-8", "replace").decode()

"""Passing values to SQLite."""

import json
from collections.abc import Iterable

# Any number of ids as one parameter; SQLite limits the number of parameters.
IN_IDS = "IN (SELECT value FROM json_each(?))"


def id_list(ids: Iterable[int]) -> str:
    return json.dumps([int(one) for one in ids])


def storable(text: str) -> str:
    """The text without what SQLite cuts or refuses: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "").encode("utf-8", "replace").decode()

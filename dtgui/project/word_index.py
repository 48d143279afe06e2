"""The full-text index of each image's text, file name and cells: SQLite's FTS5.

It is derived from those tables at the end of each transaction, so it follows edits and undo alike.
"""

import re
import sqlite3
import unicodedata

from dtgui.encoders.text.words import UNSPACED

TABLE = "image_words"  # FTS5 keeps its own tables under names that start with this

# Of the facts, only these are words. Each may have a prefix, if a table's column has its name.
_WORDY = "(NOT fact OR name LIKE '%place' OR name LIKE '%camera')"
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LETTERS = f"[{UNSPACED}\uac00-\ud7a3]"  # with Korean, which joins particles to its words
_LETTER = re.compile(_LETTERS)
_GAP = re.compile(rf"(?<={_LETTERS})(?:(?!{_LETTERS})\W)+(?={_LETTERS})")
_BREAK = " \ue000 "  # a word that nobody types, so that no phrase runs across it
_DIGITS = re.compile(r"\d+")
_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])")

_WATCHED = (
    ("images", "id", "UPDATE OF text, path"),
    ("column_values", "image", "UPDATE"),
)
_WORDS_OF_IMAGES = f"""
INSERT INTO {TABLE} (rowid, words) SELECT id, indexed_words(text, path, (
    SELECT group_concat(value, '{_BREAK}') FROM column_values
    WHERE image = images.id AND {_WORDY}
)) FROM images
"""


def folded(text: str) -> str:
    """In lower case and without accents: “Łódź” is “lodz”."""
    if text.isascii():
        return text.lower()
    letters = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", letters).translate(_STROKES)


def spaced_words(text: str) -> str:
    """Each number is a word, and so is each letter of a script without spaces.

    A Chinese word of any length is then found as a phrase, wherever it stands in a sentence.
    """
    text = folded(text)
    if not text.isascii():
        text = _LETTER.sub(r" \g<0> ", _GAP.sub(_BREAK, text))
    return _DIGITS.sub(r" \g<0> ", text)


def phrase_query(typed: str) -> str:
    """FTS5's query for these words in a row. A star at the end stands for any ending."""
    return '"' + spaced_words(typed).replace('"', " ") + '"' + ("*" if typed.endswith("*") else "")


def index_all(connection: sqlite3.Connection) -> None:
    """Fill the empty index."""
    connection.create_function("indexed_words", 3, _indexed_words, deterministic=True)
    connection.execute(_WORDS_OF_IMAGES)


def watch_words(connection: sqlite3.Connection) -> None:
    """From now on, note the images whose words this connection changes."""
    connection.create_function("indexed_words", 3, _indexed_words, deterministic=True)
    connection.execute("CREATE TEMP TABLE reworded (image INTEGER)")
    for table, image, update in _WATCHED:
        for event, row in (("INSERT", "new"), ("DELETE", "old"), (update, "new")):
            connection.execute(
                f"CREATE TEMP TRIGGER reword_{table}_{event[:6]} AFTER {event} ON main.{table}"
                f" BEGIN INSERT INTO reworded VALUES ({row}.{image}); END"
            )


def index_changes(connection: sqlite3.Connection) -> None:
    """Index the images that `watch_words` has noted."""
    if connection.execute("SELECT 1 FROM reworded LIMIT 1").fetchone():
        connection.execute(f"DELETE FROM {TABLE} WHERE rowid IN reworded")
        connection.execute(f"{_WORDS_OF_IMAGES} WHERE id IN reworded")
        connection.execute("DELETE FROM reworded")


def _indexed_words(text: str, path: str, cells: str | None) -> str:
    name = path.rpartition("/")[2]
    parts = dict.fromkeys((text, name, _CASE_CHANGE.sub(" ", name), cells))
    return spaced_words(_BREAK.join(filter(None, parts)))

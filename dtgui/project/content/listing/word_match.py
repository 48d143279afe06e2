"""Matching a typed word at the starts of words, so that “men” does not find “Women”."""

import re
import sqlite3
import unicodedata

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])")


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

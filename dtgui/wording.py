"""Phrases that the window and the commands share."""

import re
from collections.abc import Sequence

# Not those of `calendar`, which follow the system's language.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_DATE = re.compile(r"(\d{4})(?:-(0[1-9]|1[0-2])(?:-(\d\d)(?:[T ](\d\d:\d\d).*)?)?)?")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(words: Sequence[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)


def file_size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.2g} s" if seconds >= 0.01 else "under 0.01 s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def date_in_words(date: str, short: bool = False) -> str:
    """“2013-06-14T10:30:00” is “14 June 2013, 10:30”, or in short “14 Jun 2013”."""
    if not (match := _DATE.fullmatch(date)):
        return date
    year, month, day, time = match.groups()
    name = month and MONTHS[int(month) - 1][: 3 if short else None]
    words = " ".join(filter(None, (day and day.lstrip("0"), name, year)))
    return f"{words}, {time}" if time and not short else words

"""Reading a sentence: the dates, places and categories that it names, and what it excludes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache
from itertools import combinations
from typing import TypeVar

from dtgui.encoders.text.languages import seems_portuguese
from dtgui.errors import DtguiError
from dtgui.project.content.conditions import PLACE, TAKEN, Cell, Condition, Label
from dtgui.project.content.words import Names, name_key
from dtgui.project.word_index import folded
from dtgui.sources.record import KEYWORD_GROUP
from dtgui.wording import MONTHS

Named = TypeVar("Named")
Key = Callable[[str], str]

MOST_EXCLUDED = 10
_LONGEST_NAME = 6  # words
_USED = "\0"  # covers the part of a sentence that has been read

_QUOTED = r"""["“„]([^"“”]+)["“”]?"""
# A minus before a word or a quoted phrase. In "close-up", "a - b" and "-5 °C" it is none.
_MINUS = re.compile(rf"(?<!\S)[-−–](?:{_QUOTED}|([^\W\d_]\S*))")
_ENDS = r"(?:and|or|nor|but|in|on|at|by|of|to|from|with|without|no|near|under|behind|that)\b"
_WORD = rf"(?!{_ENDS})[^\W\d_][\w'’-]*"
_THING = rf"(?:(?:an?|any|the)\s+)?(?:{_QUOTED}|({_WORD}(?:\s+(?!\w+ing\b){_WORD})*))"
_WITHOUT = re.compile(rf"(?<!\S)(?:(?:and|but)\s+)?(without|(?:with\s+)?no)\s+{_THING}", re.I)
_NOR = re.compile(rf"\s+(and|or|nor)\s+{_THING}", re.I)

_MONTH = f"(?P<name>{'|'.join(MONTHS)}|{'|'.join(one[:3] for one in MONTHS)}|Sept)"
_YEAR, _DAY = r"(?P<year>(?:18|19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_LAST_MONTH, _LAST_YEAR = (one.replace("?P<", "?P<last_") for one in (_MONTH, _YEAR))
_TO = r"(?:\s?[-–]\s?|\s+(?:to|until|through)\s+|(?(between)\s+and\s+|(?!)))"
_RELATIONS = {"before": "<", "until": "<=", "after": ">", "since": ">="}
_NOT = r"(?:not|except|without)\s+"
_PREPOSITION = r"(?:taken\s+)?(?:(?:in|at|on|of|from|during)\s+)?"
_HAN = "\u4e00-\u9fff"  # written without spaces
_DATES = [
    re.compile(
        rf"(?<![^\s,({_HAN}])(?:(?P<relation>{'|'.join(_RELATIONS)})\s+|(?P<between>between\s+)|"
        rf"(?P<not>(?:but\s+)?{_NOT}|(?<!\S)[-−–])?{_PREPOSITION})"
        rf"{form}(?:['’]s|的)?(?:(?=[,.?)]?(?:\s|$))|(?<=[年月日的]))",
        re.I,
    )
    for form in (
        rf"{_MONTH}(?:\s+{_YEAR})?{_TO}{_LAST_MONTH}\s+{_LAST_YEAR}",
        rf"{_YEAR}{_TO}{_LAST_YEAR}",
        rf"{_YEAR}[-/年](?P<month>\d\d?)(?:[-/月]{_DAY}日?|月)?",
        rf"(?P<day>\d\d?)(?P<mark>[./])(?P<month>\d\d?)(?P=mark){_YEAR}",
        rf"(?P<month>\d\d)/{_YEAR}",  # but 1/2000 is a shutter speed
        rf"{_DAY}\.?\s+{_MONTH},?\s+{_YEAR}",
        rf"{_MONTH}\s+{_DAY},?\s+{_YEAR}",
        rf"{_MONTH}[.,]?\s+(?:of\s+)?{_YEAR}",
        rf"(?P<recent>last|this)\s+(?:{_MONTH}|(?P<unit>year|month))",
        r"(?P<unit>today|yesterday)",
        rf"{_YEAR}年?",
        # A month of any year. Among other words and without "in", two are more often no months.
        r"(?P<name>(?<=in )(?:March|May)|^(?:March|May)$|"
        rf"{'|'.join(MONTHS[:2] + MONTHS[3:4] + MONTHS[5:])})",
    )
]
_PLACE_LEAD = re.compile(rf"(?<!\S)((?:but\s+)?(?:not|except)\s+)?{_PREPOSITION}$", re.I)
_NEGATION = re.compile(r"(?<!\S)(?:without|no)\s+$", re.I)
_ARTICLE = re.compile(r"(?<!\S)an?\s+$", re.I)
# Places that are also everyday words. In lower case they are places only alone or after “in”.
_EVERYDAY = re.compile(
    "bar|bath|bay|beach|buffalo|china|cork|forest|jersey|male|man|mobile|nice|of|orange|reading|"
    "sale|sandwich|split|spring|turkey"
)
_PHOTOS = r"(?:photo(?:graph)?|picture|image)s?"
_PHOTO_OF = re.compile(rf"^(?:(?:an?|all|my|the) )*{_PHOTOS} of (?=\S)", re.I)
_ONLY_FILLERS = re.compile(rf"(?:(?:{_PHOTOS}|all|my|our|the|and|or|of|from|taken)\b[ ,.]*)*", re.I)
_UNIT = re.compile(rf"[^\s,;.?!(){_USED}]+")


@dataclass(frozen=True, slots=True)
class Filter:
    """A part of a sentence that narrows the search, and which the window shows as a chip.

    Parameters
    ----------
    title : str
        Such as "June 2013", "Lisbon" or "Without apples".
    words : str
        What was typed for it.
    rest : str
        The sentence that is left when it is taken off.
    any_of : tuple of conditions
        What lets an image pass. There is none for a phrase that is excluded.
    unknown : condition, optional
        Holds for the images that have no date, no place, or no label in the category's group.
    negated : bool
        The images that meet `any_of` are the ones that do not pass.
    """

    title: str
    words: str
    rest: str
    any_of: tuple[Condition, ...] = ()
    unknown: Condition | None = None
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Sentence:
    typed: str  # what is sought: the sentence without its dates, places and exclusions
    filters: tuple[Filter, ...]

    @property
    def wanted(self) -> str:
        """`typed` as a model reads it."""
        return " ".join(re.sub(r'["“”„]|\*(?!\S)', " ", self.typed).split())

    @property
    def excluded(self) -> list[str]:
        return list(dict.fromkeys(one.words for one in self.filters if not one.any_of))

    @property
    def phrases(self) -> list[str]:
        """What the images' looks are judged by."""
        return list(filter(None, [self.wanted, *self.excluded]))


def read_sentence(text: str, names: Names, today: date | None = None) -> Sentence:
    """Only what the project has becomes a filter, and nothing that is in quotes."""
    reader = _Reader(text)
    reader.read_minuses()
    if names.years:
        reader.read_dates(names.years, today or date.today())
    reader.read_places(names.places)
    reader.read_withouts()
    reader.read_categories(names.categories)
    sentence = Sentence(reader.typed, tuple(one for _, one in sorted(reader.filters.items())))
    if len(sentence.excluded) > MOST_EXCLUDED:
        raise DtguiError(f"A search excludes at most {MOST_EXCLUDED} words or phrases.")
    return sentence


class _Reader:
    """Each step covers what it has read, so that later steps pass over it."""

    def __init__(self, text: str) -> None:
        self._text = self._left = text
        self.filters: dict[int, Filter] = {}  # by where each starts

    @property
    def typed(self) -> str:
        """In "all my photos from June or July", the dates are all that is asked."""
        typed = " ".join(self._left.replace(_USED, " ").split()).strip(" ,;")
        return "" if self.filters and _ONLY_FILLERS.fullmatch(typed) else _PHOTO_OF.sub("", typed)

    def read_minuses(self) -> None:
        for found in _MINUS.finditer(self._left):
            self._exclude(found, (found[1] or found[2]).strip(" ,;"))

    def read_withouts(self) -> None:
        for first in _WITHOUT.finditer(self._left):
            if self._unquoted[first.start()] == _USED:
                continue
            if first[1].lower() == "no" and seems_portuguese(self._text):  # where it is "in the"
                continue
            found: re.Match[str] | None = first
            while found:
                following = _NOR.match(self._left, found.end())
                self._exclude(found, found[2] or found[3], following)
                found = following

    def read_dates(self, years: range, today: date) -> None:
        for form in _DATES:
            for found in form.finditer(self._unquoted):
                parts = {name: value.lower() for name, value in found.groupdict("").items()}
                if dated := _periods(parts, years, today):
                    title, periods = dated
                    operator = _RELATIONS.get(parts["relation"], "=")
                    title = f"{parts['relation'].capitalize()} {title}".strip()
                    any_of = tuple(Cell(TAKEN, operator, period) for period in periods)
                    self._filter(*found.span(), title, found[0], any_of, bool(parts["not"]))

    def read_places(self, places: Sequence[str]) -> None:
        for start, end, place in self._named(_place_names(tuple(places)), _place_key):
            before, words = self._left[:start], self._text[start:end]
            lead = _PLACE_LEAD.search(before)
            plain = words.islower() and words != self.typed and not (lead and lead[0])
            if _NEGATION.search(before) or (
                plain and (_EVERYDAY.fullmatch(words) or _ARTICLE.search(before))
            ):
                continue
            start, any_of = lead.start() if lead else start, (Cell(PLACE, "=", place),)
            self._filter(start, end, place, place, any_of, bool(lead and lead[1]))

    def read_categories(self, categories: list[tuple[int, str, int, str]]) -> None:
        """Their words stay in the sentence, to find the images that have no label yet.

        A keyword is no filter, as few images have every keyword that would suit them.
        """
        known: dict[str, tuple[int, str, int]] = {}
        for category, name, group, group_name in categories:
            if group_name.casefold() != KEYWORD_GROUP:
                known.setdefault(name_key(name), (category, name, group))
        for start, end, (category, name, group) in self._named(known, name_key):
            words = self._text[start:end]
            if words != self._text.strip():  # alone, it finds its images and then those like them
                any_of, unknown = (Label(group, (category,)),), Label(group, negated=True)
                self.filters[start] = Filter(
                    name, words, self._quoting(start, end), any_of, unknown
                )

    @property
    def _unquoted(self) -> str:
        return re.sub(_QUOTED, lambda found: _USED * len(found[0]), self._left)

    def _named(self, known: dict[str, Named], key: Key) -> Iterator[tuple[int, int, Named]]:
        """Where the sentence has a known name, the longest first."""
        text, read_to = self._unquoted, 0
        units = [found.span() for found in _UNIT.finditer(text)] if known else []
        for at, (start, _) in enumerate(units):
            for _, end in reversed(units[at : at + _LONGEST_NAME]):
                words = text[start:end]
                if (
                    start >= read_to
                    and _USED not in words
                    and key(words).strip()
                    and key(words) in known
                ):
                    yield start, end, known[key(words)]
                    read_to = end

    def _exclude(
        self, found: re.Match[str], phrase: str, following: re.Match[str] | None = None
    ) -> None:
        start, end = found.span()
        rest = None
        if following:  # "without" must stay for the next one
            rest = self._text[: found.end(1)] + self._text[following.end(1) :]
        self._take(start, end, f"Without {phrase}", phrase, rest=rest)

    def _filter(
        self, start: int, end: int, title: str, words: str, any_of: tuple[Cell, ...], negated: bool
    ) -> None:
        self._take(start, end, title, words, any_of, Cell(any_of[0].column, "=", ""))
        if negated:
            self.filters[start] = replace(self.filters[start], title=f"Not {title}", negated=True)

    def _take(
        self,
        start: int,
        end: int,
        title: str,
        words: str,
        any_of: tuple[Condition, ...] = (),
        unknown: Condition | None = None,
        rest: str | None = None,
    ) -> None:
        rest = " ".join((rest or f"{self._text[:start]} {self._text[end:]}").split())
        self.filters[start] = Filter(
            title, words, rest or self._quoting(start, end), any_of, unknown
        )
        self._left = self._left[:start] + _USED * (end - start) + self._left[end:]

    def _quoting(self, start: int, end: int) -> str:
        """The sentence with this part as plain words."""
        words = self._text[start:end].replace('"', "")
        return f'{self._text[:start]}"{words}"{self._text[end:]}'


@lru_cache(maxsize=1)
def _place_names(places: tuple[str, ...]) -> dict[str, str]:
    """Every way to name them: “Lisbon”, “Portugal” and “Lisbon, Portugal”."""
    names: dict[str, str] = {}
    for parts in ([part.strip() for part in place.split(",")] for place in places):
        for some in (one for size in (1, 2, 3) for one in combinations(parts, size)):
            names.setdefault(_place_key(" ".join(some)), ", ".join(some))
    return names


def _place_key(place: str) -> str:
    return " ".join(re.findall(r"\w+", folded(place)))


def _month_number(name: str) -> int:
    return 1 + [one[:3].lower() for one in MONTHS].index(name[:3])


def _months_between(year: int, month: int, last_year: int, last: int) -> tuple[str, list[str]]:
    """“November to February 2013” begins in 2012."""
    year = year or last_year - (month > last)
    start, end = sorted((12 * year + month - 1, 12 * last_year + last - 1))
    title = " – ".join(f"{MONTHS[one % 12]} {one // 12}" for one in (start, end))
    return title, [f"{one // 12}-{one % 12 + 1:02}" for one in range(start, end + 1)]


def _periods(parts: dict[str, str], years: range, today: date) -> tuple[str, list[str]] | None:
    """A date's title, and the years, months or days that it means. None if there is no such day."""
    year, month, day = (int(parts.get(name) or 0) for name in ("year", "month", "day"))
    if name := parts.get("name"):
        month = _month_number(name)
    if parts.get("mark") == "/" and month > len(MONTHS):
        day, month = month, day
    elif parts.get("mark") == "/" and month != day <= len(MONTHS):  # either could be the month
        ways = [(day, month), (month, day)]
        title = " or ".join(f"{one} {MONTHS[other - 1]}" for one, other in ways)
        return (
            (f"{title} {year}", [f"{year}-{m:02}-{d:02}" for d, m in ways]) if day * month else None
        )
    if last_name := parts.get("last_name"):
        return _months_between(year, month, int(parts["last_year"]), _month_number(last_name))
    last, unit = parts.get("recent") == "last", parts.get("unit")
    if last_year := int(parts.get("last_year") or 0):
        span = range(min(year, last_year), max(year, last_year) + 1)
        return f"{span[0]}–{span[-1]}", list(map(str, span))
    if unit == "year":
        year = today.year - last
    elif unit == "month":
        year, month = (today.replace(day=1) - timedelta(last)).timetuple()[:2]
    elif unit:
        year, month, day = (today - timedelta(unit == "yesterday")).timetuple()[:3]
    elif parts.get("recent"):
        year = today.year - (last and month >= today.month)
    elif not year:
        return MONTHS[month - 1], [f"{one}-{month:02}" for one in years]
    try:
        date(year, month if parts.get("month") else month or 1, day or 1)
    except ValueError:
        return None
    title = " ".join(map(str, filter(None, (day, month and MONTHS[month - 1], year))))
    return title, ["-".join(f"{number:02}" for number in (year, month, day) if number)]

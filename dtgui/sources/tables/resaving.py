"""Telling what a spreadsheet does to a cell by itself from what a person types there."""

import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import product

from dtgui.sources.tables.cells import CELL_LETTERS, guard_formula

_Date = tuple[int | None, ...]

_MAY_BE_LOST = re.compile(r"[^!->@-~]")  # spaces, question marks, and all beyond ASCII

_UNIT = re.compile(r"\s*([$€£¥₹%])\s*")
_PLAIN = re.compile(r"[+-]?(\d{1,40}\.?\d{0,40}|\.\d{1,40})([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?\d{1,3}(,\d{3})+(\.\d*)?")
_FRACTION = re.compile(r"(\d{1,9}) (\d{1,9})/([1-9]\d{0,8})")
_SAVED_NUMBER = re.compile(r"-?((0|[1-9]\d*)([.,]\d*[1-9])?|\d([.,]\d{1,20})?[eE][+-]\d{1,3})")
# As a cell's format shows it. `1.299` alone may as well be a new number.
_FORMATTED = re.compile(
    r"-?(\d{1,3}(\.\d{3})+,\d+|\d{1,3}(,\d{3})+\.\d+|\d{1,3}([.,]\d{3}){2,}"
    r"|\d{1,3}([\s'’]\d{3})+([.,]\d+)?)"
)
_GAP = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")  # between thousands
_SWAPPED_SIGNS = str.maketrans(",.", ".,")
_DIGITS = Context(prec=15, rounding=ROUND_HALF_UP)  # all that a spreadsheet keeps

_TIME = re.compile(r"(?i)(?:^|[ T])(\d\d?)(?=:| ?[AP]M)(?::(\d\d))?(?::(\d\d))? ?([AP]M)?$")
_DATE = re.compile(
    r"(\d{1,4}|[^\W\d]{3,9})(([-/., ]{1,2}|(?<=\D)(?=\d))(\d{1,4}|[^\W\d]{3,9})){1,2}"
)
_MONTHS = "january february march april may june july august september october november december"
_LIKE_A_DAY = re.compile(r"\d\d?[-/.]\d\d?")  # such as the size 3-4
# It adds a year, and noughts at dots.
_NEVER_SAVED = re.compile(r"\d\d?[-/.]\d\d?|(.*\.)?\d(\..*)?")
_DATE_PART = re.compile(r"\d\d?|(19|20)\d\d")
_SAVED_DAY = re.compile(r"\d\d?(-|\. ?)[^\W\d]{3}|[^\W\d]{3}[- ]\d\d")  # in any language


def is_resaved(typed: str, original: str) -> bool:
    """Whether a spreadsheet makes this of that by itself, as it makes `7` of `007`."""
    typed, original = typed.strip(), original.strip()
    if len(typed) >= CELL_LETTERS - 1:
        return original.startswith(typed)
    if typed in ("TRUE", "FALSE", "True", "False"):
        return typed.upper() == original.upper()
    if typed == guard_formula(original):  # a CSV file was saved as a workbook
        return True
    if typed.count("?") > original.count("?") and _beyond_ascii(typed) < _beyond_ascii(original):
        # Excel's plain CSV has a question mark for each letter that its encoding lacks.
        return _MAY_BE_LOST.sub("", typed) == _MAY_BE_LOST.sub("", original)
    is_short = max(len(typed), len(original)) <= 80
    return is_short and (_same_number(typed, original) or _same_moment(typed, original))


def _beyond_ascii(text: str) -> set[str]:
    return {sign for sign in text if not sign.isascii()}


def _same_number(typed: str, original: str) -> bool:
    if unit := _UNIT.findall(typed):  # it keeps the unit, and adds decimals
        return unit == _UNIT.findall(original) and _amounts(typed) == _amounts(original) != []
    if _FORMATTED.fullmatch(typed):
        return _amounts(typed) == _amounts(original) != []
    if _PLAIN.fullmatch(original) and typed == original.replace(".", ","):
        return True
    if not _SAVED_NUMBER.fullmatch(typed):
        return False
    shown = Decimal(typed.replace(",", "."))
    digits = (
        Context(len(shown.as_tuple().digits), ROUND_HALF_UP) if "E" in typed.upper() else _DIGITS
    )
    return shown in map(digits.plus, _amounts(original))


def _amounts(text: str) -> list[Decimal]:
    """What it means with a decimal point, or else with a decimal comma, if anything."""
    scale = Decimal("0.01") if "%" in text else Decimal(1)
    text = re.sub(r"^\((.*)\)$", r"-\1", _UNIT.sub("", text))  # an accountant's minus
    if parts := _FRACTION.fullmatch(text):
        return [int(parts[1]) + Decimal(parts[2]) / int(parts[3])]
    text = _GAP.sub("", text)
    ways = (text, text.translate(_SWAPPED_SIGNS))
    bare = (one.replace(",", "") if _GROUPED.fullmatch(one) else one for one in ways)
    return [Decimal(one) * scale for one in bare if _PLAIN.fullmatch(one)][:1]


def _same_moment(typed: str, original: str) -> bool:
    if _LIKE_A_DAY.fullmatch(original) and _SAVED_DAY.fullmatch(typed):
        return True
    (day, time), (was_day, was_time) = _day_and_time(typed), _day_and_time(original)
    if time[:2] != was_time[:2] or time[2] not in (0, was_time[2]):
        return False
    if not (day or was_day):
        return bool(typed and original)
    if _NEVER_SAVED.fullmatch(day):
        return False
    dates, earlier = _dates(day), _dates(was_day)
    pairs: Iterable[tuple[_Date, _Date]] = product(dates, earlier)
    if _LIKE_A_DAY.match(day) and _LIKE_A_DAY.match(was_day):  # it keeps the order
        pairs = zip(dates, earlier, strict=False)
    years = {year for text in (day, was_day) for year in re.findall(r"\d{4}", text)}
    return len(years) < 2 and any(
        one == other or (one[:2] == other[:2] and None in other)
        for one, other in pairs
        if one[0] in range(1, 13) and one[1] in range(1, 32)
    )


def _day_and_time(text: str) -> tuple[str, tuple[int, int, int]]:
    if not (time := _TIME.search(text)):
        return text, (0, 0, 0)
    hour, minute, second = (int(part or 0) for part in time.groups()[:3])
    if time[4]:
        hour = hour % 12 + 12 * (time[4].upper() == "PM")
    return text[: time.start()], (hour, minute, second)


def _dates(text: str) -> list[_Date]:
    """Each month, day and year within its century that the text may mean."""
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]+", text.lower())
    if not (_DATE.fullmatch(text) and all(map(_DATE_PART.fullmatch, numbers))):
        return []
    values = [*(int(one) % 100 for one in numbers), None]
    if words:
        named = (at for at, name in enumerate(_MONTHS.split(), 1) if name.startswith(words[0]))
        if len(words) > 1 or not (month := next(named, 0)):
            return []
        whole_month = [(month, 1, values[0])] * (len(numbers) == 1)  # as in Jun-13
        return whole_month + [(month, values[0], values[1])] * (len(numbers[0]) < 4)
    if len(numbers[0]) == 4:
        return [(values[1], values[2] or 1, values[0])]
    return [(values[0], values[1], values[2]), (values[1], values[0], values[2])]

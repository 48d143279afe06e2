"""When, where and with what a photo was taken, and its rating."""

import lzma
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache

import numpy as np

from dtgui.bundled import RESOURCES
from dtgui.sources.record import clean_label

# Gives the first value of an XMP property, or of a field of its records. Empty if there is none.
Fields = Callable[..., str]

_DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate")
_DATE = re.compile(
    r"(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[T ]+(\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)"
)
_FIRST_PHOTO = 1800
_PLACE_FIELDS = {"City": "City", "State": "ProvinceState", "Country": "CountryName"}
_LOCATIONS = ("Iptc4xmpExt:LocationShown", "Iptc4xmpExt:LocationCreated")
_DEGREES = re.compile(r"(-?[\d.]+)(?:,([\d.]+))?(?:,([\d.]+))?\s*([NSEW]?)")
_COMPANY = re.compile(r"(?i)[ ,]+(corp|co\b|company|inc\b|ltd|imaging|optical|computer|techwin).*")
_EARTH_KM = 6371
_FARTHEST_TOWN_KM = 100


def facts_in(first: Fields) -> dict[str, str]:
    """Those that the fields state. A rating of −1 is a rejection, and 0 is none."""
    facts = {
        "taken": next(filter(None, (iso_date(first(name)) for name in _DATES)), ""),
        "place": _place(first),
        "camera": camera_name(first("tiff:Make"), first("tiff:Model")),
    }
    if match := re.fullmatch(r"(-1|[1-5])(\.\d*)?", first("xmp:Rating")):
        facts["rating"] = match[1]
    return {name: value for name, value in facts.items() if value}


def iso_date(written: str) -> str:
    """The local time, as far as it is known: `2013-06-14T10:30:00`, or down to `2013`."""
    match = _DATE.match(written.strip())
    parts = [int(part) for part in match.groups() if part] if match else [0]
    if 0 in parts[:3]:  # an unknown month or day is written as zeros
        parts = parts[: parts.index(0)]
    if not parts or parts[0] < _FIRST_PHOTO:
        return ""
    year, month, day, hour, minute, second = parts + [1, 1, 1, 0, 0, 0][len(parts) :]
    try:
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        return ""
    return moment.isoformat()[: 1 + 3 * len(parts)]


def camera_name(make: str, model: str) -> str:
    """Most models repeat their maker."""
    make, model = _COMPANY.sub("", clean_label(make)), clean_label(model)
    repeated = set(make.casefold().split()) & set(re.split("[ _-]", model.casefold()))
    return model if repeated else f"{make} {model}".strip()


def _place(first: Fields) -> str:
    city, region, country = (
        clean_label(
            first(f"photoshop:{name}") or first(_LOCATIONS[0], field) or first(_LOCATIONS[1], field)
        )
        for name, field in _PLACE_FIELDS.items()
    )
    named = ", ".join(dict.fromkeys(filter(None, (city, region, country))))
    if city:
        return named
    north, east = (_degrees(first(f"exif:GPS{name}")) for name in ("Latitude", "Longitude"))
    return town_near(north, east) or named


def _degrees(written: str) -> float:
    """XMP writes `38,42.5N`."""
    match = _DEGREES.fullmatch(written)
    try:
        parts = [float(part or 0) for part in match.groups()[:3]] if match else [np.nan]
    except ValueError:
        return np.nan
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return -abs(degrees) if written.endswith(("S", "W")) else degrees


def town_near(north: float, east: float) -> str:
    """With its region and country. Empty far from any town, and for the zeros of no position."""
    if not (abs(north) <= 90 and abs(east) <= 180 and (north or east)):
        return ""
    return _nearest_town(round(north, 3), round(east, 3))


@lru_cache(maxsize=4096)
def _nearest_town(north: float, east: float) -> str:
    directions, names = _towns()
    cosines = directions @ _directions(np.array([north, east]))
    nearest = cosines.argmax()
    return names[nearest] if cosines[nearest] > np.cos(_FARTHEST_TOWN_KM / _EARTH_KM) else ""


@cache
def _towns() -> tuple[np.ndarray, list[str]]:
    table = lzma.decompress((RESOURCES / "towns" / "towns.tsv.xz").read_bytes()).decode()
    cells = table.replace("\n", "\t").split("\t")[:-1]
    return _directions(np.array([cells[::3], cells[1::3]], float)).T, cells[2::3]


def _directions(degrees: np.ndarray) -> np.ndarray:
    """From the centre of the earth."""
    north, east = np.radians(degrees)
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])

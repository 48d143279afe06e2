"""Settling, once all files are read, which of them speak of which image."""

from collections import Counter
from functools import cache
from pathlib import Path

from dtgui.sources.finding import MISSING_REASON, fold
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.images import name_words, oversees, shared_depth

_Claim = tuple[Path, Path]  # a table, and a folder in which it found images


def settle_claims(records: list[Record], reading: Reading) -> list[Record]:
    """Drop the text files that a table has quoted, and the rows that found a namesake."""
    mistaken = _mistaken_claims(records, reading)
    kept = []
    for record in records:
        reading.pace.tick()
        if mistaken and record.image and (record.source, record.image.parent) in mistaken:
            reading.skip(record.image_cell, MISSING_REASON, record.source)
        elif record.source not in reading.quoted:
            kept.append(record)
    return kept


def _mistaken_claims(records: list[Record], reading: Reading) -> set[_Claim]:
    """Where two tables with the same columns name a folder's images, they are the nearer one's.

    The other found them by a search, because its own are away.
    """
    headers = {table.path: table.header for table in reading.tables}
    kind = cache(lambda table: headers.get(reading.shown(table), table.suffix))
    nearness = cache(_nearness)
    rows = [record for record in records if record.image_cell and not record.exported]
    if len({record.source for record in rows}) < 2:
        return set()
    by_image: dict[tuple[Path, object], list[Record]] = {}
    for record in rows:
        reading.pace.tick()
        if record.image and (reading.archive or reading.unpack_folder not in record.image.parents):
            by_image.setdefault((record.image, kind(record.source)), []).append(record)
    balance: Counter[_Claim] = Counter()  # the images lost to a nearer table, less those kept
    for (image, _), rivals in by_image.items():
        reading.pace.tick()
        nearest = max(nearness(record.source, image.parent) for record in rivals)
        for record in rivals:
            is_far = nearness(record.source, image.parent) < nearest
            lost = is_far and reading.finder.at(record.source.parent, record.image_cell) != image
            balance[record.source, image.parent] += 1 if lost else -1
    return {claim for claim, lost in balance.items() if lost > 0}


def _nearness(table: Path, folder: Path) -> tuple[int, int, bool]:
    depth = shared_depth(table.parent, folder)
    words = {*name_words(table), *map(fold, table.parent.parts[depth:])}
    return depth, len(words.intersection(map(fold, folder.parts[depth:]))), oversees(table, folder)

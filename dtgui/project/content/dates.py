"""When the images were taken: their months, and the bursts among them."""

import json
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dtgui.batches import chunks
from dtgui.imaging.fingerprint import SIDE
from dtgui.progress import Progress
from dtgui.project.content.conditions import TAKEN
from dtgui.project.project import Project
from dtgui.project.sql import id_list

_BURST_SECONDS = 3  # between one shot and the next
_BURST_DIFFERENCE = 25  # grey levels, on average over 4 × 4 blocks. Moving by a tenth gives less
_SAME_SECOND_DIFFERENCE = 12  # less can move in that time, and a whole batch may be dated so
_AT_ONCE = 20_000


def count_months(project: Project) -> dict[int, int]:
    """How many images were taken in each month, which is numbered as by `_read_dates`."""
    query = (
        "SELECT substr(value, 1, 7), count(*) FROM column_values"
        " WHERE name = ? AND image NOT IN (SELECT id FROM images WHERE removed > 0) GROUP BY 1"
    )
    with project.reading() as connection:
        return by_month(connection.execute(query, (TAKEN,)).fetchall())


def by_month(dated: Sequence[tuple[str, int]]) -> dict[int, int]:
    """Adds up numbers of images, each given with a date."""
    months, counts = _read_dates([date for date, _ in dated])[0].tolist(), Counter[int]()
    for month, (_, images) in zip(months, dated, strict=True):
        counts[month] += images
    return {month: images for month, images in counts.items() if month}


def months_and_bursts(
    project: Project, ids: Sequence[int], progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For images in the order of time: each one's month, and whether it goes on with a burst.

    Time alone would not do, as scans and downloads are dated by the batch.
    """
    months, follows = np.zeros(len(ids), int), np.zeros(len(ids), bool)
    for span in chunks(len(ids), _AT_ONCE, "Listing the images", progress):
        part = np.arange(max(span.start - 1, 0), span.stop)  # from the shot before
        chunk = np.array(ids[part[0] : part[-1] + 1])
        months[part], seconds = _read_dates(_dates_of(project, chunk))
        gaps = np.abs(np.diff(seconds))
        soon = np.flatnonzero(gaps <= _BURST_SECONDS)
        most = np.where(gaps[soon] > 0, _BURST_DIFFERENCE, _SAME_SECOND_DIFFERENCE)
        shots = np.union1d(soon, soon + 1)
        blocks, at = _colour_blocks(project, chunk[shots]), np.searchsorted(shots, soon)
        alike = np.abs(blocks[at] - blocks[at + 1]).mean(axis=1) < most
        follows[part[soon[alike] + 1]] = True
    follows[1:] &= months[1:] == months[:-1]
    return months, follows


def _dates_of(project: Project, ids: np.ndarray) -> list[str]:
    query = (
        "SELECT json_group_array(coalesce(cell.value, '')) FROM json_each(?) AS listed"
        " LEFT JOIN column_values AS cell ON image = listed.value AND name = ?"
    )
    with project.reading() as connection:
        return json.loads(connection.execute(query, (id_list(ids.tolist()), TAKEN)).fetchone()[0])


def _read_dates(dates: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each one's month, and its second in that month: NaN if it is not known so exactly.

    A month is a number such as 201306. It ends in 00 if only the year is known, and is 0 for what
    is no date, as a user's own column “taken” may hold.
    """
    digits = np.array(dates, "U19").view(np.int32).reshape(-1, 19) - float(ord("0"))
    digits[(digits < 0) | (digits > 9)] = np.nan
    century, year, month, day, hour, minute, second = (
        10 * digits[:, at] + digits[:, at + 1] for at in (0, 2, 5, 8, 11, 14, 17)
    )
    months = np.nan_to_num(10_000 * century + 100 * year + np.where(month <= 12, month, 0))
    return months.astype(int), ((day * 24 + hour) * 60 + minute) * 60 + second


def _colour_blocks(project: Project, ids: np.ndarray) -> np.ndarray:
    """The mean colours of 4 × 4 blocks, from the fingerprints: NaN where there is none."""
    query = (
        "SELECT listed.key, substr(fingerprint, 2) FROM json_each(?) AS listed"
        " CROSS JOIN images ON images.id = listed.value CROSS JOIN fingerprints USING (hash)"
        " WHERE length(fingerprint) = ?"
    )
    with project.reading() as connection:
        found = dict(connection.execute(query, (id_list(ids.tolist()), 1 + 3 * SIDE**2)))
    pixels = np.frombuffer(b"".join(found.values()), np.uint8)
    blocks, across = np.full((len(ids), 48), np.nan, np.float32), SIDE // 4
    sums = pixels.reshape(-1, 4, across, 4, across, 3).sum(2, np.uint16).sum(3, np.uint16)
    blocks[list(found)] = sums.reshape(-1, 48) / across**2
    return blocks

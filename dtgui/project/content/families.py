"""Families: the images that must share a side, as one would give the other away."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dtgui.imaging.fingerprint import as_rows, copy_gaps, near_copy_pairs
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import FIRST_IMAGE, identical_files
from dtgui.project.content.split import connected
from dtgui.project.sql import IN_IDS, id_list

_LONGEST_CHAIN = 8  # more pictures than this are one family only if they are copies of one
_STEP = Step("Choosing sides")

_LINKED_PICTURES = f"""
SELECT id, hash, {FIRST_IMAGE.format("fingerprints")} FROM fingerprints
WHERE id IN (SELECT first FROM copies UNION SELECT second FROM copies)
"""
# An archive or an exported table holds many pages, and titles can repeat.
_PAGE_MATES = """
SELECT json_group_array(image) FROM source_records AS record WHERE shares_page_text AND text != ''
AND NOT EXISTS (SELECT 1 FROM source_records
    WHERE image = record.image AND text != '' AND NOT shares_page_text)
GROUP BY source, page, held_out HAVING count(*) > 1
UNION ALL
SELECT json_group_array(image) FROM source_records WHERE shared_words != ''
GROUP BY source, shared_words HAVING count(*) > 1
"""


def derive_families(connection: sqlite3.Connection, progress: Progress = silent) -> None:
    """Work them all out anew, so that they depend on today's files alone."""
    progress(_STEP)
    links = identical_files(connection)
    for group in [*_near_copies(connection, progress), *_page_mates(connection)]:
        links += pairwise(group)
    families = connected(links)
    members = id_list(image for family in families for image in family)
    hashes = dict(connection.execute(f"SELECT id, hash FROM images WHERE id {IN_IDS}", (members,)))
    connection.execute(
        f"UPDATE images SET family = id WHERE family != id AND id NOT {IN_IDS}", (members,)
    )
    # The picture picks the leader, whose draw counts, so the order of imports does not matter.
    connection.executemany(
        f"UPDATE images SET family = ? WHERE id {IN_IDS}",
        ((min(family, key=hashes.__getitem__), id_list(family)) for family in families),
    )


def _page_mates(connection: sqlite3.Connection) -> list[list[int]]:
    """Images that share a caption, or a page's text, would leak it from one side to the other."""
    return [json.loads(mates) for (mates,) in connection.execute(_PAGE_MATES)]


def _near_copies(connection: sqlite3.Connection, progress: Progress) -> Iterator[list[int]]:
    pictures = {row[0]: row[1:] for row in connection.execute(_LINKED_PICTURES)}
    links = connection.execute("SELECT first, second FROM copies").fetchall()
    for group, own in _components(links):
        present = sorted((one for one in group if pictures[one][1]), key=pictures.__getitem__)
        if len(present) == len(group) <= _LONGEST_CHAIN:
            yield [pictures[one][1] for one in present]
        elif len(present) > 1:
            progress(_STEP)
            query = f"SELECT id, fingerprint FROM fingerprints WHERE id {IN_IDS}"
            stored = dict(connection.execute(query, (id_list(present),)))
            marks = [stored[one] for one in present]
            if len(present) < len(group):  # a picture that has left may be all that linked others
                own = near_copy_pairs(marks)
            else:
                position = {one: index for index, one in enumerate(present)}
                own = [(position[first], position[second]) for first, second in own]
            for part in _unchained(own, as_rows(marks)):
                yield [pictures[present[index]][1] for index in part]


def _unchained(links: list[tuple[int, int]], marks: np.ndarray) -> Iterator[list[int]]:
    """Similar shots can each pass for a copy of the next. Such a chain loses its weaker links."""
    pending = [links]
    while pending:
        for group, own in _components(pending.pop()):
            if len(group) <= _LONGEST_CHAIN or _all_copies_of_first(marks[group]):
                yield group
                continue
            gaps = copy_gaps(*marks[np.transpose(own)])
            strong = (gaps < np.median(gaps)) | (gaps == 0)
            pending.append([link for link, kept in zip(own, strong, strict=True) if kept])


def _all_copies_of_first(marks: np.ndarray) -> bool:
    return bool(np.isfinite(copy_gaps(np.broadcast_to(marks[0], marks.shape), marks)).all())


def _components(links: list[tuple[int, int]]) -> Iterator[tuple[list[int], list[tuple[int, int]]]]:
    """Each group that the links make, with its own links."""
    groups = connected(links)
    number = {member: index for index, group in enumerate(groups) for member in group}
    own: list[list[tuple[int, int]]] = [[] for _ in groups]
    for link in links:
        own[number[link[0]]].append(link)
    return zip(groups, own, strict=True)

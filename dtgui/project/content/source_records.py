"""Merging what sources say into the project, without undoing what the user has edited."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath
from typing import NamedTuple

from dtgui.pacing import batches
from dtgui.progress import Progress, Step
from dtgui.project.content.categories import category_known_as, insert_category
from dtgui.project.content.files import SAVING
from dtgui.project.content.images import images_sharing_page_text
from dtgui.project.content.label_groups import DEFAULT_GROUP, group_known_as, insert_group
from dtgui.project.content.split import join_families
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.labels import clean_label, label_key
from dtgui.sources.record import Record

# A source of its own, so that an import which ignores folders takes no label away.
_FOLDERS = ""


class _Reading(NamedTuple):
    text: str
    labels: str  # JSON
    shares_page_text: bool


def store_records(
    project: Project,
    connection: sqlite3.Connection,
    records: Mapping[int, Sequence[Record]],
    progress: Progress,
) -> set[int]:
    """Apply what is new in each image's records, and return the images that it touched."""
    changed = set()
    gained: list[tuple[int, str, bool]] = []
    for done, (image, said) in enumerate(records.items()):
        if done % 500 == 0:
            progress(Step(SAVING, len(records) + done, 2 * len(records)))
        before, after = _replace_readings(project, connection, image, said)
        if _update_image(connection, image, said, after.values()) or before != after:
            changed.add(image)
        had, has = _labels(before.values()), _labels(after.values())
        suggested = {label_key(name) for record in said for name in record.suggested}
        gained += [(image, name, key in suggested) for key, name in has.items() if key not in had]
        if lost := had.keys() - has.keys():
            group = _default_group(connection)
            still_said = {category_known_as(connection, name, group) for name in has.values()}
            for category in {
                category_known_as(connection, had[key], group) for key in lost
            } - still_said:
                connection.execute(
                    "DELETE FROM labels WHERE image = ? AND category = ? AND origin = 'imported'",
                    (image, category),
                )
    _add_labels(connection, gained, progress)
    _join_page_mates(connection, records)
    return changed


def store_lone_texts(
    connection: sqlite3.Connection, texts: Iterable[tuple[str, str]], sources: set[str]
) -> int:
    """Replace the image-less texts of these sources, given with their source. Counts the new."""
    wanted = dict.fromkeys((source, storable(text).strip()) for source, text in texts)
    for row, source, text in connection.execute("SELECT * FROM lone_texts").fetchall():
        if (source, text) in wanted:
            del wanted[source, text]
        elif source in sources:
            connection.execute("DELETE FROM lone_texts WHERE id = ?", (row,))
    new = [(source, text) for source, text in wanted if text]
    connection.executemany("INSERT INTO lone_texts (source, text) VALUES (?, ?)", new)
    return len(new)


def _replace_readings(
    project: Project, connection: sqlite3.Connection, image: int, said: Sequence[Record]
) -> tuple[dict[str, _Reading], dict[str, _Reading]]:
    rows = connection.execute(
        "SELECT source, text, labels, shares_page_text FROM readings WHERE image = ?", (image,)
    )
    before = {row[0]: _Reading._make(row[1:]) for row in rows}
    fresh = {
        storable(project.stored_path(record.source)): _Reading(
            storable(record.text).strip(),
            _as_json(
                name
                for names in record.labels_by_group().values()
                for name in names
                if name != record.folder_label
            ),
            record.shares_page_text,
        )
        for record in said
    }
    if by_folder := sorted({record.folder_label for record in said} - {""}):
        fresh[_FOLDERS] = _Reading("", _as_json(by_folder), False)
    after = dict(sorted((before | fresh).items()))
    for source in before.keys() - fresh.keys():
        # A source that has moved is replaced by its new self, rather than heard twice.
        namesakes = any(PurePosixPath(source).name == record.source.name for record in said)
        if namesakes and not project.locate(source).exists():
            del after[source]
            connection.execute(
                "DELETE FROM readings WHERE image = ? AND source = ?", (image, source)
            )
    for source, reading in fresh.items():
        if before.get(source) != reading:
            connection.execute(
                "INSERT INTO readings VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET text ="
                " excluded.text, labels = excluded.labels,"
                " shares_page_text = excluded.shares_page_text",
                (image, source, *reading),
            )
    return before, after


def _as_json(labels: Iterable[str]) -> str:
    return json.dumps([clean_label(storable(name)) for name in labels])


def _update_image(
    connection: sqlite3.Connection, image: int, said: Sequence[Record], readings: Iterable[_Reading]
) -> bool:
    sides = [record.split == "test" for record in said if record.split]
    values = {
        "image": image,
        "text": _joined([reading.text for reading in readings]),
        "page": next((storable(record.page) for record in said if record.page), None),
        "listed": max(sides, default=None),
    }
    columns = "(text, page, listed_held_out)"
    new = (
        "(iif(text_edited, text, :text), coalesce(:page, page), coalesce(:listed, listed_held_out))"
    )
    update = f"UPDATE images SET {columns} = {new} WHERE id = :image AND {columns} IS NOT {new}"
    return connection.execute(update, values).rowcount > 0


def _joined(texts: list[str]) -> str:
    """All the texts, less those that another repeats word for word."""
    distinct = {f" {' '.join(text.split())} ": text for text in texts if text}
    return "\n".join(
        text
        for words, text in distinct.items()
        if not any(words in other and words != other for other in distinct)
    )


def _labels(readings: Iterable[_Reading]) -> dict[str, str]:
    names = (name for reading in readings for name in json.loads(reading.labels))
    return {label_key(name): name for name in names if name}


def _add_labels(
    connection: sqlite3.Connection, labels: list[tuple[int, str, bool]], progress: Progress
) -> None:
    # In alphabetical order, so that new categories get their keys as the sidebar lists them.
    names = sorted(dict.fromkeys(name for _, name, _ in labels), key=label_key)
    if not names:
        return
    group = _default_group(connection)
    category = {
        name: category_known_as(connection, name, group) or insert_category(connection, name, group)
        for name in names
    }
    for batch in batches(labels, "Saving labels", progress):
        connection.executemany(
            "INSERT OR IGNORE INTO labels (image, category, origin) VALUES (?, ?, ?)",
            (
                (image, category[name], "suggested" if suggested else "imported")
                for image, name, suggested in batch
            ),
        )


def _default_group(connection: sqlite3.Connection) -> int:
    known = group_known_as(connection, DEFAULT_GROUP)
    return known or insert_group(connection, DEFAULT_GROUP, multiple=True)


def _join_page_mates(
    connection: sqlite3.Connection, records: Mapping[int, Sequence[Record]]
) -> None:
    """Images whose only text is one page's would leak it from one side to the other."""
    if not any(record.shares_page_text for said in records.values() for record in said):
        return
    sharers = images_sharing_page_text(connection)
    pages: dict[tuple[object, ...], list[int]] = {}
    for image in sharers & records.keys():
        for record in records[image]:
            if record.shares_page_text:
                # An archive or an exported table holds many pages, and titles can repeat.
                pages.setdefault((record.source, record.page, record.split), []).append(image)
    join_families(connection, [pair for mates in pages.values() for pair in pairwise(mates)])

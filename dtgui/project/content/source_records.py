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
from dtgui.project.content.label_groups import (
    DEFAULT_GROUP,
    count_with_several,
    group_known_as,
    insert_group,
)
from dtgui.project.content.split import join_families
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.labels import clean_label, label_key
from dtgui.sources.record import LabelOrigin, Record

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
    gained: list[tuple[int, str, str, LabelOrigin]] = []
    for done, (image, said) in enumerate(records.items()):
        if done % 500 == 0:
            progress(Step(SAVING, len(records) + done, 2 * len(records)))
        before, after = _replace_readings(project, connection, image, said)
        if _update_image(connection, image, said, after.values()) or before != after:
            changed.add(image)
        had, has = _labels(before.values()), _labels(after.values())
        origins = {
            (label_key(group), label_key(name)): record.origin_of(group, name)
            for record in said
            for group, names in record.labels_by_group().items()
            for name in names
        }
        gained += [
            (image, *has[key], origins.get(key, LabelOrigin())) for key in has if key not in had
        ]
        if lost := had.keys() - has.keys():
            still_said = {_known(connection, *label) for label in has.values()}
            for category in {_known(connection, *had[key]) for key in lost} - still_said:
                connection.execute(
                    "DELETE FROM labels WHERE image = ? AND category = ? AND origin = 'imported'",
                    (image, category),
                )
        connection.executemany(
            "INSERT INTO column_values VALUES (?, ?, ?)"
            " ON CONFLICT DO UPDATE SET value = excluded.value",
            (
                (image, storable(name), storable(cell))
                for one in said
                for name, cell in one.columns.items()
            ),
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
                (group, name)
                for group, names in record.labels_by_group().items()
                for name in names
                if name != record.folder_label
            ),
            record.shares_page_text,
        )
        for record in said
    }
    if by_folder := sorted({record.folder_label for record in said} - {""}):
        fresh[_FOLDERS] = _Reading("", _as_json((DEFAULT_GROUP, name) for name in by_folder), False)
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


def _as_json(labels: Iterable[tuple[str, str]]) -> str:
    return json.dumps([[clean_label(storable(name)) for name in label] for label in labels])


def _update_image(
    connection: sqlite3.Connection, image: int, said: Sequence[Record], readings: Iterable[_Reading]
) -> bool:
    sides = [record.split == "test" for record in said if record.split]
    values = {
        "image": image,
        "text": _joined([reading.text for reading in readings]),
        "page": next((storable(record.page) for record in said if record.page), None),
        "cell": next((storable(one.image_cell) for one in said if one.image_cell), None),
        "listed": max(sides, default=None),
    }
    columns = "(text, page, image_cell, listed_held_out)"
    new = (
        "(iif(text_edited, text, :text), coalesce(:page, page),"
        " coalesce(:cell, image_cell), coalesce(:listed, listed_held_out))"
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


def _labels(readings: Iterable[_Reading]) -> dict[tuple[str, str], tuple[str, str]]:
    said = (label for reading in readings for label in json.loads(reading.labels))
    labels = ((DEFAULT_GROUP, one) if isinstance(one, str) else one for one in said)
    return {(label_key(group), label_key(name)): (group, name) for group, name in labels if name}


def _known(connection: sqlite3.Connection, group: str, name: str) -> int | None:
    return category_known_as(connection, name, group_known_as(connection, group) or 0)


def _add_labels(
    connection: sqlite3.Connection,
    labels: list[tuple[int, str, str, LabelOrigin]],
    progress: Progress,
) -> None:
    groups = {
        name: group_known_as(connection, name)
        or insert_group(connection, name, name == DEFAULT_GROUP)
        for name in dict.fromkeys(label[1] for label in labels)
    }
    # In alphabetical order, so that new categories get their keys as the sidebar lists them.
    names = sorted(dict.fromkeys(label[1:3] for label in labels), key=lambda one: label_key(one[1]))
    category = {
        (group, name): _known(connection, group, name)
        or insert_category(connection, name, groups[group])
        for group, name in names
    }
    for batch in batches(labels, "Saving labels", progress):
        connection.executemany(
            "INSERT OR IGNORE INTO labels VALUES (?, ?, ?, ?)",
            ((image, category[group, name], *origin) for image, group, name, origin in batch),
        )
    for group in groups.values():
        if count_with_several(connection, group):
            connection.execute("UPDATE label_groups SET multiple = 1 WHERE id = ?", (group,))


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

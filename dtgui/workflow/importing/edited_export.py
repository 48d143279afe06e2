"""A table of pairs that dtgui exported and the user mended: its differences are their edits."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping

from dtgui.progress import Progress, in_batches
from dtgui.project.content.categories import category_known_as, insert_category
from dtgui.project.content.edits import give_label, take_label, write_text
from dtgui.project.content.label_groups import group_known_as
from dtgui.project.content.split import choose_side, settle_sides
from dtgui.project.imported import EDITED_CELLS, SourceRecord, derive, group_called, put_record
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.sources.record import LabelOrigin, Record, clean_label

_STATES = f"""
SELECT id, text,
    (SELECT json_group_array(json_array(label_group, category, origin)) FROM labels
        JOIN categories ON categories.id = category WHERE image = images.id),
    (SELECT json_group_object(name, value) FROM column_values WHERE image = images.id),
    (SELECT cells FROM source_records WHERE image = images.id AND source = '{EDITED_CELLS}')
FROM images WHERE id {IN_IDS}
"""


def apply_edits(
    connection: sqlite3.Connection, rows: Mapping[int, Record], progress: Progress
) -> None:
    """Give the images the text, labels and cells of their rows. A group with no column stays."""
    labels = _LabelEdits(connection)
    columns = {name for row in rows.values() for name in map(storable, row.columns)}
    with_new_cells = []
    for batch in in_batches(rows, "Applying your changes", progress):
        for image, text, had, cells, edited in connection.execute(
            _STATES, (id_list(batch),)
        ).fetchall():
            row = rows[image]
            if storable(row.text).split() != text.split():  # spreadsheets change line ends
                write_text(connection, image, row.text)
            labels.compare(image, row, json.loads(had))
            if changed := _changed_cells(row, json.loads(cells), columns):
                merged = json.dumps(json.loads(edited or "{}") | changed, ensure_ascii=False)
                put_record(connection, SourceRecord(image, EDITED_CELLS, cells=merged))
                with_new_cells.append(image)
    labels.apply()
    derive(connection, with_new_cells, progress)


def apply_sides(connection: sqlite3.Connection, rows: Mapping[int, Record]) -> None:
    query = f"SELECT id, held_out FROM images WHERE id {IN_IDS}"
    sides = connection.execute(query, (id_list(rows),)).fetchall()
    for split, held_out in (("train", False), ("test", True)):
        if moved := [one for one, side in sides if rows[one].split == split and side != held_out]:
            choose_side(connection, moved, held_out)
            settle_sides(connection, moved)


def _changed_cells(row: Record, cells: dict[str, str], columns: set[str]) -> dict[str, str]:
    typed = {storable(name): storable(cell) for name, cell in row.columns.items()}
    return {
        name: typed.get(name, "")
        for name in sorted(columns)
        if typed.get(name, "").split() != cells.get(name, "").split()
    }


class _LabelEdits:
    """Gathers them by category, so that each costs one statement."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._known: dict[tuple[str, str], int] = {}
        self._groups: dict[str, int | None] = {}
        self._taken: dict[int, list[int]] = defaultdict(list)
        self._given: dict[tuple[int, str], list[int]] = defaultdict(list)
        self._predicted: list[tuple[int, int, float | None]] = []
        self._with_several: set[int] = set()

    def compare(self, image: int, row: Record, had: list[tuple[int, int, str]]) -> None:
        for title, names in row.labels_by_group().items():
            wanted: dict[int, LabelOrigin] = {}
            for name in names:
                if clean_label(storable(name)):
                    wanted[self._category(title, name)] = row.origin_of(title, name)
            group = self._group(title)
            own = {category: origin for owner, category, origin in had if owner == group}
            if group and len(wanted) > 1:
                self._with_several.add(group)
            for category in own.keys() - wanted.keys():
                self._taken[category].append(image)
            for category, (kind, confidence) in wanted.items():
                if kind == "predicted":
                    self._predicted.append((image, category, confidence))
                elif own.get(category) in (None, "predicted"):
                    self._given[category, "user" if kind == "imported" else kind].append(image)

    def apply(self) -> None:
        connection = self._connection
        connection.execute(
            "UPDATE label_groups SET multiple = 1, multiple_chosen = 0"
            f" WHERE NOT multiple AND id {IN_IDS}",
            (id_list(self._with_several),),
        )
        for category, images in self._taken.items():
            take_label(connection, images, category)
        for (category, origin), images in self._given.items():
            give_label(connection, images, category, origin)
        connection.executemany(
            "INSERT OR IGNORE INTO labels (image, category, origin, confidence)"
            " VALUES (?, ?, 'predicted', ?)",
            self._predicted,
        )

    def _group(self, title: str) -> int | None:
        if title not in self._groups:
            self._groups[title] = group_known_as(self._connection, storable(title))
        return self._groups[title]

    def _category(self, title: str, name: str) -> int:
        if (title, name) not in self._known:
            connection, cleaned = self._connection, clean_label(storable(name))
            group = self._groups[title] = group_called(connection, clean_label(storable(title)))
            known = category_known_as(connection, cleaned, group)
            self._known[title, name] = known or insert_category(connection, cleaned, group)
        return self._known[title, name]

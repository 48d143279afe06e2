"""Removing copies without losing what only they had."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from dtgui.project.content.edits import give_label, restore_predictions, write_text
from dtgui.project.content.split import settle_sides
from dtgui.project.project import Project
from dtgui.project.schema import REMOVED
from dtgui.wording import counted

_LABELS = """
SELECT category, categories.name, label_group, multiple, origin, confidence FROM labels
JOIN categories ON categories.id = category JOIN label_groups ON label_groups.id = label_group
WHERE image = ?
"""


class _Label(NamedTuple):
    category: int
    name: str
    group: int
    multiple: bool
    origin: str
    confidence: float | None


@dataclass(slots=True)
class _Content:
    path: str
    text: str
    labels: list[_Label]


@dataclass(slots=True)
class Removal:
    kept: int
    copy: int
    kept_name: str
    copy_name: str
    labels: list[_Label] = field(default_factory=list)  # that pass to the kept image
    text: str = ""  # likewise
    obstacle: str = ""  # why the copy stays after all


def plan_removals(project: Project, pairs: Iterable[tuple[int, int]]) -> list[Removal]:
    """What would pass on, for each pair of an image to keep and its copy."""
    with project.reading() as connection:
        return _plan(connection, pairs)


def remove_copies(project: Project, pairs: Sequence[tuple[int, int]]) -> int:
    """Take the copies out of the project, and count them. Their files stay where they are."""
    with project.editing(f"Remove {counted(len(pairs), 'copy', 'copies')}") as edit:
        removals = [one for one in _plan(edit, pairs) if not one.obstacle]
        for one in removals:
            for label in one.labels:
                _pass_on(edit, label, one.kept)
            if one.text:
                write_text(edit, one.kept, f"{_content(edit, one.kept).text}\n{one.text}")
            edit.execute(
                f"UPDATE images SET removed = removed | {REMOVED} WHERE id = ?", (one.copy,)
            )
        settle_sides(edit, [one.kept for one in removals if one.text])
    return len(removals)


def _plan(connection: sqlite3.Connection, pairs: Iterable[tuple[int, int]]) -> list[Removal]:
    keepers: dict[int, _Content] = {}  # with what earlier copies have passed on
    removals = []
    for kept, copy in pairs:
        if kept not in keepers:
            keepers[kept] = _content(connection, kept)
        mine, its = keepers[kept], _content(connection, copy)
        removal = Removal(kept, copy, *_names(mine.path, its.path))
        removals.append(removal)
        confirmed = [one for one in mine.labels if one.origin != "predicted"]
        for label in its.labels:
            # A prediction gives way to anything, and a person's label to nothing.
            held = mine.labels if label.origin == "predicted" else confirmed
            rivals = [one for one in held if one.group == label.group and not label.multiple]
            if all(one.category != label.category for one in held):
                if not rivals:
                    removal.labels.append(label)
                elif label.origin != "predicted":
                    removal.obstacle = f"It is “{label.name}”, but the other is “{rivals[0].name}”."
        if not removal.obstacle:
            said = f" {' '.join(mine.text.split())} "
            lines = (
                one for one in its.text.splitlines() if f" {' '.join(one.split())} " not in said
            )
            removal.text = "\n".join(filter(str.strip, lines))
            mine.text, mine.labels = f"{mine.text}\n{removal.text}", mine.labels + removal.labels
    return removals


def _content(connection: sqlite3.Connection, image: int) -> _Content:
    row = connection.execute("SELECT path, text FROM images WHERE id = ?", (image,)).fetchone()
    return _Content(row[0], row[1], list(map(_Label._make, connection.execute(_LABELS, (image,)))))


def _names(first: str, second: str) -> tuple[str, str]:
    """With their folders, if the files have one name."""
    depth = 2 if PurePosixPath(first).name == PurePosixPath(second).name else 1
    return "/".join(first.split("/")[-depth:]), "/".join(second.split("/")[-depth:])


def _pass_on(connection: sqlite3.Connection, label: _Label, image: int) -> None:
    if label.origin == "predicted":
        restore_predictions(connection, [(image, label.category, label.confidence)])
    else:  # no source says it of this image, so the next import would take an imported one away
        origin = "user" if label.origin == "imported" else label.origin
        give_label(connection, [image], label.category, origin)

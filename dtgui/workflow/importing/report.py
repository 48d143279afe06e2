"""What an import did, in numbers and in words."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from posixpath import basename, commonprefix
from typing import NamedTuple

from dtgui.batches import in_batches
from dtgui.progress import Progress
from dtgui.project.imported import Snapshot, held_out_by_id, snapshots
from dtgui.project.schema import DROPPED, FACTS, REMOVED
from dtgui.sources.record import Skipped
from dtgui.wording import counted, quoted
from dtgui.workflow.importing.media import in_media

MOST_EXAMPLES = 500  # of each kind
_CONTEXT = 12  # characters before a change of text

# Each kind of change, the gravest first: its title, what is counted, and what is done to those.
KINDS = {
    "conflict": (
        "Conflict",
        "cell",
        "leave out {} that the project has changed too",
    ),
    "dropped": ("Taken out", "image", "take {} out of the project"),
    "lone text": ("Taken out", "text", "take out {} without an image"),
    "labels": ("Labels", "image", "change the labels of {}"),
    "text": ("Text", "image", "change the text of {}"),
    "picture": ("Picture", "image", "replace the picture of {}"),
    "side": ("Side", "image", "move {} to the other side"),
    "cells": ("Columns", "image", "change other columns of {}"),
    "path": ("Moved", "image", "follow {} to a new name or place"),
}
_SIDES = ("training", "held out")


class Change(NamedTuple):
    kind: str  # a key of KINDS
    name: str  # of the image, or of a text's file
    before: str
    after: str


class Changes:
    """How many there are of each kind, and the first few hundred of them."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self._examples: dict[str, list[Change]] = {kind: [] for kind in KINDS}

    def __bool__(self) -> bool:
        return bool(self.counts)

    def add(self, change: Change) -> None:
        self.counts[change.kind] += 1
        if self.counts[change.kind] <= MOST_EXAMPLES:
            self._examples[change.kind].append(change)

    def examples(self, most: int = MOST_EXAMPLES) -> list[Change]:
        return [change for alike in self._examples.values() for change in alike[:most]]

    def phrases(self) -> list[str]:
        """Such as “change the text of 3 images”."""
        return [
            phrase.format(counted(self.counts[kind], noun))
            for kind, (_, noun, phrase) in KINDS.items()
            if self.counts[kind]
        ]


@dataclass(slots=True)
class ImportReport:
    added: list[int] = field(default_factory=list)  # ids
    updated: int = 0
    unchanged: int = 0
    removed_earlier: int = 0
    lone_texts: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    returned: int = 0  # of the added, those that had been in the project, and have their edits
    changes: Changes = field(default_factory=Changes)  # to what the project held before
    lost_categories: list[str] = field(default_factory=list)  # no source names them any more
    deleted_earlier: list[str] = field(default_factory=list)  # categories and groups
    from_export: bool = False  # an exported table was applied, as the user's edits
    opened: list[str] = field(default_factory=list)  # the runs that metric files became
    read_sources: bool = True  # unless there were only metric files
    saved: bool = True

    @property
    def forecast(self) -> str:
        """What saving does, in one sentence."""
        adding = [f"add {counted(len(self.added), 'image')}"] if self.added else []
        *first, last = [*self.changes.phrases(), *adding] or ["change nothing"]
        return f"This import will {', '.join(first)}{' and ' * bool(first)}{last}."

    @property
    def category_warning(self) -> str:
        """Choosing another column of labels, for one, takes away all of the former's."""
        if not self.lost_categories:
            return ""
        count = counted(len(self.lost_categories), "category", "categories")
        fate = "are gone" if self.saved else "will go"
        return f"All imported labels of {count} {fate}: {_some(self.lost_categories)}."

    def __str__(self) -> str:
        dropped, conflicts = self.changes.counts["dropped"], self.changes.counts["conflict"]
        parts = (
            (self.returned, f"{self.returned:,} of them back with your edits"),
            (self.updated, f"{self.updated:,} updated"),
            (conflicts, f"{counted(conflicts, 'conflict')} not applied"),
            (dropped, f"{dropped:,} no longer in the sources"),
            (self.unchanged, f"{self.unchanged:,} already in the project"),
            (self.removed_earlier, f"{self.removed_earlier:,} left out as you removed them"),
            (self.lone_texts, f"{counted(self.lone_texts, 'text')} without an image"),
            (self.deleted_earlier, f"{_some(self.deleted_earlier)} deleted by you, and left out"),
            (len(self.skipped), f"{len(self.skipped):,} skipped"),
        )
        first = f"{'Added' if self.saved else 'Would add'} {counted(len(self.added), 'image')}"
        added = "; ".join([first, *(words for number, words in parts if number)]) + "."
        verb = "Opened" if self.saved else "Would open"
        opened = [f"{verb} the metric “{name}” as the active run." for name in self.opened]
        return " ".join([added] * self.read_sources + opened)


def _some(names: list[str], most: int = 4) -> str:
    others = f" and {len(names) - most:,} more" if len(names) > most else ""
    return quoted(names[:most]) + others


def text_note(counts: Mapping[str, int]) -> str:
    """News, and no fault. `counts` are those of `count_images`."""
    if counts["all"] and not counts["pairs"]:
        return "No image has text, so training will learn from the pictures alone."
    return ""


def side_warning(counts: Mapping[str, int]) -> str:
    """What an empty side means, given `count_images`."""
    if counts["pairs"] and not counts["training_pairs"]:
        return "Every image with text is held out, so no text can be learned from."
    if counts["pairs"] and not counts["held_out"]:
        return "No image is held out, so there will be no figures."
    return ""


# What an import does to what the project already holds.


class Watch:
    """Remembers images as they were, to tell afterwards what became of them."""

    def __init__(self, connection: sqlite3.Connection, progress: Progress) -> None:
        self._connection, self._progress = connection, progress
        self._before: dict[int, Snapshot] = {}
        self._sides = held_out_by_id(connection)

    def remember(self, ids: Iterable[int]) -> None:
        """Call this before they are changed."""
        self._before.update(self._snapshots([image for image in ids if image not in self._before]))

    def tell(self, changes: Changes) -> tuple[set[int], set[int]]:
        """Add the differences to `changes`. Returns the images that changed, and that came back."""
        changed, back = set(), set()
        for image, now in self._snapshots(sorted(self._before)):
            was = self._before[image]
            if was.removed & REMOVED:
                continue
            if was.removed & DROPPED:
                back |= set() if now.removed else {image}
                continue
            for change in _differences(was, now):
                changes.add(change)
                changed.add(image)
        sides = held_out_by_id(self._connection)
        moved = [image for image, side in sides.items() if self._sides.get(image, side) != side]
        for image, now in self._snapshots(moved):
            side = sides[image]
            changes.add(Change("side", basename(now.path), _SIDES[not side], _SIDES[side]))
            changed.add(image)
        return changed, back

    def _snapshots(self, ids: list[int]) -> Iterator[tuple[int, Snapshot]]:
        for batch in in_batches(ids, "Listing the changes", self._progress):
            yield from snapshots(self._connection, batch).items()


def _differences(was: Snapshot, now: Snapshot) -> Iterator[Change]:
    name = basename(was.path)
    if now.removed:
        yield Change("dropped", name, was.text, "")
        return
    if was.labels != now.labels:
        had, has = ({tuple(one) for one in json.loads(state.labels)} for state in (was, now))
        if groups := {group for group, _ in had ^ has}:
            yield Change("labels", name, _labels(had, groups), _labels(has, groups))
    if was.text != now.text:
        yield Change("text", name, *_from_first_difference(was.text, now.text))
    if was.hash != now.hash:
        yield Change("picture", name, "", "it was retouched or exported again")
    if was.cells != now.cells:
        old, new = (json.loads(state.cells).items() for state in (was, now))
        # A project from before there were facts just gains them, which needs nobody's consent.
        gained = dict(new - old)
        if old - new or "width" not in gained or gained.keys() - set(FACTS):
            yield Change("cells", name, _cells(old - new), _cells(new - old))
    if was.path != now.path and (was.hash == now.hash or not in_media(now.path)):
        yield Change("path", name, *_where_they_differ(was.path, now.path))


def _labels(labels: set[tuple[str, str]], groups: set[str]) -> str:
    named = {one: sorted(name for group, name in labels if group == one) for one in sorted(groups)}
    return _cells([(group, ", ".join(names)) for group, names in named.items() if names])


def _cells(cells: Collection[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in sorted(cells))


def _from_first_difference(old: str, new: str) -> tuple[str, str]:
    """A list shows only the start of a long text, which must then be where it changes."""
    start = old.rfind(" ", 0, max(0, len(commonprefix([old, new])) - _CONTEXT))
    return (f"…{old[start:]}", f"…{new[start:]}") if start > 0 else (old, new)


def _where_they_differ(old: str, new: str) -> tuple[str, str]:
    while "/" in old and "/" in new and old.partition("/")[0] == new.partition("/")[0]:
        old, new = old.partition("/")[2], new.partition("/")[2]
    return old, new

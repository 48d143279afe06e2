"""Images that show one picture: as the import found them, and mirrored or cropped."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, pairwise
from pathlib import PurePosixPath
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.imaging.alignment import alteration, place
from dtgui.imaging.decode import ImageError
from dtgui.imaging.fingerprint import as_rows, palettes
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.copies import copy_pairs, fingerprint_of
from dtgui.project.content.edits import found_fine, give_label, mark_fine, write_text
from dtgui.project.content.samples import Sample
from dtgui.project.content.split import connected, settle_sides
from dtgui.project.project import Project
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.project.schema import REMOVED
from dtgui.project.sql import IN_IDS, id_list
from dtgui.scoring.neighbours import close_pairs
from dtgui.wording import counted
from dtgui.workflow.index.index_cache import IndexCache

_SMALL_GROUP = 8  # in which every pair is compared
_BY_COLOUR, _BY_FEATURES = 2, 2  # candidates for each image

_VERDICTS = (None, "copy", "mirrored", "cropped", "mirrored and cropped")
_FILE = "copy-verdicts-1.bin"  # a new rule of comparison needs a new number
_SIDE = 256
# An entry is a hash of the pair, whose last four bits hold the verdict and which image is the part.
_BITS = 15

_LABELS = """
SELECT category, categories.name, label_group, multiple, origin, confidence FROM labels
JOIN categories ON categories.id = category JOIN label_groups ON label_groups.id = label_group
WHERE image = ?
"""


class CopyPair(NamedTuple):
    original: int
    copy: int
    how: str  # "identical", "copy", "mirrored", "cropped" or "mirrored and cropped"


def plain_copies(indexes: IndexCache, progress: Progress = silent) -> list[CopyPair]:
    """The import's near-copies that bear a closer look, which colour variants do not."""
    samples = indexes.samples()
    pairs: list[tuple[Sample, Sample]] = []
    for group in connected(copy_pairs(indexes.project)):
        members = [samples[row] for row in samples.rows_of(group)]
        if len(members) <= _SMALL_GROUP:
            pairs += combinations(members, 2)
        else:
            pairs += [(members[0], one) for one in members[2:]]
            pairs += pairwise(sorted(members, key=lambda sample: sample.hash))
            pairs.append((members[0], members[1]))
    return _verified(indexes.project, pairs, len(pairs), "Comparing copies", progress)


def altered_copies(
    indexes: IndexCache, run: Run | None, progress: Progress = silent
) -> list[CopyPair]:
    """Each image's nearest by colour, and by a run's features, are compared closely."""
    project, samples = indexes.project, indexes.samples()
    samples = samples[np.sort(np.unique(samples.hashes, return_index=True)[1])]

    def colours(rows: np.ndarray) -> np.ndarray:
        with project.reading() as connection:
            marks = [fingerprint_of(connection, samples[row].hash) for row in rows]
        return palettes(as_rows(mark or bytes(769) for mark in marks))

    likely = close_pairs(colours, len(samples), _BY_COLOUR, progress)
    if run is not None:
        # The plain features, as a learned metric ignores what the texts do not tell apart.
        index = indexes.of(baseline_of(list_runs(project), run), progress)
        ids = samples.ids
        placed = np.flatnonzero(np.isin(ids, index.ids))
        rows = index.rows_of(ids[placed])
        near = close_pairs(
            lambda some: index.vectors(rows[some]), len(rows), _BY_FEATURES, progress
        )
        likely = np.unique(np.vstack([likely, placed[near]]), axis=0)
    pairs = ((samples[one], samples[other]) for one, other in likely)
    return _verified(project, pairs, len(likely), "Comparing look-alikes", progress)


def copies_still_open(project: Project, links: Sequence[CopyPair]) -> list[CopyPair]:
    """Each copy beside the best of its group: one that is not cropped, and the largest file."""
    groups = connected(link[:2] for link in links)
    with project.reading() as connection:
        query = f"SELECT id, size FROM images WHERE id {IN_IDS} AND NOT removed"
        sizes = dict(connection.execute(query, (id_list(i for group in groups for i in group),)))
    plain = connected(link[:2] for link in links if link.how in ("identical", "copy"))
    twins = {image: group for group in plain for image in group}
    cut = {i for one in links if "cropped" in one.how for i in twins.get(one.copy, [one.copy])}
    ways = {frozenset(link[:2]): link.how for link in links}
    fine = {frozenset((image, int(other))) for image, other in found_fine(project, "copy")}
    pairs = []
    for group in groups:
        ranked = sorted(sizes.keys() & group, key=lambda i: (i in cut, -sizes[i], i))
        for copy in ranked[1:]:
            if (pair := frozenset((ranked[0], copy))) not in fine:
                by_chain = "copy" if twins.get(copy) is twins.get(ranked[0], ()) else "altered"
                pairs.append(CopyPair(ranked[0], copy, ways.get(pair, by_chain)))
    return pairs


def mark_copies_fine(project: Project, pairs: Sequence[CopyPair]) -> None:
    mark_fine(project, "copy", [(pair.copy, pair.original) for pair in pairs])


def _verified(
    project: Project,
    pairs: Iterable[tuple[Sample, Sample]],
    count: int,
    stage: str,
    progress: Progress,
) -> list[CopyPair]:
    found = []
    with CopyVerdicts(project) as verdicts:
        for done, pair in enumerate(pairs):
            if done % 16 == 0:
                progress(Step(stage, done, count))
            if verdict := verdicts.compare(*pair):
                found.append(CopyPair(verdict[0].id, verdict[1].id, verdict[2]))
    return found


# Comparing two images closely, and remembering the verdict, as that takes milliseconds.


class CopyVerdicts:
    """They are stored when the block ends, however it ends, so a search goes on where it was."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.cache / _FILE
        self._known, self._new = self._stored(), dict[int, int]()
        self._picture = lru_cache(maxsize=64)(self._load)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._new:
            new = np.array([key | code for key, code in self._new.items()], np.int64)
            with suppress(OSError, DtguiError):  # without the cache, the next look is only slower
                self._path.parent.mkdir(exist_ok=True)
                with replacing(self._path) as stream:
                    stream.write(np.union1d(self._stored(), new).tobytes())

    def compare(self, one: Sample, other: Sample) -> tuple[Sample, Sample, str] | None:
        """The whole, the part and how that was altered, or None if they are no copies."""
        if one.hash == other.hash:
            return one, other, "identical"
        pair = (one, other) if one.hash < other.hash else (other, one)
        digest = hashlib.sha256(f"{pair[0].hash}{pair[1].hash}".encode()).digest()
        key = int.from_bytes(digest[:8], signed=True) & ~_BITS
        at = self._known.searchsorted(key)
        if at < len(self._known) and int(self._known[at]) & ~_BITS == key:
            code = int(self._known[at]) & _BITS
        elif (code := self._new.get(key, -1)) < 0:
            try:
                code = self._new[key] = self._judge(pair)
            except ImageError:
                return None
        verdict, part = _VERDICTS[code // 2 % len(_VERDICTS)], code % 2
        return (pair[1 - part], pair[part], verdict) if verdict else None

    def _judge(self, pair: tuple[Sample, Sample]) -> int:
        with self._project.reading() as connection:
            first, second = (fingerprint_of(connection, one.hash) for one in pair)
        if first is None or second is None:
            return 0
        tries = enumerate((place(first, second), place(second, first)))
        places = [(found, part) for part, found in tries if found]
        if not places:
            return 0
        placement, part = max(places)
        verdict = alteration(self._picture(pair[part]), self._picture(pair[1 - part]), placement)
        return 2 * _VERDICTS.index(verdict) + part

    def _load(self, sample: Sample) -> Image.Image:
        return thumbnail(self._project, sample.path, sample.hash, _SIDE)

    def _stored(self) -> np.ndarray:
        with suppress(OSError, ValueError):
            entries = np.frombuffer(self._path.read_bytes(), np.int64)
            if (entries[1:] > entries[:-1]).all():
                return entries
        return np.empty(0, np.int64)


# Removing copies without losing what only they had.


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
        values = (image, label.category, label.confidence)
        connection.execute("INSERT OR IGNORE INTO labels VALUES (?, ?, 'predicted', ?)", values)
    else:  # no source says it of this image, so the next import would take an imported one away
        origin = "user" if label.origin == "imported" else label.origin
        give_label(connection, [image], label.category, origin)

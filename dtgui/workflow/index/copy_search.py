"""Finding the copies that fingerprints alone cannot tell, such as crops, by a close comparison."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Self

import numpy as np
from PIL import Image

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.imaging.alignment import FINE_SIDE, align, same_up_close
from dtgui.imaging.close_pairs import close_pairs
from dtgui.imaging.decode import ImageError, load_image
from dtgui.imaging.fingerprint import TURNS, as_rows, best_turns, copy_gaps, palettes, turned
from dtgui.imaging.placement import place
from dtgui.progress import Progress, Step
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.copies import fingerprints_of
from dtgui.project.content.samples import Sample
from dtgui.project.project import Project
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex

MOST_SEARCHED_UNASKED = 10_000  # images. The search takes a few milliseconds for each, once

_BY_COLOUR, _BY_FEATURES = 2, 2  # candidates for each image
_THUMBNAIL_SIDE = 256
_UNCUT = 0.97  # of each side

_VERDICTS = (None, "copy", "mirrored", "cropped", "mirrored and cropped", "turned")
_FOLDER = "copy-verdicts-2"  # a new rule of comparison needs a new number
# A row is a hash of the pair, whose last four bits hold the verdict and which image is the part,
# and then the starts of the two pictures' hashes.
_BITS = 15


def look_alikes(indexes: IndexCache, index: VectorIndex | None, progress: Progress) -> np.ndarray:
    """Pairs of rows of the samples: each picture's nearest by colour, and in this index."""
    project, samples = indexes.project, indexes.samples()
    distinct = np.sort(np.unique(samples.hashes, return_index=True)[1])

    def colours(some: np.ndarray) -> np.ndarray:
        hashes = samples.hashes[distinct[some]].astype(str).tolist()
        marks = fingerprints_of(project, hashes)
        return palettes(as_rows(marks.get(one) or bytes(769) for one in hashes))

    found = [distinct[one] for one in close_pairs(colours, len(distinct), _BY_COLOUR, progress)]
    if index is not None:
        placed = distinct[np.isin(samples.ids[distinct], index.ids)]
        rows = index.rows_of(samples.ids[placed])
        near = close_pairs(lambda at: index.vectors(rows[at]), len(rows), _BY_FEATURES, progress)
        found += (placed[one] for one in near)
    return np.unique(np.vstack([np.empty((0, 2), int), *found]), axis=0)


def compare_pairs(
    project: Project,
    pairs: Iterable[tuple[Sample, Sample]],
    count: int,
    stage: str,
    progress: Progress,
) -> list[tuple[Sample, Sample, str]]:
    """Of those that are copies: the whole, the part and how that was altered."""
    found = []
    with _Verdicts(project) as verdicts:
        for done, pair in enumerate(pairs):
            if done % 4 == 0:
                progress(Step(stage, done, count))
            if verdict := verdicts.compare(*pair):
                found.append(verdict)
    return found


def cut_from_seen(
    indexes: IndexCache, spaces: Sequence[VectorIndex], progress: Progress
) -> np.ndarray:
    """The ids of the images that are crops of one that these runs saw, or that it is a crop of.

    `spaces` include the runs' EDs. In a large project, only those that Review has found count.
    """
    samples = indexes.samples()
    trained = [index for index in spaces if index.record.hashes or index.seen.any()]
    if trained and len(samples) <= MOST_SEARCHED_UNASKED:
        # An opened metric may have seen pictures that are held out here.
        known = [index.ids[index.seen] for index in trained if index.run.opened]
        scored = samples.held_out & ~np.isin(samples.ids, np.concatenate([[], *known]))
        for index in (one for one in spaces if not one.run.learned):
            _search_across_sides(indexes, index, scored, progress)
    rows = _Verdicts(indexes.project).stored()
    links = rows[rows[:, 0] & _BITS > 1, 1:]
    if not (len(links) and trained):
        return np.empty(0, int)
    seen = np.concatenate(
        [_starts([*index.record.hashes, *index.samples.hashes[index.seen]]) for index in trained]
    )
    cut = np.isin(_starts(samples.hashes), links[np.isin(links, seen).any(axis=1)])
    return samples.ids[np.isin(samples.families, samples.families[cut])]


def _search_across_sides(
    indexes: IndexCache, index: VectorIndex, scored: np.ndarray, progress: Progress
) -> None:
    project, samples = indexes.project, indexes.samples()
    state = hashlib.sha256(samples.hashes.tobytes() + scored.tobytes()).digest()
    note = project.cache / _FOLDER / f"{index.run.features_key}.searched"
    with suppress(OSError):
        if note.read_bytes() == state:
            return
    rows = look_alikes(indexes, index, progress)
    rows = rows[scored[rows].sum(axis=1) == 1]
    pairs = ((samples[one], samples[other]) for one, other in rows)
    compare_pairs(project, pairs, len(rows), "Looking for crops of training images", progress)
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(state)


def _starts(hashes: Iterable[str | bytes]) -> np.ndarray:
    return np.array([int(one[:15], 16) for one in hashes], np.int64)


class _Verdicts:
    """They are stored when the block ends, however it ends, so a search goes on where it was."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.cache / _FOLDER / "verdicts.bin"
        self._new: dict[int, tuple[int, ...]] = {}
        self._picture = lru_cache(maxsize=24)(self._load)

    def __enter__(self) -> Self:
        self._known = self.stored()[:, 0].copy()
        return self

    def __exit__(self, *error: object) -> None:
        if self._new:
            rows = np.vstack([self.stored(), np.array(list(self._new.values()), np.int64)])
            with suppress(OSError, DtguiError):  # without the cache, the next look is only slower
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(self._path) as stream:
                    stream.write(rows[np.unique(rows[:, 0], return_index=True)[1]].tobytes())

    def stored(self) -> np.ndarray:
        with suppress(OSError, ValueError):
            rows = np.frombuffer(self._path.read_bytes(), np.int64).reshape(-1, 3)
            if (rows[1:, 0] > rows[:-1, 0]).all():
                return rows
        return np.empty((0, 3), np.int64)

    def compare(self, one: Sample, other: Sample) -> tuple[Sample, Sample, str] | None:
        if one.hash == other.hash:
            return one, other, "identical"
        pair = (one, other) if one.hash < other.hash else (other, one)
        digest = hashlib.sha256(f"{pair[0].hash}{pair[1].hash}".encode()).digest()
        key = int.from_bytes(digest[:8], signed=True) & ~_BITS
        at = self._known.searchsorted(key)
        if at < len(self._known) and int(self._known[at]) & ~_BITS == key:
            code = int(self._known[at]) & _BITS
        elif key in self._new:
            code = self._new[key][0] & _BITS
        else:
            try:
                code = self._judge(pair)
            except ImageError:
                return None
            self._new[key] = (key | code, *_starts(sample.hash for sample in pair))
        verdict, part = _VERDICTS[code // 2 % len(_VERDICTS)], code % 2
        return (pair[1 - part], pair[part], verdict) if verdict else None

    def _judge(self, pair: tuple[Sample, Sample]) -> int:
        marks = fingerprints_of(self._project, (one.hash for one in pair))
        if len(marks) < 2:
            return 0
        first, second = (as_rows([marks[one.hash]]) for one in pair)
        turn = best_turns(first, second)[0][0] if np.isfinite(copy_gaps(first, second)[0]) else 0
        one, other = first.tobytes(), turned(second, turn).tobytes()
        tries = enumerate((place(one, other), place(other, one)))
        places = [(found, part) for part, found in tries if found]
        if not places:
            return 0
        guess, part = max(places)

        def part_and_whole(side: int) -> tuple[Image.Image, Image.Image]:
            pictures = self._picture(pair[0], side, 0), self._picture(pair[1], side, turn)
            return pictures[part], pictures[1 - part]

        placement = align(*part_and_whole(_THUMBNAIL_SIDE), guess)
        if not (placement and same_up_close(*part_and_whole(FINE_SIDE), placement)):
            return 0
        mirrored = placement.mirrored != (TURNS[turn] == Image.Transpose.FLIP_LEFT_RIGHT)
        changes = ["mirrored"] * mirrored + ["cropped"] * bool(min(placement.box[2:]) < _UNCUT)
        return 2 * _VERDICTS.index(" and ".join(changes) or ("turned" if turn else "copy")) + part

    def _load(self, sample: Sample, side: int, turn: int) -> Image.Image:
        if side == FINE_SIDE:
            picture = load_image(self._project.locate(sample.path), side)
        else:
            picture = thumbnail(self._project, sample.path, sample.hash, side)
        how = TURNS[turn]
        return picture if how is None else picture.transpose(how)

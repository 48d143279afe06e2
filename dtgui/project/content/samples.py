"""The images that a metric can use now, and what a metric would be trained on."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, overload

import numpy as np

from dtgui.batches import chunks, in_batches
from dtgui.project.content.copies import near_copies_of
from dtgui.project.content.images import known_categories
from dtgui.project.project import Project
from dtgui.project.schema import REMOVED
from dtgui.project.settings import setting
from dtgui.project.sql import IN_IDS, id_list

MOST_IMAGES = 100_000  # that a run learns from, for each source. More would only cost memory

_USABLE = (
    "SELECT id, path, hash, text, family, held_out FROM images WHERE NOT removed AND NOT missing"
)

_ROWS_AT_ONCE = 8192
_TYPES: tuple[Any, ...] = (np.int64, object, "S32", object, np.int64, bool)


class Sample(NamedTuple):
    id: int
    path: str
    hash: str
    text: str
    family: int
    held_out: bool


@dataclass(frozen=True, eq=False)
class Samples(Sequence[Sample]):
    """A number picks one `Sample`. A slice, a mask or an array of rows picks more `Samples`."""

    ids: np.ndarray
    paths: np.ndarray
    hashes: np.ndarray  # as bytes
    texts: np.ndarray
    families: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, samples: Iterable[Sequence[Any]]) -> "Samples":
        if isinstance(samples, Samples):
            return samples
        parts: list[list[np.ndarray]] = [[np.empty(0, kind)] for kind in _TYPES]
        for batch in in_batches(samples, size=_ROWS_AT_ONCE):
            for part, values, kind in zip(parts, zip(*batch, strict=True), _TYPES, strict=True):
                part.append(np.array(values, kind))
        return cls(*map(np.concatenate, parts))

    @property
    def has_text(self) -> np.ndarray:
        return self.texts.astype(bool)

    def rows_of(self, ids: Iterable[int]) -> np.ndarray:
        """The rows of those of the images that are here, in the order given. Ids must rise."""
        wanted = ids if isinstance(ids, np.ndarray) else np.fromiter(ids, int)
        rows = np.searchsorted(self.ids, wanted)
        return rows[np.searchsorted(self.ids, wanted, "right") > rows]

    def first_by_content(self, wanted: np.ndarray, most: int) -> np.ndarray:
        """Up to `most` of the rows where `wanted` is true, in the order of their hashes.

        That is a random sample, which no order of import changes, and new images change little.
        """
        rows = np.flatnonzero(wanted)
        if len(rows) > most:
            starts = self.hashes.astype("S8").view(">u8")[rows].astype(np.uint64)
            rows = rows[starts <= np.partition(starts, most - 1)[most - 1]]
        return rows[np.argsort(self.hashes[rows], kind="stable")[:most]]

    def updated(self, changed: "Samples") -> "Samples":
        """With new values for images that are here. Unchanged columns are shared, not copied."""
        rows, columns = self.rows_of(changed.ids), []
        for column, values in zip(self._columns, changed._columns, strict=True):
            same = np.array_equal(column[rows], values)
            columns.append(column if same else column.copy())
            if not same:
                columns[-1][rows] = values
        return Samples(*columns)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Sample]:
        for part in chunks(len(self), _ROWS_AT_ONCE):
            columns = [one[part].tolist() for one in self._columns]
            ids, paths, hashes, *others = columns
            yield from map(Sample, ids, paths, map(bytes.decode, hashes), *others)

    @overload
    def __getitem__(self, rows: int | np.integer) -> Sample: ...
    @overload
    def __getitem__(self, rows: slice | np.ndarray) -> "Samples": ...
    def __getitem__(self, rows: Any) -> "Sample | Samples":
        if isinstance(rows, int | np.integer):
            image, path, digest, *others = (column.item(int(rows)) for column in self._columns)
            return Sample(image, path, digest.decode(), *others)
        return Samples(*(column[rows] for column in self._columns))

    @property
    def _columns(self) -> list[np.ndarray]:
        return [getattr(self, one.name) for one in fields(self)]


def list_samples(project: Project) -> Samples:
    """Every image that is in the project and on disk, by rising id."""
    with project.reading() as connection:
        return Samples.of(connection.execute(f"{_USABLE} ORDER BY id"))


def refreshed_samples(project: Project, earlier: Samples, revision: int) -> Samples:
    """As `list_samples`, from its answer at a revision of `images`. An edit reads only its rows."""
    ids = project.history.images_changed_since(revision)
    if ids is None:
        return list_samples(project)
    with project.reading() as connection:
        query = f"{_USABLE} AND id {IN_IDS} ORDER BY id"
        changed = Samples.of(connection.execute(query, (id_list(ids),)))
    same_images = np.array_equal(earlier.ids[earlier.rows_of(sorted(ids))], changed.ids)
    return earlier.updated(changed) if same_images else list_samples(project)


def count_pictures(project: Project) -> int:
    """Identical images count once."""
    with project.reading() as connection:
        return connection.execute(f"SELECT count(DISTINCT hash) FROM ({_USABLE})").fetchone()[0]


def first_paths(project: Project, most: int) -> list[str]:
    with project.reading() as connection:
        return [row[1] for row in connection.execute(f"{_USABLE} LIMIT ?", (most,))]


def sides(project: Project) -> list[tuple[int, str, bool]]:
    """The id and hash of every image, on disk or not, and whether it is held out."""
    with project.reading() as connection:
        query = "SELECT id, hash, held_out FROM images WHERE NOT removed"
        return connection.execute(query).fetchall()


def landmark_texts(project: Project) -> list[str]:
    """The texts that have no image, less any that is also the caption of a held-out one."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT DISTINCT text FROM lone_texts"
            f" WHERE text NOT IN (SELECT text FROM images WHERE held_out AND removed != {REMOVED})"
            " ORDER BY text"
        )
        return [text for (text,) in rows]


def usable_pairs(samples: Samples, everything: bool) -> np.ndarray:
    """Which images have a text that may be learned from."""
    return samples.has_text & (everything | ~samples.held_out)


def training_images(samples: Samples, everything: bool) -> Samples:
    """Ordered by content, so that the order of import does not change the result.

    Where there are too many, those with text have the first claim.
    """
    pairs = usable_pairs(samples, everything)
    rows = samples.first_by_content(pairs, MOST_IMAGES)
    if room := MOST_IMAGES - len(rows):
        rows = np.r_[
            rows, samples.first_by_content((everything | ~samples.held_out) & ~pairs, room)
        ]
    chosen = samples[rows[np.argsort(samples.hashes[rows], kind="stable")]]
    if (chosen.hashes[1:] != chosen.hashes[:-1]).all():
        return chosen
    return chosen[np.lexsort((chosen.texts, chosen.hashes))]


def training_digest(project: Project, images: Samples) -> str:
    """Changes exactly when training again would be given something else."""
    digest = hashlib.sha256(setting(project, "language").encode())
    for content, text in zip(images.hashes.tolist(), images.texts.tolist(), strict=True):
        digest.update(b"\0" + content + text.encode())
    for text in landmark_texts(project):
        digest.update(f"\0{text}".encode())
    return digest.hexdigest()[:32]


def pictures_digest(images: Samples) -> str:
    """The same, for a run that was asked to leave the texts aside."""
    return hashlib.sha256(images.hashes.tobytes()).hexdigest()[:32]


def training_labels(
    project: Project, group: int, samples: Samples, everything: bool
) -> dict[Sample, tuple[int, ...]]:
    """The training images that a person has labelled in this group, ordered by content."""
    categories = known_categories(project, group)
    usable = np.isin(samples.ids, list(categories)) & (everything | ~samples.held_out)
    examples = samples[samples.first_by_content(usable, MOST_IMAGES)]
    return {one: tuple(sorted(categories[one.id])) for one in examples}


def labels_digest(project: Project, group: int, samples: Samples, everything: bool) -> str:
    labels = training_labels(project, group, samples, everything)
    described = "".join(f"{sample.hash}{categories}" for sample, categories in labels.items())
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def families_of(project: Project, hashes: set[str], ids: set[int]) -> set[int]:
    """The families, removed images included, that have these pictures, near-copies or ids."""
    hashes = hashes.union(other for _, other in near_copies_of(project, hashes))
    with project.reading() as connection:
        rows = connection.execute(
            f"SELECT family FROM images WHERE hash {IN_IDS} OR id {IN_IDS}",
            (json.dumps(sorted(hashes)), id_list(ids)),
        )
        return {family for (family,) in rows}

"""Images as columns of arrays, of which a million fit in memory and are quick to choose from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, overload

import numpy as np

from dtgui.parallel import in_batches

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
        for batch in in_batches(samples, _ROWS_AT_ONCE):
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
        for start in range(0, len(self), _ROWS_AT_ONCE):
            columns = [one[start : start + _ROWS_AT_ONCE].tolist() for one in self._columns]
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

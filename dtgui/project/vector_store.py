"""Vectors on disk, keyed by image content.

A store is a folder of shards that never change once written. So an interrupted extraction keeps
its work, several processes can share a store, and none of it has to fit in memory.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent

SHARD_ROWS = 1024
_SUFFIX = ".vectors"


class CacheLost(DtguiError):
    """The cache was deleted while it was being read. Starting again rebuilds it."""


@dataclass(frozen=True, slots=True)
class _Shard:
    path: Path
    first: int  # the slot of its first row
    squared_norms: np.ndarray
    offset: int  # of the rows in the file, after the keys and the norms


class VectorStore:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self.folder = folder
        self.dimensions = dimensions
        self._shards: list[_Shard] = []
        self._slots: dict[str, int] = {}
        self.size = 0
        for path in sorted(folder.glob(f"*{_SUFFIX}")):
            with suppress(OSError, ValueError, EOFError):  # a damaged shard is computed again
                self._admit(path)

    def __contains__(self, key: str) -> bool:
        return key in self._slots

    @property
    def shard_count(self) -> int:
        return len(self._shards)

    def intact(self) -> bool:
        return all(shard.path.exists() for shard in self._shards)

    def slots(self, keys: Sequence[str]) -> np.ndarray:
        """Where each key's row is among `blocks`, or −1."""
        return np.fromiter((self._slots.get(key, -1) for key in keys), np.int64, len(keys))

    def add(self, keys: Sequence[str], rows: np.ndarray) -> None:
        rows = np.ascontiguousarray(rows, "<f4")
        path = self.folder / f"{self.size:09}-{uuid.uuid4().hex[:8]}{_SUFFIX}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DtguiError(f"Cannot write {self.folder}: {error.strerror}.") from error
        with replacing(path) as stream:
            np.save(stream, np.array(keys, "S"))
            np.save(stream, np.einsum("ij,ij->i", rows, rows))
            stream.write(bytes(-stream.tell() % 64))
            stream.write(rows.data)
        self._admit(path)

    def squared_norms(self) -> np.ndarray:
        return np.concatenate([np.empty(0, "f4"), *(one.squared_norms for one in self._shards)])

    def blocks(self) -> Iterator[np.ndarray]:
        """Every row, a shard at a time. Each is mapped only for as long as it is held."""
        return map(self._rows, self._shards)

    def take(self, slots: np.ndarray, progress: Progress = silent) -> np.ndarray:
        rows = np.empty((len(slots), self.dimensions), np.float32)
        owners = np.searchsorted([shard.first for shard in self._shards], slots, "right") - 1
        for owner in np.unique(owners):
            progress(Step("Loading features", int(owner), len(self._shards)))
            shard, wanted = self._shards[owner], owners == owner
            rows[wanted] = self._rows(shard)[slots[wanted] - shard.first]
        return rows

    def _rows(self, shard: _Shard) -> np.ndarray:
        shape = (len(shard.squared_norms), self.dimensions)
        try:
            return np.asarray(np.memmap(shard.path, "<f4", "r", shard.offset, shape))
        except FileNotFoundError as error:
            raise CacheLost("The project's cache was deleted while in use. Try again.") from error

    def _admit(self, path: Path) -> None:
        with path.open("rb") as stream:
            keys, norms = np.lib.format.read_array(stream), np.lib.format.read_array(stream)
            offset = stream.tell() + -stream.tell() % 64
        if path.stat().st_size != offset + 4 * len(keys) * self.dimensions:
            raise ValueError("the shard is incomplete")
        self._slots.update((key.decode(), self.size + row) for row, key in enumerate(keys.tolist()))
        self._shards.append(_Shard(path, self.size, norms, offset))
        self.size += len(keys)

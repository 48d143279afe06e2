"""Vectors on disk, keyed by image content.

A store is a folder of shards that never change once written. So an interrupted extraction keeps
its work, several processes can share a store, and none of it has to fit in memory.
"""

import os
import threading
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError

import numpy as np

from dtgui.errors import DtguiError
from dtgui.parallel import ordered_map, single_threaded_libraries
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.key_table import Keys, KeyTable, key_numbers
from dtgui.project.cache.shard import SUFFIX, Shard, read_shard, verify_shard, write_shard
from dtgui.project.project import Project
from dtgui.project.seal import file_stamp, read_seal, write_seal

SHARD_ROWS = 1024
HELD_BYTES = 220 * 10**6  # a searched store this small stays in memory: 100,000 learned vectors
# A larger store is sealed once it is checked, so that the next command need not read it twice.
ALWAYS_CHECKED_BYTES = 64 * 10**6


def open_store(project: Project, place: str, dimensions: int) -> "VectorStore":
    """The store at this place in the cache. A read-only project's is added to elsewhere."""
    kept = None if project.cache == project.own_cache else project.own_cache / place
    return VectorStore(project.cache / place, dimensions, kept)


class VectorStore:
    def __init__(self, folder: Path, dimensions: int, kept: Path | None = None) -> None:
        """`kept` is a folder with more shards, which is only read."""
        self.folder = folder
        self.dimensions = dimensions
        self._shards: list[Shard] = []
        self.places = [place for place in (kept, folder) if place]
        self._table: KeyTable | None = None  # made when it is needed, not at each addition
        self.size = 0
        self._changing = threading.Lock()
        self.release()
        for place in self.places:
            for path in _sound_shards(place, dimensions, writable=place == folder):
                with suppress(OSError, ValueError, EOFError):
                    self._admit(path)

    def __contains__(self, key: str) -> bool:
        """For many keys, `slots` is far quicker."""
        return bool(self.slots([key])[0] >= 0)

    def intact(self) -> bool:
        names = set()
        for place in self.places:
            with suppress(OSError):
                names.update(os.listdir(place))  # noqa: PTH208  (a search waits for this)
        return all(shard.path.name in names for shard in self._shards)

    def slots(self, keys: Keys) -> np.ndarray:
        """Each key's row in the store, or −1."""
        with self._changing:
            table = self._table = self._table or KeyTable(self.numbers())
        return table.positions(key_numbers(keys))

    def lacking(self, keys: np.ndarray) -> np.ndarray:
        """The positions of the keys that are not in the store. A repeated key comes once."""
        absent = np.flatnonzero(self.slots(keys) < 0)
        return absent[np.sort(np.unique(key_numbers(keys[absent]), return_index=True)[1])]

    def numbers(self) -> np.ndarray:
        """The `key_numbers` of the rows."""
        return np.concatenate([np.empty(0, "u8"), *(one.keys for one in self._shards)])

    def add(self, keys: Keys, rows: np.ndarray) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DtguiError(f"Cannot write {self.folder}: {error.strerror}.") from error
        self._admit(write_shard(self.folder, self.size, keys, rows))

    def squared_norms(self) -> np.ndarray:
        return np.concatenate([np.empty(0, "f4"), *(one.squared_norms for one in self._shards)])

    def take(self, slots: np.ndarray, progress: Progress = silent) -> np.ndarray:
        held = self._held
        if slots.min(initial=0) < 0:
            raise DtguiError("An image has no features, as its file could not be read.")
        if len(slots) <= SHARD_ROWS and slots.max(initial=0) < len(held):
            return held[slots]
        rows = np.empty((len(slots), self.dimensions), np.float32)
        order = np.argsort(slots)
        rising, shards = slots[order], self._shards[:]
        starts = np.searchsorted(rising, [*(one.first for one in shards), self.size]).tolist()
        for done, (shard, (start, end)) in enumerate(zip(shards, pairwise(starts), strict=True)):
            if start < end:
                progress(Step("Loading features", done, len(shards)))
                if shard.end <= len(held):
                    rows[order[start:end]] = held[rising[start:end]]
                else:
                    shard.read(rising[start:end], rows, order[start:end])
        return rows

    def rows_for(self, keys: Keys, progress: Progress = silent) -> np.ndarray:
        return self.take(self.slots(keys), progress)

    def products(self, query: np.ndarray) -> np.ndarray:
        """Of every row with one vector, or a row of them for each of several, in one reading.

        A small store then stays in memory until `release`.
        """
        if 4 * self.dimensions * self.size <= HELD_BYTES:
            return _products(self._hold(), query)
        self.release()
        parts = ordered_map(lambda shard: _products(shard.rows(), query), self._shards)
        with single_threaded_libraries:
            return np.concatenate(list(parts), axis=-1)

    def products_at(self, slots: np.ndarray, query: np.ndarray) -> np.ndarray:
        """As `products`, reading only these rows."""
        order = np.argsort(slots)
        products = np.empty((*query.shape[:-1], len(slots)), np.float32)
        for part in np.split(order, range(SHARD_ROWS, len(order), SHARD_ROWS)):
            products[..., part] = _products(self.take(slots[part]), query)
        return products

    def release(self) -> None:
        with self._changing:
            self._room = self._held = np.empty((0, self.dimensions), np.float32)

    def _hold(self) -> np.ndarray:
        with self._changing:
            most = HELD_BYTES // (4 * self.dimensions)
            due = [one for one in self._shards if len(self._held) < one.end <= most]
            if due and due[-1].end > len(self._room):
                # With room to spare, so that added rows do not copy the others.
                room = np.empty((min(2 * due[-1].end, most), self.dimensions), np.float32)
                room[: len(self._held)] = self._held
                self._room = room
            for shard in due:
                self._room[shard.first : shard.end] = shard.rows()
                self._held = self._room[: shard.end]
            return self._held

    def _admit(self, path: Path) -> None:
        with self._changing:
            shard = read_shard(path, self.size, self.dimensions)
            self._shards.append(shard)
            self._table = None
            self.size = shard.end


def _products(rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    # For a few queries, this is quicker than a product of matrices.
    return rows @ query if query.ndim == 1 else np.stack([rows @ one for one in query])


def _sound_shards(folder: Path, dimensions: int, writable: bool) -> list[Path]:
    """A damaged one is deleted, and its vectors are then worked out again."""
    stamps, size = {}, 0
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        with suppress(OSError):
            stamps[path] = f"{path.name} {file_stamp(path)}"
            size += path.stat().st_size
    large, seal = size > ALWAYS_CHECKED_BYTES, folder / "shards.seal"
    sealed = set(read_seal(seal).splitlines()) if large else set()
    due = [path for path, stamp in stamps.items() if stamp not in sealed]
    for path in due:
        try:
            verify_shard(path, dimensions)
        except OSError:
            del stamps[path]
        except (ValueError, EOFError, SyntaxError, TokenError):  # the last two from NumPy's header
            del stamps[path]
            if writable:
                with suppress(OSError):
                    path.unlink()
    if large and due and writable:
        write_seal(seal, "\n".join(stamps.values()))
    return list(stamps)

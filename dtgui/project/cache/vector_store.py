"""Vectors on disk, keyed by image content.

A store is a folder of shards that never change once written. So an interrupted extraction keeps
its work, several processes can share a store, and none of it has to fit in memory.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, repeat
from pathlib import Path
from tokenize import TokenError

import numpy as np

from dtgui.errors import DtguiError
from dtgui.parallel import ordered_map, single_threaded_libraries
from dtgui.progress import Progress, Step, silent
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
        self._slots: dict[str, int] = {}
        self.size = 0
        self._changing = threading.Lock()
        self.release()
        for place in filter(None, (kept, folder)):
            for path in _sound_shards(place, dimensions, writable=place == folder):
                with suppress(OSError, ValueError, EOFError):
                    self._admit(path)

    def __contains__(self, key: str) -> bool:
        return key in self._slots

    def intact(self) -> bool:
        return all(shard.path.exists() for shard in self._shards)

    def slots(self, keys: Sequence[str]) -> np.ndarray:
        """Each key's row in the store, or −1."""
        return np.fromiter(map(self._slots.get, keys, repeat(-1)), np.int64, len(keys))

    def add(self, keys: Sequence[str], rows: np.ndarray) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DtguiError(f"Cannot write {self.folder}: {error.strerror}.") from error
        self._admit(write_shard(self.folder, self.size, keys, rows))

    def squared_norms(self) -> np.ndarray:
        return np.concatenate([np.empty(0, "f4"), *(one.squared_norms for one in self._shards)])

    def take(self, slots: np.ndarray, progress: Progress = silent) -> np.ndarray:
        held = self._held
        if len(slots) <= SHARD_ROWS and slots.max(initial=0) < len(held):
            return held[slots]
        rows = np.empty((len(slots), self.dimensions), np.float32)
        owners = np.searchsorted([shard.first for shard in self._shards], slots, "right") - 1
        for owner in np.flatnonzero(np.bincount(owners)).tolist():
            progress(Step("Loading features", owner, len(self._shards)))
            shard, wanted = self._shards[owner], owners == owner
            rows[wanted] = self._rows(shard, held)[slots[wanted] - shard.first]
        return rows

    def products(self, query: np.ndarray) -> np.ndarray:
        """Of every row with one vector. A small store then stays in memory until `release`."""
        if 4 * self.dimensions * self.size <= HELD_BYTES:
            return self._hold() @ query
        self.release()
        parts = ordered_map(lambda shard: np.vecdot(shard.rows(), query), self._shards)
        with single_threaded_libraries:
            return np.concatenate(list(parts))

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

    @staticmethod
    def _rows(shard: Shard, held: np.ndarray) -> np.ndarray:
        return held[shard.first : shard.end] if shard.end <= len(held) else shard.rows()

    def _admit(self, path: Path) -> None:
        with self._changing:
            shard, keys = read_shard(path, self.size, self.dimensions)
            self._shards.append(shard)
            self._slots.update(zip(keys, count(self.size)))
            self.size = shard.end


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

"""Vectors on disk, keyed by image content.

A store is a folder of shards that never change once written. So an interrupted extraction keeps
its work, several processes can share a store, and none of it has to fit in memory.
"""

import io
import mmap
import os
import threading
import uuid
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tokenize import TokenError

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.parallel import ordered_map, single_threaded_libraries
from dtgui.progress import Progress, Step, silent
from dtgui.project.database import file_stamp, read_seal, write_seal
from dtgui.project.project import Project
from dtgui.scoring.neighbours import squared_norms

SHARD_ROWS = 1024
HELD_BYTES = 220 * 10**6  # a searched store this small stays in memory: 100,000 learned vectors
# A larger store is sealed once it is checked, so that the next command need not read it twice.
ALWAYS_CHECKED_BYTES = 64 * 10**6

SUFFIX = ".vectors"
_ALIGNMENT = 64
_FEW_ROWS = 128  # are read one by one, which is quicker than mapping the file

Keys = Sequence[str] | np.ndarray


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


# One file of a vector store: keys, squared norms, and then the rows.


class CacheLost(DtguiError):
    """The cache was deleted while it was being read. Starting again rebuilds it."""


@dataclass(frozen=True, slots=True)
class Shard:
    path: Path
    first: int  # the slot of its first row
    keys: np.ndarray  # as `key_numbers` gives them
    squared_norms: np.ndarray
    offset: int  # of the rows in the file
    dimensions: int

    @property
    def end(self) -> int:
        return self.first + len(self.squared_norms)

    def rows(self) -> np.ndarray:
        """Mapped only for as long as they are held."""
        with self._opened() as stream:
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(mapped, "<f4", offset=self.offset).reshape(-1, self.dimensions)

    def read(self, slots: np.ndarray, into: np.ndarray, places: np.ndarray) -> None:
        """Copy the rows at these slots of the store to these places of an array."""
        if len(slots) > _FEW_ROWS:
            into[places] = self.rows()[slots - self.first]
            return
        with self._opened() as stream:
            for slot, place in zip(slots.tolist(), places.tolist(), strict=True):
                stream.seek(self.offset + 4 * self.dimensions * (slot - self.first))
                stream.readinto(into[place])

    def _opened(self) -> io.FileIO:
        try:
            return io.FileIO(self.path)
        except FileNotFoundError as error:
            raise CacheLost("The project's cache was deleted while in use. Try again.") from error


def write_shard(folder: Path, first: int, keys: Keys, rows: np.ndarray) -> Path:
    """Its name holds its place in the store, and its checksum."""
    rows, head = np.ascontiguousarray(rows, "<f4"), io.BytesIO()
    np.save(head, np.array(keys, "S"))
    np.save(head, squared_norms(rows))
    head.write(bytes(-head.tell() % _ALIGNMENT))
    checksum = zlib.crc32(rows.data, zlib.crc32(head.getvalue()))
    path = folder / f"{first:09}-{uuid.uuid4().hex[:8]}-{checksum:08x}{SUFFIX}"
    with replacing(path) as stream:
        stream.write(head.getvalue())
        stream.write(rows.data)
    return path


def verify_shard(path: Path, dimensions: int) -> None:
    """Raises ValueError if it is damaged."""
    parts = path.stem.split("-")
    if len(parts) == 3:
        sound = f"{zlib.crc32(path.read_bytes()):08x}" == parts[2]
    else:  # format 1 had no checksum, and extracting again can take hours
        shard = read_shard(path, 0, dimensions)
        with np.errstate(all="ignore"):
            sound = np.allclose(squared_norms(shard.rows()), shard.squared_norms, 1e-5, 0)
    if not sound:
        raise ValueError("the shard is damaged")


def read_shard(path: Path, first: int, dimensions: int) -> Shard:
    with path.open("rb") as stream:
        keys, norms = np.lib.format.read_array(stream), np.lib.format.read_array(stream)
        offset = stream.tell() + -stream.tell() % _ALIGNMENT
    if path.stat().st_size != offset + 4 * len(keys) * dimensions:
        raise ValueError("the shard is incomplete")
    return Shard(path, first, key_numbers(keys), norms, offset, dimensions)


# Finding keys among a million others, in 16 bytes each where a dict takes 150.


def key_numbers(keys: Keys) -> np.ndarray:
    """A 64-bit hash of each key's first 32 letters, which is the whole of a content hash."""
    numbers = np.zeros(len(keys), np.uint64)
    for word in np.ascontiguousarray(keys, "S32").view("<u8").reshape(-1, 4).T:
        numbers ^= word
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            numbers *= np.uint64(factor)
            numbers ^= numbers >> np.uint64(31)
    return numbers


class KeyTable:
    def __init__(self, numbers: np.ndarray) -> None:
        self._order = np.argsort(numbers, kind="stable")
        self._sorted = numbers[self._order]

    def positions(self, numbers: np.ndarray) -> np.ndarray:
        """Where each was last listed, or −1."""
        found = np.full(len(numbers), -1)
        if len(self._order):
            rising = np.argsort(numbers)  # searching in order is several times faster
            at = np.searchsorted(self._sorted, numbers[rising], "right") - 1
            found[rising] = np.where(self._sorted[at] == numbers[rising], self._order[at], -1)
        return found

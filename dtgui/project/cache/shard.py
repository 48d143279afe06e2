"""One file of a vector store: keys, squared norms, and then the rows."""

import io
import mmap
import uuid
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.project.cache.key_table import Keys, key_numbers

SUFFIX = ".vectors"
_ALIGNMENT = 64
_FEW_ROWS = 128  # are read one by one, which is quicker than mapping the file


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
    np.save(head, _squared_norms(rows))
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
            sound = np.allclose(_squared_norms(shard.rows()), shard.squared_norms, 1e-5, 0)
    if not sound:
        raise ValueError("the shard is damaged")


def read_shard(path: Path, first: int, dimensions: int) -> Shard:
    with path.open("rb") as stream:
        keys, norms = np.lib.format.read_array(stream), np.lib.format.read_array(stream)
        offset = stream.tell() + -stream.tell() % _ALIGNMENT
    if path.stat().st_size != offset + 4 * len(keys) * dimensions:
        raise ValueError("the shard is incomplete")
    return Shard(path, first, key_numbers(keys), norms, offset, dimensions)


def _squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)

"""One file of a vector store: keys, squared norms, and then the rows."""

import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError

_ALIGNMENT = 64


class CacheLost(DtguiError):
    """The cache was deleted while it was being read. Starting again rebuilds it."""


@dataclass(frozen=True, slots=True)
class Shard:
    path: Path
    first: int  # the slot of its first row
    squared_norms: np.ndarray
    offset: int  # of the rows in the file

    @property
    def end(self) -> int:
        return self.first + len(self.squared_norms)

    def rows(self) -> np.ndarray:
        """Mapped only for as long as they are held."""
        try:
            with self.path.open("rb", buffering=0) as stream:
                mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        except FileNotFoundError as error:
            raise CacheLost("The project's cache was deleted while in use. Try again.") from error
        return np.frombuffer(mapped, "<f4", offset=self.offset).reshape(len(self.squared_norms), -1)


def write_shard(path: Path, keys: Sequence[str], rows: np.ndarray) -> None:
    rows = np.ascontiguousarray(rows, "<f4")
    with replacing(path) as stream:
        np.save(stream, np.array(keys, "S"))
        np.save(stream, np.einsum("ij,ij->i", rows, rows))
        stream.write(bytes(-stream.tell() % _ALIGNMENT))
        stream.write(rows.data)


def read_shard(path: Path, first: int, dimensions: int) -> tuple[Shard, list[str]]:
    with path.open("rb") as stream:
        keys, norms = np.lib.format.read_array(stream), np.lib.format.read_array(stream)
        offset = stream.tell() + -stream.tell() % _ALIGNMENT
    if path.stat().st_size != offset + 4 * len(keys) * dimensions:
        raise ValueError("the shard is incomplete")
    return Shard(path, first, norms, offset), list(map(bytes.decode, keys.tolist()))

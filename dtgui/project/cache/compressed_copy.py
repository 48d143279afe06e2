"""A faiss index that is kept beside a vector store, and follows it as it grows."""

import threading
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tokenize import TokenError
from typing import Any

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import KeyTable, VectorStore

_ROWS_AT_ONCE = 8192
_DAMAGE = (OSError, ValueError, KeyError, EOFError, SyntaxError, TokenError, RuntimeError)
_STAGE = "Indexing the images"


class CompressedCopy(ABC):
    """Safe to use from several threads. It is loaded or built when it is first asked."""

    def __init__(self, store: VectorStore, file_name: str) -> None:
        self.store, self._file_name = store, file_name
        self._turn = threading.Lock()
        self._index: Any = None
        self._keys = np.empty(0, np.uint64)  # of its entries, as the store numbers them
        self._slots = np.empty(0, int)  # of its entries in the store, or −1
        self._covered = self._saved = 0

    @abstractmethod
    def _trained(self, progress: Progress) -> Any:
        """An empty index that suits the store's rows."""

    def _outgrown(self, index: Any) -> bool:
        return False

    @contextmanager
    def _using(self, progress: Progress) -> Iterator[Any]:
        with self._turn:
            self._bring_up_to_date(progress)
            yield self._index

    def _slots_of(self, entries: np.ndarray) -> np.ndarray:
        slots = self._slots[entries[entries >= 0]]
        return slots[slots >= 0]

    def _training_rows(self, count: int, progress: Progress) -> np.ndarray:
        size = self.store.size
        slots = np.random.default_rng(0).choice(size, min(size, count), False)
        rows = self.store.take(slots, progress)
        progress(Step(_STAGE))
        return rows

    def _bring_up_to_date(self, progress: Progress) -> None:
        if self._covered == self.store.size:
            return
        if self._index is None:
            progress(Step("Loading the index"))
            self._load()
        keys = self.store.numbers()
        if self._index is None or self._outgrown(self._index):
            self._index, self._keys, self._saved = self._trained(progress), keys[:0], 0
        due = np.flatnonzero(KeyTable(self._keys).positions(keys) < 0)
        try:
            for start in range(0, len(due), _ROWS_AT_ONCE):
                progress(Step(_STAGE, start, len(due)))
                part = due[start : start + _ROWS_AT_ONCE]
                self._index.add(self.store.take(part))
                self._keys = np.r_[self._keys, keys[part]]
        finally:
            if len(self._keys) > 1.01 * self._saved:  # fewer are quicker to add again
                self._save()
        self._slots, self._covered = KeyTable(keys).positions(self._keys), len(keys)

    def _load(self) -> None:
        """The archive's checksums show damage, and a damaged index is built again."""
        for place in reversed(self.store.places):
            with (
                suppress(*_DAMAGE, zipfile.BadZipFile),
                (place / self._file_name).open("rb") as stream,
                np.load(stream) as arrays,
            ):
                index, keys = faiss().deserialize_index(arrays["index"]), arrays["keys"]
                self._index, self._keys, self._saved = index, keys, len(keys)
                return

    def _save(self) -> None:
        path = self.store.folder / self._file_name
        with suppress(DtguiError, OSError), replacing(path) as stream:  # it is only a cache
            np.savez(stream, index=faiss().serialize_index(self._index), keys=self._keys)
        self._saved = len(self._keys)


def faiss() -> Any:
    """Only large collections need it, and it brings a thread library of its own."""
    import faiss as library

    return library

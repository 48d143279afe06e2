"""A compressed copy of a vector store, which proposes a query's nearest rows without reading all.

It is faiss's inverted file: the rows are grouped into cells, and only the nearest cells are
searched. What it proposes is then measured exactly, from the store.
"""

import threading
import zipfile
from contextlib import suppress
from tokenize import TokenError
from typing import Any

import numpy as np

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.cache.key_table import KeyTable
from dtgui.project.cache.vector_store import VectorStore

FILE_NAME = "approximate-1.npz"
_CELL_ROWS, _TRAINING_ROWS = 500, 25  # for each cell
_AXES = 256  # that are kept of a row, at half a byte for two
_ROWS_AT_ONCE = 8192
_MOST_GROWTH = 4  # beyond which the cells are drawn again
_DAMAGE = (OSError, ValueError, KeyError, EOFError, SyntaxError, TokenError, RuntimeError)
_STAGE = "Indexing the images"


class ApproximateIndex:
    """Safe to use from several threads. It is loaded or built when it is first asked."""

    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._turn = threading.Lock()
        self._index: Any = None
        self._keys = np.empty(0, np.uint64)  # of its entries, as the store numbers them
        self._slots = np.empty(0, int)  # of its entries in the store, or −1
        self._covered = self._saved = 0

    def candidates(
        self, queries: np.ndarray, count: int, probes: int, progress: Progress
    ) -> np.ndarray:
        """The slots of the `count` rows that seem nearest to each query, in its `probes` cells."""
        with self._turn:
            self._bring_up_to_date(progress)
            _faiss().extract_index_ivf(self._index).nprobe = probes
            found = self._index.search(queries, count)[1]
            slots = self._slots[found[found >= 0]]
            return np.unique(slots[slots >= 0])

    def cells(self, queries: np.ndarray, progress: Progress) -> np.ndarray:
        """The cell that each query falls in."""
        with self._turn:
            self._bring_up_to_date(progress)
            reduced = self._index.chain.at(0).apply(queries)
            return _faiss().extract_index_ivf(self._index).quantizer.assign(reduced, 1)[:, 0]

    def _bring_up_to_date(self, progress: Progress) -> None:
        if self._covered == self._store.size:
            return
        if self._index is None:
            progress(Step("Loading the index"))
            self._load()
        keys = self._store.numbers()
        cells = 0 if self._index is None else _faiss().extract_index_ivf(self._index).nlist
        if len(keys) > _MOST_GROWTH * _CELL_ROWS * cells:
            self._index, self._keys, self._saved = self._trained(progress), keys[:0], 0
        due = np.flatnonzero(KeyTable(self._keys).positions(keys) < 0)
        try:
            for start in range(0, len(due), _ROWS_AT_ONCE):
                progress(Step(_STAGE, start, len(due)))
                part = due[start : start + _ROWS_AT_ONCE]
                self._index.add(self._store.take(part))
                self._keys = np.r_[self._keys, keys[part]]
        finally:
            if len(self._keys) > 1.01 * self._saved:  # fewer are quicker to add again
                self._save()
        self._slots, self._covered = KeyTable(keys).positions(self._keys), len(keys)

    def _trained(self, progress: Progress) -> Any:
        store, faiss = self._store, _faiss()
        cells, axes = store.size // _CELL_ROWS + 1, min(_AXES, store.dimensions)
        count = min(store.size, max(_TRAINING_ROWS * cells, 4096))
        rows = store.take(np.random.default_rng(0).choice(store.size, count, False), progress)
        progress(Step(_STAGE))
        codes = axes if axes % 2 else axes // 2
        index = faiss.index_factory(store.dimensions, f"PCAR{axes},IVF{cells},PQ{codes}x4fsr")
        faiss.extract_index_ivf(index).cp.min_points_per_centroid = 1  # or it prints advice
        index.train(rows)
        return index

    def _load(self) -> None:
        """The archive's checksums show damage, and a damaged index is built again."""
        for place in reversed(self._store.places):
            with (
                suppress(*_DAMAGE, zipfile.BadZipFile),
                (place / FILE_NAME).open("rb") as stream,
                np.load(stream) as arrays,
            ):
                index, keys = _faiss().deserialize_index(arrays["index"]), arrays["keys"]
                self._index, self._keys, self._saved = index, keys, len(keys)
                return

    def _save(self) -> None:
        path = self._store.folder / FILE_NAME
        with suppress(DtguiError, OSError), replacing(path) as stream:  # it is only a cache
            np.savez(stream, index=_faiss().serialize_index(self._index), keys=self._keys)
        self._saved = len(self._keys)


def _faiss() -> Any:
    """Only large collections need it, and it brings a thread library of its own."""
    import faiss

    return faiss

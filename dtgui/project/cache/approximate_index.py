"""One faiss index beside a run's vectors, which proposes candidates for pictures and for words.

An entry is an image's vector under the run, and then its vector in the first stage of a search by
words. Both are reduced and compressed, and the entries are grouped into cells. A search by picture
measures distances in the nearest cells, where the second part is too faint to count. A search by
words takes inner products, to which that scale makes no difference. It reads every cell, as the
images that fit a word such as a colour are spread over them all.
"""

import threading
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from tokenize import TokenError
from typing import Any, NamedTuple, Self

import numpy as np

from dtgui.atomic import replacing
from dtgui.batches import chunks
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step
from dtgui.project.cache.vector_store import KeyTable, VectorStore
from dtgui.scoring.first_stage import FirstStage

FILE_NAME = "approximate-2.npz"
_CELL_ROWS, _TRAINING_ROWS = 500, 25  # for each cell
_AXES, _WORD_AXES = 256, 512  # that are kept of the two parts, at half a byte for two
_FAINTNESS = 0.01  # the length of the second part, beside that of the first
_MOST_GROWTH = 4  # beyond which the cells are drawn again
_ROWS_AT_ONCE = 8192
_DAMAGE = (OSError, ValueError, KeyError, EOFError, SyntaxError, TokenError, RuntimeError)
_STEP = "Indexing the images"


class ApproximateIndex:
    """Safe to use from several threads. Ask `is_current`, and `extend` it if it is not."""

    def __init__(self, store: VectorStore) -> None:
        self.store = store
        self.first_stage: FirstStage | None = None  # the one that its entries were made with
        self._turn = threading.Lock()
        self._index: Any = None
        self._parts: list[_Reduction] = []
        self._keys = np.empty(0, np.uint64)  # of its entries, as the store numbers them
        self._slots = np.empty(0, int)  # of its entries in the store, or −1
        self._covered = self._saved = 0

    def is_current(self, progress: Progress) -> bool:
        """Whether it has every row of the store. It is loaded from disk at the first call."""
        with self._turn:
            if self._index is None:
                progress(Step("Loading the index"))
                self._load()
            return self._covered == self.store.size

    def extend(self, stage: FirstStage | None, features: VectorStore, progress: Progress) -> None:
        """Add the rows that it lacks. `stage` makes their second part from `features`."""
        with self._turn:
            keys = self.store.numbers()
            sources = KeyTable(features.numbers()).positions(keys)
            if self._index is None or len(keys) > _MOST_GROWTH * _CELL_ROWS * self._index.nlist:
                self._train(stage, features, sources, progress)
            due = np.flatnonzero((KeyTable(self._keys).positions(keys) < 0) & (sources >= 0))
            try:
                for part in chunks(len(due), _ROWS_AT_ONCE, _STEP, progress):
                    self._measure("METRIC_L2", 1)
                    self._index.add(self._entries(self._rows(due[part], features, sources)))
                    self._keys = np.r_[self._keys, keys[due[part]]]
            finally:
                if len(self._keys) > 1.01 * self._saved:  # fewer are quicker to add again
                    self._save()
            self._slots, self._covered = KeyTable(keys).positions(self._keys), len(keys)

    def nearest(self, vectors: np.ndarray, count: int, probes: int) -> np.ndarray:
        """The slots of the `count` rows that seem nearest to each vector, in its `probes` cells.

        Those of one vector come in order.
        """
        with self._turn:
            self._measure("METRIC_L2", probes)
            slots = self._search(self._entries([vectors]), count)
            return slots if len(vectors) == 1 else np.unique(slots)

    def highest(self, vector: np.ndarray, words: np.ndarray, count: int) -> np.ndarray:
        """The slots of the rows whose two parts have the highest products with these, in order."""
        with self._turn:
            self._measure("METRIC_INNER_PRODUCT", self._index.nlist)
            query = np.r_[self._parts[0].direction(vector), self._parts[1].direction(words)]
            return self._search(query[None], count)

    def cells(self, vectors: np.ndarray) -> np.ndarray:
        """The cell that each vector falls in."""
        with self._turn:
            self._measure("METRIC_L2", 1)
            return self._index.quantizer.assign(self._entries([vectors]), 1)[:, 0]

    def _measure(self, metric: str, probes: int) -> None:
        """The codes only describe the entries, so they serve either metric."""
        self._index.metric_type = self._index.quantizer.metric_type = getattr(faiss(), metric)
        self._index.nprobe = probes

    def _search(self, queries: np.ndarray, count: int) -> np.ndarray:
        entries = self._index.search(queries, count)[1]
        slots = self._slots[entries[entries >= 0]]
        return slots[slots >= 0]

    def _rows(
        self, slots: np.ndarray, features: VectorStore, sources: np.ndarray
    ) -> list[np.ndarray]:
        """The parts of these rows' entries, before they are reduced."""
        vectors = self.store.take(slots)
        if self.first_stage is None:
            return [vectors]
        return [vectors, self.first_stage.pictures.apply(features.take(sources[slots]))]

    def _entries(self, parts: list[np.ndarray]) -> np.ndarray:
        """A part that is not given is left at its mean."""
        reduced = np.hstack(
            [own.apply(rows) for own, rows in zip(self._parts, parts, strict=False)]
        )
        width = sum(own.axes.shape[1] for own in self._parts)
        return np.pad(reduced, ((0, 0), (0, width - reduced.shape[1])))

    def _train(
        self,
        stage: FirstStage | None,
        features: VectorStore,
        sources: np.ndarray,
        progress: Progress,
    ) -> None:
        self._index, self._keys, self._covered, self._saved = None, self._keys[:0], 0, 0
        self.first_stage, cells = stage, self.store.size // _CELL_ROWS + 1
        slots = np.random.default_rng(0).permutation(np.flatnonzero(sources >= 0))
        slots, entries = slots[: max(_TRAINING_ROWS * cells, 4096)], list[np.ndarray]()
        for part in chunks(len(slots), _ROWS_AT_ONCE):
            progress(Step(_STEP))
            rows = self._rows(slots[part], features, sources)
            if not entries:
                sizes = zip(rows, (_AXES, _WORD_AXES), (1, _FAINTNESS), strict=False)
                self._parts = [_Reduction.fit(*one) for one in sizes]
            entries.append(self._entries(rows))
        width = entries[0].shape[1]
        index = faiss().index_factory(width, f"IVF{cells},PQ{width // 2}x4fsr")
        index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1  # or it prints
        index.train(np.vstack(entries))
        self._index = index

    def _load(self) -> None:
        """The archive's checksums show damage, and a damaged index is built again."""
        for place in reversed(self.store.places):
            with (
                suppress(*_DAMAGE, zipfile.BadZipFile, DtguiError),
                (place / FILE_NAME).open("rb") as stream,
                np.load(stream) as arrays,
            ):
                stage, keys = FirstStage.restore(arrays), arrays["keys"]
                parts = [_Reduction.restore(arrays, at) for at in range(1 + (stage is not None))]
                self._index = faiss().deserialize_index(arrays["index"])
                self.first_stage, self._parts, self._keys = stage, parts, keys
                self._slots, self._saved = KeyTable(self.store.numbers()).positions(keys), len(keys)
                self._covered = int(np.count_nonzero(self._slots >= 0))
                return

    def _save(self) -> None:
        arrays: dict[str, Any] = {"index": faiss().serialize_index(self._index), "keys": self._keys}
        for at, part in enumerate(self._parts):
            arrays |= {f"{name}_{at}": array for name, array in part._asdict().items()}
        arrays |= self.first_stage.arrays() if self.first_stage else {}
        with suppress(DtguiError, OSError), replacing(self.store.folder / FILE_NAME) as stream:
            np.savez(stream, **arrays)  # it is only a cache
        self._saved = len(self._keys)


class _Reduction(NamedTuple):
    """Onto the principal axes, which are turned at random so that every code holds as much."""

    mean: np.ndarray
    axes: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, rows: np.ndarray, most: int, length: float) -> Self:
        """At most `most` axes, and an even number. The reduced rows have about this length."""
        mean = rows.mean(axis=0)
        variances, axes = np.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
        kept = min(most, len(mean))
        turn = np.linalg.qr(np.random.default_rng(0).standard_normal((kept + kept % 2,) * 2))[0]
        scale = length / np.sqrt(max(variances[-kept:].sum(), 1e-30))
        return cls(mean, (axes[:, -kept:] @ turn[:kept]).astype("f4"), np.array(scale, "f4"))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], at: int) -> Self:
        return cls(*(arrays[f"{name}_{at}"] for name in cls._fields))

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self.mean) @ self.axes * self.scale

    def direction(self, query: np.ndarray) -> np.ndarray:
        """Its products with reduced rows are the query's with the rows, less a constant."""
        return (query @ self.axes / self.scale).astype("f4")


def faiss() -> Any:
    """Only large collections need it, and it brings a thread library of its own."""
    import faiss as library

    return library

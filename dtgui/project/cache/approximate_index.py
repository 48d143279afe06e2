"""A compressed copy of a vector store, which proposes a query's nearest rows without reading all.

It is faiss's inverted file: the rows are grouped into cells, and only the nearest cells are
searched. What it proposes is then measured exactly, from the store.
"""

from typing import Any

import numpy as np

from dtgui.progress import Progress
from dtgui.project.cache.compressed_copy import CompressedCopy, faiss
from dtgui.project.cache.vector_store import VectorStore

FILE_NAME = "approximate-1.npz"
_CELL_ROWS, _TRAINING_ROWS = 500, 25  # for each cell
_AXES = 256  # that are kept of a row, at half a byte for two
_MOST_GROWTH = 4  # beyond which the cells are drawn again


class ApproximateIndex(CompressedCopy):
    def __init__(self, store: VectorStore) -> None:
        super().__init__(store, FILE_NAME)

    def candidates(
        self, queries: np.ndarray, count: int, probes: int, progress: Progress
    ) -> np.ndarray:
        """The slots of the `count` rows that seem nearest to each query, in its `probes` cells."""
        with self._using(progress) as index:
            faiss().extract_index_ivf(index).nprobe = probes
            return np.unique(self._slots_of(index.search(queries, count)[1]))

    def cells(self, queries: np.ndarray, progress: Progress) -> np.ndarray:
        """The cell that each query falls in."""
        with self._using(progress) as index:
            reduced = index.chain.at(0).apply(queries)
            return faiss().extract_index_ivf(index).quantizer.assign(reduced, 1)[:, 0]

    def _outgrown(self, index: Any) -> bool:
        return self.store.size > _MOST_GROWTH * _CELL_ROWS * faiss().extract_index_ivf(index).nlist

    def _trained(self, progress: Progress) -> Any:
        store = self.store
        cells, axes = store.size // _CELL_ROWS + 1, min(_AXES, store.dimensions)
        rows = self._training_rows(max(_TRAINING_ROWS * cells, 4096), progress)
        codes = axes if axes % 2 else axes // 2
        index = faiss().index_factory(store.dimensions, f"PCAR{axes},IVF{cells},PQ{codes}x4fsr")
        faiss().extract_index_ivf(index).cp.min_points_per_centroid = 1  # or it prints advice
        index.train(rows)
        return index

"""A compressed copy of a vector store, which proposes the rows with the highest products.

It has no cells, as the images that fit a word, such as a colour, are spread over them all.
"""

from functools import cached_property
from typing import Any

import numpy as np

from dtgui.progress import Progress
from dtgui.project.cache.compressed_copy import CompressedCopy, faiss
from dtgui.project.cache.vector_store import VectorStore

FILE_NAME = "products-1.npz"
_TRAINING_ROWS = 8192
_AXES_IN_CODE = 4  # which takes half a byte
_LONG, _MOST_LONG = 2, 2048  # times the median squared length


class ProductIndex(CompressedCopy):
    def __init__(self, store: VectorStore) -> None:
        super().__init__(store, FILE_NAME)

    def candidates(self, query: np.ndarray, count: int, progress: Progress) -> np.ndarray:
        """The slots of the `count` rows whose products seem highest, in that order."""
        with self._using(progress) as index:
            return self._slots_of(index.search(query[None], count)[1])

    @cached_property
    def long_rows(self) -> np.ndarray:
        """The slots of the rows that compression cuts short, such as a word model's centres."""
        norms = self.store.squared_norms()
        long = np.flatnonzero(norms > _LONG * np.median(norms))
        return long[np.argsort(norms[long])[-_MOST_LONG:]]

    def _trained(self, progress: Progress) -> Any:
        width = self.store.dimensions
        codes = -(-width // _AXES_IN_CODE)
        recipe = f"Pad{codes * _AXES_IN_CODE},PQ{codes}x4fs"
        index = faiss().index_factory(width, recipe, faiss().METRIC_INNER_PRODUCT)
        index.train(self._training_rows(_TRAINING_ROWS, progress))
        return index

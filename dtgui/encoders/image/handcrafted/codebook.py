"""Learning visual words from images' local descriptors."""

from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from dtgui.encoders.image.handcrafted.visual_words import VisualWords, as_points
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.parallel import ordered_map, single_threaded_libraries
from dtgui.progress import Progress, Step

_SAMPLED_IMAGES = 400
_SAMPLED_DESCRIPTORS = 48_000
_ROUNDS = 15
_BLOCK_ROWS = 2_000


class CodebookLearner:
    """The steps of learning an extractor's codebooks, reported as one stage."""

    def __init__(
        self,
        images: Sequence[ImageSource],
        codebooks: int,
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        self._images, self._rng, self._progress = images, rng, progress
        self._wanted = min(len(images), _SAMPLED_IMAGES)
        self._done, self._total = 0, self._wanted + codebooks * _ROUNDS

    def sample(self, describe: Callable[[ImageSource], Sequence[np.ndarray]]) -> list[np.ndarray]:
        """Random rows of each kind of descriptor that `describe` gives, from random images."""

        def attempt(index: int) -> Sequence[np.ndarray] | None:
            try:
                return describe(self._images[index])
            except ImageError:
                return None

        self._advance(0)
        found: list[list[np.ndarray]] = []
        order = self._rng.permutation(len(self._images)).tolist()
        with single_threaded_libraries, closing(ordered_map(attempt, order)) as results:
            for kinds in results:
                if kinds is not None:
                    found.append([self._share_of(rows) for rows in kinds])
                self._advance(kinds is not None)
                if len(found) == self._wanted:
                    break
        if not found:
            raise DtguiError("There is no readable image to learn the image features from.")
        self._advance(self._wanted - len(found))
        return [np.concatenate(kind) for kind in zip(*found, strict=True)]

    def k_means(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Lloyd's algorithm. Unlike scikit-learn's, it can be cancelled and takes too few rows."""
        centres = self._first_centres(rows, count)
        columns = np.ascontiguousarray(rows.T)
        blocks = np.array_split(as_points(rows), len(rows) // _BLOCK_ROWS + 1)
        for _ in range(_ROUNDS):
            owner = np.concatenate(list(map(VisualWords(centres).nearest, blocks)))
            sizes = np.bincount(owner, minlength=count)
            sums = np.column_stack([np.bincount(owner, column, count) for column in columns])
            used = sizes > 0
            centres[used] = sums[used] / sizes[used, None]
            self._advance(1)
        return centres

    def _first_centres(self, rows: np.ndarray, count: int) -> np.ndarray:
        # Flat areas repeat one descriptor, and equal centres would stay equal.
        drawn = rows[self._rng.permutation(len(rows))[: 8 * count]]
        distinct = self._rng.permutation(np.unique(drawn, axis=0))[:count]
        spare = self._rng.normal(0, 0.05, (count - len(distinct), rows.shape[1]))
        return np.concatenate([distinct, spare], dtype=np.float32)

    def _share_of(self, rows: np.ndarray) -> np.ndarray:
        return rows[self._rng.permutation(len(rows))[: _SAMPLED_DESCRIPTORS // self._wanted]]

    def _advance(self, units: int) -> None:
        self._done += units
        self._progress(Step("Learning codebooks", self._done, self._total))


def principal_axes(rows: np.ndarray, count: int) -> np.ndarray:
    """The directions of most variance, as columns."""
    centred = rows - rows.mean(axis=0)
    axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1]
    return np.ascontiguousarray(axes[:, ::-1][:, :count], np.float32)

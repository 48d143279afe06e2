"""An index's images as a classifier sees them: by their features and their learned vectors."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from dtgui.learners.transform_graph import OPS
from dtgui.progress import Progress, Step
from dtgui.scoring.labelling.clues import JointSpace
from dtgui.scoring.word_model import WordModel
from dtgui.workflow.index.vector_index import VectorIndex
from dtgui.workflow.search.text_explainer import features_of

STAGE = "Learning the categories"
_SAMPLE = 2048  # images that fix the space, and training images that stand in for one another


class ImageViews:
    """`progress` may be replaced, as this outlives the task that made it."""

    def __init__(self, index: VectorIndex, progress: Progress) -> None:
        self.index, self.progress = index, progress
        # Whatever takes a sample takes the first of these, so that it changes little with time.
        self.order = np.random.default_rng(0).permutation(len(index.ids))

    @cached_property
    def has_text(self) -> np.ndarray:
        return self.index.samples.has_text

    def tick(self) -> None:
        self.progress(Step(STAGE))

    def first_of(self, wanted: np.ndarray, most: int) -> np.ndarray:
        """A random sample of the rows where `wanted` is true, in rising order."""
        return np.sort(self.order[wanted[self.order]][:most])

    def features(self, rows: np.ndarray) -> np.ndarray:
        index = self.index
        if index.run.learned:
            samples = index.samples[rows]
            store = features_of(index, samples, self.progress)
            features = store.rows_for(samples.hashes)
        else:
            features = index.vectors(rows)
        return OPS["sqrt"](features) if index.metric.extractor.histograms else features

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self._space.points(self._views(rows))

    def unseen_points(self, rows: np.ndarray) -> np.ndarray:
        """`points`, with those of the run's training images estimated by `as_unseen`."""
        views = self._views(rows)
        if (seen := self.trained_on(rows)).any():
            views[1][seen] = self.as_unseen(rows[seen], self.index.vectors)
        return self._space.points(views)

    def trained_on(self, rows: np.ndarray) -> np.ndarray:
        return self.index.seen[rows] if self.index.run.learned else np.zeros(len(rows), bool)

    def as_unseen(self, rows: np.ndarray, values: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What `values` would give these training images, had the run not been trained on them.

        A run has partly memorised their texts. So it is estimated from other training images alone.
        """
        others, ridge = self._training_images
        known = values(others)
        found = ridge.codes(self.features(rows)) @ ridge.query_vector(known.T).T
        among = np.isin(rows, others)
        found[among] = ridge.left_out(known.T).T[np.searchsorted(others, rows[among])]
        return found + known.mean(axis=0)

    @cached_property
    def _space(self) -> JointSpace:
        return JointSpace.fit(self._views(np.sort(self.order[:_SAMPLE])), self.tick)

    @cached_property
    def _training_images(self) -> tuple[np.ndarray, WordModel]:
        rows = self.first_of(self.index.seen, _SAMPLE)
        no_terms = sparse.csr_array((len(rows), 1))
        return rows, WordModel.fit(self.features(rows), no_terms, False, self.tick)

    def _views(self, rows: np.ndarray) -> list[np.ndarray]:
        learned = [self.index.vectors(rows)] if self.index.run.learned else []
        return [self.features(rows), *learned]

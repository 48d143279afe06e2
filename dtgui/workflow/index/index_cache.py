"""Keeping a project's metrics loaded and its images placed, from one question to the next."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.model.metric import Metric
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.samples import Sample, list_samples, training_digest, training_pairs
from dtgui.project.project import Project
from dtgui.project.runs import Run
from dtgui.workflow.index.extraction import derive_missing, extract_missing, feature_store
from dtgui.workflow.index.stored_metrics import load_run
from dtgui.workflow.index.vector_index import VectorIndex, vector_store

_KEPT_SPACES = 3
_HELD_IN_MEMORY = 2  # the sides of a comparison


class IndexCache:
    """Safe to use from several threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._turn = threading.Lock()
        self._indexes: dict[str, tuple[int, VectorIndex]] = {}
        self._samples: tuple[int, list[Sample]] = (-1, [])
        self._digests: dict[bool, tuple[object, str]] = {}

    def of(self, trained: Run, progress: Progress = silent) -> VectorIndex:
        """Images that the cache lacks are extracted and placed first."""
        with self._taking_turn(progress):
            revision = self.project.history.images_revision
            made_at, index = self._indexes.get(trained.id, (-1, None))
            if index is not None and not index.store.intact():
                index = None
            if index is None or made_at != revision:
                metric = index.metric if index else load_run(self.project, trained)
                samples = self.samples()
                store = self._filled_store(
                    trained, metric, index.store if index else None, progress
                )
                index = VectorIndex(self.project, trained, metric, store, samples)
            self._indexes.pop(trained.id, None)
            self._indexes[trained.id] = (revision, index)
            self._indexes = dict(list(self._indexes.items())[-_KEPT_SPACES:])
            for _, older in list(self._indexes.values())[:-_HELD_IN_MEMORY]:
                older.store.release()
            return index

    def samples(self) -> list[Sample]:
        revision = self.project.history.images_revision
        if self._samples[0] != revision:
            self._samples = (revision, list_samples(self.project))
        return self._samples[1]

    def out_of_date(self, trained: Run) -> bool:
        """Whether training again would be given other images or texts."""
        if not trained.learned:
            return False
        revision, everything = self.project.history.images_revision, trained.everything
        if self._digests.get(everything, (None,))[0] != revision:
            pairs = training_pairs(self.samples(), everything)
            self._digests[everything] = (revision, training_digest(self.project, pairs))
        return self._digests[everything][1] != trained.digest

    def _filled_store(
        self, trained: Run, metric: Metric, store: VectorStore | None, progress: Progress
    ) -> VectorStore:
        project, extractor = self.project, metric.extractor
        if not trained.learned:
            store = store or feature_store(project, extractor)
            extract_missing(project, extractor, store, self.samples(), progress)
            return store
        store = store or vector_store(project, trained, metric.dimensions)
        if due := [sample for sample in self.samples() if sample.hash not in store]:
            features = feature_store(project, extractor)
            extract_missing(project, extractor, features, due, progress)
            hashes = [sample.hash for sample in due]
            derive_missing(features, store, hashes, metric.embedding.apply, progress)
        return store

    @contextmanager
    def _taking_turn(self, progress: Progress) -> Iterator[None]:
        while not self._turn.acquire(timeout=0.1):
            progress(Step("Waiting for other work"))
        try:
            yield
        finally:
            self._turn.release()

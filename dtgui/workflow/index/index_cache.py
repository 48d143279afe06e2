"""Keeping a project's runs loaded and its images placed, from one question to the next."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from dtgui.learners.blocks import UNWEIGHTED
from dtgui.model.metric import Metric
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.samples import (
    Samples,
    labels_digest,
    list_samples,
    pictures_digest,
    refreshed_samples,
    training_digest,
    training_images,
)
from dtgui.project.project import Project
from dtgui.project.runs.run import PICTURES, Run
from dtgui.project.settings import setting
from dtgui.workflow.index.extraction import derive_missing, extract_missing, feature_store
from dtgui.workflow.index.run_files import load_run
from dtgui.workflow.index.vector_index import VectorIndex, vector_store

_KEPT_INDEXES = 3
_HELD_IN_MEMORY = 2  # the sides of a comparison


class IndexCache:
    """Safe to use from several threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._turn = threading.Lock()
        self._indexes: dict[str, tuple[int, VectorIndex]] = {}
        self._samples: tuple[int, Samples] | None = None
        self._listing = threading.Lock()
        self._digests: dict[tuple[bool, bool], tuple[object, str]] = {}

    def of(self, run: Run, progress: Progress = silent) -> VectorIndex:
        """Images that the cache lacks are extracted and placed first."""
        with self._taking_turn(progress):
            revision = self.project.history.images_revision
            made_at, index = self._indexes.get(run.id, (-1, None))
            if index is not None and not index.store.intact():
                index = None
            same_weights = index is not None and index.run.blocks == run.blocks
            if index and made_at != revision and (edited := index.edited(self.samples())):
                made_at, index = revision, edited
            if index is None or made_at != revision or not same_weights:
                metric = index.metric if index and same_weights else load_run(self.project, run)
                samples = self.samples()
                store = self._filled_store(run, metric, index.store if index else None, progress)
                index = VectorIndex(self.project, run, metric, store, samples, index)
            index.run = run  # it may have been renamed
            self._indexes.pop(run.id, None)
            self._indexes[run.id] = (revision, index)
            self._indexes = dict(list(self._indexes.items())[-_KEPT_INDEXES:])
            for _, older in list(self._indexes.values())[:-_HELD_IN_MEMORY]:
                older.store.release()
            return index

    def ready(self, run: Run) -> VectorIndex | None:
        """The run's index if it is at hand and up to date. This waits for no other work."""
        made_at, index = self._indexes.get(run.id, (-1, None))
        current = made_at == self.project.history.images_revision
        return index if index and current and index.run == run and index.store.intact() else None

    def samples(self) -> Samples:
        with self._listing:
            revision = self.project.history.revisions["images"]
            if self._samples is None:
                self._samples = (revision, list_samples(self.project))
            elif (made_at := self._samples[0]) != revision:
                earlier = self._samples[1]
                self._samples = (revision, refreshed_samples(self.project, earlier, made_at))
            return self._samples[1]

    def out_of_date(self, run: Run) -> bool:
        """Whether training again would be given other images, texts or labels."""
        if not run.learned or run.opened:
            return False
        texts_aside = PICTURES in run.recipe.get("learn_from", ())
        images = self._digest(run.everything, texts_aside) if run.uses_method else ""
        labels = (
            labels_digest(self.project, one, self.samples(), run.everything) for one in run.groups
        )
        return images + "".join(labels) != run.digest

    def _digest(self, everything: bool, texts_aside: bool) -> str:
        state = (self.project.history.images_revision, setting(self.project, "language"))
        if self._digests.get(key := (everything, texts_aside), (None,))[0] != state:
            images = training_images(self.samples(), everything)
            digest = (
                pictures_digest(images) if texts_aside else training_digest(self.project, images)
            )
            self._digests[key] = (state, digest)
        return self._digests[key][1]

    def _filled_store(
        self, run: Run, metric: Metric, store: VectorStore | None, progress: Progress
    ) -> VectorStore:
        project, extractor, samples = self.project, metric.extractor, self.samples()
        if not run.learned:
            # Another store of the same folder may have extracted what this one lacks.
            if store is None or len(store.lacking(samples.hashes)):
                store = feature_store(project, extractor)
            extract_missing(project, extractor, store, samples, progress)
            return store
        store = store or vector_store(project, run, metric.dimensions)
        if due := samples[store.lacking(samples.hashes)]:
            features = feature_store(project, extractor)
            extract_missing(project, extractor, features, due, progress)
            place = partial(metric.embedding.apply, stop=UNWEIGHTED if run.blocks else "vector")
            derive_missing(features, store, due.hashes, place, progress)
        return store

    @contextmanager
    def _taking_turn(self, progress: Progress) -> Iterator[None]:
        while not self._turn.acquire(timeout=0.1):
            progress(Step("Waiting for other work"))
        try:
            yield
        finally:
            self._turn.release()

"""Keeping a project's metrics loaded and its images placed, from one question to the next."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.progress import Progress, Step, silent
from dtgui.project.project import Project
from dtgui.project.roster import Member, roster, training_digest, training_pairs
from dtgui.project.trained import TrainedMetric
from dtgui.project.vector_store import VectorStore
from dtgui.workflow.extraction import derive_missing, extract_missing, feature_store
from dtgui.workflow.metric import Metric
from dtgui.workflow.space import Space, vector_store
from dtgui.workflow.stored_metrics import load_trained

_KEPT_SPACES = 3
_HELD_IN_MEMORY = 2  # the sides of a comparison


class Spaces:
    """Safe to use from several threads."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._turn = threading.Lock()
        self._spaces: dict[str, tuple[int, Space]] = {}
        self._roster: tuple[int, list[Member]] = (-1, [])
        self._digests: dict[bool, tuple[object, str]] = {}

    def of(self, trained: TrainedMetric, progress: Progress = silent) -> Space:
        """Images that the cache lacks are extracted and placed first."""
        with self._taking_turn(progress):
            revision = self.project.history.images_revision
            made_at, space = self._spaces.get(trained.id, (-1, None))
            if space is not None and not space.store.intact():
                space = None
            if space is None or made_at != revision:
                metric = space.metric if space else load_trained(self.project, trained)
                members = self.members()
                store = self._filled_store(
                    trained, metric, space.store if space else None, progress
                )
                space = Space(self.project, trained, metric, store, members)
            self._spaces.pop(trained.id, None)
            self._spaces[trained.id] = (revision, space)
            self._spaces = dict(list(self._spaces.items())[-_KEPT_SPACES:])
            for _, older in list(self._spaces.values())[:-_HELD_IN_MEMORY]:
                older.store.release()
            return space

    def members(self) -> list[Member]:
        revision = self.project.history.images_revision
        if self._roster[0] != revision:
            self._roster = (revision, roster(self.project))
        return self._roster[1]

    def out_of_date(self, trained: TrainedMetric) -> bool:
        """Whether training again would be given other images or texts."""
        if not trained.learned:
            return False
        revision, everything = self.project.history.images_revision, trained.everything
        if self._digests.get(everything, (None,))[0] != revision:
            pairs = training_pairs(self.members(), everything)
            self._digests[everything] = (revision, training_digest(self.project, pairs))
        return self._digests[everything][1] != trained.digest

    def _filled_store(
        self, trained: TrainedMetric, metric: Metric, store: VectorStore | None, progress: Progress
    ) -> VectorStore:
        project, extractor = self.project, metric.extractor
        if not trained.learned:
            store = store or feature_store(project, extractor)
            extract_missing(project, extractor, store, self.members(), progress)
            return store
        store = store or vector_store(project, trained, metric.dimensions)
        if due := [member for member in self.members() if member.hash not in store]:
            features = feature_store(project, extractor)
            extract_missing(project, extractor, features, due, progress)
            hashes = [member.hash for member in due]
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

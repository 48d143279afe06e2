"""Searches as the window asks them: they do not wait for an extraction to end."""

from dataclasses import dataclass

from dtgui.encoders.image.catalogue import has_text_tower
from dtgui.progress import Progress
from dtgui.project.content.samples import Samples
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import load_run
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.finder import Finder
from dtgui.workflow.search.readiness import add_general_model, lacks_words, run_for_search
from dtgui.workflow.search.search_query import SearchQuery


@dataclass(frozen=True, slots=True)
class LiveAnswer:
    hits: list[Hit]  # the matches, and then as many more as were asked for
    matches: int
    searched: int
    unread: int  # images whose features are still to be extracted
    unknown: list[str]
    general: bool  # whether a general model took part
    learned: bool  # and whether the user's texts did


def search_so_far(
    indexes: IndexCache,
    query: SearchQuery,
    scope: Scope | None,
    beyond: int,
    patience: int,
    progress: Progress,
) -> LiveAnswer | None:
    """None if no image can be searched yet. Up to `patience` new images are read first."""
    if (run := run_for_search(indexes.project, query.text)) is None:
        return None
    index, unread = _index_so_far(indexes, run, patience, progress)
    if not len(index.ids):
        return None
    among = None if scope is None else scope_ids(indexes.project, scope, progress=progress)
    finder = Finder(index, among, progress=progress)
    found = finder.find(query, beyond)
    return LiveAnswer(
        found.hits(found.matches + beyond),
        found.matches,
        finder.searched,
        unread,
        found.unknown,
        has_text_tower(run.features),
        run.uses_text,
    )


def read_remaining_images(indexes: IndexCache, query: SearchQuery, progress: Progress) -> None:
    """Extract the features that this search lacks, with the general model if it needs that."""
    project = indexes.project
    run = run_for_search(project, query.text)
    if run is None or lacks_words(project, run, query.text):
        run = add_general_model(project, progress)
    extractor = load_run(project, run).extractor
    store = feature_store(project, extractor)
    extract_missing(project, extractor, store, indexes.samples(), progress)


def _index_so_far(
    indexes: IndexCache, run: Run, patience: int, progress: Progress
) -> tuple[VectorIndex, int]:
    if index := indexes.ready(run):
        return index, 0
    store = feature_store(indexes.project, load_run(indexes.project, run).extractor)
    samples = indexes.samples()
    done = samples[store.slots(samples.hashes) >= 0]
    unread = len(samples) - len(done)
    if done and unread <= patience:
        return indexes.of(run, progress), 0
    return _SomeImages(indexes.project, done).of(run, progress), unread


class _SomeImages(IndexCache):
    def __init__(self, project: Project, samples: Samples) -> None:
        super().__init__(project)
        self._only = samples

    def samples(self) -> Samples:
        return self._only

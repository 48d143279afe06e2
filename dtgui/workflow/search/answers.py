"""Searches as the commands, Python and the window ask them, and the run that answers each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, Step
from dtgui.project.content.images import image_rows
from dtgui.project.content.samples import Samples
from dtgui.project.content.scope import scope_ids
from dtgui.project.project import Project
from dtgui.project.runs.choice import likeliest_run
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.wording import quoted
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import load_run, load_text_encoder
from dtgui.workflow.index.vector_index import Hit, VectorIndex
from dtgui.workflow.search.query import Query, Ranking
from dtgui.workflow.search.ranking import Searcher, UnknownWords
from dtgui.workflow.search.scorer import scorer_of
from dtgui.workflow.training.general_model import add_general_model

_READ_AT_ONCE = 256


def answer_queries(
    indexes: IndexCache,
    queries: Sequence[Query],
    run: Run | None,
    count: int | None,
    progress: Progress,
) -> list[list[Hit]]:
    """Each query's best `count` images or, without a count, its matches.

    Without a `run`, the likeliest is taken, and the general model is added if none would do. Of
    several queries, one whose words are all unknown gets a warning and no images.
    """
    project, searcher = indexes.project, Searcher(indexes.project, progress)
    phrases = [searcher.read(query).phrases for query in queries]
    text = " ".join(phrase for some in phrases for phrase in some)
    if run is not None and text and not run.reads_words:
        raise DtguiError(
            f"{run.title} cannot search by words on {run.features_title} features. "
            "Use a run that learned from text, or the features siglip2."
        )
    index = None
    if text or any(query.like or query.unlike for query in queries):
        for one in (one for query in queries for one in (*query.like, *query.unlike)):
            if isinstance(one, Path) and not one.exists():  # said before any download
                raise DtguiError(f"There is no file {one}.")
        run = run or run_for_search(project, text) or add_general_model(project, progress)
        index = indexes.of(run, progress)
    answers: list[list[Hit]] = []
    for done, query in enumerate(queries):
        progress(Step("Searching", done, len(queries)))
        if index and text and done % _READ_AT_ONCE == 0:  # many phrases are read faster together
            coming = phrases[done : done + _READ_AT_ONCE]
            scorer_of(index).phrase_vectors([one for some in coming for one in some], progress)
        try:
            ranking = searcher.rank(index, query, count or 0, every_match=count is None)
        except UnknownWords as error:
            if len(queries) == 1:
                raise
            warn(str(error))
            answers.append([])
            continue
        if ranking.unknown:
            warn(f"The metric does not know {quoted(ranking.unknown)}.")
        answers.append(ranking.hits(ranking.matches if count is None else count))
    return answers


def described_hits(project: Project, hits: Sequence[Hit], measure: str) -> list[dict[str, Any]]:
    values = dict(hits)
    return [
        {
            "image": str(project.locate(row.path)),
            measure: values[row.id],
            "text": row.text,
            "held_out": row.held_out,
        }
        for row in image_rows(project, list(values))
    ]


def run_for_search(project: Project, text: str) -> Run | None:
    """The active run, or the one most like it that can read the text."""
    runs, active = runs_and_active(project)
    if not text:
        return likeliest_run(runs, active)
    learned = likeliest_run(runs, active, lambda run: run.text_encoder)
    general = likeliest_run(runs, active, lambda run: run.reads_sentences)
    if learned is None or general is None or learned.reads_sentences:
        return learned or general
    begun = (project.cache / "features" / general.features_key).exists()
    lacking = begun and _lacks_words(project, learned, text)
    return general if general == active or lacking else learned


def _lacks_words(project: Project, run: Run, text: str) -> bool:
    """Whether the text has words that mean nothing to a run which reads words."""
    if not text or run.reads_sentences:
        return False
    return bool(load_text_encoder(project, run).unknown_words(text))


# The window's searches, which do not wait for an extraction to end.


@dataclass(frozen=True, slots=True)
class LiveAnswer:
    ranking: Ranking
    hits: list[Hit]  # the matches, and then as many more as were asked for
    matches: int
    run: Run | None = None  # that judged the images' looks
    unread: int = 0  # images whose looks could not be judged, as they have no features yet


def search_words(project: Project, query: Query, progress: Progress) -> LiveAnswer:
    """Only the images that say it, which takes no time even in a large collection."""
    ranking = Searcher(project, progress).rank(None, query)
    return LiveAnswer(ranking, ranking.hits(ranking.matches), ranking.matches)


def search_so_far(
    indexes: IndexCache, query: Query, beyond: int, patience: int, progress: Progress
) -> LiveAnswer:
    """The matches and `beyond` more. Up to `patience` new images are read first."""
    project, searcher = indexes.project, Searcher(indexes.project, progress)
    text, index, run, unread = " ".join(searcher.read(query).phrases), None, None, 0
    if text or query.like or query.unlike:
        run = run_for_search(project, text)
        index = _index_so_far(indexes, run, patience, progress) if run else None
        unread = len(indexes.samples()) - (len(index.ids) if index else 0)
        unread = 0 if run and indexes.ready(run) else unread  # the rest cannot be read
    ranking = searcher.rank(index, query, beyond, every_match=True)
    # A result that was marked as right stays one.
    liked = (
        scope_ids(project, replace(query.scope, images=query.ids)) if query.ids and index else []
    )
    hits = [Hit(image, 1.0) for image in liked] + ranking.hits(ranking.matches + beyond)
    return LiveAnswer(ranking, hits, len(liked) + ranking.matches, run if index else None, unread)


def read_remaining_images(indexes: IndexCache, query: Query, progress: Progress) -> None:
    """Extract the features that a search lacks, with the general model if it needs that."""
    project = indexes.project
    text = "" if query.is_empty else " ".join(Searcher(project).read(query).phrases)
    run = run_for_search(project, text)
    if run is None or _lacks_words(project, run, text):
        run = add_general_model(project, progress)
    extractor = load_run(project, run).extractor
    store = feature_store(project, extractor)
    extract_missing(project, extractor, store, indexes.samples(), progress)


def _index_so_far(
    indexes: IndexCache, run: Run, patience: int, progress: Progress
) -> VectorIndex | None:
    if index := indexes.ready(run):
        return index
    store = feature_store(indexes.project, load_run(indexes.project, run).extractor)
    samples = indexes.samples()
    if not (done := samples[store.slots(samples.hashes) >= 0]):
        return None
    if len(samples) - len(done) <= patience:
        return indexes.of(run, progress)
    return _SomeImages(indexes.project, done).of(run, progress)


class _SomeImages(IndexCache):
    def __init__(self, project: Project, samples: Samples) -> None:
        super().__init__(project)
        self._only = samples

    def samples(self) -> Samples:
        return self._only

"""Searches as the command and the Python interface answer them."""

from collections.abc import Collection, Sequence
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, Step
from dtgui.project.content.images import image_rows
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.wording import quoted
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.finder import Finder, UnknownWords
from dtgui.workflow.search.readiness import add_general_model, reads_words, run_for_search
from dtgui.workflow.search.search_query import SearchQuery

_READ_AT_ONCE = 256


def answer_queries(
    indexes: IndexCache,
    queries: Sequence[SearchQuery],
    run: Run | None,
    among: Collection[int] | None,
    held_out_only: bool,
    count: int | None,
    progress: Progress,
) -> list[list[Hit]]:
    """Each query's best `count` images or, without a count, its matches.

    Of several queries, one whose words are all unknown gets a warning and no images.
    """
    for query in queries:
        query.check()
    run = _run_for(indexes.project, queries, run, progress)
    finder = Finder(indexes.of(run, progress), among, held_out_only, progress)
    answers: list[list[Hit]] = []
    for done, query in enumerate(queries):
        progress(Step("Searching", done, len(queries)))
        if done % _READ_AT_ONCE == 0 and query.wanted:
            finder.words.read_ahead([one.wanted for one in queries[done : done + _READ_AT_ONCE]])
        try:
            found = finder.find(query, count or 0)
        except UnknownWords as error:
            if len(queries) == 1:
                raise
            warn(str(error))
            answers.append([])
            continue
        if found.unknown:
            warn(f"The metric does not know {quoted(found.unknown)}.")
        answers.append(found.hits(found.matches if count is None else count))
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


def _run_for(
    project: Project, queries: Sequence[SearchQuery], named: Run | None, progress: Progress
) -> Run:
    text = " ".join(query.text for query in queries).strip()
    if named is not None:
        if text and not reads_words(named):
            raise DtguiError(
                f"{named.title} cannot search by words on {named.features_title} features. "
                "Use dt-cos or dt-lin, or the features siglip2."
            )
        return named
    return run_for_search(project, text) or add_general_model(project, progress)

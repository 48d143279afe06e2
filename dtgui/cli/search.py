"""The command that finds images."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from dtgui.cli.console import plain, print_json, tell
from dtgui.cli.opening import (
    check_disk,
    chosen_or_general_run,
    chosen_run,
    chosen_scope,
    names_a_run,
    opened,
    read_text,
)
from dtgui.errors import DtguiError
from dtgui.project.content.choosing import ids_or_all
from dtgui.project.database import ReadOnlyProject
from dtgui.project.project import Project
from dtgui.project.runs.registry import list_runs
from dtgui.workflow.importing.file_status import checked_search
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.answers import answer_queries, described_hits
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.readiness import GENERAL_FEATURES, add_general_model
from dtgui.workflow.search.search_query import SearchQuery

MOST_QUERIES = 10_000

Results = list[dict[str, Any]]


def search(arguments: Namespace) -> None:
    others = arguments.text is not None or arguments.queries or arguments.like or arguments.unlike
    if not (others or arguments.image):
        raise DtguiError("One of the arguments --image --text --like --queries is required.")
    if arguments.image and not (others or arguments.matches):
        _print(_nearest(arguments), "distance", arguments.json)
        return
    like, unlike = tuple(filter(None, [arguments.image, *arguments.like])), tuple(arguments.unlike)
    texts = _listed_queries(arguments) if arguments.queries else [arguments.text or ""]
    answers = _answers(arguments, [SearchQuery(text, like, unlike) for text in texts])
    if not arguments.queries:
        _print(answers[0], "score", arguments.json)
    elif arguments.json:
        print_json(
            [
                {
                    "query": text,
                    "results": [{k: one[k] for k in ("image", "score")} for one in hits],
                }
                for text, hits in zip(texts, answers, strict=True)
            ]
        )
    else:
        for text, hits in zip(texts, answers, strict=True):
            for one in hits:
                print(f"{one['score']:.4f}", plain(one["image"]), plain(text), sep="\t")


def _print(results: Results, measure: str, as_json: bool) -> None:
    if as_json:
        print_json(results)
        return
    for result in results:
        print(f"{result[measure]:.4f}", plain(result["image"]), sep="\t")


def _listed_queries(arguments: Namespace) -> list[str]:
    texts = [line.strip() for line in read_text(arguments.queries).splitlines() if line.strip()]
    if not 0 < len(texts) <= MOST_QUERIES:
        raise DtguiError(
            f"{arguments.queries} must hold 1 to {MOST_QUERIES:,} queries, one a line."
        )
    return texts


def _nearest(arguments: Namespace) -> Results:
    with opened(arguments, check=False) as (indexes, progress):
        project, query = indexes.project, Query(outside=arguments.image)
        scope = chosen_scope(project, arguments)

        def answer() -> list[list[Hit]]:
            among = ids_or_all(project, scope)
            index = indexes.of(chosen_or_general_run(project, arguments), progress)
            return [
                rank_images(index, query, arguments.k, arguments.held_out, progress, among).hits
            ]

        (hits,) = checked_search(project, answer, partial(check_disk, project, progress))
        return described_hits(project, hits, "distance")


def _answers(arguments: Namespace, queries: Sequence[SearchQuery]) -> list[Results]:
    try:
        return _answers_as_reader(arguments, queries)
    except ReadOnlyProject:  # it has nothing to search with yet
        tell("No run reads words yet, so SigLIP 2 will look at every image once.")
    with opened(arguments, "write") as (indexes, progress):
        add_general_model(indexes.project, progress)
    return _answers_as_reader(arguments, queries)


def _answers_as_reader(arguments: Namespace, queries: Sequence[SearchQuery]) -> list[Results]:
    with opened(arguments, check=False) as (indexes, progress):
        project = indexes.project
        run = chosen_run(project, arguments) if _names_a_trained_run(project, arguments) else None
        count = None if arguments.matches else arguments.k
        scope = chosen_scope(project, arguments)

        def answer() -> list[list[Hit]]:
            among = ids_or_all(project, scope)
            return answer_queries(indexes, queries, run, among, arguments.held_out, count, progress)

        answers = checked_search(project, answer, partial(check_disk, project, progress))
        return [described_hits(project, hits, "score") for hits in answers]


def _names_a_trained_run(project: Project, arguments: Namespace) -> bool:
    """`--features siglip2` needs no run."""
    general = arguments.features == GENERAL_FEATURES and arguments.method in (None, "ed")
    return names_a_run(arguments) and not (general and not arguments.run and not list_runs(project))

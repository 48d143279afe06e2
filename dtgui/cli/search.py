"""The command that finds images."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dtgui.cli.console import plain, print_json, tell
from dtgui.cli.opening import (
    check_disk,
    chosen_run,
    chosen_scope,
    names_a_listed_run,
    opened,
    read_text,
)
from dtgui.errors import DtguiError
from dtgui.project.database import ReadOnlyProject
from dtgui.wording import quoted
from dtgui.workflow.importing.file_status import checked_search
from dtgui.workflow.search.answers import answer_queries, described_hits
from dtgui.workflow.search.query import Query, Region
from dtgui.workflow.search.ranking import Searcher
from dtgui.workflow.training.general_model import add_general_model

MOST_QUERIES = 10_000

Results = list[dict[str, Any]]


def search(arguments: Namespace) -> None:
    others = arguments.text is not None or arguments.queries or arguments.like or arguments.unlike
    if not (others or arguments.image):
        raise DtguiError("One of the arguments --image --text --like --queries is required.")
    if arguments.box and not arguments.image:
        raise DtguiError("--box marks a part of the --image.")
    image = Region(arguments.image, arguments.box) if arguments.box else arguments.image
    like, unlike = tuple(filter(None, [image, *arguments.like])), tuple(arguments.unlike)
    texts = _listed_queries(arguments) if arguments.queries else [arguments.text or ""]
    by_distance = not (others or arguments.matches)
    same = tuple(arguments.same or ())
    queries = [Query(text, like, unlike, by_distance=by_distance, same=same) for text in texts]
    answers = _answers(arguments, queries)
    if not arguments.queries:
        _print(answers[0], _measure(queries[0]), arguments.json)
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


def _answers(arguments: Namespace, queries: Sequence[Query]) -> list[Results]:
    try:
        return _answers_as_reader(arguments, queries)
    except ReadOnlyProject:  # it has nothing to search with yet
        tell("No run can answer that yet, so SigLIP 2 will look at every image once.")
    with opened(arguments, "write") as (indexes, progress):
        add_general_model(indexes.project, progress)
    return _answers_as_reader(arguments, queries)


def _answers_as_reader(arguments: Namespace, queries: Sequence[Query]) -> list[Results]:
    with opened(arguments, check=False) as (indexes, progress):
        project = indexes.project
        run = chosen_run(project, arguments) if names_a_listed_run(project, arguments) else None
        count, scope = None if arguments.matches else arguments.k, chosen_scope(project, arguments)
        queries = [replace(query, scope=scope, held_out=arguments.held_out) for query in queries]
        answer = partial(answer_queries, indexes, queries, run, count, progress)
        answers = checked_search(project, answer, partial(check_disk, project, progress))
        if not arguments.queries and (filters := Searcher(project).read(queries[0]).filters):
            titles = quoted([one.title for one in filters])
            tell(f"Filters: {titles}. Words in double quotes are taken as they are.")
        return [described_hits(project, hits, _measure(queries[0])) for hits in answers]


def _measure(query: Query) -> str:
    return "distance" if query.by_distance else "score"

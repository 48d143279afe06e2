"""The commands that use a project's trained metrics."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.cli.console import plain, print_json, showing_progress, tell
from dtgui.cli.printing import print_evaluation
from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.content.images import image_rows
from dtgui.project.project import Project
from dtgui.project.runs import Run, choose_run
from dtgui.wording import counted, quoted
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.export.catalogue import EXPORTS, export
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.by_words import search_words
from dtgui.workflow.search.text_explainer import TextExplainer, transfer_metric


def evaluate_(arguments: Namespace) -> None:
    with _opened(arguments) as (indexes, progress):
        evaluation = evaluate(indexes, progress)
    print_evaluation(evaluation, arguments.json)


def search(arguments: Namespace) -> None:
    with _opened(arguments) as (indexes, progress):
        find, measure = (_like_image, "distance") if arguments.image else (_by_words, "score")
        hits = dict(find(indexes, arguments, progress))
        results = [
            {
                "image": str(indexes.project.locate(row.path)),
                measure: hits[row.id],
                "text": row.text,
                "held_out": row.held_out,
            }
            for row in image_rows(indexes.project, list(hits))
        ]
    if arguments.json:
        print_json(results)
        return
    for result in results:
        print(f"{result[measure]:.4f}", plain(result["image"]), sep="\t")


def export_(arguments: Namespace) -> None:
    kind = EXPORTS[arguments.what]
    with _opened(arguments) as (indexes, progress):
        metric = _chosen(indexes, arguments) if kind.needs_metric else None
        export(indexes, arguments.what, arguments.target, metric, progress)
    print(f"Wrote {plain(arguments.target)}" + (f" ({metric.full_title})." if metric else "."))


@contextmanager
def _opened(arguments: Namespace) -> Iterator[tuple[IndexCache, Progress]]:
    with Project(arguments.project, "read") as project, showing_progress() as progress:
        if missing := check_files(project, progress).missing:
            tell(f"Warning: {counted(missing, 'image')} missing from disk. Try “dtgui relink”.")
        yield IndexCache(project), progress


def _chosen(indexes: IndexCache, arguments: Namespace) -> Run:
    return choose_run(indexes.project, arguments.method, arguments.features)


def _like_image(indexes: IndexCache, arguments: Namespace, progress: Progress) -> list[Hit]:
    index, query = indexes.of(_chosen(indexes, arguments), progress), Query(outside=arguments.image)
    return rank_images(index, query, arguments.k, arguments.held_out, progress).hits


def _by_words(indexes: IndexCache, arguments: Namespace, progress: Progress) -> list[Hit]:
    named = _chosen(indexes, arguments) if arguments.method or arguments.features else None
    if named and not named.landmarks:
        raise DtguiError(f"{named.title} cannot search by words. Use dt-cos or dt-lin.")
    explainer = TextExplainer(indexes.of(transfer_metric(indexes.project, named), progress))
    found = search_words(explainer, arguments.text, arguments.k, arguments.held_out, progress)
    if found.unknown:
        tell(f"Warning: the metric does not know {quoted(found.unknown)}.")
    return found.hits

"""The command that finds images."""

from argparse import Namespace

from dtgui.cli.console import plain, print_json, tell
from dtgui.cli.opening import chosen_run, names_a_run, opened
from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.content.images import image_rows
from dtgui.wording import quoted
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import Hit
from dtgui.workflow.search.by_image import Query, rank_images
from dtgui.workflow.search.by_words import search_words
from dtgui.workflow.search.text_explainer import TextExplainer, transfer_metric


def search(arguments: Namespace) -> None:
    with opened(arguments) as (indexes, progress):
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


def _like_image(indexes: IndexCache, arguments: Namespace, progress: Progress) -> list[Hit]:
    index, query = (
        indexes.of(chosen_run(indexes.project, arguments), progress),
        Query(outside=arguments.image),
    )
    return rank_images(index, query, arguments.k, arguments.held_out, progress).hits


def _by_words(indexes: IndexCache, arguments: Namespace, progress: Progress) -> list[Hit]:
    named = chosen_run(indexes.project, arguments) if names_a_run(arguments) else None
    if named and not named.landmarks:
        raise DtguiError(f"{named.title} cannot search by words. Use dt-cos or dt-lin.")
    explainer = TextExplainer(indexes.of(transfer_metric(indexes.project, named), progress))
    found = search_words(explainer, arguments.text, arguments.k, arguments.held_out, progress)
    if found.unknown:
        tell(f"Warning: the metric does not know {quoted(found.unknown)}.")
    return found.hits

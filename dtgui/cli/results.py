"""The commands that use a project's trained metrics."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from dtgui.cli.console import plain, print_json, showing_progress, tell
from dtgui.cli.printing import print_evaluation
from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.images import image_rows
from dtgui.project.project import Project
from dtgui.project.trained import TrainedMetric, choose_metric
from dtgui.wording import counted, quoted
from dtgui.workflow.disk import check_files
from dtgui.workflow.evaluation import evaluate
from dtgui.workflow.exports import EXPORTS, export
from dtgui.workflow.meaning import Meaning, transfer_metric
from dtgui.workflow.search import Query, rank_images
from dtgui.workflow.space import Hit
from dtgui.workflow.spaces import Spaces
from dtgui.workflow.word_search import search_words


def evaluate_(arguments: Namespace) -> None:
    with _opened(arguments) as (spaces, progress):
        evaluation = evaluate(spaces, progress)
    print_evaluation(evaluation, arguments.json)


def search(arguments: Namespace) -> None:
    with _opened(arguments) as (spaces, progress):
        find, measure = (_like_image, "distance") if arguments.image else (_by_words, "score")
        hits = dict(find(spaces, arguments, progress))
        results = [
            {
                "image": str(spaces.project.locate(row.path)),
                measure: hits[row.id],
                "text": row.text,
                "held_out": row.held_out,
            }
            for row in image_rows(spaces.project, list(hits))
        ]
    if arguments.json:
        print_json(results)
        return
    for result in results:
        print(f"{result[measure]:.4f}", plain(result["image"]), sep="\t")


def export_(arguments: Namespace) -> None:
    kind = EXPORTS[arguments.what]
    with _opened(arguments) as (spaces, progress):
        metric = _chosen(spaces, arguments) if kind.needs_metric else None
        export(spaces, arguments.what, arguments.target, metric, progress)
    print(f"Wrote {plain(arguments.target)}" + (f" ({metric.full_title})." if metric else "."))


@contextmanager
def _opened(arguments: Namespace) -> Iterator[tuple[Spaces, Progress]]:
    with Project(arguments.project, "read") as project, showing_progress() as progress:
        if missing := check_files(project, progress).missing:
            tell(f"Warning: {counted(missing, 'image')} missing from disk. Try “dtgui relink”.")
        yield Spaces(project), progress


def _chosen(spaces: Spaces, arguments: Namespace) -> TrainedMetric:
    return choose_metric(spaces.project, arguments.method, arguments.features)


def _like_image(spaces: Spaces, arguments: Namespace, progress: Progress) -> list[Hit]:
    space, query = spaces.of(_chosen(spaces, arguments), progress), Query(outside=arguments.image)
    return rank_images(space, query, arguments.k, arguments.held_out, progress).hits


def _by_words(spaces: Spaces, arguments: Namespace, progress: Progress) -> list[Hit]:
    named = _chosen(spaces, arguments) if arguments.method or arguments.features else None
    if named and not named.landmarks:
        raise DtguiError(f"{named.title} cannot search by words. Use dt-cos or dt-lin.")
    meaning = Meaning(spaces.of(transfer_metric(spaces.project, named), progress))
    found = search_words(meaning, arguments.text, arguments.k, arguments.held_out, progress)
    if found.unknown:
        tell(f"Warning: the metric does not know {quoted(found.unknown)}.")
    return found.hits

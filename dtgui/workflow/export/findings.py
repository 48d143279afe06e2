"""What Review finds, as rows that say what is wrong with each picture and what would mend it."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dtgui.errors import warn
from dtgui.progress import Progress
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import image_rows
from dtgui.project.content.label_groups import LabelGroup, choose_group
from dtgui.project.content.scope import Scope
from dtgui.project.runs.choice import likeliest_run
from dtgui.project.runs.registry import runs_and_active
from dtgui.project.runs.run import Run
from dtgui.scoring.review import VOTERS
from dtgui.sources.writing import write_table
from dtgui.workflow.curation import copies, review
from dtgui.workflow.export.listing import UserColumns
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.text_explainer import TextExplainer


class Finding(NamedTuple):
    image: int
    finding: str  # "odd caption", "doubtful label" or "copy"
    detail: str  # in words
    text: str | None = None
    group: str | None = None
    labels: list[str] | None = None
    proposed_label: str | None = None
    neighbour: int | None = None  # the nearest image with the proposed label
    copy_of: int | None = None


_IMAGES = ("image", "neighbour", "copy_of")


def review_findings(
    indexes: IndexCache, run: Run | None, group: LabelGroup | None, scope: Scope, progress: Progress
) -> list[Finding]:
    """The three lists of the Review page, each in its order. By default, by the active run."""
    project = indexes.project
    runs, active = runs_and_active(project)
    leading = likeliest_run(runs, run or active)
    worded = likeliest_run(runs, run or active, attrgetter("landmarks"))
    found: list[Finding] = []
    if worded:
        found += _captions(indexes, worded, scope, progress)
    if leading and (group := group or choose_group(project)):
        found += _labels(indexes, leading, group, scope, progress)
    if not worded:
        unchecked = "Captions" if leading else "Captions and labels"
        warn(f"{unchecked} were not checked. Train a metric on the texts first.")
    links = [
        *copies.plain_copies(indexes, progress),
        *copies.altered_copies(indexes, leading, progress),
    ]
    pairs = copies.copies_still_open(project, review.pairs_in(project, scope, links))
    return found + [Finding(one.copy, "copy", one.how, copy_of=one.original) for one in pairs]


def _captions(indexes: IndexCache, run: Run, scope: Scope, progress: Progress) -> Iterator[Finding]:
    odd = review.odd_captions(TextExplainer(indexes.of(run, progress)), progress, scope)
    texts = {row.id: row.text for row in image_rows(indexes.project, [one.image for one in odd])}
    for one in odd:
        words = ", ".join(one.gloss.words)
        yield Finding(one.image, "odd caption", words and f"looks like: {words}", texts[one.image])


def _labels(
    indexes: IndexCache, run: Run, group: LabelGroup, scope: Scope, progress: Progress
) -> Iterator[Finding]:
    names = {one.id: one.name for one in list_categories(indexes.project, group.id)}
    for one in review.labels_in_doubt(indexes.of(run, progress), group.id, progress, scope):
        yield Finding(
            one.image,
            "doubtful label",
            f"{one.votes} of {VOTERS} neighbours have “{names[one.rival]}”",
            group=group.name,
            labels=sorted(names[category] for category in one.categories),
            proposed_label=names[one.rival],
            neighbour=one.witness,
        )


def finding_rows(
    indexes: IndexCache, found: Sequence[Finding], with_paths: bool
) -> list[dict[str, object]]:
    """Commands give an image's path, and exports its name."""
    project, rows = indexes.project, [one._asdict() for one in found]
    ids = list({row[key] for row in rows for key in _IMAGES if row[key]})
    if with_paths:
        names = {row.id: project.place(row.path) for row in image_rows(project, ids)}
    else:
        names = UserColumns(project).image_names(ids)
    return [row | {key: names.get(row[key]) for key in _IMAGES} for row in rows]


def write_findings(
    indexes: IndexCache,
    run: Run | None,
    path: Path,
    progress: Progress,
    group: LabelGroup | None = None,
    images: Sequence[int] | None = None,
) -> None:
    found = review_findings(indexes, run, group, Scope.of(images), progress)
    rows = finding_rows(indexes, found, with_paths=False)
    write_table(path, Finding._fields, (row.values() for row in rows))

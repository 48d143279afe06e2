"""Labels that an image's neighbours dispute."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtgui.progress import Progress, silent
from dtgui.project.content.edits import give_label, take_label
from dtgui.project.content.listing.images import image_rows, known_labels
from dtgui.project.content.reviewed import found_fine, mark_fine
from dtgui.project.project import Project
from dtgui.scoring.review import doubtful_labels
from dtgui.wording import counted
from dtgui.workflow.curation.review.sampling import MOST_LISTED, random_groups
from dtgui.workflow.index.vector_index import VectorIndex

MOST_VOTERS = 20_000  # labelled images that each label is checked against


@dataclass(frozen=True, slots=True)
class DoubtfulLabel:
    image: int
    categories: frozenset[int]  # those that it has in the group
    rival: int  # the category that its neighbours have instead
    votes: int
    witness: int  # the nearest image with that category


def labels_in_doubt(
    index: VectorIndex, group: int | None, progress: Progress = silent
) -> list[DoubtfulLabel]:
    """Those of one label group, the most doubtful first."""
    by_image: dict[int, set[int]] = {}
    for image, category, _ in known_labels(index.project, group):
        by_image.setdefault(image, set()).add(category)
    doubts = []
    for rows in random_groups(index.rows_of(sorted(by_image)), MOST_VOTERS):
        ids = index.ids[rows].tolist()
        vectors, labels = index.vectors(rows, progress), [by_image[image] for image in ids]
        doubts += [
            DoubtfulLabel(ids[row], frozenset(labels[row]), rival, votes, ids[witness])
            for row, rival, votes, witness in doubtful_labels(
                vectors, labels, np.arange(len(rows)), progress
            )
        ]
    doubts.sort(key=lambda doubt: -doubt.votes)
    return doubts_still_open(index.project, doubts)[:MOST_LISTED]


def doubts_still_open(project: Project, doubts: Sequence[DoubtfulLabel]) -> list[DoubtfulLabel]:
    fine = found_fine(project, "label")
    rows = image_rows(project, [one.image for one in doubts])
    has = {row.id: row.known for row in rows if not row.removed}
    return [
        one
        for one in doubts
        if one.categories <= has.get(one.image, set())
        and one.rival not in has[one.image]
        and not all((one.image, str(category)) in fine for category in one.categories)
    ]


def replace_labels(project: Project, doubts: Sequence[DoubtfulLabel]) -> None:
    """The new labels count as suggestions that a person accepted, as the metric proposed them."""
    with project.editing(f"Replace the label of {counted(len(doubts), 'image')}") as edit:
        for one in doubts:
            for category in one.categories:
                take_label(edit, [one.image], category)
            give_label(edit, [one.image], one.rival, "suggested")


def mark_labels_fine(project: Project, doubts: Sequence[DoubtfulLabel]) -> None:
    mark_fine(project, "label", [(one.image, held) for one in doubts for held in one.categories])

"""Images that probably belong to a category, and do not have it yet."""

from collections.abc import Sequence

import numpy as np

from dtgui.batches import chunks
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import group_of
from dtgui.project.content.images import image_rows, rejected_ids
from dtgui.project.content.label_groups import list_groups
from dtgui.project.content.scope import EVERYTHING, Scope, scope_mask
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.curation.predicting.groups import NothingKnown, Predictor
from dtgui.workflow.curation.predicting.proposals import ROWS_AT_ONCE, has_any
from dtgui.workflow.index.vector_index import Hit

LEAST_CONFIDENCE = 0.1


def suggest(
    predictor: Predictor,
    run: Run,
    category: int,
    count: int,
    scope: Scope = EVERYTHING,
    progress: Progress = silent,
) -> list[Hit]:
    """Each with its confidence, best first. Rejected images push their look-alikes down.

    Only a label in the same single-choice group keeps an image from being offered.
    """
    project = predictor.indexes.project
    with project.reading() as connection:
        owner = group_of(connection, category)
    group = next(one for one in list_groups(project) if one.id == owner)
    # Where an image may have several categories, the others are no evidence against this one.
    model = predictor.model(
        run, group, progress=progress, only=category if group.multiple else None
    )
    column = model.categories.index(category)
    if model.unknown[column]:
        raise NothingKnown([model.names[column]])
    scope = scope.without(*scope.labels_in(owner))  # which would leave only those that have it
    rows = np.flatnonzero(~has_any(model.yes) & scope_mask(project, scope, model.index.ids))
    confidences = np.empty(len(rows))
    for part in chunks(len(rows), ROWS_AT_ONCE, "Ranking suggestions", progress):
        confidences[part] = model.confidences(rows[part])[:, column]
    best = smallest(np.where(confidences < LEAST_CONFIDENCE, np.inf, -confidences), count)
    return list(map(Hit, model.index.ids[rows[best]].tolist(), confidences[best].tolist()))


def decisions(project: Project, category: int, ids: Sequence[int]) -> dict[int, bool]:
    """Which of these images now have the category, and which were rejected for it."""
    rejected = dict.fromkeys(set(ids).intersection(rejected_ids(project, category)), False)
    rows = image_rows(project, ids)
    return rejected | {row.id: True for row in rows if category in row.known}

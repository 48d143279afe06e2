"""Unlabelled images that look like they belong to a category."""

from collections.abc import Sequence

import numpy as np

from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import name_of
from dtgui.project.content.images import Filter, filtered_ids, image_rows, rejected_ids
from dtgui.project.project import Project
from dtgui.scoring.neighbours import smallest
from dtgui.scoring.review import suggestion_costs
from dtgui.workflow.index.vector_index import Hit, VectorIndex

_MOST_EXAMPLES = 200
_ROWS_AT_ONCE = 4096


def suggest(
    index: VectorIndex, category: int, count: int, progress: Progress = silent
) -> list[Hit]:
    """Best first. Rejected images are not offered again, and push their look-alikes down."""
    project = index.project
    examples = index.rows_of(filtered_ids(project, Filter(category=category)))
    if not len(examples):
        name = name_of(project, category)
        raise DtguiError(f"Label at least one image “{name}” first. Suggestions look like those.")
    rejected = np.setdiff1d(index.rows_of(rejected_ids(project, category)), examples)
    candidates = np.setdiff1d(index.rows_of(filtered_ids(project, Filter("unlabelled"))), rejected)
    liked, disliked = (
        index.vectors(np.random.default_rng(0).permutation(rows)[:_MOST_EXAMPLES])
        for rows in (examples, rejected)
    )
    costs = np.empty(len(candidates), np.float32)
    for start in range(0, len(candidates), _ROWS_AT_ONCE):
        progress(Step("Ranking suggestions", start, len(candidates)))
        part = slice(start, start + _ROWS_AT_ONCE)
        costs[part] = suggestion_costs(index.vectors(candidates[part]), liked, disliked)
    return [Hit(int(index.ids[candidates[at]]), float(costs[at])) for at in smallest(costs, count)]


def decisions(project: Project, category: int, ids: Sequence[int]) -> dict[int, bool]:
    """Which of these images now have the category, and which were rejected for it."""
    rejected = dict.fromkeys(set(ids).intersection(rejected_ids(project, category)), False)
    rows = image_rows(project, ids)
    return rejected | {row.id: True for row in rows if category in row.categories}

"""Predicting as the command and `dtgui.predict` ask for it: by names, and all at once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress
from dtgui.project.content.categories import valid_name
from dtgui.project.content.label_groups import (
    DEFAULT_GROUP,
    LabelGroup,
    choose_group,
    group_known_as,
    list_groups,
)
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.workflow.curation.predicting.keywords import predict_keywords
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.predictions import Predictions
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex


class PredictionRequest(NamedTuple):
    """`dtgui.predict` explains these."""

    group: str | None
    keywords: bool
    categories: Sequence[str]
    k: int | None
    accept: float | None


def fill_in(
    indexes: IndexCache, run: Run, request: PredictionRequest, progress: Progress
) -> Predictions:
    """All predictions or, if some are to be accepted, those that were stored."""
    group, keywords, categories, count, accept = request
    if keywords and (group is not None or categories):
        raise DtguiError("Keywords have a group of their own. Name no group or categories.")
    if count is not None and count < 1:
        raise DtguiError("The number of labels for each image must be 1 or more.")
    if accept is not None:
        if not 0 <= accept <= 1:
            raise DtguiError("The confidence to accept must be between 0 and 1, such as 0.95.")
        indexes.project.require_writable()
    labeller = Labeller(indexes)
    if keywords:
        found = predict_keywords(labeller.views(run, progress), count)
    else:
        model = labeller.model(
            run, _group(indexes.project, group, categories), categories, progress
        )
        found = model.predict(count)
        for note in model.notes if len(found) else ():
            warn(note)
    if accept is not None:
        found = found.at_least(accept)
        found.store(indexes.project, categories)
    return found


def prediction_rows(index: VectorIndex, found: Predictions) -> Iterator[dict[str, Any]]:
    for row, one in zip(np.searchsorted(index.ids, found.images), found, strict=True):
        path = index.project.locate(index.samples[row].path)
        yield {
            "image": str(path),
            "group": found.group,
            "label": one.label,
            "confidence": one.confidence,
        }


def _group(project: Project, name: str | None, categories: Sequence[str]) -> LabelGroup:
    """With `categories` it may be new, and then has the id 0 until predictions are accepted."""
    if name is not None and categories:
        with project.reading() as connection:
            known = group_known_as(connection, name)
        stored = (group for group in list_groups(project) if group.id == known)
        return next(stored, LabelGroup(0, valid_name(name), False))
    if chosen := choose_group(project, name):
        return chosen
    if categories:
        return LabelGroup(0, DEFAULT_GROUP, False)
    raise DtguiError(
        f"{project.name} has no categories to predict. Name some, as in “--categories cat,dog”, "
        "or ask for keywords."
    )

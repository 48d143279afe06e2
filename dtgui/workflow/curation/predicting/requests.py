"""Predicting as the commands and Python ask for it: by names, and all at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import list_categories, valid_name
from dtgui.project.content.label_groups import (
    DEFAULT_GROUP,
    LabelGroup,
    choose_group,
    group_known_as,
    keyword_group,
    list_groups,
)
from dtgui.project.content.predictions import (
    Prediction,
    accept_predictions,
    accepted_at,
    takes_several,
)
from dtgui.project.content.scope import EVERYTHING, Scope
from dtgui.project.project import Project
from dtgui.project.runs.run import Run
from dtgui.sources.record import KEYWORD_GROUP
from dtgui.workflow.curation.predicting.groups import MOST_CATEGORIES, NothingKnown, Predictor
from dtgui.workflow.curation.predicting.keywords import KeywordProposer, NoKeywords
from dtgui.workflow.curation.predicting.proposals import Predictions, Proposer
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex

LABEL_CONFIDENCE, KEYWORD_CONFIDENCE = 0.8, 0.5  # where the slider starts


class PredictionRequest(NamedTuple):
    """What to fill in, and for which images. `dtgui.predict` explains these."""

    group: str | None = None
    keywords: bool = False
    categories: Sequence[str] = ()
    multiple: bool = False
    scope: Scope = EVERYTHING

    def label_group(self, project: Project) -> LabelGroup:
        """It may be new, and then has the id 0 until something is stored."""
        if self.keywords:
            if self.group is not None or self.categories:
                raise DtguiError("Keywords have a group of their own. Name no group or categories.")
            return keyword_group(project) or LabelGroup(0, KEYWORD_GROUP, True)
        group: LabelGroup | None
        if self.group is not None and self.categories:
            with project.reading() as connection:
                known = group_known_as(connection, self.group)
            stored = (group for group in list_groups(project) if group.id == known)
            group = next(stored, LabelGroup(0, valid_name(self.group), False))
        elif not (group := choose_group(project, self.group)) and not self.categories:
            raise DtguiError(
                f"{project.name} has no categories to predict. Name some, as in "
                "“--categories cat,dog”, or ask for keywords."
            )
        if group is None or (
            self.group is None and self.categories and group == keyword_group(project)
        ):
            group = LabelGroup(0, DEFAULT_GROUP, False)
        return replace(group, multiple=self.multiple or takes_several(project, group))

    def proposer(self, predictor: Predictor, run: Run, progress: Progress) -> Proposer:
        group = self.label_group(project := predictor.indexes.project)
        if self.keywords or (group == keyword_group(project) and not self.categories):
            return KeywordProposer(predictor.index(run, progress), progress)
        return predictor.model(run, group, self.categories, progress, multiple=group.multiple)


def fill_in(
    indexes: IndexCache,
    run: Run,
    request: PredictionRequest,
    count: int | None = None,
    accept: float | None = None,
    progress: Progress = silent,
) -> Predictions:
    """All predictions or, if a share of them is to be right, those that were stored."""
    if count is not None and count < 1:
        raise DtguiError("The number of labels for each image must be 1 or more.")
    if accept is not None:
        if not 0 <= accept <= 1:
            raise DtguiError("The share to accept at must be between 0 and 1, such as 0.95.")
        indexes.project.require_writable()
    proposer = request.proposer(Predictor(indexes), run, progress)
    found = proposer.predict(request.scope, count)
    for note in proposer.notes if proposer.open.any() else ():
        warn(note)
    if accept is not None:
        found = found.at_least(found.confidence_for(accept))
        found.store(indexes.project)
    return found


def label_as_before(
    indexes: IndexCache, run: Run, asked: PredictionRequest, progress: Progress = silent
) -> list[Predictions]:
    """Fill in every group for a scope, down to the confidence that it was accepted with.

    It is one step of undo. A group that cannot be predicted is passed over.
    """
    project, predictor, found = indexes.project, Predictor(indexes), []
    if asked != PredictionRequest(scope=asked.scope):
        raise DtguiError("Labelling as before fills in every group. Name none, and no categories.")
    project.require_writable()
    keywords = keyword_group(project)
    for group in list_groups(project):
        if group == keywords:
            request, usual = PredictionRequest(keywords=True), KEYWORD_CONFIDENCE
        elif 0 < len(list_categories(project, group.id)) <= MOST_CATEGORIES:
            request, usual = PredictionRequest(group.name), LABEL_CONFIDENCE
        else:
            continue
        least = accepted_at(project, group.id)
        with suppress(NothingKnown, NoKeywords):
            every = request.proposer(predictor, run, progress).predict(asked.scope, as_before=True)
            found.append(every.at_least(usual if least is None else least))
    found = [one for one in found if len(one)]
    accept_predictions(project, *((one.target, list(one)) for one in found))
    return found


def prediction_rows(
    index: VectorIndex, group: str, predictions: Iterable[Prediction]
) -> Iterator[dict[str, Any]]:
    for image, label, confidence in predictions:
        path = index.project.locate(index.samples.paths[index.ids.searchsorted(image)])
        yield {"image": str(path), "group": group, "label": label, "confidence": confidence}

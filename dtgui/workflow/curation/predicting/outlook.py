"""What the window shows of a group: the predictions for a sample, and what to ask about them."""

from dataclasses import dataclass

import numpy as np

from dtgui.project.content.predictions import count_predicted
from dtgui.scoring.labelling.questions import question_order
from dtgui.scoring.neighbours import smallest
from dtgui.workflow.curation.predicting.group_model import GroupModel
from dtgui.workflow.curation.predicting.predictions import Predictions

_NONE_LIKELY = 0.5


@dataclass(frozen=True)
class Outlook:
    predictions: Predictions
    categories: list[int]
    ids: np.ndarray  # of the sample, rising
    confidences: np.ndarray  # its images by `categories`
    queue: list[int]  # its ids, the most informative first
    strangers: list[int]  # its ids that most likely have no category, the strangest first
    predicted: int  # stored labels that nobody has confirmed
    notes: list[str]

    @classmethod
    def of(cls, model: GroupModel) -> "Outlook":
        rows = model.pool()
        confidences, ids = model.confidences(rows, recall=True), model.index.ids[rows]
        order = question_order(model.reader.recall(rows).points, confidences)
        fitting = confidences.sum(axis=1)
        strangers = smallest(np.where(fitting < _NONE_LIKELY, fitting, np.inf), len(ids))
        return cls(
            model.predict(sample=True),
            model.categories,
            ids,
            confidences,
            ids[order].tolist(),
            ids[strangers].tolist(),
            count_predicted(model.index.project, model.group.id),
            model.notes,
        )

    def __contains__(self, image: int) -> bool:
        return image in self.ids

    def candidates(self, image: int, most: int) -> dict[int, float]:
        """Its likeliest categories with their confidences, less those that were rejected."""
        own = self.confidences[np.searchsorted(self.ids, image)]
        return {self.categories[at]: float(own[at]) for at in smallest(-own, most) if own[at] > 0}

    def may_be(self, image: int, category: int) -> bool:
        """Whether nobody has answered that question."""
        return image in self and category in self.candidates(image, len(self.categories))

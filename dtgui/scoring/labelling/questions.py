"""Which images to ask a person about first."""

import numpy as np

from dtgui.learners.transform_graph import unit
from dtgui.scoring.labelling.examples import best_columns

_CANDIDATES = 400
CLOSENESS = 4


def question_order(points: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """The rows, with the most informative first: in doubt, and like many others in doubt."""
    best = np.take_along_axis(confidences, best_columns(confidences, 3), axis=1)
    doubt = (best * (1 - best)).sum(axis=1)
    order = np.argsort(-doubt, kind="stable")
    leading, points = order[:_CANDIDATES], unit(points)
    reach = np.maximum(points[leading] @ points.T, 0) ** CLOSENESS @ doubt
    order[:_CANDIDATES] = leading[np.argsort(-doubt[leading] * np.sqrt(reach), kind="stable")]
    return order

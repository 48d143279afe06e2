"""From T to a vector: what the fitting landmarks mean, and appearance where they disagree."""

import numpy as np

from dtgui.learners.graph_builder import GraphBuilder
from dtgui.learners.preparation import ImageSpace
from dtgui.learners.transfer.model import LatentTopics, TransferOptions
from dtgui.learners.transform_graph import TransformGraph

SHIFT = -3.0  # Keeps the sharpened T from reaching 1 for every landmark of a subject.
LOOK_ALIKE = 6.0  # What a landmark's log-odds gain when its own picture is the image.
DOUBT = 1.1  # More gives appearance more say, which lowers both NN error and mAP.
LEAST_DOUBT = 0.01  # Keeps look-alikes nearest within a subject.


def confident_embedding(
    space: ImageSpace,
    topics: LatentTopics,
    bias: float,
    pictures: np.ndarray,
    root: np.ndarray,
    options: TransferOptions,
) -> TransformGraph:
    """`pictures` and `root` have a row for each landmark.

    Vectors have nearly one length, so that no image is near to all others by being short.
    """
    program = GraphBuilder()
    step = program.step

    def squared(value: str) -> str:
        return step("multiply", value, value)

    def weighted(value: str, columns: int, share: str) -> str:
        return step("multiply", value, step("matmul", step("sqrt", share), np.ones((1, columns))))

    appearance, width = space.write(program), root.shape[1]
    scores = topics.write(program, appearance, bias + SHIFT, options.sharpness)
    likeness = step("matmul", appearance, LOOK_ALIKE * options.picture_weight * pictures.T)
    meaning = step("matmul", step("softmax", step("add", scores, likeness)), root)
    agreement = step("sqrt", step("matmul", squared(meaning), np.ones((width, 1))))
    # The square of a root is the value itself, or 0 if that is negative.
    doubt = squared(step("sqrt", step("add", step("multiply", agreement, -DOUBT), DOUBT)))
    sure = weighted(step("unit", meaning), width, agreement)
    unsure = weighted(appearance, pictures.shape[1], step("add", doubt, LEAST_DOUBT))
    step("concat", sure, unsure, name="vector")
    return program.finished()

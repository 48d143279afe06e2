"""The paper's objective as printed (eq. 3.18), by Algorithm 1 and the alternating ε step."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from dtgui.batches import chunks
from dtgui.learners.base import UNRELATED, CannotLearn, Training
from dtgui.learners.linalg import laplacian, principal_axes, row_lengths, sample
from dtgui.learners.preparation import AXES_SAMPLE, IMAGE_AXES, TEXT_AXES
from dtgui.learners.transfer.objective import (
    LatentTopics,
    Matches,
    Model,
    ProximalGradient,
    Structure,
    Term,
    TransferOptions,
)
from dtgui.learners.transform_graph import GraphBuilder, sigmoid, unit

MOST_PAIRS = 2000
ROUNDS, STEPS_A_ROUND = 6, 10
COLLAPSED_RELEVANCE = 0.75


@dataclass(frozen=True)
class _Axes:
    """A rotation onto leading singular vectors, which leaves xᵀ S y and ‖S‖_* as they are.

    It also scales rows to a mean square length of 1, so that settings carry over.
    """

    mean: np.ndarray
    rotation: np.ndarray

    @classmethod
    def fit(cls, rows: Any, count: int, centre: bool, training: Training) -> Self:
        mean = np.asarray(rows.mean(axis=0), np.float32).ravel() * np.float32(centre)
        variances, vectors = principal_axes(rows, mean, count, training.rng, training.tick)
        if variances.sum() <= 1e-9 * np.square(row_lengths(rows)).mean():
            raise CannotLearn(UNRELATED)
        return cls(mean, vectors / np.sqrt(variances.sum()))

    def __call__(self, rows: Any) -> np.ndarray:
        return rows @ self.rotation - self.mean @ self.rotation


def fit_published(training: Training, options: TransferOptions, histograms: bool) -> Model:
    if not (pairs := training.pairs).size:
        raise CannotLearn(
            "The published objective needs images with texts. "
            "The contrastive one learns from the pictures alone."
        )
    pairs = pairs[training.capped(len(pairs), MOST_PAIRS, "The published objective")]
    images, texts = training.images[pairs], training.all_texts
    image_axes = _Axes.fit(images, IMAGE_AXES, options.centre, training)
    written = np.flatnonzero(training.has_text)
    some_texts = texts[written[sample(len(written), AXES_SAMPLE, training.rng)]]
    text_axes = _Axes.fit(some_texts, TEXT_AXES, options.centre, training)
    x, y = image_axes(images), text_axes(texts[pairs])
    landmarks = text_axes(texts[options.landmark_rows])
    root = options.root
    if root is None:
        root = landmarks if options.linear else unit(landmarks)

    matches = Matches(x, y, 0.0, options.epsilon, training.tick)
    terms: list[Term] = [matches]
    if options.eta:
        # Only this term takes images without text.
        some = training.images[sample(len(training.images), MOST_PAIRS, training.rng)]
        graph, points = laplacian(similarity(some, histograms, training)), image_axes(some)
        terms.append(Structure(points, landmarks, root, graph, 0.0, options.eta, training.tick))
    zeros = np.zeros((x.shape[1], y.shape[1]), np.float32)
    solver, curve = ProximalGradient(terms, zeros, options.regularisation, 20), []
    for done in range(1, ROUNDS * STEPS_A_ROUND + 1):
        solver.step()
        if done % STEPS_A_ROUND == 0:
            matches.estimate_epsilon(solver.S)
            solver.refresh()
        curve.append(solver.objective)
        training.learning(done, ROUNDS * STEPS_A_ROUND, solver.objective)

    topics = LatentTopics.of(solver.S, landmarks)
    _note_collapse(sigmoid(x @ solver.S @ y.T), topics, options.centre, training)
    program = GraphBuilder()
    centred = program.step("add", "features", -image_axes.mean)
    appearance = program.step("matmul", centred, image_axes.rotation, name="appearance")
    topics.write(program, appearance, 0.0, np.ones(len(landmarks), bool))
    program.step("matmul", "relevance", root / len(root), name="vector")
    return Model(program.finished(), topics, text_axes, curve, matches.epsilon)


def similarity(images: np.ndarray, histograms: bool, training: Training) -> np.ndarray:
    """Q = exp(−d / mean d), where d is χ² between histograms and squared distance otherwise."""
    distances = np.empty((len(images), len(images)), np.float32)
    centred = images - images.mean(axis=0)
    squares = np.square(centred).sum(axis=1)
    for part in chunks(len(images), max(1, 2**23 // images.size) if histograms else 256):
        training.tick()
        if histograms:
            distances[part] = -additive_chi2_kernel(images[part], images)
        else:
            distances[part] = squares[part, None] + squares - 2 * centred[part] @ centred.T
    return np.exp(-np.maximum(distances, 0) / max(float(distances.mean()), 1e-30))


def _note_collapse(
    relevance: np.ndarray, topics: LatentTopics, centred: bool, run: Training
) -> None:
    if (mean := float(relevance.mean())) > COLLAPSED_RELEVANCE:
        remedy = "Use" if centred else "Turn on “Centre the features”, or use"
        run.notes.append(
            "The fit collapsed: it finds nearly every text relevant to every image "
            f"(mean relevance {mean:.2f}, topics: {topics.landmarks.shape[1]}), so its distances "
            f"say little. {remedy} the contrastive objective."
        )

"""The default objective: the paper's, with the missing half of its Bernoulli likelihood."""

from dataclasses import dataclass
from math import log
from typing import Any, Self

import numpy as np

from dtgui.batches import chunks
from dtgui.learners.base import Training
from dtgui.learners.linalg import laplacian, neighbour_graph, row_lengths, sample
from dtgui.learners.preparation import ImageSpace, TextSpace, text_space_if_any
from dtgui.learners.transfer.objective import (
    BLOCK,
    LatentTopics,
    Matches,
    Mismatches,
    Model,
    ProximalGradient,
    RidgePenalty,
    Structure,
    Term,
    TransferOptions,
)
from dtgui.learners.transfer.profiles import Profiles, blended_profiles, focus, weighted_texts
from dtgui.learners.transform_graph import GraphBuilder, unit

ODDS = 100.0  # A text taken at random is thought this many times likelier not to fit an image.
BIAS = -log(ODDS)
STEPS = 15
REACH = 150
DRAWN_TEXTS = 512
STRUCTURE_PAIRS = 2000
FINE, BROAD = 0.2, -0.2  # T is learned on fine distinctions, and the kernel stresses broad ones.

SHIFT = -3.0  # Keeps the sharpened T from reaching 1 for every landmark of a subject.
LOOK_ALIKE = 6.0  # What a landmark's log-odds gain when its own picture is the image.
DOUBT = 1.1  # More gives appearance more say, which lowers both NN error and mAP.
# Appearance always has a say, which keeps the obvious match among the nearest. It has more where
# the pictures do not bear out the texts, and more still where they are few.
LEAST_DOUBT, UNPROVEN_DOUBT, FEW_IMAGES = 0.15, 0.3, 100


@dataclass(frozen=True)
class _TextPoints:
    """The profile that a text's words alone lead one to expect."""

    space: TextSpace
    to_profiles: np.ndarray

    @classmethod
    def fit(cls, space: TextSpace, words: np.ndarray, profiles: np.ndarray) -> Self:
        gram = words.T @ words + np.eye(words.shape[1])
        return cls(space, np.linalg.solve(gram, words.T @ profiles).astype(np.float32))

    def __call__(self, texts: Any) -> np.ndarray:
        return unit(self.space.project(texts) @ self.to_profiles)


def fit_contrastive(training: Training, options: TransferOptions, histograms: bool) -> Model:
    space, text_space = ImageSpace.fit(training, histograms), text_space_if_any(training)
    x = space.project(training)
    words = texts = np.zeros((len(training.has_text), 0), np.float32)
    predicted = 0.0
    if text_space:
        words = text_space.project(training.all_texts, training)
        texts, predicted = weighted_texts(words, x, training)
    profiles = blended_profiles(texts, x, options.picture_weight, options.smoothing, training)
    turn = focus(x, profiles.scatter, training)
    y, rows = profiles.whitened(FINE), options.landmark_rows
    root = _named_root(profiles, options, training) if options.root is None else options.root
    root = root - root.mean(axis=0)

    zeros = np.zeros((x.shape[1], y.shape[1]), np.float32)
    terms: list[Term] = [*_terms(x, y, root, options, training), _ridge(len(x))]
    solver = ProximalGradient(terms, zeros, options.regularisation, REACH, accelerated=True)
    curve = []
    for done in range(1, STEPS + 1):
        solver.step()
        curve.append(solver.objective)
        training.learning(done, STEPS, solver.objective)

    topics = LatentTopics.of(solver.S, y[rows])
    pictures = np.zeros((len(rows), x.shape[1]), np.float32)
    pictures[rows < len(x)] = x[rows[rows < len(x)]]
    least_doubt = LEAST_DOUBT + (1 - predicted) ** 2 * (UNPROVEN_DOUBT + FEW_IMAGES / len(x))

    program, wide = GraphBuilder(), space.widened(training.rng)
    appearance, width = wide.write(program), wide.projection.shape[1]
    focused = program.step("matmul", appearance, np.pad(turn, ((0, width - len(turn)), (0, 0))))
    focused = program.step("unit", focused)
    scores = topics.write(
        program, focused, BIAS + SHIFT, training.has_text[rows], options.sharpness
    )
    likeness = program.step("matmul", focused, LOOK_ALIKE * options.picture_weight * pictures.T)
    weights = program.step("softmax", program.step("add", scores, likeness))
    _write_vector(program, weights, root, appearance, width, least_doubt)
    pairs = training.pairs
    text_points = _TextPoints.fit(text_space, words[pairs], y[pairs]) if text_space else None
    return Model(program.finished(), topics, text_points, curve, options.epsilon)


def _named_root(profiles: Profiles, options: TransferOptions, training: Training) -> np.ndarray:
    """The cosine kernel's root, or the linear one's, whose rows keep their texts' lengths."""
    root = profiles.whitened(BROAD, options.landmark_rows)
    if options.linear and (has_text := training.has_text[options.landmark_rows]).any():
        lengths = row_lengths(training.all_texts[options.landmark_rows[has_text]])
        root[has_text] *= (lengths / np.sqrt(np.square(lengths).mean()))[:, None]
    return root


def _terms(
    x: np.ndarray, y: np.ndarray, root: np.ndarray, options: TransferOptions, training: Training
) -> list[Term]:
    drawn = [sample(len(x), DRAWN_TEXTS, training.rng) for _ in chunks(len(x), BLOCK)]
    terms: list[Term] = [
        Matches(x, y[: len(x)], BIAS, options.epsilon, training.tick),
        Mismatches(x, y, drawn, BIAS, ODDS, training.tick),
    ]
    if options.eta:
        some = x[training.capped(len(x), STRUCTURE_PAIRS, "The structure term")]
        graph = laplacian(neighbour_graph(some, 10, training.tick))
        # T is about 1 / ODDS, and enters twice.
        weight, landmarks = options.eta * ODDS**2, y[options.landmark_rows]
        terms.append(Structure(some, landmarks, root, graph, BIAS, weight, training.tick))
    return terms


def _ridge(images: int) -> RidgePenalty:
    """Strong where the images are few, so that appearance then decides."""
    return RidgePenalty((0.05 + 15 / images) / images)


# From T to a vector: what the fitting landmarks mean, and appearance where they disagree.


def _write_vector(
    program: GraphBuilder,
    weights: str,
    root: np.ndarray,
    appearance: str,
    appearance_width: int,
    least_doubt: float,
) -> None:
    """`root` has a row for each landmark, and the value `weights` a column.

    Vectors have nearly one length, so that no image is near to all others by being short.
    """
    step = program.step

    def squared(value: str) -> str:
        return step("multiply", value, value)

    def weighted(value: str, columns: int, share: str) -> str:
        return step("multiply", value, step("matmul", step("sqrt", share), np.ones((1, columns))))

    meaning, width = step("matmul", weights, root), root.shape[1]
    agreement = step("sqrt", step("matmul", squared(meaning), np.ones((width, 1))))
    # The square of a root is the value itself, or 0 if that is negative.
    doubt = squared(step("sqrt", step("add", step("multiply", agreement, -DOUBT), DOUBT)))
    sure = weighted(step("unit", meaning), width, agreement)
    unsure = weighted(appearance, appearance_width, step("add", doubt, least_doubt))
    step("multiply", step("concat", sure, unsure), (1 + least_doubt) ** -0.5, name="vector")

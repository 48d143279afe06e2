"""The default objective: the paper's, with the missing half of its Bernoulli likelihood."""

from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np

from dtgui.learners.base import Training
from dtgui.learners.linalg import chunks, laplacian, neighbour_graph, row_lengths, sample
from dtgui.learners.preparation import ImageSpace, TextSpace, predicted_share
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
from dtgui.learners.transfer.profiles import Profiles, blended_profiles, focused, sifted
from dtgui.learners.transform_graph import GraphBuilder, TransformGraph, unit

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
LEAST_DOUBT = 0.01  # Keeps look-alikes nearest within a subject.


@dataclass(frozen=True)
class _TextPoints:
    """The profile that a text's words alone lead one to expect."""

    space: TextSpace
    to_profiles: np.ndarray

    def __call__(self, texts: Any) -> np.ndarray:
        return unit(self.space.project(texts) @ self.to_profiles)


def fit_contrastive(training: Training, options: TransferOptions, histograms: bool) -> Model:
    space, text_space = ImageSpace.fit(training, histograms), TextSpace.fit(training)
    x, words = space.project(training), text_space.project(training.all_texts, training)
    predicted = predicted_share(x, words, training)
    shown = sifted(words, x, predicted, training)
    profiles = blended_profiles(shown, x, options.picture_weight, options.smoothing, training)
    space = focused(space, x, profiles.scatter, predicted, training)
    y, rows = profiles.whitened(FINE), options.landmark_rows
    root = _named_root(profiles, options, training) if options.root is None else options.root
    root = root - root.mean(axis=0)

    zeros = np.zeros((x.shape[1], y.shape[1]), np.float32)
    terms: list[Term] = [*_terms(x, y, root, options, training), _ridge(len(x), predicted)]
    solver = ProximalGradient(terms, zeros, options.regularisation, REACH, accelerated=True)
    curve = []
    for done in range(1, STEPS + 1):
        solver.step()
        curve.append(solver.objective)
        training.learning(done, STEPS, solver.objective)

    topics = LatentTopics.of(solver.S, y[rows])
    pictures = np.zeros((len(rows), x.shape[1]), np.float32)
    pictures[rows < len(x)] = x[rows[rows < len(x)]]
    embedding = confident_embedding(space, topics, BIAS, pictures, root, options)
    known = words[: len(x)]
    to_profiles = np.linalg.solve(known.T @ known + np.eye(known.shape[1]), known.T @ y[: len(x)])
    text_points = _TextPoints(text_space, to_profiles.astype(np.float32))
    return Model(embedding, topics, text_points, curve, options.epsilon)


def _named_root(profiles: Profiles, options: TransferOptions, training: Training) -> np.ndarray:
    """The cosine kernel's root, or the linear one's, whose rows keep their texts' lengths."""
    root = profiles.whitened(BROAD, options.landmark_rows)
    if options.linear:
        lengths = row_lengths(training.all_texts[options.landmark_rows])
        root *= (lengths / max(float(np.sqrt(np.square(lengths).mean())), 1e-12))[:, None]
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
        some = x[training.capped_pairs(STRUCTURE_PAIRS, "The structure term")]
        graph = laplacian(neighbour_graph(some, 10, training.tick))
        # T is about 1 / ODDS, and enters twice.
        weight, landmarks = options.eta * ODDS**2, y[options.landmark_rows]
        terms.append(Structure(some, landmarks, root, graph, BIAS, weight, training.tick))
    return terms


def _ridge(pairs: int, predicted: float) -> RidgePenalty:
    """Strong where the pairs are few or tell little, so that appearance then decides."""
    return RidgePenalty((0.05 + 10 / max(pairs * predicted, 2.5)) / pairs)


# From T to a vector: what the fitting landmarks mean, and appearance where they disagree.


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

"""What both objectives share: their inputs and results, their terms, and Algorithm 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dtgui.batches import chunks
from dtgui.learners.base import UNRELATED, CannotLearn, Training
from dtgui.learners.linalg import Tick, dense, leading_eigenpairs, sample
from dtgui.learners.transform_graph import GraphBuilder, TransformGraph, sigmoid

_FAINT = 1e-3  # A singular value this far under the largest is rounding, not a topic.

BLOCK = 256  # A block of scores this tall stays in the cache while its exponentials are taken.
MOST_NOISE = 0.49  # At ½ the pairs would say nothing.

Term = Callable[[np.ndarray], tuple[float, np.ndarray]]  # A smooth loss and its gradient at S.

GROWTH = 2.0
_MOST_TESTS = 60
_ROUNDING = 1e-6  # Losses are sums of float32, so a test may miss by this share.

NAMED = ("cosine", "linear")
MOST_LANDMARKS = 4000  # Unlike the named kernels, these are formed whole.
AXES = 128
_TESTED = 640
_TOLERANCE = 1e-3


@dataclass(frozen=True)
class TransferOptions:
    """The estimator's settings. `root` is that of the user's own kernel, if there is one."""

    linear: bool
    root: np.ndarray | None
    landmark_rows: np.ndarray
    centre: bool
    regularisation: float
    eta: float
    epsilon: float
    smoothing: float
    picture_weight: float
    sharpness: float


@dataclass(frozen=True)
class LatentTopics:
    """S = from_images · from_textsᵀ, strongest topic first. `landmarks` is Y · from_texts."""

    from_images: np.ndarray
    from_texts: np.ndarray
    landmarks: np.ndarray

    @classmethod
    def of(cls, S: np.ndarray, landmarks: np.ndarray) -> Self:
        left, values, right = np.linalg.svd(S, full_matrices=False)
        if not values[0] > 0:
            raise CannotLearn(UNRELATED)
        kept = values > _FAINT * values[0]
        places = landmarks @ right[kept].T
        # An SVD leaves signs open. A topic points to where a few texts stand out.
        signs = np.where((places**3).sum(axis=0) < 0, -1, 1).astype(S.dtype)
        return cls(left[:, kept] * values[kept] * signs, right[kept].T * signs, places * signs)

    def write(
        self,
        program: GraphBuilder,
        images: str,
        bias: float,
        has_text: np.ndarray,
        sharpness: float = 1.0,
    ) -> str:
        """Append the value "topics", and return the scores of all landmarks.

        The value "relevance" is T for those that have a text, so that it can be read as words.
        """
        topics = program.step("matmul", images, self.from_images, name="topics")

        def scores_of(landmarks: np.ndarray) -> str:
            return program.step(
                "add", program.step("matmul", topics, sharpness * landmarks.T), bias
            )

        scores = scores_of(self.landmarks)
        if has_text.any():
            of_texts = scores if has_text.all() else scores_of(self.landmarks[has_text])
            program.step("sigmoid", of_texts, name="relevance")
        return scores


@dataclass(frozen=True)
class Model:
    """`text_points` takes text features to the space that S multiplies on the right."""

    embedding: TransformGraph
    topics: LatentTopics
    text_points: Callable[[Any], np.ndarray] | None  # None if no text was learned from
    objective_curve: list[float]
    epsilon: float


# The smooth terms of the objective. Called with S, each gives its value and its gradient.
#
# Rows of `x` are images, rows of `y` texts, and T(x, y) = σ(xᵀ S y + bias).


@dataclass
class Matches:
    """The mean of −log(ε + (1 − 2ε) T) over the pairs (eq. 3.13)."""

    x: np.ndarray
    y: np.ndarray
    bias: float
    epsilon: float
    tick: Tick

    def __call__(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient, trust = 0.0, np.zeros_like(S), 1 - 2 * self.epsilon
        for part in chunks(len(self.x)):
            p = self._relevance(S, part)
            q = self.epsilon + trust * p
            loss -= float(np.log(q).sum())
            pull = (trust * p * (1 - p) / q).astype(S.dtype)
            gradient -= self.x[part].T @ (pull[:, None] * self.y[part])
        return loss / len(self.x), gradient / len(self.x)

    def estimate_epsilon(self, S: np.ndarray) -> None:
        """The ε step: the loss is convex in ε, so bisect its derivative."""
        p = np.concatenate([self._relevance(S, part) for part in chunks(len(self.x))])
        low, high = 0.0, MOST_NOISE
        for _ in range(40):
            middle = (low + high) / 2
            falling = ((1 - 2 * p) / (middle + (1 - 2 * middle) * p)).sum() > 0
            low, high = (middle, high) if falling else (low, middle)
        self.epsilon = low

    def _relevance(self, S: np.ndarray, part: slice) -> np.ndarray:
        self.tick()
        scores = ((self.x[part] @ S) * self.y[part]).sum(axis=1, dtype=np.float64)
        return sigmoid(scores + self.bias)


@dataclass
class Mismatches:
    """`weight` times the mean of −log(1 − T) between images and texts drawn at random.

    `drawn` holds rows of `y` for each block of images, so the cost is linear in the pairs.
    """

    x: np.ndarray
    y: np.ndarray
    drawn: list[np.ndarray]
    bias: float
    weight: float
    tick: Tick

    def __call__(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = 0.0, np.zeros_like(S)
        for part, rows in zip(chunks(len(self.x), BLOCK), self.drawn, strict=True):
            self.tick()
            texts = self.y[rows]
            odds = self.x[part] @ S @ texts.T
            odds += self.bias
            np.exp(np.clip(odds, -60, 60, out=odds), out=odds)
            loss += float(np.log1p(odds).sum(axis=1).sum(dtype=np.float64)) / len(rows)
            odds /= 1 + odds
            gradient += self.x[part].T @ (odds @ texts) / len(rows)
        return self.weight * loss / len(self.x), self.weight / len(self.x) * gradient


@dataclass
class Structure:
    """`weight` times tr(K Pᵀ L P) / n², with P = T(x, landmarks) and K = root rootᵀ (eq. 3.17)."""

    x: np.ndarray
    landmarks: np.ndarray
    root: np.ndarray
    laplacian: Any
    bias: float
    weight: float
    tick: Tick

    def __call__(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        # P is worked out twice, a block at a time, as there may be any number of landmarks.
        parts = list(chunks(len(self.x), max(1, min(BLOCK, 2**21 // len(self.landmarks)))))
        points = np.vstack([self._relevance(S, part) @ self.root for part in parts])
        points -= points.mean(axis=0)  # L ignores a shift, and float32 is more exact without it.
        strain, gradient = self.laplacian @ points, np.zeros_like(S)
        for part in parts:
            p = self._relevance(S, part)
            gradient += self.x[part].T @ (
                (strain[part] @ self.root.T * p * (1 - p)) @ self.landmarks
            )
        scale = self.weight / len(self.landmarks) ** 2
        return scale * float((points * strain).sum(dtype=np.float64)), 2 * scale * gradient

    def _relevance(self, S: np.ndarray, part: slice) -> np.ndarray:
        self.tick()
        return sigmoid(self.x[part] @ S @ self.landmarks.T + self.bias)


@dataclass
class RidgePenalty:
    """`weight` times ½ ‖S‖²."""

    weight: float

    def __call__(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        return self.weight / 2 * float(np.square(S).sum(dtype=np.float64)), self.weight * S


# The paper's Algorithm 1: proximal gradient steps on a smooth loss plus the trace norm.


def shrunk(matrix: np.ndarray, threshold: float) -> tuple[np.ndarray, float]:
    """`matrix` with `threshold` taken off each singular value, and the result's trace norm."""
    # The Gram matrix gives the same as an SVD in a fraction of the time.
    precise = matrix.astype(np.float64)
    squares, right = np.linalg.eigh(precise.T @ precise)
    values = np.sqrt(np.maximum(squares, 0))
    right, values = right[:, values > threshold], values[values > threshold]
    shrinking = (right * (1 - threshold / values)) @ right.T
    return matrix @ shrinking.astype(matrix.dtype), float((values - threshold).sum())


class ProximalGradient:
    """Minimises the sum of `terms` plus penalty · ‖S‖_*, from `zeros`. No step raises that sum.

    The penalty is `regularisation` times the least at which S = 0 is optimal. The paper's α is
    kept between steps and grows only after a failed test, and the threshold is penalty / α:
    the printed algorithm errs in both. Its first step would move S by `reach` in spectral norm.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        zeros: np.ndarray,
        regularisation: float,
        reach: float,
        accelerated: bool = False,
    ) -> None:
        self._terms, self._accelerated = terms, accelerated
        self.S = self._previous = zeros
        self._trace_norm, self._run = 0.0, 0
        self.refresh()
        self.steepness = float(np.linalg.norm(self._gradient, 2))
        self.penalty = regularisation * self.steepness
        self._alpha = max(self.steepness, 1e-12) / reach

    @property
    def objective(self) -> float:
        return self._loss + self.penalty * self._trace_norm

    def refresh(self) -> None:
        """Take note that a term has changed, as the likelihood does with ε."""
        self._loss, self._gradient = self._smooth(self.S)

    def step(self) -> None:
        if self._accelerated and self._run:
            ahead = self.S + self._run / (self._run + 3) * (self.S - self._previous)
            if self._descend(ahead, *self._smooth(ahead)):
                return
            self._run = 0  # The loss need not be convex, so momentum that overshoots is dropped.
        self._descend(self.S, self._loss, self._gradient)

    def _descend(self, start: np.ndarray, start_loss: float, slope: np.ndarray) -> bool:
        for _ in range(_MOST_TESTS):
            new, norm = shrunk(start - slope / self._alpha, self.penalty / self._alpha)
            loss, gradient = self._smooth(new)
            move = new - start
            bound = start_loss + float(np.vdot(slope + self._alpha / 2 * move, move))
            if loss <= bound + _ROUNDING * abs(start_loss):
                break
            self._alpha *= GROWTH
        if not loss + self.penalty * norm <= self.objective:
            return False
        self._previous, self.S, self._run = self.S, new, self._run + 1
        self._trace_norm, self._loss, self._gradient = norm, loss, gradient
        return True

    def _smooth(self, S: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradients = zip(*(term(S) for term in self._terms), strict=True)
        return sum(losses), sum(gradients[1:], gradients[0])


# The user's own Mercer kernel between landmark texts, as a root R with K = R Rᵀ.


def check_kernel(kernel: Any, texts: int) -> None:
    if callable(kernel) or (isinstance(kernel, str) and kernel in NAMED):
        return
    if np.shape(kernel) != (texts, texts):
        raise CannotLearn(
            "The kernel must be 'cosine', 'linear', a function of two sets of texts, or a "
            f"{texts} × {texts} matrix over the pairs' texts and then the extra landmarks."
        )


def kernel_root(kernel: Any, rows: np.ndarray, training: Training) -> np.ndarray:
    """The root for the texts in `rows`, on its leading axes, scaled to a mean k(y, y) of 1."""
    matrix = _kernel_matrix(kernel, rows, training)
    largest = np.abs(matrix).max()
    if not 0 < largest < np.inf:
        raise CannotLearn("The kernel must be finite, and not zero everywhere.")
    matrix /= largest
    if any(np.abs(matrix[p] - matrix[:, p].T).max() > _TOLERANCE for p in chunks(len(rows), 256)):
        raise CannotLearn("The kernel is not a Mercer kernel: it is not symmetric.")
    # Any part of a positive semi-definite matrix is one too, and a part is quick to test.
    tested = sample(len(rows), _TESTED, training.rng)
    spectrum = np.linalg.eigvalsh(matrix[np.ix_(tested, tested)])
    if spectrum[0] < -_TOLERANCE * spectrum[-1] or not matrix.trace() > 0:
        raise CannotLearn("The kernel is not a Mercer kernel: it has a negative eigenvalue.")
    times = matrix.dot
    values, vectors = leading_eigenpairs(times, len(rows), AXES, training.rng, training.tick)
    return vectors * np.sqrt(values * len(rows) / values.sum())


def _kernel_matrix(kernel: Any, rows: np.ndarray, training: Training) -> np.ndarray:
    if not callable(kernel):
        return dense(kernel)[np.ix_(rows, rows)].astype(np.float32)
    texts, matrix = training.all_texts[rows], np.empty((len(rows), len(rows)), np.float32)
    for part in chunks(len(rows), 256):
        training.tick()
        block = dense(kernel(texts[part], texts))
        if block.shape != matrix[part].shape:
            raise CannotLearn(
                "The kernel function must give a row for each text of its first argument and a "
                f"column for each of its second: shape {matrix[part].shape}, not {block.shape}."
            )
        matrix[part] = block
    return matrix

"""The smooth terms of the objective. Called with S, each gives its value and its gradient.

Rows of `x` are images, rows of `y` texts, and T(x, y) = σ(xᵀ S y + bias).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.learners.linalg import Tick, chunks
from dtgui.learners.transform_graph import sigmoid

BLOCK = 256  # A block of scores this tall stays in the cache while its exponentials are taken.
MOST_NOISE = 0.49  # At ½ the pairs would say nothing.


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

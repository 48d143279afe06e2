"""Distance Transfer (Qi, Aggarwal and Huang, 2012)."""

from typing import Any

import numpy as np

from dtgui.metrics.embedding import Embedding, sigmoid
from dtgui.metrics.learner import MetricLearner, checked_texts
from dtgui.metrics.linalg import (
    chunks,
    sample,
)
from dtgui.metrics.preparation import ImageSpace, TextSpace
from dtgui.metrics.program import Program
from dtgui.metrics.training import Training
from dtgui.progress import Progress


class DistanceTransfer(MetricLearner):
    """Images are as near as the landmark texts that are relevant to them."""

    def __init__(
        self,
        *,
        kernel: Any = "cosine",
        objective: str = "contrastive",
        centre: bool = False,
        regularisation: float = 0.04,
        eta: float = 0.0,
        epsilon: float = 0.0,
        n_landmarks: int = 2000,
        histograms: bool = False,
        progress: Progress | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.objective = objective
        self.centre = centre
        self.regularisation = regularisation
        self.eta = eta
        self.epsilon = epsilon
        self.n_landmarks = n_landmarks
        self.histograms = histograms
        self.progress = progress
        self.random_state = random_state

    def _learn(self, training: Training) -> Embedding:
        space = ImageSpace.fit(training, self.histograms)
        x = space.project(training)
        self._text_space = TextSpace.fit(training)
        texts = self._text_space.project(training.all_texts, training)
        self.landmark_rows_ = sample(len(texts), self.n_landmarks, training.rng)
        y, marks = texts[: len(x)], texts[self.landmark_rows_]
        bias = -float(np.log(100))

        def smooth(S: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = 0.0, np.zeros_like(S)
            for part in chunks(len(x)):
                training.tick()
                topics = x[part] @ S
                own = sigmoid((topics * y[part]).sum(axis=1) + bias)
                others = sigmoid(topics @ marks.T + bias)
                loss -= np.log(own).sum() + 100 * np.log(1.000001 - others).mean(axis=1).sum()
                pull = (own - 1)[:, None] * y[part] + 100 / len(marks) * (others @ marks)
                gradient += x[part].T @ pull
            return float(loss) / len(x), gradient / len(x)

        S = ahead = np.zeros((x.shape[1], y.shape[1]), np.float32)
        penalty = self.regularisation * float(np.linalg.norm(smooth(S)[1], 2))
        step, self.objective_curve_ = 400.0, []
        for done in range(30):
            loss, gradient = smooth(ahead)
            for _ in range(20):
                u, s, vt = np.linalg.svd(ahead - step * gradient, full_matrices=False)
                s = np.maximum(s - step * penalty, 0)
                new = u * s @ vt
                move, value = new - ahead, smooth(new)[0]
                if value <= loss + (gradient * move).sum() + (move**2).sum() / (2 * step):
                    break
                step /= 2
            S, ahead = new, new + done / (done + 3) * (new - S)
            self.objective_curve_.append(value + penalty * float(s.sum()))
            training.learning(done + 1, 30, self.objective_curve_[-1])
        rank = max(1, int((s > 0).sum()))
        self._topic_axes = vt[:rank].T
        self.topic_landmarks_ = marks @ self._topic_axes
        program = Program()
        appearance = space.write(program)
        topics = program.step("matmul", appearance, u[:, :rank] * s[:rank], name="topics")
        scores = program.step("matmul", topics, 2 * self.topic_landmarks_.T)
        relevance = program.step("sigmoid", program.step("add", scores, bias - 2), name="relevance")
        meaning = program.step(
            "unit", program.step("matmul", relevance, marks - marks.mean(axis=0))
        )
        program.step("concat", meaning, program.step("multiply", appearance, 0.5), name="vector")
        return program.finished()

    def pair_scores(self, X: Any, y: Any) -> np.ndarray:
        """How well each text fits its image: higher is better."""
        texts = self._text_space.project(checked_texts(y)) @ self._topic_axes
        return (self.embedding_.apply(X, stop="topics") * texts).sum(axis=1)

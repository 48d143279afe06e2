"""One run of `fit`: its inputs, its random numbers, its progress and its notes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dtgui.errors import DtguiError
from dtgui.learners.linalg import sample
from dtgui.progress import Progress, Step

PREPARING = "Preparing features"
LEARNING = "Learning the metric"
UNRELATED = "Nothing in the training images varies with their texts, so nothing can be learned."


class CannotLearn(DtguiError, ValueError):
    """The data or a setting rules a metric out. scikit-learn expects a ValueError."""


@dataclass
class Training:
    images: np.ndarray
    all_texts: Any  # One for each image, then those that have no image.
    rng: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)
    step: Step = field(default_factory=lambda: Step(PREPARING))

    @property
    def texts(self) -> Any:
        return self.all_texts[: len(self.images)]

    def learning(self, done: int, total: int, objective: float | None = None) -> None:
        self.step = Step(LEARNING, done, total, objective)
        self.progress(self.step)

    def tick(self) -> None:
        """Say that work goes on, which lets the watcher cancel it."""
        self.progress(Step(self.step.stage, self.step.done, self.step.total))

    def capped_pairs(self, most: int, method: str) -> np.ndarray:
        """The pairs that a quadratic method learns from. A sample is disclosed."""
        pairs = len(self.images)
        if pairs > most:
            self.notes.append(
                f"{method} compares every pair with every other, so it learned from "
                f"a random {most:,} of the {pairs:,} pairs."
            )
        return sample(pairs, most, self.rng)

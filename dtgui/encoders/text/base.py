"""What every text encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from dtgui.progress import Progress, silent


class BaseTextEncoder(ABC):
    """Turns texts into rows of numbers."""

    @property
    @abstractmethod
    def dimensions(self) -> int: ...

    @abstractmethod
    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Any:
        """One float32 row for each text, as a NumPy array or a SciPy sparse matrix."""


class TextTower(BaseTextEncoder):
    """The text half of a model that was trained to match pictures with sentences.

    Its rows have unit length, as have the `columns` of the image features that they compare with.
    So `features[:, tower.columns] @ tower.encode(texts).T` gives cosines.
    """

    columns: slice

    @property
    def dimensions(self) -> int:
        return self.columns.stop - self.columns.start

    @property
    @abstractmethod
    def scale(self) -> float: ...

    @property
    @abstractmethod
    def bias(self) -> float: ...

    def match_probability(self, cosines: np.ndarray | float) -> np.ndarray:
        """The model's own belief that a text describes an image."""
        return np.exp(-np.logaddexp(0, -(self.scale * cosines + self.bias)))

"""What every text encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from dtgui.progress import Progress, silent

PROMPTS = ("{}", "this is a photo of {}.")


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
    def scale(self) -> float:
        """The model's log-odds that a text describes an image, for each unit of their cosine."""

    def phrase_vectors(self, phrases: Sequence[str], progress: Progress = silent) -> np.ndarray:
        """A unit row for each phrase: the mean over the prompts, and over a long one's parts."""
        texts = [
            [one.format(part) for part in self.parts(whole, progress) for one in PROMPTS]
            for whole in phrases
        ]
        rows = self.encode([text for some in texts for text in some], progress)
        sums = np.add.reduceat(rows, np.cumsum([0, *map(len, texts)])[:-1])
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def parts(self, phrase: str, progress: Progress = silent) -> list[str]:
        """The phrase in pieces that the model reads to their end."""
        return [phrase]

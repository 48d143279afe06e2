"""Predicted labels that are not stored yet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dtgui.learners.linalg import chunks
from dtgui.progress import Progress, Step
from dtgui.project.content.predictions import Prediction, accept_predictions
from dtgui.project.project import Project
from dtgui.wording import counted

ROWS_AT_ONCE = 4096
_DECIMALS = 4

# For some rows of an index: the columns of their labels, best first, and those labels' confidences.
Ranking = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Predictions:
    """`images`, `columns` and `confidences` run side by side. An image's best label is first."""

    group: str
    multiple: bool  # whether an image may be given several
    names: Sequence[str]  # of the columns
    images: np.ndarray
    columns: np.ndarray
    confidences: np.ndarray
    weight: float = 1.0  # how many images each stands for, if these are a sample

    @classmethod
    def gather(
        cls,
        group: str,
        multiple: bool,
        names: Sequence[str],
        ids: np.ndarray,
        rows: np.ndarray,
        rank: Ranking,
        progress: Progress,
    ) -> Self:
        """`ids` are those of the whole index. A negative confidence stands for no label."""
        parts = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
        for part in chunks(len(rows), ROWS_AT_ONCE):
            progress(Step("Predicting", part.start, len(rows)))
            columns, confidences = rank(rows[part])
            kept = confidences >= 0
            images = np.broadcast_to(ids[rows[part], None], kept.shape)
            parts.append((images[kept], columns[kept], confidences[kept]))
        images, columns, confidences = map(np.concatenate, zip(*parts, strict=True))
        rounded = confidences.astype(float).round(_DECIMALS)
        return cls(group, multiple, names, images, columns, rounded)

    def __len__(self) -> int:
        return len(self.images)

    def __iter__(self) -> Iterator[Prediction]:
        labels = map(self.names.__getitem__, self.columns.tolist())
        return map(Prediction, self.images.tolist(), labels, self.confidences.tolist())

    @property
    def firsts(self) -> np.ndarray:
        """Whether each is its image's best."""
        return np.diff(self.images, prepend=-1) != 0

    @property
    def image_count(self) -> int:
        return round(self.weight * self.firsts.sum())

    @property
    def share_right(self) -> float:
        """An estimate, as the confidences are calibrated."""
        return float(self.confidences.mean()) if len(self) else 0.0

    @property
    def in_words(self) -> str:
        """Such as “2,410 images, about 97% right”. It never promises 100%."""
        images, right = counted(self.image_count, "image"), min(self.share_right, 0.99)
        if self.weight > 1:
            images = f"about {images}"
        if self.multiple:
            images += f" with {counted(round(self.weight * len(self)), 'label')}"
        return f"{images}, about {right:.0%} right"

    def where(self, kept: np.ndarray) -> Self:
        arrays = {name: getattr(self, name)[kept] for name in ("images", "columns", "confidences")}
        return replace(self, **arrays)

    def at_least(self, confidence: float) -> Self:
        """Those that accepting at this confidence would store."""
        return self.where((self.confidences >= confidence) & (self.multiple | self.firsts))

    def short_of(self, confidence: float) -> Self:
        """Those of the images that accepting at this confidence would leave."""
        return self.where(~np.isin(self.images, self.at_least(confidence).images))

    def surest_first(self) -> list[int]:
        """The images, by their best label."""
        best = self.where(self.firsts)
        return best.images[np.argsort(-best.confidences, kind="stable")].tolist()

    def of_image(self, image: int) -> list[Prediction]:
        return list(self.where(self.images == image))

    def store(self, project: Project, more_categories: Sequence[str] = ()) -> int:
        return accept_predictions(project, self.group, list(self), self.multiple, more_categories)

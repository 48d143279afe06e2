"""What a project keeps of a training run besides the metric: what it saw, and the texts' side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.model.metric_file import read_arrays, write_arrays
from dtgui.project.content.samples import Sample
from dtgui.project.project import Project
from dtgui.project.runs import Run, training_path
from dtgui.workflow.index.stored_metrics import naming_on_failure

_VOCABULARY = "vocabulary_"
_LANDMARK_CHARACTERS = 200  # enough to show; their weights are kept whole


@dataclass(frozen=True)
class TrainingRecord:
    arrays: dict[str, np.ndarray]

    @classmethod
    def of_images(cls, samples: Sequence[Sample]) -> "TrainingRecord":
        hashes = np.array([sample.hash for sample in samples], "S32")
        return cls({"hashes": hashes, "ids": np.array([sample.id for sample in samples], int)})

    @classmethod
    def of_training(
        cls, pairs: Sequence[Sample], encoder: TextEncoder, estimator: Any, texts: Sequence[str]
    ) -> "TrainingRecord":
        """`texts` are the pairs' and then those that have no image."""
        arrays = cls.of_images(pairs).arrays
        arrays |= {_VOCABULARY + name: array for name, array in encoder.arrays().items()}
        if hasattr(estimator, "landmark_rows_"):
            landmarks = [texts[row] for row in estimator.landmark_rows_]
            weights = encoder.encode(landmarks)
            shown = [" ".join(text.split())[:_LANDMARK_CHARACTERS] for text in landmarks]
            arrays |= {
                "landmark_texts": np.array(shown, np.str_),
                "landmark_weights": weights.data,
                "landmark_columns": weights.indices,
                "landmark_starts": weights.indptr,
                "landmark_topics": np.asarray(estimator.topic_landmarks_, np.float32),
                "objective_curve": np.array(estimator.objective_curve_),
            }
        return cls(arrays)

    @classmethod
    def load(cls, project: Project, metric: Run) -> "TrainingRecord":
        with naming_on_failure(metric):
            return cls(read_arrays(training_path(project, metric.id)))

    def save(self, project: Project, metric: Run) -> None:
        write_arrays(training_path(project, metric.id), self.arrays)

    @property
    def hashes(self) -> set[str]:
        return {digest.decode() for digest in self.arrays["hashes"].tolist()}

    @property
    def ids(self) -> set[int]:
        return set(self.arrays["ids"].tolist())

    @property
    def images(self) -> list[tuple[int, str]]:
        """The id and content hash of each image that was learned from."""
        hashes = self.arrays["hashes"].astype(str).tolist()
        return list(zip(self.arrays["ids"].tolist(), hashes, strict=True))

    @cached_property
    def encoder(self) -> TextEncoder:
        stored = {name.removeprefix(_VOCABULARY): array for name, array in self.arrays.items()}
        return TextEncoder.restore(stored)

"""What a project keeps of a run besides its transform: what it saw, and how it reads words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.model.metric_file import read_arrays, write_arrays
from dtgui.project.content.sample_table import Sample
from dtgui.project.project import Project
from dtgui.project.runs.encoder_files import encoder_path
from dtgui.project.runs.run import Run
from dtgui.project.runs.storage import training_path
from dtgui.scoring.word_model import WordModel
from dtgui.workflow.index.run_files import naming_on_failure

_LANDMARK_CHARACTERS = 200  # enough to show; their weights are kept whole


@dataclass(frozen=True)
class TrainingRecord:
    arrays: dict[str, np.ndarray]

    @classmethod
    def of_images(cls, samples: Sequence[Sample]) -> "TrainingRecord":
        hashes = np.array([sample.hash for sample in samples], "S32")
        return cls({"hashes": hashes, "ids": np.array([sample.id for sample in samples], int)})

    @classmethod
    def load(cls, project: Project, run: Run) -> "TrainingRecord":
        """ED has seen only the images that its encoder was fitted on."""
        fitted = encoder_path(project.encoder_folder, run.features_key)
        with naming_on_failure(run):
            return cls(read_arrays(training_path(project, run.id) if run.learned else fitted))

    def with_landmarks(
        self, encoder: TextEncoder, estimator: Any, texts: Sequence[str]
    ) -> "TrainingRecord":
        """Only Distance Transfer has any. `texts` are the pairs', then those without an image."""
        if not hasattr(estimator, "landmark_rows_"):
            return self
        landmarks = [texts[row] for row in estimator.landmark_rows_]
        weights = encoder.encode(landmarks)
        shown = [" ".join(text.split())[:_LANDMARK_CHARACTERS] for text in landmarks]
        arrays = {
            "landmark_texts": np.array(shown, np.str_),
            "landmark_weights": weights.data,
            "landmark_columns": weights.indices,
            "landmark_starts": weights.indptr,
            "landmark_topics": np.asarray(estimator.topic_landmarks_, np.float32),
            "objective_curve": np.array(estimator.objective_curve_),
        }
        return TrainingRecord(self.arrays | arrays)

    def with_words(self, model: WordModel) -> "TrainingRecord":
        return TrainingRecord(self.arrays | model.arrays())

    def save(self, project: Project, run: Run) -> None:
        write_arrays(training_path(project, run.id), self.arrays)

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

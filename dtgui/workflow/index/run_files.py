"""Saving a run's transform, and putting it together with its encoder again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.arrays import read_arrays, write_arrays
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError
from dtgui.learners.blocks import block_scales, weighted
from dtgui.learners.transform_graph import TransformGraph, identity
from dtgui.model.metric import Metric
from dtgui.project.content.samples import Sample
from dtgui.project.project import Project
from dtgui.project.runs.encoders import encoder_path, read_image_encoder, read_text_encoder
from dtgui.project.runs.registry import training_path, transform_path
from dtgui.project.runs.run import Run
from dtgui.scoring.word_model import WordModel

_LANDMARK_CHARACTERS = 200  # enough to show; their weights are kept whole


class RunDamaged(DtguiError):
    """A run's files are lost or cannot be read."""


def save_transform(project: Project, run: Run, transform: TransformGraph) -> None:
    manifest = np.array(json.dumps({"steps": transform.steps}))
    write_arrays(transform_path(project, run.id), {"manifest": manifest, **transform.arrays})


def load_run(project: Project, run: Run) -> Metric:
    """The run as a metric that stands alone, with the weights that its sources have now."""
    with naming_on_failure(run):
        encoder = read_image_encoder(project.encoder_folder, run.features_key)
        if run.learned:
            arrays = read_arrays(transform_path(project, run.id))
            transform = TransformGraph(json.loads(str(arrays["manifest"]))["steps"], arrays)
        else:
            transform = identity(encoder.dimensions)
    manifest = {"method": run.method, "settings": run.settings}
    if (scales := scales_of(run)) is not None:
        transform = weighted(transform, scales)
        manifest["learned_from"] = {block.source: block.weight for block in run.blocks}
    return Metric(encoder, transform, manifest)


def load_text_encoder(project: Project, run: Run) -> TextEncoder:
    with naming_on_failure(run):
        return read_text_encoder(project.encoder_folder, run.text_encoder)


def scales_of(run: Run) -> np.ndarray | None:
    if not run.blocks:
        return None
    return block_scales([one.width for one in run.blocks], [one.weight for one in run.blocks])


@contextmanager
def naming_on_failure(run: Run) -> Iterator[None]:
    """A file's name is only an id, which does not tell the user what to train again."""
    try:
        yield
    except (DtguiError, KeyError) as error:
        reason = error if isinstance(error, DtguiError) else "Its files are damaged."
        again = "opened" if run.opened else "trained"
        raise RunDamaged(f"{run.full_title} must be {again} again. {reason}") from error


# What a project keeps of a run besides its transform: what it saw, and how it reads words.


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
        """Only Distance Transfer has any. `texts` are the images', then those without one."""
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

"""Gathering what the methods learn from. Labels come this way only if the recipe asks for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError, warn
from dtgui.learners.base import FEWEST_PAIRS
from dtgui.learners.preparation import SAME_TEXTS
from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.content.samples import (
    labels_digest,
    landmark_texts,
    list_samples,
    training_digest,
    training_pairs,
    usable_pairs,
)
from dtgui.project.project import Project
from dtgui.project.runs.encoders import StoredEncoder
from dtgui.project.runs.recipe import Recipe
from dtgui.project.runs.run import TEXT
from dtgui.project.settings import setting
from dtgui.wording import counted
from dtgui.workflow.importing.files.file_status import check_files
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.training.encoders import encoder_for
from dtgui.workflow.training.label_sources import LabelSource, label_sources, make_training_side


@dataclass(frozen=True)
class EncodedImages:
    """The project's images with their features."""

    samples: Samples
    stored: StoredEncoder
    encoder: ImageEncoder
    features: VectorStore

    def rows(self, samples: Sequence[Sample], progress: Progress) -> np.ndarray:
        return self.features.rows_for(Samples.of(samples).hashes, progress)

    def readable(self, samples: Samples) -> Samples:
        """Those that have features."""
        return samples[self.features.slots(samples.hashes) >= 0]


@dataclass(frozen=True)
class TextSource:
    """The pairs of image and text, as rows of features."""

    pairs: Samples
    encoder: TextEncoder
    texts: list[str]  # the pairs', then those that have no image
    image_features: np.ndarray
    text_features: Any
    landmark_features: Any


@dataclass(frozen=True)
class TrainingSet:
    """The same inputs for every method."""

    images: EncodedImages
    digest: str
    text: TextSource | None
    labels: list[LabelSource]
    usable_pairs: int = 0  # of which `text` may have only a sample

    @property
    def learned_from(self) -> list[Sample]:
        labelled = (sample for source in self.labels for sample in source.examples)
        return list(dict.fromkeys([*(self.text.pairs if self.text else ()), *labelled]))


def encode_images(project: Project, recipe: Recipe, progress: Progress) -> EncodedImages:
    return _encoded(project, recipe, _present_images(project, progress), progress)


def prepare_training_set(project: Project, recipe: Recipe, progress: Progress) -> TrainingSet:
    """Whatever rules learning out is said before the long extraction, not after it."""
    samples = _present_images(project, progress)
    if make_training_side(project, recipe, samples):
        samples = list_samples(project)
    labels = label_sources(project, recipe, samples)
    digest = "".join(
        labels_digest(project, one.group.id, samples, recipe.everything) for one in labels
    )
    if TEXT not in recipe.learn_from:
        return TrainingSet(_encoded(project, recipe, samples, progress), digest, None, labels)
    pairs = training_pairs(samples, recipe.everything)
    _require_pairs(samples, pairs)
    usable = int(usable_pairs(samples, recipe.everything).sum())
    digest = training_digest(project, pairs) + digest
    lone = landmark_texts(project)
    texts = [*pairs.texts, *lone]
    encoder = TextEncoder(setting(project, "language")).fit(texts, progress)
    if len(set(texts)) == 1:
        raise DtguiError(SAME_TEXTS)
    images = _encoded(project, recipe, samples, progress)
    pairs = images.readable(pairs)
    _require_pairs(samples, pairs)
    texts = [*pairs.texts, *lone]
    rows, count = encoder.encode(texts, progress), len(pairs)
    text = TextSource(
        pairs, encoder, texts, images.rows(pairs, progress), rows[:count], rows[count:]
    )
    return TrainingSet(images, digest, text, labels, usable)


def _present_images(project: Project, progress: Progress) -> Samples:
    project.require_writable()
    missing = check_files(project, progress).missing
    if samples := list_samples(project):
        if missing:
            warn(f"Left out {counted(missing, 'image')} missing from disk. Try relinking.")
        return samples
    if missing:
        raise DtguiError("All of the project's images are missing from disk. Relink them first.")
    raise DtguiError("The project has no images. Import some first.")


def _encoded(
    project: Project, recipe: Recipe, samples: Samples, progress: Progress
) -> EncodedImages:
    stored, encoder = encoder_for(project, recipe, samples, progress)
    features = feature_store(project, encoder)
    extract_missing(project, encoder, features, samples, progress)
    return EncodedImages(samples, stored, encoder, features)


def _require_pairs(samples: Samples, pairs: Samples) -> None:
    if len(pairs) >= FEWEST_PAIRS:
        return
    with_text = int(samples.has_text.sum())
    if not with_text:
        raise DtguiError(
            "No image has text, so there is nothing to learn from. Add text, learn from a label "
            "group, or use the method ED to browse by appearance alone."
        )
    advice = "Add more pairs."
    if with_text >= FEWEST_PAIRS:
        advice = "The others are held out: move some to training, or train on everything."
    raise DtguiError(
        f"Training needs at least {FEWEST_PAIRS} images with text, and the training side has "
        f"{counted(len(pairs), 'such image')}. {advice}"
    )

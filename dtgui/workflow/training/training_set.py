"""Gathering what the methods learn from. Category labels never come this way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError, warn
from dtgui.learners.preparation import SAME_TEXTS
from dtgui.model.metric import Metric
from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.samples import (
    Sample,
    landmark_texts,
    list_samples,
    training_digest,
    training_pairs,
)
from dtgui.project.project import Project
from dtgui.project.runs import Run
from dtgui.project.settings import setting
from dtgui.wording import counted
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.training.codebooks import current_baseline
from dtgui.workflow.training.recipe import Recipe

FEWEST_PAIRS = 2


@dataclass(frozen=True)
class Groundwork:
    """The project's images with their features, and ED on them."""

    samples: list[Sample]
    baseline: Run
    euclidean: Metric
    features: VectorStore


@dataclass(frozen=True)
class TrainingSet:
    """The same inputs for every method."""

    ground: Groundwork
    pairs: list[Sample]
    digest: str
    encoder: TextEncoder
    texts: list[str]  # the pairs', then those that have no image
    image_features: np.ndarray
    text_features: Any
    landmark_features: Any


def lay_groundwork(project: Project, recipe: Recipe, progress: Progress) -> Groundwork:
    samples = _present_images(project, progress)
    return _groundwork(project, recipe, samples, progress)


def prepare_training_set(project: Project, recipe: Recipe, progress: Progress) -> TrainingSet:
    samples = _present_images(project, progress)
    pairs = training_pairs(samples, recipe.everything)
    _require_pairs(samples, pairs)  # before the long work, not after
    digest = training_digest(project, pairs)
    lone = landmark_texts(project)
    encoder = TextEncoder(setting(project, "language"))
    texts = [pair.text for pair in pairs] + lone
    encoder.fit(texts, progress)
    if len(set(texts)) == 1:
        raise DtguiError(SAME_TEXTS)
    ground = _groundwork(project, recipe, samples, progress)
    pairs = [pair for pair in pairs if pair.hash in ground.features]
    _require_pairs(samples, pairs)
    texts = [pair.text for pair in pairs] + lone
    encoded = encoder.encode(texts, progress)
    images = ground.features.take(ground.features.slots([pair.hash for pair in pairs]), progress)
    return TrainingSet(
        ground, pairs, digest, encoder, texts, images, encoded[: len(pairs)], encoded[len(pairs) :]
    )


def _present_images(project: Project, progress: Progress) -> list[Sample]:
    project.require_writable()
    missing = check_files(project, progress).missing
    if samples := list_samples(project):
        if missing:
            warn(f"Left out {counted(missing, 'image')} missing from disk. Try relinking.")
        return samples
    if missing:
        raise DtguiError("All of the project's images are missing from disk. Relink them first.")
    raise DtguiError("The project has no images. Import some first.")


def _groundwork(
    project: Project, recipe: Recipe, samples: list[Sample], progress: Progress
) -> Groundwork:
    baseline, euclidean = current_baseline(
        project,
        recipe.features,
        samples,
        everything=recipe.everything,
        refit=recipe.refit_codebooks,
        seed=recipe.seed,
        progress=progress,
    )
    features = feature_store(project, euclidean.extractor)
    extract_missing(project, euclidean.extractor, features, samples, progress)
    return Groundwork(samples, baseline, euclidean, features)


def _require_pairs(samples: Sequence[Sample], pairs: Sequence[Sample]) -> None:
    if len(pairs) >= FEWEST_PAIRS:
        return
    with_text = sum(bool(sample.text) for sample in samples)
    if not with_text:
        raise DtguiError(
            "No image has text, so there is nothing to learn from. Add text, or use the method "
            "ED to browse by appearance alone."
        )
    advice = "Add more pairs."
    if with_text >= FEWEST_PAIRS:
        advice = "The others are held out: move some to training, or train on everything."
    raise DtguiError(
        f"Training needs at least {FEWEST_PAIRS} images with text, and the training side has "
        f"{counted(len(pairs), 'such image')}. {advice}"
    )

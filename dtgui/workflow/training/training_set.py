"""Gathering what the methods learn from. Labels come this way only if the recipe asks for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.errors import DtguiError, warn
from dtgui.learners.base import FEWEST_IMAGES
from dtgui.learners.preparation import SAME_TEXTS
from dtgui.model.metric import read_arrays
from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.label_groups import LabelGroup, choose_group
from dtgui.project.content.samples import (
    Sample,
    Samples,
    labels_digest,
    landmark_texts,
    list_samples,
    sides,
    training_digest,
    training_labels,
    training_pairs,
    usable_pairs,
)
from dtgui.project.content.split import split_without_text
from dtgui.project.project import Project
from dtgui.project.runs.encoders import (
    StoredEncoder,
    encoder_path,
    list_encoders,
    read_image_encoder,
    record_encoder,
    write_image_encoder,
)
from dtgui.project.runs.run import TEXT, Recipe
from dtgui.project.settings import setting
from dtgui.wording import counted
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.extraction import extract_missing, feature_store
from dtgui.workflow.index.run_files import TrainingRecord

CODEBOOK_IMAGES = 400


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
class LabelSource:
    group: LabelGroup
    weight: float
    examples: dict[Sample, tuple[int, ...]]  # with their categories

    def indicators(self, samples: Sequence[Sample]) -> sparse.csr_array:
        """A row for each sample, with a one for each of its categories."""
        own = [self.examples[sample] for sample in samples]
        _, columns = np.unique(np.concatenate(own), return_inverse=True)
        starts = np.cumsum([0, *map(len, own)])
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))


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
    if len(pairs) >= FEWEST_IMAGES:
        return
    with_text = int(samples.has_text.sum())
    if not with_text:
        raise DtguiError(
            "No image has text, so there is nothing to learn from. Add text, learn from a label "
            "group, or use the method ED to browse by appearance alone."
        )
    advice = "Add more pairs."
    if with_text >= FEWEST_IMAGES:
        advice = "The others are held out: move some to training, or train on everything."
    raise DtguiError(
        f"Training needs at least {FEWEST_IMAGES} images with text, and the training side has "
        f"{counted(len(pairs), 'such image')}. {advice}"
    )


# The label groups that a recipe learns from, with their labels on training images.


def make_training_side(project: Project, recipe: Recipe, samples: Samples) -> bool:
    """A project with no text holds every image out, and needs a split to learn from labels."""
    if recipe.everything or samples.has_text.any() or not samples.held_out.all():
        return False
    if not _groups(project, recipe) or setting(project, "draw_without_text"):
        return False
    split_without_text(project)
    warn(
        "No image has text, so all were held out. They are now split at random, with "
        f"{setting(project, 'held_out_share'):.0%} held out for the figures."
    )
    return True


def label_sources(project: Project, recipe: Recipe, samples: Samples) -> list[LabelSource]:
    sources = []
    for group, weight in _groups(project, recipe).items():
        examples = training_labels(project, group.id, samples, recipe.everything)
        if len(set(examples.values())) < 2:
            raise DtguiError(
                f"Learning from “{group.name}” needs training images in at least two of its "
                "categories. Held-out images teach nothing: label training images, move labelled "
                "ones to training, or train on everything."
            )
        sources.append(LabelSource(group, weight, examples))
    return sources


def _groups(project: Project, recipe: Recipe) -> dict[LabelGroup, float]:
    found = ((choose_group(project, name), recipe.learn_from[name]) for name in recipe.groups)
    return {group: weight for group, weight in found if group is not None}


# The image encoder for a run: the one that the project has, or one that is fitted now.


def encoder_for(
    project: Project, recipe: Recipe, samples: Samples, progress: Progress
) -> tuple[StoredEncoder, ImageEncoder]:
    """Codebooks stay frozen while their images may still be learned from.

    A new encoder is listed at once, so that an interrupted extraction finds its features again.
    """
    encoder = new_encoder(recipe.features)
    if not encoder.needs_fit:
        return _store(project, recipe, encoder, []), encoder
    training = samples[~samples.held_out]
    allowed = samples if recipe.everything or not training else training
    frozen = [one for one in list_encoders(project) if one.features == recipe.features]
    if frozen and not recipe.refit_codebooks:
        with suppress(DtguiError, KeyError):  # codebooks that are damaged or lost are learned again
            stored = read_image_encoder(project.encoder_folder, frozen[-1].id)
            same = stored.settings() == encoder.settings()  # a file among its parts may be new
            if same and _still_allowed(project, frozen[-1], held_out_too=allowed is samples):
                return frozen[-1], stored
    # Training images where there are enough, so that runs with and without figures share a cache.
    enough = len(training) >= min(CODEBOOK_IMAGES // 2, len(allowed) / 3)
    seen = _codebook_images(training if enough else allowed, recipe.seed)
    encoder.fit([project.locate(sample.path) for sample in seen], recipe.seed, progress)
    return _store(project, recipe, encoder, seen), encoder


def _still_allowed(project: Project, stored: StoredEncoder, held_out_too: bool) -> bool:
    """An image that is only missing from disk, or retouched, has not left its side."""
    if stored.saw_held_out and not held_out_too:
        return False
    record = TrainingRecord(read_arrays(encoder_path(project.encoder_folder, stored.id)))
    ids, hashes = set(), set()
    for image, digest, held_out in sides(project):
        if held_out_too or not held_out:
            ids.add(image)
            hashes.add(digest)
    return all(image in ids or digest in hashes for image, digest in record.images)


def _codebook_images(candidates: Sequence[Sample], seed: int) -> list[Sample]:
    distinct = sorted({one.hash: one for one in candidates}.values(), key=lambda one: one.hash)
    chosen = np.random.default_rng(seed).permutation(len(distinct))[:CODEBOOK_IMAGES]
    return [distinct[row] for row in chosen]


def _store(
    project: Project, recipe: Recipe, encoder: ImageEncoder, seen: Sequence[Sample]
) -> StoredEncoder:
    saw_held_out = any(sample.held_out for sample in seen)
    stored = StoredEncoder(encoder.key(), recipe.features, len(seen), saw_held_out)
    write_image_encoder(
        project.encoder_folder,
        stored.id,
        {"name": encoder.name, "settings": encoder.settings()},
        encoder.arrays(),
        TrainingRecord.of_images(seen).arrays,
    )
    record_encoder(project, stored)
    return stored

"""Gathering what the methods learn from. Labels come this way only if the recipe asks for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from dtgui.arrays import read_arrays
from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.errors import DtguiError, warn
from dtgui.learners.base import FEWEST_IMAGES
from dtgui.progress import Progress
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.label_groups import LabelGroup, choose_group
from dtgui.project.content.samples import (
    Sample,
    Samples,
    labels_digest,
    landmark_texts,
    list_samples,
    pictures_digest,
    sides,
    training_digest,
    training_images,
    training_labels,
)
from dtgui.project.content.split import split_for_training, training_side_if_labelled_held_out
from dtgui.project.project import Project
from dtgui.project.runs.encoders import (
    StoredEncoder,
    encoder_path,
    list_encoders,
    read_image_encoder,
    record_encoder,
    write_image_encoder,
)
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import PICTURES, TEXT, Recipe
from dtgui.project.settings import setting
from dtgui.wording import counted
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.extraction import extract_missing, feature_store, tower_vectors
from dtgui.workflow.index.run_files import TrainingRecord
from dtgui.workflow.training.texts import TextSource, text_source

CODEBOOK_IMAGES = 400
_ENOUGH_IMAGES = 20  # to learn from, where many more are held out for their labels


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
    pictures: Samples  # the training images, with or without text
    features: np.ndarray  # theirs
    digest: str
    text: TextSource | None
    labels: list[LabelSource]
    notes: list[str]

    @property
    def pairs(self) -> Samples:
        """The training images whose texts are learned from."""
        return self.pictures[self.pictures.has_text & (self.text is not None)]

    @property
    def labelled(self) -> list[Sample]:
        return [sample for source in self.labels for sample in source.examples]


def encode_images(project: Project, recipe: Recipe, progress: Progress) -> EncodedImages:
    return _encoded(project, recipe, _present_images(project, progress), progress)


def prepare_training_set(project: Project, recipe: Recipe, progress: Progress) -> TrainingSet:
    """Whatever rules learning out is said before the long extraction, not after it."""
    samples = _present_images(project, progress)
    if not recipe.everything:
        samples = _split(project, recipe, samples)
    labels = label_sources(project, recipe, samples)
    pictures = training_images(samples, recipe.everything)
    _require_images(samples, pictures)
    digests = {TEXT: training_digest(project, pictures), PICTURES: pictures_digest(pictures)}
    digest = digests.get(recipe.source, "") + "".join(
        labels_digest(project, one.group.id, samples, recipe.everything) for one in labels
    )
    notes = []
    if (usable := int((recipe.everything | ~samples.held_out).sum())) > len(pictures):
        notes.append(f"It learned from {len(pictures):,} of the {usable:,} training images.")
    images = _encoded(project, recipe, samples, progress)
    pictures = images.readable(pictures)
    _require_images(samples, pictures)
    text = _text_source(project, images, pictures, progress) if recipe.source == TEXT else None
    if text is None and recipe.source == TEXT and samples.has_text.any():
        notes.append(_why_no_text(samples, pictures))
    return TrainingSet(
        images, pictures, images.rows(pictures, progress), digest, text, labels, notes
    )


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


def _require_images(samples: Samples, pictures: Samples) -> None:
    if len(pictures) >= FEWEST_IMAGES:
        return
    advice = "Import more."
    if samples.held_out.any() and len(samples) >= FEWEST_IMAGES:
        advice = "The others are held out: move some to training, or train on everything."
    raise DtguiError(
        f"Training needs at least {FEWEST_IMAGES} images, and the training side has "
        f"{counted(len(pictures), 'image')}. {advice}"
    )


def _split(project: Project, recipe: Recipe, samples: Samples) -> Samples:
    """Labelled images without text are held out, unless that leaves nothing to learn from."""
    training = np.isin(samples.ids, training_side_if_labelled_held_out(project))
    nothing_left = (training & samples.has_text).sum() < FEWEST_IMAGES and (
        training.sum() < np.clip(len(samples) / _ENOUGH_IMAGES, FEWEST_IMAGES, _ENOUGH_IMAGES)
    )
    labels_needed = any(
        not _tell_apart(training_labels(project, one.id, samples[training], True))
        and _tell_apart(training_labels(project, one.id, samples, True))
        for one in _groups(project, recipe)
    )
    drawn = setting(project, "draw_without_text")
    # A run that learned from such labels keeps them on its side.
    still_taught = drawn and any(run.groups for run in list_runs(project))
    draw = bool(nothing_left or labels_needed or still_taught)
    split_for_training(project, draw)
    samples = list_samples(project)
    if draw and not drawn and (~samples.held_out).sum() > training.sum():
        warn(
            "Holding out every labelled image without text would leave nothing to learn from. "
            f"They are now split at random, with {setting(project, 'held_out_share'):.0%} held out."
        )
    return samples


def _text_source(
    project: Project, images: EncodedImages, pictures: Samples, progress: Progress
) -> TextSource | None:
    read = partial(tower_vectors, project, images.encoder, progress=progress)
    tower, language = read if images.encoder.text_tower() else None, setting(project, "language")
    return text_source(pictures.texts.tolist(), landmark_texts(project), language, tower, progress)


def _why_no_text(samples: Samples, pictures: Samples) -> str:
    reason = "the texts all say the same, or hold only words such as “the”"
    if pictures.has_text.sum() < FEWEST_IMAGES:
        reason = f"fewer than {FEWEST_IMAGES} training images have text"
        if (samples.has_text & samples.held_out).any():
            reason += ". Held-out texts teach nothing"
    return f"It learned from the pictures alone, as {reason}."


# The label groups that a recipe learns from, with their labels on training images.


def label_sources(project: Project, recipe: Recipe, samples: Samples) -> list[LabelSource]:
    sources = []
    for group, weight in _groups(project, recipe).items():
        examples = training_labels(project, group.id, samples, recipe.everything)
        if not _tell_apart(examples):
            raise DtguiError(
                f"Learning from “{group.name}” needs training images in at least two of its "
                "categories. Held-out images teach nothing: label training images, move labelled "
                "ones to training, or train on everything."
            )
        sources.append(LabelSource(group, weight, examples))
    return sources


def _tell_apart(examples: dict[Sample, tuple[int, ...]]) -> bool:
    return len(set(examples.values())) > 1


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

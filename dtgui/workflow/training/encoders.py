"""The image encoder for a run: the one that the project has, or one that is fitted now."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.catalogue import new_encoder
from dtgui.errors import DtguiError
from dtgui.model.metric_file import read_arrays
from dtgui.progress import Progress
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.content.samples import sides
from dtgui.project.project import Project
from dtgui.project.runs.encoder_files import encoder_path, read_image_encoder, write_image_encoder
from dtgui.project.runs.encoders import StoredEncoder, list_encoders, record_encoder
from dtgui.project.runs.recipe import Recipe
from dtgui.workflow.index.training_record import TrainingRecord

CODEBOOK_IMAGES = 400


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

"""The ED baseline of a feature set. It holds the codebooks, which learned metrics then share."""

import uuid
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from dtgui.encoders.image.catalogue import new_encoder
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import new_estimator
from dtgui.model.metric import Metric
from dtgui.model.metric_file import save_metric
from dtgui.progress import Progress
from dtgui.project.content.samples import Sample, sides
from dtgui.project.project import Project
from dtgui.project.runs import Run, list_runs, metric_path, register
from dtgui.workflow.index.stored_metrics import load_run
from dtgui.workflow.index.training_record import TrainingRecord

CODEBOOK_IMAGES = 400


def new_metric_id() -> str:
    return uuid.uuid4().hex[:16]


def current_baseline(
    project: Project,
    features: str,
    samples: Sequence[Sample],
    *,
    everything: bool,
    refit: bool,
    seed: int,
    progress: Progress,
) -> tuple[Run, Metric]:
    """The frozen codebooks while their images may still be learned from; else new ones.

    New ones are listed at once, so that an interrupted extraction finds its features again.
    """
    training = [sample for sample in samples if not sample.held_out]
    allowed = samples if everything or not training else training
    frozen = [m for m in list_runs(project) if not m.learned and m.features == features]
    if frozen and not refit:
        with suppress(DtguiError):  # codebooks that are damaged or lost are learned again
            if _still_allowed(project, frozen[-1], held_out_too=allowed is samples):
                return frozen[-1], load_run(project, frozen[-1])
    # Training images where there are enough, so that runs with and without figures share a cache.
    enough = len(training) >= min(CODEBOOK_IMAGES // 2, len(allowed) / 3)
    return _fit_baseline(project, features, training if enough else allowed, seed, progress)


def _still_allowed(project: Project, baseline: Run, held_out_too: bool) -> bool:
    """An image that is only missing from disk, or retouched, has not left its side."""
    if baseline.everything and not held_out_too:
        return False
    record = TrainingRecord.load(project, baseline)
    ids, hashes = set(), set()
    for image, digest, held_out in sides(project):
        if held_out_too or not held_out:
            ids.add(image)
            hashes.add(digest)
    return all(image in ids or digest in hashes for image, digest in record.images)


def _fit_baseline(
    project: Project, features: str, candidates: Sequence[Sample], seed: int, progress: Progress
) -> tuple[Run, Metric]:
    extractor = new_encoder(features)
    seen = []
    if extractor.needs_fit:
        distinct = sorted({one.hash: one for one in candidates}.values(), key=lambda one: one.hash)
        chosen = np.random.default_rng(seed).permutation(len(distinct))[:CODEBOOK_IMAGES]
        seen = [distinct[row] for row in chosen]
        extractor.fit([project.locate(sample.path) for sample in seen], seed, progress)
    embedding = new_estimator("ed").fit(np.zeros((1, extractor.dimensions))).embedding_
    metric = Metric(extractor, embedding, {"method": "ed", "settings": {}})
    saw_held_out = any(sample.held_out for sample in seen)
    trained = Run(
        new_metric_id(), "ed", features, extractor.key(), saw_held_out, pairs=len(seen), seed=seed
    )
    store_metric(project, trained, metric, TrainingRecord.of_images(seen))
    register(project, [trained], active=None, finished=False)
    return trained, metric


def store_metric(project: Project, trained: Run, metric: Metric, record: TrainingRecord) -> None:
    """Write a metric's files. It is no part of the project until it is registered."""
    path = metric_path(project, trained.id)
    path.parent.mkdir(exist_ok=True)
    save_metric(metric, path)
    record.save(project, trained)

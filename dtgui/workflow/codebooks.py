"""The ED baseline of a feature set. It holds the codebooks, which learned metrics then share."""

import uuid
from collections.abc import Sequence

import numpy as np

from dtgui.features.catalogue import new_extractor
from dtgui.metrics.catalogue import new_estimator
from dtgui.progress import Progress
from dtgui.project.project import Project
from dtgui.project.roster import Member
from dtgui.project.trained import TrainedMetric, metric_path, register, trained_metrics
from dtgui.workflow.memory import Memory
from dtgui.workflow.metric import Metric
from dtgui.workflow.metric_file import load_metric, save_metric

CODEBOOK_IMAGES = 400


def new_metric_id() -> str:
    return uuid.uuid4().hex[:16]


def current_baseline(
    project: Project,
    features: str,
    members: Sequence[Member],
    *,
    everything: bool,
    refit: bool,
    seed: int,
    progress: Progress,
) -> tuple[TrainedMetric, Metric]:
    """The frozen codebooks while their images may still be learned from; else new ones.

    New ones are listed at once, so that an interrupted extraction finds its features again.
    """
    training = [member for member in members if not member.held_out]
    allowed = members if everything or not training else training
    frozen = [m for m in trained_metrics(project) if not m.learned and m.features == features]
    if frozen and not refit:
        last = frozen[-1]
        fits = last.everything <= (allowed is members) and metric_path(project, last.id).exists()
        if fits and Memory.load(project, last).hashes <= {member.hash for member in allowed}:
            return last, load_metric(metric_path(project, last.id))
    # Training images where there are enough, so that runs with and without figures share a cache.
    enough = len(training) >= min(CODEBOOK_IMAGES // 2, len(allowed) / 3)
    return _fit_baseline(project, features, training if enough else allowed, seed, progress)


def _fit_baseline(
    project: Project, features: str, candidates: Sequence[Member], seed: int, progress: Progress
) -> tuple[TrainedMetric, Metric]:
    extractor = new_extractor(features)
    seen = []
    if extractor.needs_fit:
        distinct = sorted({one.hash: one for one in candidates}.values(), key=lambda one: one.hash)
        chosen = np.random.default_rng(seed).permutation(len(distinct))[:CODEBOOK_IMAGES]
        seen = [distinct[row] for row in chosen]
        extractor.fit([project.locate(member.path) for member in seen], seed, progress)
    embedding = new_estimator("ed").fit(np.zeros((1, extractor.dimensions))).embedding_
    metric = Metric(extractor, embedding, {"method": "ed", "settings": {}})
    saw_held_out = any(member.held_out for member in seen)
    trained = TrainedMetric(
        new_metric_id(), "ed", features, extractor.key(), saw_held_out, pairs=len(seen), seed=seed
    )
    store_metric(project, trained, metric, Memory.of_images(seen))
    register(project, [trained], active=None)
    return trained, metric


def store_metric(project: Project, trained: TrainedMetric, metric: Metric, memory: Memory) -> None:
    """Write a metric's files. It is no part of the project until it is registered."""
    path = metric_path(project, trained.id)
    path.parent.mkdir(exist_ok=True)
    save_metric(metric, path)
    memory.save(project, trained)

"""Training one method, or all of them on the same inputs."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.metrics.catalogue import METHODS, new_estimator
from dtgui.metrics.setting import Value
from dtgui.metrics.training import CannotLearn
from dtgui.metrics.tuning import tune
from dtgui.progress import Progress, Step, silent
from dtgui.project.project import Project
from dtgui.project.trained import TrainedMetric, register
from dtgui.wording import counted
from dtgui.workflow.codebooks import CODEBOOK_IMAGES, new_metric_id, store_metric
from dtgui.workflow.extraction import derive_missing
from dtgui.workflow.lesson import Lesson, lay_groundwork, prepare_lesson
from dtgui.workflow.memory import Memory
from dtgui.workflow.metric import Metric
from dtgui.workflow.recipe import Recipe
from dtgui.workflow.space import vector_store

_FEW_PAIRS = 50


def train(
    project: Project, recipe: Recipe | None = None, progress: Progress = silent
) -> TrainedMetric:
    """Train one method and make it the active metric. If this stops, earlier metrics stay."""
    recipe = recipe or Recipe()
    if recipe.method == "ed":
        baseline = lay_groundwork(project, recipe, progress).baseline
        register(project, [], active=baseline)
        return baseline
    lesson = prepare_lesson(project, recipe, progress)
    trained = _learn(project, lesson, recipe, recipe.method, progress)
    register(project, [trained], active=trained)
    return trained


def compare_methods(
    project: Project, recipe: Recipe | None = None, progress: Progress = silent
) -> list[TrainedMetric]:
    """Train every method alike. Which one is active stays the user's choice."""
    recipe = recipe or Recipe()
    lesson = prepare_lesson(project, recipe, progress)
    trained, failures = [], {}
    for method in METHODS:
        try:
            if method != "ed":
                trained.append(_learn(project, lesson, recipe, method, progress))
        except CannotLearn as error:
            failures[METHODS[method].title] = str(error)
    if not trained:
        raise DtguiError(next(iter(failures.values())))
    register(project, trained, active=None)
    for title, reason in failures.items():
        warn(f"{title} was left out. {reason}")
    return trained


def fit(
    lesson: Lesson, method: str, settings: Mapping[str, Value], seed: int, progress: Progress
) -> Any:
    histograms = lesson.ground.euclidean.extractor.histograms
    estimator = new_estimator(
        method, **settings, histograms=histograms, random_state=seed, progress=progress
    )
    return estimator.fit(
        lesson.image_features, lesson.text_features, landmarks=lesson.landmark_features
    )


def _learn(
    project: Project, lesson: Lesson, recipe: Recipe, method: str, progress: Progress
) -> TrainedMetric:
    def report(step: Step) -> None:
        progress(replace(step, subject=METHODS[method].title))

    ground, settings = lesson.ground, recipe.settings_for(method)
    started = time.perf_counter()
    if recipe.tune:
        settings |= _tuned(lesson, method, settings, recipe.seed, report)
    tuned_at = time.perf_counter()
    estimator = fit(lesson, method, settings, recipe.seed, report)
    fitted_at = time.perf_counter()
    embedding = estimator.embedding_
    used = {one.name: getattr(estimator, one.name) for one in METHODS[method].settings}
    trained = TrainedMetric(
        id=new_metric_id(),
        method=method,
        features=recipe.features,
        features_key=ground.baseline.features_key,
        everything=recipe.everything,
        digest=lesson.digest,
        pairs=len(lesson.pairs),
        topics=embedding.widths.get("topics", 0),
        landmarks=embedding.widths.get("relevance", 0),
        seed=recipe.seed,
        settings=used,
        tuned=recipe.tune,
        fit_seconds=fitted_at - tuned_at,
        tune_seconds=tuned_at - started if recipe.tune else 0.0,
        notes=[*estimator.notes_, *_caveats(lesson)],
    )
    vectors = vector_store(project, trained, embedding.dimensions)
    hashes = [member.hash for member in ground.members]
    derive_missing(ground.features, vectors, hashes, embedding.apply, report)
    metric = Metric(ground.euclidean.extractor, embedding, {"method": method, "settings": used})
    memory = Memory.of_training(lesson.pairs, lesson.encoder, estimator, lesson.texts)
    store_metric(project, trained, metric, memory)
    return trained


def _tuned(
    lesson: Lesson, method: str, fixed: dict[str, Value], seed: int, progress: Progress
) -> dict[str, Value]:
    return tune(
        method,
        lesson.image_features,
        lesson.text_features,
        groups=[pair.family for pair in lesson.pairs],
        landmarks=lesson.landmark_features,
        progress=progress,
        histograms=lesson.ground.euclidean.extractor.histograms,
        random_state=seed,
        **fixed,
    ).best


def _caveats(lesson: Lesson) -> list[str]:
    notes, pairs, codebook_images = [], len(lesson.pairs), lesson.ground.baseline.pairs
    if pairs < _FEW_PAIRS:
        notes.append(f"It learned from only {counted(pairs, 'pair')}. A few hundred work better.")
    if 0 < 4 * codebook_images <= min(pairs, CODEBOOK_IMAGES):
        notes.append(
            f"The codebooks date from when there were only {counted(codebook_images, 'image')} to "
            "learn them from. Refit them for better features."
        )
    return notes

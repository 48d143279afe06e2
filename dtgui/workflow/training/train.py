"""Training one method, or all of them on the same inputs."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.learners.catalogue import METHODS, new_estimator
from dtgui.learners.setting import Value
from dtgui.learners.training import CannotLearn
from dtgui.learners.tuning import tune
from dtgui.model.metric import Metric
from dtgui.progress import Progress, Step, silent
from dtgui.project.project import Project
from dtgui.project.runs import Run, register
from dtgui.wording import counted
from dtgui.workflow.index.extraction import derive_missing
from dtgui.workflow.index.training_record import TrainingRecord
from dtgui.workflow.index.vector_index import vector_store
from dtgui.workflow.training.codebooks import CODEBOOK_IMAGES, new_metric_id, store_metric
from dtgui.workflow.training.recipe import Recipe
from dtgui.workflow.training.training_set import TrainingSet, lay_groundwork, prepare_training_set

_FEW_PAIRS = 50


def train(project: Project, recipe: Recipe | None = None, progress: Progress = silent) -> Run:
    """Train one method and make it the active metric. If this stops, earlier metrics stay."""
    recipe = recipe or Recipe()
    if recipe.method == "ed":
        baseline = lay_groundwork(project, recipe, progress).baseline
        register(project, [], active=baseline)
        return baseline
    training_set = prepare_training_set(project, recipe, progress)
    trained = _learn(project, training_set, recipe, recipe.method, progress)
    register(project, [trained], active=trained)
    return trained


def compare_methods(
    project: Project, recipe: Recipe | None = None, progress: Progress = silent
) -> list[Run]:
    """Train every method alike. Which one is active stays the user's choice."""
    recipe = recipe or Recipe()
    training_set = prepare_training_set(project, recipe, progress)
    trained, failures = [], {}
    for method in METHODS:
        try:
            if method != "ed":
                trained.append(_learn(project, training_set, recipe, method, progress))
        except CannotLearn as error:
            failures[METHODS[method].title] = str(error)
    if not trained:
        raise DtguiError(next(iter(failures.values())))
    register(project, trained, active=None)
    for title, reason in failures.items():
        warn(f"{title} was left out. {reason}")
    return trained


def fit(
    training_set: TrainingSet,
    method: str,
    settings: Mapping[str, Value],
    seed: int,
    progress: Progress,
) -> Any:
    histograms = training_set.ground.euclidean.extractor.histograms
    estimator = new_estimator(
        method, **settings, histograms=histograms, random_state=seed, progress=progress
    )
    return estimator.fit(
        training_set.image_features,
        training_set.text_features,
        landmarks=training_set.landmark_features,
    )


def _learn(
    project: Project, training_set: TrainingSet, recipe: Recipe, method: str, progress: Progress
) -> Run:
    def report(step: Step) -> None:
        progress(replace(step, subject=METHODS[method].title))

    ground, settings = training_set.ground, recipe.settings_for(method)
    started = time.perf_counter()
    if recipe.tune:
        settings |= _tuned(training_set, method, settings, recipe.seed, report)
    tuned_at = time.perf_counter()
    estimator = fit(training_set, method, settings, recipe.seed, report)
    fitted_at = time.perf_counter()
    embedding = estimator.embedding_
    used = {one.name: getattr(estimator, one.name) for one in METHODS[method].settings}
    trained = Run(
        id=new_metric_id(),
        method=method,
        features=recipe.features,
        features_key=ground.baseline.features_key,
        everything=recipe.everything,
        digest=training_set.digest,
        pairs=len(training_set.pairs),
        topics=embedding.widths.get("topics", 0),
        landmarks=embedding.widths.get("relevance", 0),
        seed=recipe.seed,
        settings=used,
        tuned=recipe.tune,
        fit_seconds=fitted_at - tuned_at,
        tune_seconds=tuned_at - started if recipe.tune else 0.0,
        notes=[*estimator.notes_, *_caveats(training_set)],
    )
    vectors = vector_store(project, trained, embedding.dimensions)
    hashes = [sample.hash for sample in ground.samples]
    derive_missing(ground.features, vectors, hashes, embedding.apply, report)
    metric = Metric(ground.euclidean.extractor, embedding, {"method": method, "settings": used})
    record = TrainingRecord.of_training(
        training_set.pairs, training_set.encoder, estimator, training_set.texts
    )
    store_metric(project, trained, metric, record)
    return trained


def _tuned(
    training_set: TrainingSet, method: str, fixed: dict[str, Value], seed: int, progress: Progress
) -> dict[str, Value]:
    return tune(
        method,
        training_set.image_features,
        training_set.text_features,
        groups=[pair.family for pair in training_set.pairs],
        landmarks=training_set.landmark_features,
        progress=progress,
        histograms=training_set.ground.euclidean.extractor.histograms,
        random_state=seed,
        **fixed,
    ).best


def _caveats(training_set: TrainingSet) -> list[str]:
    notes, pairs, codebook_images = [], len(training_set.pairs), training_set.ground.baseline.pairs
    if pairs < _FEW_PAIRS:
        notes.append(f"It learned from only {counted(pairs, 'pair')}. A few hundred work better.")
    if 0 < 4 * codebook_images <= min(pairs, CODEBOOK_IMAGES):
        notes.append(
            f"The codebooks date from when there were only {counted(codebook_images, 'image')} to "
            "learn them from. Refit them for better features."
        )
    return notes

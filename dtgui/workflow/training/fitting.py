"""Fitting a method to the text, and a regression to each label group."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dtgui.batches import evenly_spaced_rows
from dtgui.learners.base import CannotLearn
from dtgui.learners.blocks import joined
from dtgui.learners.catalogue import METHODS, Value, new_estimator
from dtgui.learners.transform_graph import TransformGraph
from dtgui.learners.tuning import tune
from dtgui.parallel import single_threaded_libraries
from dtgui.progress import Progress, Step
from dtgui.project.content.samples import Samples
from dtgui.project.runs.run import PICTURES, TEXT, Block, Recipe
from dtgui.scoring.word_model import CENTRES, MANY_CENTRES, MOST_PAIRS, WordModel
from dtgui.workflow.training.texts import TextSource
from dtgui.workflow.training.training_set import EncodedImages, LabelSource, TrainingSet

# Flatter than for texts, as what a label names, such as a colour, is a small part of a picture.
_LABEL_SHARPNESS = 1.0
_FEW_IMAGES = 25_000  # so few that their long codes stay in memory between searches
_PICTURE_WEIGHT_FOR_TAGS = 2.0
_TAGS_NOTE = (
    "Many texts are repeated word for word, like tags, so the pictures count for more than usual. "
    "To follow the texts more closely, lower “Landmarks' pictures” (picture_weight)."
)


@dataclass(frozen=True)
class Fit:
    transform: TransformGraph
    blocks: tuple[Block, ...]
    estimator: Any  # None if only label groups were learned from
    settings: dict[str, Value]
    notes: list[str]
    fit_seconds: float
    tune_seconds: float


def fit_recipe(training_set: TrainingSet, recipe: Recipe, progress: Progress) -> Fit:
    images, text, settings = training_set.images, training_set.text, dict(recipe.settings)
    started = tuned_at = time.perf_counter()
    fitted: list[tuple[Any, str, float, int | None]] = []
    estimator = None
    if recipe.source:
        if recipe.tune and text:
            settings |= _tuned(training_set, text, recipe, progress)
            tuned_at = time.perf_counter()
        estimator = fit_method(training_set, recipe.method, settings, recipe.seed, progress)
        settings = {
            one.name: getattr(estimator, one.name) for one in METHODS[recipe.method].settings
        }
        fitted.append(
            (estimator, TEXT if text else PICTURES, recipe.learn_from[recipe.source], None)
        )
    for source in training_set.labels:
        regression = _fit_labels(images, source, recipe.seed, progress)
        fitted.append((regression, source.group.name, source.weight, source.group.id))
    graphs = [one.embedding_ for one, *_ in fitted]
    blocks = tuple(
        Block(name, one.embedding_.dimensions, weight, group) for one, name, weight, group in fitted
    )
    return Fit(
        transform=joined(graphs) if training_set.labels else graphs[0],
        blocks=blocks if training_set.labels else (),
        estimator=estimator,
        settings=settings,
        notes=[note for one, *_ in fitted for note in one.notes_],
        fit_seconds=time.perf_counter() - tuned_at,
        tune_seconds=tuned_at - started,
    )


def fit_method(
    training_set: TrainingSet,
    method: str,
    settings: Mapping[str, Value],
    seed: int,
    progress: Progress,
) -> Any:
    estimator = new_estimator(method, **settings, **_common(training_set.images, seed, progress))
    if (text := training_set.text) is None:
        if estimator.needs_text:
            raise CannotLearn(f"{METHODS[method].title} learns only from images with text.")
        return estimator.fit(training_set.features)
    count = len(training_set.pictures)
    # A tag would part images of one subject, which a general model's features know well.
    guarded = (
        getattr(estimator, "objective", "") == "contrastive"
        and "picture_weight" not in settings
        and training_set.images.encoder.text_tower() is not None
        and text.has_many_tags
    )
    if guarded:
        estimator.set_params(picture_weight=_PICTURE_WEIGHT_FOR_TAGS)
    estimator.fit(training_set.features, text.features[:count], landmarks=text.features[count:])
    if guarded:
        estimator.notes_.append(_TAGS_NOTE)
    return estimator


def fit_words(training_set: TrainingSet, text: TextSource, progress: Progress) -> WordModel:
    images, pairs = training_set.images, np.flatnonzero(training_set.pictures.has_text)
    rows = pairs[evenly_spaced_rows(len(pairs), MOST_PAIRS)]
    tick = partial(progress, Step("Learning the words"))
    features, terms = training_set.features[rows], text.terms[rows]
    centres = MANY_CENTRES if len(images.samples) <= _FEW_IMAGES else CENTRES
    with single_threaded_libraries:
        return WordModel.fit(features, terms, images.encoder.histograms, tick, centres)


def _fit_labels(images: EncodedImages, source: LabelSource, seed: int, progress: Progress) -> Any:
    """Kernel ridge follows labels more closely than DT, which blends each with its neighbours'."""
    examples = images.readable(Samples.of(source.examples))
    estimator = new_estimator(
        "kernel-ridge", sharpness=_LABEL_SHARPNESS, **_common(images, seed, progress)
    )
    return estimator.fit(images.rows(examples, progress), source.indicators(examples))


def _tuned(
    training_set: TrainingSet, text: TextSource, recipe: Recipe, progress: Progress
) -> dict[str, Value]:
    images, count = training_set.images, len(training_set.pictures)
    fixed: dict[str, Any] = {**_common(images, recipe.seed, progress), **recipe.settings}
    return tune(
        recipe.method,
        training_set.features,
        text.features[:count],
        groups=training_set.pictures.families,
        landmarks=text.features[count:],
        **fixed,
    ).best


def _common(images: EncodedImages, seed: int, progress: Progress) -> dict[str, Any]:
    return {"histograms": images.encoder.histograms, "random_state": seed, "progress": progress}

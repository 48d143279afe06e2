"""The paper's Figure 3: NN error against the number of landmarks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.learners.transform_graph import TransformGraph
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.samples import Sample
from dtgui.project.project import Project
from dtgui.project.settings import remember, setting
from dtgui.workflow.evaluation.evaluation_set import EvaluationSet
from dtgui.workflow.training.recipe import Recipe
from dtgui.workflow.training.train import fit
from dtgui.workflow.training.training_set import TrainingSet, prepare_training_set

_METHODS = ("dt-cos", "dt-lin")
_COUNTS = (5, 10, 25, 50, 100, 250, 500, 1000, 2000)


@dataclass(frozen=True, slots=True)
class LandmarkCurve:
    features: str
    landmarks: list[int]
    errors: dict[str, list[float]]  # by the method's title, ED's level line included
    scored_images: int
    digest: str  # of the pairs, to tell when it is out of date


def landmark_curve(
    project: Project, recipe: Recipe | None = None, progress: Progress = silent
) -> LandmarkCurve:
    """The project's metrics stay as they are. The curve is kept until the next one."""
    recipe = replace(recipe or Recipe(), everything=False)
    training_set = prepare_training_set(project, recipe, progress)
    ground = training_set.ground
    unseen = [one for one in ground.samples if one.held_out and one.hash in ground.features]
    evaluation_set = EvaluationSet(project, unseen, None, progress)
    if not any(category.known for category in evaluation_set.categories):
        raise DtguiError("The curve shows NN error, which needs labelled held-out images.")
    most = min(len(training_set.texts), _COUNTS[-1])
    counts = [count for count in _COUNTS if count < 0.8 * most] + [most]
    errors: dict[str, list[float]] = {METHODS[method].title: [] for method in _METHODS}
    runs = [(method, count) for method in _METHODS for count in counts]
    for done, (method, count) in enumerate(runs):
        step = Step("Varying the landmarks", done, len(runs))
        settings = recipe.settings_for(method) | {"n_landmarks": count}
        held = partial(_report, progress, step)
        embedding = fit(training_set, method, settings, recipe.seed, held).embedding_
        errors[METHODS[method].title].append(
            _nn_error(evaluation_set, training_set, embedding, held)
        )
    level = _nn_error(evaluation_set, training_set, ground.euclidean.embedding, held)
    errors = {"ED": [level] * len(counts), **errors}
    curve = LandmarkCurve(
        recipe.features, counts, errors, len(evaluation_set.labelled), training_set.digest
    )
    remember(project, "landmark_curve", asdict(curve))
    return curve


def last_curve(project: Project) -> LandmarkCurve | None:
    stored = setting(project, "landmark_curve")
    return stored and LandmarkCurve(**stored)


def _report(progress: Progress, step: Step, _inner: Step | None = None) -> None:
    progress(step)


def _nn_error(
    evaluation_set: EvaluationSet,
    training_set: TrainingSet,
    embedding: TransformGraph,
    report: partial[None],
) -> float:
    def vectors_of(samples: Sequence[Sample]) -> np.ndarray:
        features = training_set.ground.features
        slots, parts = features.slots([sample.hash for sample in samples]), []
        for part in np.split(slots, range(2048, len(slots), 2048)):
            report()
            parts.append(embedding.apply(features.take(part)))
        return np.concatenate(parts)

    error = evaluation_set.score(training_set.ground.baseline, vectors_of, report).nn_error
    assert error is not None
    return error.mean

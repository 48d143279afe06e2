"""The paper's Figure 3: NN error against the number of landmarks."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np

from dtgui.errors import DtguiError
from dtgui.metrics.catalogue import METHODS
from dtgui.metrics.embedding import Embedding
from dtgui.progress import Progress, Step, silent
from dtgui.project.project import Project
from dtgui.project.roster import Member
from dtgui.project.settings import remember, setting
from dtgui.workflow.exam import Exam
from dtgui.workflow.lesson import Lesson, prepare_lesson
from dtgui.workflow.recipe import Recipe
from dtgui.workflow.training import fit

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
    lesson = prepare_lesson(project, recipe, progress)
    ground = lesson.ground
    unseen = [one for one in ground.members if one.held_out and one.hash in ground.features]
    exam = Exam(project, unseen, None, progress)
    if not any(category.known for category in exam.categories):
        raise DtguiError("The curve shows NN error, which needs labelled held-out images.")
    most = min(len(lesson.texts), _COUNTS[-1])
    counts = [count for count in _COUNTS if count < 0.8 * most] + [most]
    errors: dict[str, list[float]] = {METHODS[method].title: [] for method in _METHODS}
    runs = [(method, count) for method in _METHODS for count in counts]
    for done, (method, count) in enumerate(runs):
        step = Step("Varying the landmarks", done, len(runs))
        settings = recipe.settings_for(method) | {"n_landmarks": count}
        held = partial(_report, progress, step)
        embedding = fit(lesson, method, settings, recipe.seed, held).embedding_
        errors[METHODS[method].title].append(_nn_error(exam, lesson, embedding, held))
    level = _nn_error(exam, lesson, ground.euclidean.embedding, held)
    errors = {"ED": [level] * len(counts), **errors}
    curve = LandmarkCurve(recipe.features, counts, errors, len(exam.labelled), lesson.digest)
    remember(project, "landmark_curve", asdict(curve))
    return curve


def last_curve(project: Project) -> LandmarkCurve | None:
    stored = setting(project, "landmark_curve")
    return stored and LandmarkCurve(**stored)


def _report(progress: Progress, step: Step, _inner: Step | None = None) -> None:
    progress(step)


def _nn_error(exam: Exam, lesson: Lesson, embedding: Embedding, report: partial[None]) -> float:
    def vectors_of(members: Sequence[Member]) -> np.ndarray:
        features = lesson.ground.features
        slots, parts = features.slots([member.hash for member in members]), []
        for part in np.split(slots, range(2048, len(slots), 2048)):
            report()
            parts.append(embedding.apply(features.take(part)))
        return np.concatenate(parts)

    error = exam.score(lesson.ground.baseline, vectors_of, report).nn_error
    assert error is not None
    return error.mean

"""The paper's Figure 3: NN error against the number of landmarks."""

from dataclasses import asdict, dataclass, replace

from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.content.labels.label_groups import choose_group
from dtgui.project.project import Project
from dtgui.project.runs.recipe import Recipe
from dtgui.project.runs.run import TEXT
from dtgui.project.settings import remember, setting
from dtgui.workflow.evaluation.evaluation_set import EvaluationSet
from dtgui.workflow.training.fitting import fit_text
from dtgui.workflow.training.training_set import prepare_training_set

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
    """Train with ever more landmarks, and score each fit. The project's runs stay as they are.

    `project`, `recipe` and `progress` are as for `train`. The curve is kept until the next one.
    """
    recipe = replace(recipe or Recipe(), everything=False, learn_from={TEXT: 1})
    training_set = prepare_training_set(project, recipe, progress)
    images, text = training_set.images, training_set.text
    assert text is not None
    unseen = images.readable(images.samples[images.samples.held_out])
    questions = EvaluationSet(project, unseen, choose_group(project), None, progress)
    if not any(category.known for category in questions.categories):
        raise DtguiError("The curve shows NN error, which needs labelled held-out images.")
    most = min(len(text.texts), _COUNTS[-1])
    counts = [count for count in _COUNTS if count < 0.8 * most] + [most]
    features = images.rows(questions.labelled, progress)
    errors = {"ED": [questions.nn_error(features)] * len(counts)}
    fits = [(method, count) for method in _METHODS for count in counts]
    for done, (method, count) in enumerate(fits):
        report = repeating(progress, Step("Varying the landmarks", done, len(fits)))
        settings = recipe.settings_for(method) | {"n_landmarks": count}
        vectors = fit_text(images, text, method, settings, recipe.seed, report).transform(features)
        errors.setdefault(METHODS[method].title, []).append(questions.nn_error(vectors))
    scored = len(questions.labelled)
    curve = LandmarkCurve(recipe.features, counts, errors, scored, training_set.digest)
    remember(project, "landmark_curve", asdict(curve))
    return curve


def last_curve(project: Project) -> LandmarkCurve | None:
    stored = setting(project, "landmark_curve")
    return stored and LandmarkCurve(**stored)

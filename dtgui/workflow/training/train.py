"""Making a run of one method, or one of every method on the same inputs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.learners.base import CannotLearn
from dtgui.learners.catalogue import METHODS, Value
from dtgui.progress import Progress, Step, repeating, silent
from dtgui.project.content.label_groups import choose_group
from dtgui.project.content.samples import (
    MOST_IMAGES,
    Samples,
    pictures_digest,
    training_digest,
    training_images,
)
from dtgui.project.content.scope import EVERYTHING, Scope, scope_as_json, scope_mask
from dtgui.project.project import Project
from dtgui.project.runs.choice import features_in_use
from dtgui.project.runs.encoders import write_text_encoder
from dtgui.project.runs.registry import list_runs, name_for, register, run_named, valid_name
from dtgui.project.runs.run import PICTURES_ALONE, TEXT, Recipe, Run
from dtgui.project.settings import remember, setting
from dtgui.wording import counted
from dtgui.workflow.evaluation.evaluate import EvaluationSet, figures_of
from dtgui.workflow.evaluation.scores import Error
from dtgui.workflow.index.extraction import derive_missing
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import RunDamaged, TrainingRecord, load_run, save_transform
from dtgui.workflow.index.vector_index import vector_store
from dtgui.workflow.training.fitting import fit_method, fit_recipe, fit_words
from dtgui.workflow.training.training_set import (
    CODEBOOK_IMAGES,
    EncodedImages,
    TrainingSet,
    encode_images,
    prepare_training_set,
)

_FEW_IMAGES = 50

_METHODS = ("dt-cos", "dt-lin")
_COUNTS = (5, 10, 25, 50, 100, 250, 500, 1000, 2000)


def train(
    project: Project,
    recipe: Recipe | None = None,
    progress: Progress = silent,
    name: str | None = None,
) -> Run:
    """Train one method, and make the new run the active one. If this stops, earlier runs stay.

    It learns from every training image, with or without text. A run that learned from text or
    labels gets a `control`, which learned from the same pictures alone.

    Parameters
    ----------
    project : Project
        Open for writing.
    recipe : Recipe, default=Recipe()
        What to train.
    progress : callable, optional
        Gets a step with `stage`, `done` and `total`, and raises `Cancelled` to stop.
    name : str, optional
        The run's name. It replaces a run that has this name. Without one, the name is made from
        the recipe, so the same recipe replaces its run and any other adds one.
    """
    recipe = _completed(project, recipe)
    name = None if name is None else valid_name(name)
    namesake = run_named(list_runs(project), name) if name else None
    if namesake and not namesake.learned and not namesake.named:
        raise DtguiError(f"“{namesake.name}” is the ED of other runs. Choose another name.")
    if recipe.method == "ed":
        runs = [_baseline(encode_images(project, recipe, progress))]
    else:
        training_set = prepare_training_set(project, recipe, progress)
        run = _learn(project, training_set, recipe, progress)
        run = replace(run, control=_control(project, training_set, recipe, progress))
        runs = [*_missing_baseline(project, training_set.images, namesake), run]
    if name:
        runs[-1] = replace(runs[-1], name=name, named=True)
    return register(project, _with_figures(project, runs, progress), activate_last=True)[-1]


def compare_methods(
    project: Project,
    recipe: Recipe | None = None,
    progress: Progress = silent,
    settings: Mapping[str, Value] | None = None,
) -> list[Run]:
    """Train every method on the same inputs. No earlier result is lost, and none is made active.

    Parameters
    ----------
    project : Project
        Open for writing.
    recipe : Recipe, default=Recipe()
        Its settings go to its own method, and to that method's twin with another kernel.
    progress : callable, optional
        As for `train`.
    settings : dict, optional
        Each goes to every method that has a setting of its name.
    """
    recipe = _completed(project, recipe)
    recipes = recipe.for_every_method(settings or {})
    if not recipe.source:
        raise DtguiError("The methods differ in how they learn from text. Learn from text too.")
    training_set = prepare_training_set(project, recipe, progress)
    runs, failures = [], {}
    for one in recipes:
        try:
            runs.append(replace(_learn(project, training_set, one, progress), compared=True))
        except CannotLearn as error:
            failures[METHODS[one.method].title] = str(error)
    if not runs:
        raise DtguiError(next(iter(failures.values())))
    control = _control(project, training_set, recipe, progress)
    runs = [replace(run, control=control) for run in runs]
    runs = _with_figures(
        project, [*_missing_baseline(project, training_set.images), *runs], progress
    )
    placed = register(project, runs, activate_last=False)
    for title, reason in failures.items():
        warn(f"{title} was left out. {reason}")
    return [run for run in placed if run.learned]


def _completed(project: Project, recipe: Recipe | None) -> Recipe:
    recipe = recipe or Recipe()
    return replace(recipe, features=recipe.features or features_in_use(project))


def _new_run(images: EncodedImages, recipe: Recipe) -> Run:
    return Run.new(
        method=recipe.method,
        features=recipe.features,
        features_key=images.stored.id,
        text_tower=images.encoder.text_tower() is not None,
        everything=recipe.everything,
        recipe=asdict(recipe),
        seed=recipe.seed,
    )


def _baseline(images: EncodedImages) -> Run:
    run = _new_run(images, Recipe(images.stored.features, "ed"))
    return replace(run, everything=images.stored.saw_held_out, pairs=images.stored.images)


def _missing_baseline(
    project: Project, images: EncodedImages, going: Run | None = None
) -> list[Run]:
    listed = {run.features_key for run in list_runs(project) if not run.learned and run != going}
    return [] if images.stored.id in listed else [_baseline(images)]


def _control(
    project: Project, training_set: TrainingSet, recipe: Recipe, progress: Progress
) -> Run | None:
    """What the pictures teach alone, if more than they was learned from. It may be at hand."""
    if not training_set.text and not training_set.labels:
        return None
    recipe, digest = recipe.for_control(), pictures_digest(training_set.pictures)
    wanted = (training_set.images.stored.id, digest, asdict(recipe))
    for known in filter(None, (run.control for run in list_runs(project))):
        if (known.features_key, known.digest, known.recipe) == wanted:
            with suppress(RunDamaged):
                load_run(project, known)
                TrainingRecord.load(project, known)
                return known
    alone = replace(training_set, digest=digest, text=None, labels=[])
    control = _learn(project, alone, recipe, progress, placed=False)
    name = name_for(control.recipe | {"method": "pictures-alone", "learn_from": {TEXT: 1}})
    return replace(control, name=name, notes=[])


def _learn(
    project: Project,
    training_set: TrainingSet,
    recipe: Recipe,
    progress: Progress,
    placed: bool = True,
) -> Run:
    """Fit, and write the run's files. It is no part of the project until it is registered.

    Unless `placed`, the images get their vectors only when the run is first asked about them.
    """
    images, text = training_set.images, training_set.text
    subject = METHODS[recipe.method].title if text else PICTURES_ALONE

    def report(step: Step) -> None:
        progress(replace(step, subject=subject if recipe.source else "Labels"))

    taught = dict.fromkeys([*training_set.pairs, *training_set.labelled])
    seen = list(taught | dict.fromkeys(training_set.pictures if recipe.source else ()))
    fit = fit_recipe(training_set, recipe, report)
    run = replace(
        _new_run(images, recipe),
        text_encoder=write_text_encoder(project.encoder_folder, text.encoder.arrays())
        if text
        else "",
        digest=training_set.digest,
        pairs=len(taught),
        pictures=len(seen),
        pictures_alone=bool(recipe.source) and text is None,
        topics=fit.transform.widths.get("topics", 0),
        landmarks=fit.transform.widths.get("relevance", 0),
        settings=fit.settings,
        tuned=recipe.tune and text is not None,
        fit_seconds=fit.fit_seconds,
        tune_seconds=fit.tune_seconds,
        notes=[
            *training_set.notes,
            *fit.notes,
            *_sampling(training_set),
            *_caveats(len(seen), images.stored.images),
        ],
        blocks=fit.blocks,
    )
    if placed:
        vectors = vector_store(project, run, fit.transform.dimensions)
        derive_missing(images.features, vectors, images.samples.hashes, fit.transform.apply, report)
    save_transform(project, run, fit.transform)
    record = TrainingRecord.of_images(seen)
    if text is not None:
        record = record.with_landmarks(text.encoder, fit.estimator, text.texts)
        record = record.with_words(fit_words(training_set, text, report))
    record.save(project, run)
    return run


def _with_figures(project: Project, runs: list[Run], progress: Progress) -> list[Run]:
    figures = figures_of(IndexCache(project), runs, repeating(progress, Step("Scoring")))
    return [replace(run, figures=figures.get(run.id)) for run in runs]


def _sampling(training_set: TrainingSet) -> list[str]:
    return [
        f"It learned “{one.group.name}” from a random {MOST_IMAGES:,} of its labelled images."
        for one in training_set.labels
        if len(one.examples) == MOST_IMAGES
    ]


def _caveats(images: int, codebook_images: int) -> list[str]:
    notes = []
    if images < _FEW_IMAGES:
        notes.append(f"It learned from only {counted(images, 'image')}. A few hundred work better.")
    if 0 < 4 * codebook_images <= min(images, CODEBOOK_IMAGES):
        notes.append(
            f"The codebooks date from when there were only {counted(codebook_images, 'image')} to "
            "learn them from. Refit them for better features."
        )
    return notes


# The paper's Figure 3: NN error against the number of landmarks.


@dataclass(frozen=True, slots=True)
class LandmarkCurve:
    features: str
    landmarks: list[int]
    errors: dict[str, list[float]]  # by the method's title, ED's level line included
    scored_images: int
    digest: str  # of the training images, to tell when it is out of date
    # Each error's 95% interval. A curve of an earlier release has none.
    intervals: dict[str, list[list[float]]] = field(default_factory=dict)
    group: str = ""  # that it was scored by
    scope: dict[str, Any] = field(default_factory=dict)  # as JSON. Empty for all images

    @property
    def basis(self) -> str:
        by = f"by “{self.group}” " * bool(self.group)
        return f"{by}on {self.scored_images:,} {'chosen ' * bool(self.scope)}held-out images"


def landmark_curve(
    project: Project,
    recipe: Recipe | None = None,
    progress: Progress = silent,
    *,
    group: str | None = None,
    scope: Scope = EVERYTHING,
) -> LandmarkCurve:
    """Train with ever more landmarks, and score each fit. The project's runs stay as they are.

    `project`, `recipe` and `progress` are as for `train`. It scores the held-out images of
    `scope`, by the label group of this name or else by the first. The curve is kept until the next.
    """
    recipe = replace(_completed(project, recipe), everything=False, learn_from={TEXT: 1})
    scored_by = choose_group(project, group)
    training_set = prepare_training_set(project, recipe, progress)
    images, text = training_set.images, training_set.text
    chosen = scope_mask(project, scope, images.samples.ids, progress)
    unseen = images.readable(images.samples[images.samples.held_out & chosen])
    questions = EvaluationSet(project, unseen, scored_by, None, progress)
    if not any(category.known for category in questions.categories):
        raise DtguiError("The curve shows NN error, which needs labelled held-out images.")
    most = min(len(text.texts if text else training_set.pictures), _COUNTS[-1])
    counts = [count for count in _COUNTS if count < 0.8 * most] + [most]
    features = images.rows(questions.labelled, progress)
    errors = {"ED": [questions.nn_error(features)] * len(counts)}
    fits = [(method, count) for method in _METHODS for count in counts]
    for done, (method, count) in enumerate(fits):
        report = repeating(progress, Step("Varying the landmarks", done, len(fits)))
        settings = recipe.settings_for(method) | {"n_landmarks": count}
        vectors = fit_method(training_set, method, settings, recipe.seed, report).transform(
            features
        )
        errors.setdefault(METHODS[method].title, []).append(questions.nn_error(vectors))
    scored = len(questions.labelled)
    means = {title: [one.mean for one in line] for title, line in errors.items()}
    intervals = {title: [_interval(one) for one in line] for title, line in errors.items()}
    curve = LandmarkCurve(
        recipe.features,
        counts,
        means,
        scored,
        training_set.digest,
        intervals,
        scored_by.name if scored_by else "",
        {} if scope.is_everything else scope_as_json(scope),
    )
    remember(project, "landmark_curve", asdict(curve))
    return curve


def _interval(error: Error) -> list[float]:
    low, high = error.estimate.interval()
    return [max(low, 0.0), min(high, 1.0)]


def curve_out_of_date(project: Project, curve: LandmarkCurve, samples: Samples) -> bool:
    return curve.digest != training_digest(project, training_images(samples, everything=False))


def last_curve(project: Project) -> LandmarkCurve | None:
    stored = setting(project, "landmark_curve")
    return stored and LandmarkCurve(**stored)

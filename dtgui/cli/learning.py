"""The commands that train."""

from argparse import Namespace
from dataclasses import asdict

from dtgui.cli.console import plain, print_json, showing_progress, tell
from dtgui.cli.printing import print_evaluation, print_table
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS, Value
from dtgui.project.project import Project
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import TEXT, Recipe
from dtgui.sources.sheets import Sheet
from dtgui.wording import duration
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.training.train import compare_methods, landmark_curve, train

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def train_(arguments: Namespace) -> None:
    recipe = _recipe(arguments, _settings(arguments))
    with Project(arguments.project) as project, showing_progress() as progress:
        before = {run.name for run in list_runs(project)}
        trained = train(project, recipe, progress, arguments.name)
    for note in trained.notes:
        tell(f"Warning: {note}")
    took = f", fitted in {duration(trained.fit_seconds)}" if trained.learned else ""
    print(f"The active metric is {plain(trained.description)}{took}.")
    replaced = ", in place of the earlier one" if trained.name in before else ""
    print(f"It is the run “{plain(trained.name)}”{replaced}.")
    if trained.tuned:
        print("Settings:", *(f"{name}={value}" for name, value in trained.settings.items()))


def compare(arguments: Namespace) -> None:
    # The methods mean different things by a name, so one that DT has is DT's alone.
    settings = _settings(arguments)
    own = {one.name for one in METHODS["dt-cos"].settings}
    recipe = _recipe(arguments, {name: settings.pop(name) for name in own & settings.keys()})
    with Project(arguments.project) as project, showing_progress() as progress:
        compare_methods(project, recipe, progress, settings)
        evaluation = evaluate(IndexCache(project), progress)
    print_evaluation(evaluation, arguments.json)


def curve(arguments: Namespace) -> None:
    recipe = _recipe(arguments, _settings(arguments))
    with Project(arguments.project) as project, showing_progress() as progress:
        found = landmark_curve(project, recipe, progress)
    if arguments.json:
        told = asdict(found).items()
        print_json({name: value for name, value in told if name not in ("digest", "scope")})
        return
    columns = [
        [
            f"{error:.3f} [{low:.3f}, {high:.3f}]"
            for error, (low, high) in zip(errors, spans, strict=True)
        ]
        for errors, spans in zip(found.errors.values(), found.intervals.values(), strict=True)
    ]
    print_table(
        f"NN error on {found.scored_images:,} held-out images, with its 95% interval",
        Sheet(
            ["Landmarks", *found.errors],
            list(zip(map(str, found.landmarks), *columns, strict=True)),
        ),
    )


def _recipe(arguments: Namespace, settings: dict[str, Value]) -> Recipe:
    return Recipe(
        features=arguments.features or "",
        method=getattr(arguments, "method", "dt-cos"),
        seed=arguments.seed,
        everything=getattr(arguments, "everything", False),
        tune=getattr(arguments, "tune", False),
        refit_codebooks=arguments.refit,
        settings=settings,
        learn_from=dict(getattr(arguments, "learn_from", None) or {TEXT: 1}),
    )


def _settings(arguments: Namespace) -> dict[str, Value]:
    return dict(map(_setting, arguments.set))


def _setting(text: str) -> tuple[str, Value]:
    """Recipe checks the name and the value; this only gives the value its type."""
    name, equals, value = (part.strip() for part in text.lower().partition("="))
    if not equals:
        raise DtguiError(f"--set takes NAME=VALUE, not “{text}”.")
    name = name.replace("-", "_")
    offered = (one for method in METHODS.values() for one in method.settings)
    kind = next((type(one.default) for one in offered if one.name == name), str)
    try:
        return name, _TRUTHS[value] if kind is bool else kind(value)
    except (KeyError, ValueError):
        return name, value

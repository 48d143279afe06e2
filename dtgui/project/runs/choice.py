"""Which run is meant. Every command and page asks here."""

from collections.abc import Callable, Sequence

from dtgui.encoders.image.catalogue import GENERAL_FEATURES, feature_kind
from dtgui.errors import DtguiError
from dtgui.project.project import Project
from dtgui.project.runs.registry import run_named, runs_and_active
from dtgui.project.runs.run import Run
from dtgui.wording import quoted

Suits = Callable[[Run], object]


def likeliest_run(runs: Sequence[Run], like: Run | None, suits: Suits = bool) -> Run | None:
    """Of the runs that suit the purpose: `like`, the one most like it, or the latest learned."""

    def likeness(run: Run) -> tuple[bool, ...]:
        if like is None:
            return run.learned, run.method == "dt-cos"
        return (
            run.id == like.id,
            run.features == like.features,
            run.method == like.method,
            run.learned,
        )

    return max(filter(suits, reversed(runs)), key=likeness, default=None)


def choose_run(
    project: Project,
    method: str | None = None,
    features: str | None = None,
    name: str | None = None,
) -> Run:
    """The run with this name, the latest of this method, or else the active one."""
    runs, active = runs_and_active(project)
    if not runs:
        raise DtguiError(
            f"{project.name} has no metric yet. Train one first. For the general model alone, "
            f"train with “--features {GENERAL_FEATURES} --method ed”, or search by a sentence."
        )
    known = f"Its runs are {quoted([run.name for run in runs])}."
    if name is not None:
        if (named := run_named(runs, name)) is None:
            raise DtguiError(f"{project.name} has no run “{name}”. {known}")
        if method not in (None, named.method) or features not in (None, named.features):
            raise DtguiError(f"The run “{named.name}” is {named.full_title}. Name only the run.")
        return named
    if method is None:
        if active is None:
            raise DtguiError("No metric is active yet. Choose one of the trained methods to use.")
        if features in (None, active.features):
            return active
        method = active.method
    matches = [run for run in runs if run.method == method and features in (None, run.features)]
    if not matches:
        wanted = f"{method} on {features}" if features else method
        raise DtguiError(f"{wanted} has not been trained in {project.name}. {known}")
    if method == "ed" and active and features in (None, active.features):
        return baseline_of(runs, active)
    return matches[-1]


def features_in_use(project: Project) -> str:
    """The active run's, or the latest's."""
    runs, active = runs_and_active(project)
    if not runs:
        return "classic"
    run = active or runs[-1]
    try:
        return feature_kind(run.features).name
    except DtguiError:  # a model inside an opened file, or another program's encoder
        raise DtguiError(
            f"The run “{run.name}” brought its own image features, which training cannot take. "
            f"Name others, as with “--features {GENERAL_FEATURES}”."
        ) from None


def baseline_of(runs: Sequence[Run], run: Run) -> Run:
    """ED on the very features that a run uses."""
    if not run.learned:
        return run
    listed = (one for one in runs if not one.learned and one.features_key == run.features_key)
    # It is unlisted only if another program has replaced the run since it was chosen.
    return next(listed, Run(run.features_key, "ed", run.features, run.features_key, False, "ed"))


def with_controls(runs: Sequence[Run]) -> list[Run]:
    """The runs, with each control once, before the first run that has it."""
    return list({one.id: one for run in runs for one in (run.control, run) if one}.values())

"""The commands that list, choose and score runs."""

from argparse import Namespace

from dtgui.cli.console import plain, print_json, showing_progress
from dtgui.cli.opening import chosen_run, chosen_scope, names_a_run, opened
from dtgui.cli.printing import print_evaluation, print_table
from dtgui.errors import DtguiError
from dtgui.project.content.label_groups import choose_group
from dtgui.project.project import Project
from dtgui.project.runs.choice import choose_run
from dtgui.project.runs.registry import (
    activate,
    delete_run,
    rename_run,
    runs_and_active,
    set_weights,
)
from dtgui.sources.sheets import Sheet
from dtgui.workflow.evaluation.evaluate import evaluate, scored_by
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.training.run_facts import differences, figure, run_as_json, state, when


def runs(arguments: Namespace) -> None:
    changing = arguments.rename or arguments.delete
    with Project(arguments.project, "write" if changing else "read") as project:
        if arguments.diff:
            _print_differences(project, arguments.diff, arguments.json)
            return
        if arguments.rename:
            rename_run(project, choose_run(project, name=arguments.rename[0]), arguments.rename[1])
        for run in [choose_run(project, name=name) for name in arguments.delete or ()]:
            delete_run(project, run)
        _print_runs(project, arguments.group, arguments.json)


def use(arguments: Namespace) -> None:
    arguments.method = arguments.method or arguments.named_method
    if not names_a_run(arguments) and not arguments.weight:
        raise DtguiError("Name a method, or a run with --run. “dtgui runs” lists them.")
    with Project(arguments.project) as project:
        run = chosen_run(project, arguments)
        if arguments.weight:
            set_weights(project, run, dict(arguments.weight))
        activate(project, run)
    print(f"The active metric is {plain(run.description)} (run “{plain(run.name)}”).")


def evaluate_(arguments: Namespace) -> None:
    with opened(arguments) as (indexes, progress):
        project = indexes.project
        only = [chosen_run(project, arguments)] if names_a_run(arguments) else None
        group, scope = choose_group(project, arguments.group), chosen_scope(project, arguments)
        evaluation = evaluate(indexes, progress, only, group, scope, arguments.draws)
    print_evaluation(evaluation, arguments.json)


def _print_runs(project: Project, group: str | None, as_data: bool) -> None:
    (listed, active), indexes = runs_and_active(project), IndexCache(project)
    stale = indexes.out_of_date
    if group is not None:
        with showing_progress() as progress:
            listed = scored_by(indexes, listed, choose_group(project, group), progress)
    if as_data:
        print_json([run_as_json(run, active, stale(run)) for run in listed])
        return
    rows = [
        [
            *(run.name, run.full_title, when(run), (run.figures or {}).get("group") or ""),
            *(figure(run, "nn_error"), figure(run, "map")),
            state(run, active, stale(run)),
        ]
        for run in listed
    ]
    title = "Runs, as scored when they were trained or for the group that you name"
    title = title if rows else "There is no run yet."
    print_table(title, Sheet(["Name", "Metric", "Date", "Group", "NN error", "mAP", "State"], rows))


def _print_differences(project: Project, names: list[str], as_data: bool) -> None:
    first, second = (choose_run(project, name=name) for name in names)
    rows = differences(first, second)
    if as_data:
        print_json({title: values for title, *values in rows})
    else:
        print_table("How they differ", Sheet(["", first.name, second.name], rows))

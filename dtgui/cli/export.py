"""The commands that hand results on."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar

from dtgui.cli.console import plain, showing_progress, tell
from dtgui.cli.opening import chosen_run, chosen_scope, opened
from dtgui.errors import DtguiError
from dtgui.project.content.choosing import ids_or_all
from dtgui.project.content.label_groups import choose_group
from dtgui.project.database import ReadOnlyProject
from dtgui.project.project import Project
from dtgui.workflow.export.catalogue import EXPORTS, choose_export, export
from dtgui.workflow.export.copying import FileCopy, copy_images
from dtgui.workflow.export.sidecars import SidecarChange, SidecarOptions, write_sidecars
from dtgui.workflow.export.tally import copy_summary, sidecar_summary

Done = TypeVar("Done", SidecarChange, FileCopy)


def export_(arguments: Namespace) -> None:
    what = choose_export(arguments.what, arguments.target)
    with opened(arguments) as (indexes, progress):
        project = indexes.project
        metric = chosen_run(project, arguments) if EXPORTS[what].needs_metric else None
        options = {
            "images": ids_or_all(project, chosen_scope(project, arguments)),
            "group": None if arguments.group is None else choose_group(project, arguments.group),
            "k": arguments.k,
            "names": arguments.names or None,
            "same": arguments.same,
        }
        export(indexes, what, arguments.target, metric, progress, **options)
    print(f"Wrote {plain(arguments.target)}" + (f" ({metric.full_title})." if metric else "."))


def write_xmp(arguments: Namespace) -> None:
    options = SidecarOptions(arguments.lightroom, arguments.confirmed_only, arguments.dry_run)
    outcomes = Counter[str]()
    with _writable_if_free(arguments) as project, showing_progress() as progress:
        images = ids_or_all(project, chosen_scope(project, arguments))
        changes = write_sidecars(project, images, options, progress)
        for one in _reported(changes, outcomes, arguments.json):
            if options.dry_run and not arguments.json and one.outcome in ("created", "updated"):
                edits = [*(f"+{new}" for new in one.added), *(f"-{old}" for old in one.withdrawn)]
                print(*map(plain, (one.sidecar, *edits)), sep="\t")
    (tell if arguments.json else print)(sidecar_summary(outcomes, options.dry_run))


def copy(arguments: Namespace) -> None:
    outcomes = Counter[str]()
    with Project(arguments.project, "read") as project, showing_progress() as progress:
        group = None
        if arguments.by_category or arguments.group is not None:
            group = choose_group(project, arguments.group)
            if group is None:
                raise DtguiError(f"{project.name} has no categories to make folders for.")
        images = ids_or_all(project, chosen_scope(project, arguments))
        copies = copy_images(project, images, arguments.folder, group, progress)
        for _ in _reported(copies, outcomes, arguments.json):
            pass
    (tell if arguments.json else print)(copy_summary(outcomes))


def _writable_if_free(arguments: Namespace) -> Project:
    """Sidecars can be written while the window has the project open."""
    try:
        return Project(arguments.project, "read" if arguments.dry_run else "write")
    except ReadOnlyProject:
        return Project(arguments.project, "read")


def _reported(done: Iterable[Done], outcomes: Counter[str], as_json: bool) -> Iterator[Done]:
    """Count and print each as it comes, as there may be a million."""
    for one in done:
        if as_json:
            print(",\n" if outcomes else "[\n", json.dumps(one.as_json()), end="")
        elif one.note:
            tell(f"{'Skipped' if one.outcome == 'skipped' else 'Note on'} {one.image}: {one.note}")
        outcomes[one.outcome] += 1
        yield one
    if as_json:
        print("\n]" if outcomes else "[]")

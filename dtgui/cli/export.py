"""The commands that hand results on."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import TypeVar

from dtgui.cli.console import plain, showing_progress, tell
from dtgui.cli.opening import chosen_run, chosen_scope, names_a_run, opened
from dtgui.errors import DtguiError
from dtgui.project.content.choosing import ids_or_all
from dtgui.project.content.label_groups import choose_group
from dtgui.project.database import ReadOnlyProject
from dtgui.project.project import Project
from dtgui.workflow.export.catalogue import EXPORTS, choose_export, export
from dtgui.workflow.export.copying import FileCopy, copy_images, folder_group
from dtgui.workflow.export.sidecars import (
    SidecarChange,
    SidecarOptions,
    choose_labels,
    write_sidecars,
)
from dtgui.workflow.export.tally import Tally

Done = TypeVar("Done", SidecarChange, FileCopy)


def export_(arguments: Namespace) -> None:
    what = choose_export(arguments.what, arguments.target)
    with opened(arguments) as (indexes, progress):
        project = indexes.project
        takes_run = EXPORTS[what].needs_metric or (what == "review" and names_a_run(arguments))
        metric = chosen_run(project, arguments) if takes_run else None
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
    tally, dry_run = Tally(), arguments.dry_run
    with _writable_if_free(arguments) as project, showing_progress() as progress:
        labels = choose_labels(project, arguments.label_group, arguments.confirmed_only)
        options = SidecarOptions(labels, arguments.lightroom, dry_run)
        changes = write_sidecars(project, chosen_scope(project, arguments), options, progress)
        for one in _reported(changes, tally, arguments.json):
            if dry_run and not arguments.json and one.outcome not in ("unchanged", "skipped"):
                print(*map(plain, (one.sidecar, *one.edits("+", "-"))), sep="\t")
    (tell if arguments.json else print)(tally.of_sidecars(dry_run))
    if tally.failed and not dry_run:
        raise DtguiError("No sidecar could be written.")


def copy(arguments: Namespace) -> None:
    tally = Tally()
    with Project(arguments.project, "read") as project, showing_progress() as progress:
        group = folder_group(project, arguments.by_category, arguments.group)
        labels = None
        if arguments.with_labels or arguments.label_group or arguments.confirmed_only:
            labels = choose_labels(project, arguments.label_group, arguments.confirmed_only)
        scope = chosen_scope(project, arguments)
        copies = copy_images(project, scope, arguments.folder, group, labels, progress)
        for _ in _reported(copies, tally, arguments.json):
            pass
    (tell if arguments.json else print)(tally.of_copies())
    if tally.failed:
        raise DtguiError("No file could be copied.")


def _writable_if_free(arguments: Namespace) -> Project:
    """Sidecars can be written while the window has the project open."""
    try:
        return Project(arguments.project, "read" if arguments.dry_run else "write")
    except ReadOnlyProject:
        return Project(arguments.project, "read")


def _reported(done: Iterable[Done], tally: Tally, as_json: bool) -> Iterator[Done]:
    """Count and print each as it comes, as there may be a million."""
    for one in done:
        if as_json:
            print(",\n" if tally.outcomes else "[\n", json.dumps(one.as_json()), end="")
        elif one.note:
            tell(f"{'Skipped' if one.outcome == 'skipped' else 'Note on'} {one.image}: {one.note}")
        tally.add(one)
        yield one
    if as_json:
        print("\n]" if tally.outcomes else "[]")

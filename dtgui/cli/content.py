"""The commands that fill a project and list it."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from textwrap import shorten

from dtgui.cli.console import plain, print_json, showing_progress, tell
from dtgui.cli.opening import chosen_scope
from dtgui.errors import DtguiError
from dtgui.project.content.images import count_images
from dtgui.project.content.photos import NUMERIC_FACTS, facts_by_column
from dtgui.project.content.scope import scope_ids
from dtgui.project.content.split import set_held_out_share
from dtgui.project.project import Project, is_project
from dtgui.project.settings import set_draws, set_language, setting
from dtgui.sources.record import Columns, Options, Record, Skipped
from dtgui.wording import counted
from dtgui.workflow.export.listing import image_records
from dtgui.workflow.importing.batch import add_sample, import_again, import_sources
from dtgui.workflow.importing.file_status import relink
from dtgui.workflow.importing.past_imports import past_imports, with_past_choices
from dtgui.workflow.importing.plan import ColumnsUnclear, NothingUsable
from dtgui.workflow.importing.report import (
    KINDS,
    MOST_EXAMPLES,
    ImportReport,
    side_warning,
    text_note,
)

_EXAMPLES = 5  # of each kind of change


def sample(arguments: Namespace) -> None:
    if is_project(arguments.project):
        with Project(arguments.project, "read") as project:
            if count_images(project)["all"]:
                raise DtguiError(f"{arguments.project} is a project already. Name a new folder.")
    with _creating(arguments.project) as project:
        with showing_progress() as progress:
            report = add_sample(project, progress)
        _print_report(project, report)


def import_(arguments: Namespace) -> None:
    def announce(report: ImportReport) -> bool:
        _print_changes(report, arguments.dry_run)
        return not arguments.dry_run

    only_reading = arguments.dry_run and is_project(arguments.project)
    with (
        Project(arguments.project, "read")
        if only_reading
        else _creating(arguments.project) as project
    ):
        try:
            with showing_progress() as progress:
                if arguments.sources:
                    options = _options(project, arguments)
                    report = import_sources(project, arguments.sources, options, progress, announce)
                elif past_imports(project):
                    report = import_again(project, progress, announce)
                else:
                    raise DtguiError("Nothing has been imported yet. Name files or folders.")
        except NothingUsable as error:
            _print_skipped(error.skipped[1:])
            raise
        except ColumnsUnclear as error:
            flags = " and ".join(f"--{role}-column NAME" for role in error.roles)
            raise DtguiError(f"{error} Say so with {flags}.") from None
        if arguments.dry_run:
            _print_skipped(report.skipped)
            print(f"{report} Nothing was changed.")
            return
        _apply_settings(project, arguments)  # last, so that a failed import changes nothing
        _print_report(project, report)


def _options(project: Project, arguments: Namespace) -> Options:
    """A flag that is left out keeps the choice that these sources were last imported with."""
    texts = arguments.text_column and tuple(filter(None, arguments.text_column))
    columns = Columns(
        arguments.image_column, texts, arguments.labels_column, arguments.split_column
    )
    options = with_past_choices(project, arguments.sources, None)
    if columns != Columns():
        options = replace(options, columns=columns, columns_by_table={})
    if arguments.folders_as_categories is not None:
        options = replace(options, folders_as_categories=arguments.folders_as_categories)
    return replace(options, encoding=arguments.encoding or options.encoding)


def _print_changes(report: ImportReport, dry_run: bool) -> None:
    if changes := report.changes:
        print(report.forecast)
        shown = changes.examples(MOST_EXAMPLES if dry_run else _EXAMPLES)
        for kind, name, before, after in shown:
            sides = (
                f"“{shorten(one, 100, placeholder='…')}”" if one else "nothing"
                for one in (before, after)
            )
            what = f": {' -> '.join(sides)}" if before or after else ""
            if kind == "conflict":  # nothing changes, and `after` says why
                what = f": “{before}” is {after}" if before else f": {after}"
            print(plain(f"  {KINDS[kind][0]}: {name}{what}"))
        if others := changes.counts.total() - len(shown):
            print(f"  and {others:,} more")
    if report.category_warning:
        tell(f"Warning: {report.category_warning}")


def list_(arguments: Namespace) -> None:
    with Project(arguments.project, "read") as project:
        ids = scope_ids(project, chosen_scope(project, arguments))
        records = list(image_records(project, ids))
        facts = facts_by_column(project)
    if arguments.json:
        print_json([_as_json(one, facts) for one in records])
        return
    for one in records:
        print(*map(plain, (one.image, "; ".join(_all_labels(one)), one.text)), sep="\t")


def _all_labels(record: Record) -> list[str]:
    return sorted({name for names in record.labels_by_group().values() for name in names})


def _as_json(record: Record, facts: dict[str, str]) -> dict[str, object]:
    predicted: dict[str, list[str]] = {}
    for (group, name), origin in sorted(record.origins.items()):
        if origin.kind == "predicted":
            predicted.setdefault(group, []).append(name)
    return {
        "image": str(record.image),
        "text": record.text,
        "labels": _all_labels(record),
        "split": record.split,
        "groups": {group: names for group, names in record.labels_by_group().items() if names},
        "predicted": predicted,
        "columns": {name: cell for name, cell in record.columns.items() if name not in facts},
        "facts": {
            fact: int(cell)
            if fact in NUMERIC_FACTS and cell.removeprefix("-").isdecimal()
            else cell
            for name, fact in facts.items()
            if (cell := record.columns.get(name))
        },
    }


def relink_(arguments: Namespace) -> None:
    with Project(arguments.project) as project, showing_progress() as progress:
        found, missing = relink(project, arguments.folder, progress)
    print(f"Relinked {counted(found, 'image')}; {missing:,} still missing.")


def settings(arguments: Namespace) -> None:
    changing = (arguments.language, arguments.held_out, arguments.draws) != (None, None, None)
    with Project(arguments.project, "write" if changing else "read") as project:
        if arguments.draws is not None:
            set_draws(project, arguments.draws)
        _apply_settings(project, arguments)
        print(f"language\t{setting(project, 'language')}")
        print(f"held-out\t{setting(project, 'held_out_share')}")
        print(f"draws\t{setting(project, 'draws')}")


@contextmanager
def _creating(folder: Path) -> Iterator[Project]:
    project = Project(folder, "create")
    try:
        yield project
    finally:
        project.discard_if_unused()


def _apply_settings(project: Project, arguments: Namespace) -> None:
    if arguments.held_out is not None:
        set_held_out_share(project, arguments.held_out)
    if arguments.language is not None:
        set_language(project, arguments.language)


def _print_report(project: Project, report: ImportReport) -> None:
    _print_skipped(report.skipped)
    counts = count_images(project)
    print(report)
    print(
        f"{plain(project.name)} has {counted(counts['all'], 'image')}: {counts['training']:,} for "
        f"training and {counts['held_out']:,} held out."
    )
    if not report.opened and (warning := side_warning(counts)):
        tell(f"Warning: {warning}")
    if not report.opened and (note := text_note(counts)):
        tell(note)


def _print_skipped(skipped: Iterable[Skipped]) -> None:
    for one in skipped:
        tell(f"Skipped {one.name}: {one.reason}")

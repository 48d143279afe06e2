"""The commands that fill a project and list it."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dtgui.cli.console import plain, print_json, showing_progress, tell
from dtgui.errors import DtguiError
from dtgui.project.content.images import count_images
from dtgui.project.content.split import set_held_out_share
from dtgui.project.project import Project, is_project
from dtgui.project.settings import set_language, setting
from dtgui.sources.record import Columns, Options, Record, Skipped
from dtgui.wording import counted
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.importing.adding import add_sample
from dtgui.workflow.importing.batch import ColumnsUnclear, NothingUsable, import_sources
from dtgui.workflow.importing.relinking import relink
from dtgui.workflow.importing.report import ImportReport, side_warning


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
    texts = arguments.text_column and tuple(filter(None, arguments.text_column))
    columns = Columns(
        arguments.image_column, texts, arguments.labels_column, arguments.split_column
    )
    options = Options(arguments.folders_as_categories, columns, encoding=arguments.encoding)
    with _creating(arguments.project) as project:
        try:
            with showing_progress() as progress:
                chosen = None if options == Options() else options
                report = import_sources(project, arguments.sources, chosen, progress)
        except NothingUsable as error:
            _print_skipped(error.skipped[1:])
            raise
        except ColumnsUnclear as error:
            flags = " and ".join(f"--{role}-column NAME" for role in error.roles)
            raise DtguiError(f"{error} Say so with {flags}.") from None
        _apply_settings(project, arguments)  # last, so that a failed import changes nothing
        _print_report(project, report)


def list_(arguments: Namespace) -> None:
    with Project(arguments.project, "read") as project:
        records = [record for record in project_records(project) if record.image]
    if arguments.json:
        print_json([_as_json(one) for one in records])
        return
    for one in records:
        print(*map(plain, (one.image, "; ".join(_all_labels(one)), one.text)), sep="\t")


def _all_labels(record: Record) -> list[str]:
    return sorted({name for names in record.labels_by_group().values() for name in names})


def _as_json(record: Record) -> dict[str, object]:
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
        "columns": record.columns,
    }


def relink_(arguments: Namespace) -> None:
    with Project(arguments.project) as project, showing_progress() as progress:
        found, missing = relink(project, arguments.folder, progress)
    print(f"Relinked {counted(found, 'image')}; {missing:,} still missing.")


def settings(arguments: Namespace) -> None:
    changing = arguments.language is not None or arguments.held_out is not None
    with Project(arguments.project, "write" if changing else "read") as project:
        _apply_settings(project, arguments)
        print(f"language\t{setting(project, 'language')}")
        print(f"held-out\t{setting(project, 'held_out_share')}")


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
    if warning := side_warning(counts):
        tell(f"Warning: {warning}")


def _print_skipped(skipped: Iterable[Skipped]) -> None:
    for one in skipped:
        tell(f"Skipped {one.name}: {one.reason}")

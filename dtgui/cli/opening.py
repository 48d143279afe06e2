"""What the commands that use a run begin with."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dtgui.cli.console import showing_progress, tell
from dtgui.encoders.image.catalogue import GENERAL_FEATURES
from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.content.choosing import choose_scope, listed_names
from dtgui.project.content.scope import Scope
from dtgui.project.project import Access, Project
from dtgui.project.runs.choice import choose_run
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.sources.decoding import SourceError, decode
from dtgui.wording import counted
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.index_cache import IndexCache


@contextmanager
def opened(
    arguments: Namespace, access: Access = "read", check: bool = True
) -> Iterator[tuple[IndexCache, Progress]]:
    with Project(arguments.project, access) as project, showing_progress() as progress:
        if check:
            check_disk(project, progress)
        yield IndexCache(project), progress


def check_disk(project: Project, progress: Progress) -> None:
    if missing := check_files(project, progress).missing:
        tell(f"Warning: {counted(missing, 'image')} missing from disk. Try “dtgui relink”.")


def read_text(source: Path) -> str:
    """A file's text, or for “-” what comes on standard input."""
    data = sys.stdin.buffer.read() if str(source) == "-" else source.read_bytes()
    try:
        return decode(data) if data.strip() else ""
    except SourceError as error:
        raise DtguiError(f"Cannot read {source}: {error}.") from error


def chosen_scope(project: Project, arguments: Namespace) -> Scope:
    """For commands with the flags of `add_scope_flags`."""
    names = None if arguments.images is None else listed_names(read_text(arguments.images))
    return choose_scope(project, arguments.where, arguments.category, names)


def names_a_run(arguments: Namespace) -> bool:
    return (arguments.method, arguments.features, arguments.run) != (None, None, None)


def names_a_listed_run(project: Project, arguments: Namespace) -> bool:
    """`--features siglip2` adds its own run to a project that has none."""
    general = arguments.features == GENERAL_FEATURES and arguments.method in (None, "ed")
    return names_a_run(arguments) and not (general and not arguments.run and not list_runs(project))


def chosen_run(project: Project, arguments: Namespace) -> Run:
    """For commands with the flags of `add_run_flags`."""
    return choose_run(project, arguments.method, arguments.features, arguments.run)

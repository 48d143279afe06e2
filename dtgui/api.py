"""`dtgui evaluate` and `dtgui export` for Python programs."""

import os
from pathlib import Path
from typing import Any

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.project.project import Project
from dtgui.project.runs.choice import choose_run
from dtgui.workflow.evaluation import evaluate as evaluation
from dtgui.workflow.evaluation.tables import as_json
from dtgui.workflow.export import catalogue as exports
from dtgui.workflow.importing.file_status import check_files
from dtgui.workflow.index.index_cache import IndexCache


def evaluate(project: Project, progress: Progress = silent) -> dict[str, Any]:
    """The figures of every trained metric, as `dtgui evaluate --json` prints them."""
    check_files(project, progress)
    return as_json(evaluation.evaluate(IndexCache(project), progress))


def export(
    project: Project,
    path: str | os.PathLike,
    what: str = "metric",
    method: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write the active metric, or another method's, or another kind of result."""
    if what not in exports.EXPORTS:
        raise DtguiError(f"Cannot export “{what}”. Choose from {', '.join(exports.EXPORTS)}.")
    check_files(project, progress)
    metric = choose_run(project, method) if exports.EXPORTS[what].needs_metric else None
    exports.export(IndexCache(project), what, Path(path), metric, progress)

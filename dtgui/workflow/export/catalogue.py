"""Everything that can be taken out of a project. A new export is one function and one line."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent

if TYPE_CHECKING:
    from dtgui.project.runs.run import Run
    from dtgui.workflow.index.index_cache import IndexCache


@dataclass(frozen=True, slots=True)
class Export:
    title: str
    summary: str
    suffixes: tuple[str, ...]
    writer: str  # "module:function" in this package, taking spaces, metric, path and progress
    needs_metric: bool = True


EXPORTS = {
    "metric": Export(
        "Metric",
        "One file that turns any image into a vector, for dtgui.load_metric or dtgui embed.",
        (".npz",),
        "metric:write_metric",
    ),
    "onnx": Export(
        "ONNX model",
        "The metric for any ONNX runtime: from pixels with DINOv2, otherwise from features.",
        (".onnx",),
        "onnx_model:write_onnx",
    ),
    "vectors": Export(
        "Vectors",
        "One row for each image. Euclidean distance between rows is the metric.",
        (".npz", ".csv"),
        "tables:write_project_vectors",
    ),
    "neighbours": Export(
        "Neighbour lists",
        "The ten nearest images of every image, with distances.",
        (".csv",),
        "tables:write_neighbours",
    ),
    "errors": Export(
        "Error table",
        "NN error for each category and trained method.",
        (".csv",),
        "tables:write_errors",
    ),
    "report": Export(
        "Report",
        "One web page with the figures, charts and example queries.",
        (".html",),
        "report.page:write_report",
    ),
    "pairs": Export(
        "Labels and text",
        "A table that imports again without loss.",
        (".csv", ".jsonl"),
        "tables:write_project_pairs",
        needs_metric=False,
    ),
}


def export(
    indexes: "IndexCache",
    what: str,
    path: Path,
    metric: "Run | None",
    progress: Progress = silent,
) -> None:
    """The file appears whole or not at all."""
    kind = EXPORTS[what]
    if path.suffix.lower() not in kind.suffixes:
        raise DtguiError(f"The name {path.name} must end in {' or '.join(kind.suffixes)}.")
    if not path.parent.is_dir():  # said before the work, not after it
        raise DtguiError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.resolve().parent == indexes.project.folder / "metrics":
        raise DtguiError(f"{path.parent} is the project's own. Export to another folder.")
    if path.exists() and indexes.project.has_read(path.resolve()):
        raise DtguiError(
            f"This project was imported from {path}, and dtgui never writes to your own files. "
            "Choose another name."
        )
    writer: Callable[..., None] = pkgutil.resolve_name(f"{__package__}.{kind.writer}")
    writer(indexes, metric, path, progress)

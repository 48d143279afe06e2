"""Every file that can be taken out of a project. A new export is one file and one line."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent

if TYPE_CHECKING:
    from dtgui.project.runs.run import Run
    from dtgui.workflow.index.index_cache import IndexCache

NEIGHBOURS = 10
_TABLES = (".csv", ".xlsx", ".jsonl")
# The options that an export may take, and what each is called in a message.
OPTIONS = {
    "images": "a choice of images",  # their ids, in the order of the rows
    "group": "a label group",  # a LabelGroup
    "k": "a number of neighbours",
    "names": "names from your tables",
    "same": "what neighbours must share",  # names of columns or label groups
}


@dataclass(frozen=True, slots=True)
class Export:
    """A kind of file that a project can write.

    Parameters
    ----------
    title, summary : str
        What the Export dialog shows.
    suffixes : tuple of str
        The endings that the file's name may have, such as ".csv".
    writer : callable or "module:function"
        Called as `writer(indexes, run, path, progress, **options)`. `indexes.project` is the
        project, and `indexes.of(run)` has its vectors.
    needs_metric : bool, default=True
        Without it, `run` is None.
    options : tuple of str, default=()
        Those of "images", "group", "k", "names" and "same" that the writer takes.
    """

    title: str
    summary: str
    suffixes: tuple[str, ...]
    writer: str | Callable[..., None]
    needs_metric: bool = True
    options: tuple[str, ...] = ()


# In the order of the dialog. A file's suffix stands for the first export that has it.
EXPORTS = {
    "labels": Export(
        "Labels",
        "Your own names and columns, and each group’s labels with confidence and origin.",
        _TABLES,
        f"{__package__}.tables:write_label_table",
        needs_metric=False,
        options=("images",),
    ),
    "pairs": Export(
        "Labels and text",
        "A table to edit or keep, which imports again without loss.",
        _TABLES,
        f"{__package__}.tables:write_project_pairs",
        needs_metric=False,
        options=("images",),
    ),
    "review": Export(
        "Review’s findings",
        "Odd captions, doubtful labels with the proposed one, and copies with their original.",
        _TABLES,
        f"{__package__}.findings:write_findings",
        needs_metric=False,
        options=("images", "group"),
    ),
    "neighbours": Export(
        "Neighbour lists",
        "The nearest images of each image, with distances.",
        _TABLES,
        f"{__package__}.tables:write_neighbours",
        options=("images", "k", "names", "same"),
    ),
    "metric": Export(
        "Metric",
        "Finds similar images in another project or a program. It holds none of your words.",
        (".npz",),
        f"{__package__}.metric:write_metric",
    ),
    "model": Export(
        "Whole model",
        "The metric, the search and the labellers. It holds your vocabulary and categories.",
        (".npz",),
        f"{__package__}.metric:write_model",
    ),
    "onnx": Export(
        "ONNX model",
        "The whole model, with your vocabulary, for programs without dtgui. Up to four files.",
        (".onnx",),
        f"{__package__}.onnx_model:write_onnx",
    ),
    "vectors": Export(
        "Vectors",
        "One row for each image. Euclidean distance between rows is the metric.",
        (".npz", ".csv"),
        f"{__package__}.tables:write_project_vectors",
        options=("images",),
    ),
    "errors": Export(
        "Error table",
        "Each run’s NN error, mAP and gains, with intervals and p-values.",
        (*_TABLES, ".md", ".tex"),
        f"{__package__}.tables:write_errors",
        options=("group", "images"),
    ),
    "report": Export(
        "Report",
        "One web page with the figures, charts and example queries.",
        (".html",),
        f"{__package__}.report:write_report",
        options=("group", "images"),
    ),
}


def register_export(name: str, kind: Export) -> None:
    """Offer `kind` under `name` in `dtgui.export`, `dtgui export --what` and the Export dialog."""
    if name.lower() in EXPORTS:
        raise DtguiError(f"There is already an export “{name}”.")
    EXPORTS[name.lower()] = kind


def choose_export(what: str | None, path: Path) -> str:
    """The export with this name or, without a name, the one that the file's suffix stands for."""
    if what is None:
        fitting = (name for name, kind in EXPORTS.items() if path.suffix.lower() in kind.suffixes)
        return next(fitting, "metric")
    if what not in EXPORTS:
        raise DtguiError(f"Cannot export “{what}”. Choose from {', '.join(EXPORTS)}.")
    return what


def export(
    indexes: "IndexCache",
    what: str,
    path: Path,
    metric: "Run | None",
    progress: Progress = silent,
    **options: Any,
) -> None:
    """The file appears whole or not at all. An option that is None counts as not given."""
    kind = EXPORTS[what]
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() - set(kind.options):
        takers = ", ".join(one for one, other in EXPORTS.items() if name in other.options)
        raise DtguiError(
            f"The export “{what}” does not take {OPTIONS[name]}. That is for {takers}."
        )
    _check_target(indexes, kind, path)
    writer = kind.writer if callable(kind.writer) else pkgutil.resolve_name(kind.writer)
    writer(indexes, metric, path, progress, **options)


def _check_target(indexes: "IndexCache", kind: Export, path: Path) -> None:
    if path.suffix.lower() not in kind.suffixes:
        raise DtguiError(f"The name {path.name} must end in {' or '.join(kind.suffixes)}.")
    if not path.parent.is_dir():  # said before the work, not after it
        raise DtguiError(f"Cannot write {path}: there is no folder {path.parent}.")
    from dtgui.workflow.export.protection import require_replaceable  # it needs the readers

    require_replaceable(indexes.project, path)

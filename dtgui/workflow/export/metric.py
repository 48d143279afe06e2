"""Exporting the metric file, with the figures that it has earned."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.model.metric import Metric, save_metric
from dtgui.progress import Progress
from dtgui.project.runs.run import Run
from dtgui.workflow.evaluation.evaluate import figures_of
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import load_run


def load_for_export(indexes: IndexCache, trained: Run) -> Metric:
    metric = load_run(indexes.project, trained)
    if indexes.out_of_date(trained):
        warn(f"{trained.full_title} is out of date: its training images or texts have changed.")
    return metric


def write_metric(indexes: IndexCache, trained: Run, path: Path, progress: Progress) -> None:
    metric = load_for_export(indexes, trained)
    metric.manifest |= {
        "written_by": f"dtgui {version('dtgui')}",
        "training": {
            "pairs": trained.pairs if trained.learned else 0,
            "pictures": trained.pictures,
            "everything": trained.everything,
            "seed": trained.seed,
            "tuned": trained.tuned,
            "notes": trained.notes,
        },
        "figures": None if trained.everything else _figures(indexes, trained, progress),
    }
    save_metric(metric, path)


def _figures(indexes: IndexCache, trained: Run, progress: Progress) -> dict[str, Any] | None:
    try:
        return figures_of(indexes, [trained], progress).get(trained.id)
    except DtguiError as error:  # the metric is whole without them
        warn(f"The file holds no figures. {error}")
        return None

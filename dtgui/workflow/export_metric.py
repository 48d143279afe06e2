"""Exporting the metric file, with the figures that it has earned."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress
from dtgui.project.trained import TrainedMetric
from dtgui.workflow.evaluation import evaluate
from dtgui.workflow.metric import Metric
from dtgui.workflow.metric_file import save_metric
from dtgui.workflow.spaces import Spaces
from dtgui.workflow.stored_metrics import load_trained


def load_for_export(spaces: Spaces, trained: TrainedMetric) -> Metric:
    metric = load_trained(spaces.project, trained)
    if spaces.out_of_date(trained):
        warn(f"{trained.full_title} is out of date: its training images or texts have changed.")
    return metric


def write_metric(spaces: Spaces, trained: TrainedMetric, path: Path, progress: Progress) -> None:
    metric = load_for_export(spaces, trained)
    metric.manifest |= {
        "written_by": f"dtgui {version('dtgui')}",
        "training": {
            "pairs": trained.pairs if trained.learned else 0,
            "everything": trained.everything,
            "seed": trained.seed,
            "tuned": trained.tuned,
            "notes": trained.notes,
        },
        "figures": None if trained.everything else _figures(spaces, trained, progress),
    }
    save_metric(metric, path)


def _figures(spaces: Spaces, trained: TrainedMetric, progress: Progress) -> dict[str, Any] | None:
    try:
        evaluation = evaluate(spaces, progress, only=trained)
    except DtguiError as error:  # the metric is whole without them
        warn(f"The file holds no figures. {error}")
        return None
    if (score := evaluation.score_of(trained)) is None:
        return None
    return {
        **score.figures(),
        "scored_images": evaluation.labelled,
        "suggested_labels": evaluation.suggested_labels,
        "ed": evaluation.scores[0].figures(),
    }

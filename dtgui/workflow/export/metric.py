"""Exporting the metric or the whole model, with the figures that it has earned."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from dtgui.encoders.image.supplied import SuppliedVectors
from dtgui.errors import DtguiError, warn
from dtgui.model.metric import Metric
from dtgui.model.metric_file import load_metric, save_metric
from dtgui.progress import Progress
from dtgui.project.content.categories import list_categories
from dtgui.project.content.copies import sketches_for
from dtgui.project.content.label_groups import keyword_group, list_groups
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import transform_path
from dtgui.project.runs.run import Run
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.evaluation.evaluate import figures_of
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import TrainingRecord, load_run


def write_metric(indexes: IndexCache, trained: Run, path: Path, progress: Progress) -> None:
    _write(_metric(indexes, trained), indexes, trained, path, progress)


def write_model(indexes: IndexCache, trained: Run, path: Path, progress: Progress) -> None:
    _write(whole_model(indexes, trained, progress), indexes, trained, path, progress)


def whole_model(indexes: IndexCache, trained: Run, progress: Progress) -> Metric:
    """The metric with the first stage of its search, and a labeller for each group."""
    metric, index = _metric(indexes, trained), indexes.of(trained, progress)
    metric.first_stage = index.first_stage
    if metric.first_stage and metric.first_stage.term_rows.size:
        metric.vocabulary = index.text_encoder
    predictor, labellers = Predictor(indexes), {}
    keywords = keyword_group(indexes.project)
    for group in list_groups(indexes.project):
        if not list_categories(indexes.project, group.id):
            continue
        try:
            if group == keywords:
                raise DtguiError("Keywords are proposed only in a project, from its own texts.")
            labellers[group.name] = predictor.model(trained, group, (), progress).labeller()
        except DtguiError as error:
            warn(f"The model has no labeller for “{group.name}”. {error}")
    metric.labellers = labellers
    return metric


def _metric(indexes: IndexCache, trained: Run) -> Metric:
    metric = load_run(indexes.project, trained)
    if isinstance(metric.extractor, SuppliedVectors) and metric.extractor.model:
        metric.extractor = metric.extractor.model  # which made them, and can look at any picture
    if indexes.out_of_date(trained):
        warn(f"{trained.full_title} is out of date: its training images or texts have changed.")
    return metric


def _write(
    metric: Metric, indexes: IndexCache, trained: Run, path: Path, progress: Progress
) -> None:
    project = indexes.project
    if trained.opened:
        source = load_metric(transform_path(project, trained.id))
        metric.sketches = source.sketches
        if weights := source.manifest.get("learned_from"):
            metric.manifest["learned_from"] = weights
    else:  # ED has seen the pictures that the codebooks came from
        records = (TrainingRecord.load(project, one) for one in (trained, baseline_of([], trained)))
        metric.sketches = sketches_for(project, {one for seen in records for one in seen.hashes})
    metric.manifest |= {
        "written_by": f"dtgui {version('dtgui')}",
        "training": {
            "pairs": trained.pairs if trained.learned else 0,
            "pictures": trained.pictures,
            "pictures_alone": trained.pictures_alone,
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

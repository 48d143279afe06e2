"""Opening a metric file in a project, where it becomes a run like any other."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dtgui.encoders.image.supplied import SuppliedVectors
from dtgui.errors import DtguiError
from dtgui.long_paths import expand_home
from dtgui.model.metric import Metric
from dtgui.model.metric_file import load_metric, save_metric
from dtgui.progress import Progress, silent
from dtgui.project.content.categories import add_groups
from dtgui.project.project import Project
from dtgui.project.runs.encoders import (
    StoredEncoder,
    encoder_path,
    record_encoder,
    write_image_encoder,
    write_text_encoder,
)
from dtgui.project.runs.registry import (
    LONGEST_NAME,
    list_runs,
    register,
    run_named,
    transform_path,
    unused_name,
    valid_name,
)
from dtgui.project.runs.run import PICTURES, TEXT, Recipe, Run
from dtgui.wording import quoted
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import TrainingRecord

_CANNOT_TELL = (
    "Its file is from an earlier dtgui, and cannot tell which images it was trained on. "
    "If any of them are scored here, its figures are too good."
)
_NOT_CROPS = "Its file cannot tell a crop of a training image, unless the original is here too."


def is_metric_file(path: Path) -> bool:
    """By its name alone. No other source has this ending, and opening it names any fault."""
    return path.suffix.lower() == ".npz" and not path.is_dir()


def open_metric(project: Project, path: str | os.PathLike, progress: Progress = silent) -> Run:
    """Add an exported metric or model to a project, as the active run, with its ED beside it.

    Parameters
    ----------
    project : Project
        Open for writing. It gets a copy of the file, and the label groups of a model.
    path : str or path
        The file. The run is named after it, and replaces one that was opened under that name.
    progress : callable, optional
        As for `train`.
    """
    path = expand_home(path)
    return add_metric(project, read_metric(path), path, progress)


def read_metric(path: Path) -> Metric:
    """Refuses one that no project can use."""
    metric = load_metric(path)
    extractor = metric.extractor
    if any(isinstance(one, SuppliedVectors) for one in getattr(extractor, "parts", [extractor])):
        raise DtguiError(
            f"{path.name} was trained on vectors from a file, so it cannot look at other pictures. "
            "Use it from Python, or train here with those vectors."
        )
    return metric


def add_metric(project: Project, metric: Metric, path: Path, progress: Progress) -> Run:
    project.require_writable()
    runs = list_runs(project)
    name = valid_name(path.stem[: LONGEST_NAME - 4])
    name = unused_name(name, [run.name for run in runs if not run.opened])
    run = _run_of(metric, path.name, name)
    if metric.vocabulary:
        words = write_text_encoder(project.encoder_folder, metric.vocabulary.arrays())
        run = replace(run, text_encoder=words)
    new, replaced = [run], run_named(runs, name)
    with_ed = {one.features_key for one in runs if not one.learned and one is not replaced}
    if run.learned and run.features_key not in with_ed:
        new.insert(0, _new_run(metric, "ed"))
    _write_files(project, run, metric)
    IndexCache(project).of(run, progress)
    groups = {name: (one.multiple, one.categories) for name, one in metric.labellers.items()}
    add_groups(project, groups, f"Add the groups of {path.name}")
    return register(project, new, activate_last=True)[-1]


def _new_run(metric: Metric, method: str) -> Run:
    features = metric.extractor.name
    return Run.new(
        method=method,
        features=features,
        features_key=metric.extractor.key(),
        everything=False,
        recipe=asdict(Recipe()) | {"features": features, "method": method},
    )


def _run_of(metric: Metric, file_name: str, name: str) -> Run:
    manifest = metric.manifest
    training = _typed(manifest, "training", {})
    run = _new_run(metric, _typed(manifest, "method", "unknown"))
    taught = [one for one in _typed(manifest, "learned_from", {}) if one not in (TEXT, PICTURES)]
    unknown = metric.sketches is None and run.learned
    notes = [_CANNOT_TELL if unknown else _NOT_CROPS] if run.learned else []
    if taught:
        notes.append(f"It learned from the labels in {quoted(taught)} of its own collection.")
    return replace(
        run,
        name=name,
        named=True,
        opened=file_name,
        unknown_training=unknown,
        settings=_typed(manifest, "settings", {}),
        pairs=_typed(training, "pairs", 0),
        pictures=_typed(training, "pictures", 0),
        pictures_alone=_typed(training, "pictures_alone", False),
        seed=_typed(training, "seed", 0),
        tuned=_typed(training, "tuned", False),
        notes=notes,
    )


def _typed(facts: dict[str, Any], key: str, default: Any) -> Any:
    """Anyone may have written the manifest."""
    return facts[key] if isinstance(facts.get(key), type(default)) else default


def _write_files(project: Project, run: Run, metric: Metric) -> None:
    extractor, nothing_seen = metric.extractor, TrainingRecord.of_images([])
    if not encoder_path(project.encoder_folder, run.features_key).exists():
        features = {"name": extractor.name, "settings": extractor.settings()}
        folder, arrays = project.encoder_folder, extractor.arrays()
        write_image_encoder(folder, run.features_key, features, arrays, nothing_seen.arrays)
    if not extractor.needs_fit:  # training here must not take up another collection's codebooks
        record_encoder(project, StoredEncoder(run.features_key, run.features, 0, False))
    save_metric(metric, transform_path(project, run.id))
    nothing_seen.save(project, run)

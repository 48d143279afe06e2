"""The commands, for Python programs."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dtgui.errors import DtguiError
from dtgui.long_paths import expand_home
from dtgui.progress import Progress, silent
from dtgui.project.content.choosing import Names, Where, choose_scope, ids_or_all
from dtgui.project.content.label_groups import choose_group
from dtgui.project.project import Project
from dtgui.project.runs import registry
from dtgui.project.runs.choice import choose_run
from dtgui.project.runs.run import Run
from dtgui.workflow.curation.predicting.answers import draw_sample, store_answers
from dtgui.workflow.curation.predicting.requests import (
    PredictionRequest,
    fill_in,
    label_as_before,
    prediction_rows,
)
from dtgui.workflow.evaluation import evaluate as evaluation
from dtgui.workflow.evaluation.tables import as_json
from dtgui.workflow.export import catalogue as exports
from dtgui.workflow.export import copying
from dtgui.workflow.export.findings import finding_rows, review_findings
from dtgui.workflow.export.sidecars import SidecarOptions, choose_labels, write_sidecars
from dtgui.workflow.importing.file_status import check_files, checked_search
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.answers import answer_queries, described_hits
from dtgui.workflow.search.query import Query, Region
from dtgui.workflow.training.general_model import add_general_model


def list_runs(project: Project) -> list[Run]:
    """The runs of `project`, oldest first. Each has `name`, `recipe`, `date` and `figures`."""
    return registry.list_runs(project)


def use_run(project: Project, name: str, weights: Mapping[str, float] | None = None) -> None:
    """Make the run `name` of `project` the active one.

    `weights` weighs the sources that it learned from anew, without training: `{"colour": 2}`.
    """
    run = choose_run(project, name=name)
    if weights:
        registry.set_weights(project, run, weights)
    registry.activate(project, run)


def rename_run(project: Project, name: str, new_name: str) -> None:
    """Give the run `name` of `project` a `new_name`, after which no other recipe replaces it."""
    registry.rename_run(project, choose_run(project, name=name), new_name)


def delete_run(project: Project, name: str) -> None:
    """Delete the run `name` of `project`. Only training again brings it back."""
    registry.delete_run(project, choose_run(project, name=name))


def evaluate(
    project: Project,
    progress: Progress = silent,
    run: str | None = None,
    group: str | None = None,
    *,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    draws: int | None = None,
) -> dict[str, Any]:
    """The figures on held-out images, as `dtgui evaluate --json` prints them.

    Parameters
    ----------
    project : Project
    progress : callable, optional
        As for `train`.
    run : str, optional
        The name of the one run to score, beside its ED. By default, every run is scored.
    group : str, optional
        The label group whose categories are scored. By default, the first.
    where, category, images : optional
        Score only the held-out images among these, which are chosen as for `export`.
    draws : int, optional
        How often the known examples are drawn. By default, as the project's setting says.
    """
    check_files(project, progress)
    only = None if run is None else [choose_run(project, name=run)]
    scored_by = choose_group(project, group)
    scope = choose_scope(project, where, category, images)
    return as_json(
        evaluation.evaluate(IndexCache(project), progress, only, scored_by, scope, draws)
    )


def predict(
    project: Project,
    group: str | None = None,
    *,
    keywords: bool = False,
    categories: Sequence[str] = (),
    multiple: bool = False,
    k: int | None = None,
    accept: float | None = None,
    sample: int | None = None,
    seed: int = 0,
    as_before: bool = False,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    run: str | None = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Labels for the images that have none in a group, as `dtgui predict --json` prints them.

    Each row has `image`, `group`, `label` and `confidence`, the chance that the label is right.

    Parameters
    ----------
    project : Project
    group : str, optional
        The label group to fill in. By default, the first.
    keywords : bool, default=False
        Propose the project's own words instead, for the images that have none.
    categories : list of str, optional
        Categories that the group does not have yet. With them, the group may be new too. In a
        project without a run, SigLIP 2 reads them, as for `search`.
    multiple : bool, default=False
        Let an image have several of the group's categories.
    k : int, optional
        How many labels each image gets: by default 1, or 5 keywords. If it may have several, the
        default is the best label and all others of at least 0.1.
    accept : float, optional
        Store the predictions with at least this confidence, and return only those. Once some are
        checked, store as many as are this often right together.
    sample : int, optional
        Return so many random labels instead, for `check_labels`.
    seed : int, default=0
        Of the sample.
    as_before : bool, default=False
        Fill in every group, down to the confidence that it was accepted with before.
    where, category, images : optional
        Predict only for these images, as for `export`.
    run : str, optional
        Predict with the run of this name. By default, with the active one.
    progress : callable, optional
        As for `train`.
    """
    check_files(project, progress)
    if categories and run is None and not list_runs(project):
        add_general_model(project, progress)
    indexes = IndexCache(project)
    chosen, scope = choose_run(project, name=run), choose_scope(project, where, category, images)
    request = PredictionRequest(group, keywords, _names(categories), multiple, scope)
    if as_before + (accept is not None) + (sample is not None) > 1:
        raise DtguiError("Give only one of accept, sample and as_before.")
    if sample is not None:
        drawn = draw_sample(indexes, chosen, request, sample, seed, progress)
        return list(prediction_rows(indexes.of(chosen), *drawn))
    if as_before:
        groups = label_as_before(indexes, chosen, request, progress)
    else:
        groups = [fill_in(indexes, chosen, request, k, accept, progress)]
    index = indexes.of(chosen)
    return [row for one in groups for row in prediction_rows(index, one.target.group, one)]


def check_labels(
    project: Project,
    answers: Sequence[Mapping[str, Any]],
    *,
    categories: Sequence[str] = (),
    multiple: bool = False,
) -> dict[str, Any]:
    """Store your verdicts on a sample, as `dtgui predict --answers` does. They set the confidence.

    Returns the `group`, and how many labels were `answered`, `right`, and `checked`: part of a
    whole sample, so that they vouch for the images that it was drawn from. The others only teach.

    Parameters
    ----------
    project : Project
    answers : list of dict
        The rows from `predict(sample=N)`, each with `"right": True` or `False`.
    categories, multiple : optional
        As for `predict`. By default, as the sample had them.
    """
    request = PredictionRequest(None, False, _names(categories), multiple)
    return store_answers(project, request, answers)


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def search(
    project: Project,
    text: str = "",
    *,
    like: Iterable[str | os.PathLike] = (),
    unlike: Iterable[str | os.PathLike] = (),
    box: tuple[float, float, float, float] | None = None,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    same: str | Sequence[str] = (),
    k: int | None = 10,
    held_out: bool = False,
    run: str | None = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Find images by words, by example or both, as `dtgui search --json` prints them.

    Each result has `image`, `score`, `text` and `held_out`, and the best comes first. If no run
    reads words yet, SigLIP 2 is downloaded and looks at every image once; only that needs the
    project to be open for writing.

    Parameters
    ----------
    project : Project
    text : str, default=""
        A sentence. The images whose own words say it come first. A date, place or category in it
        is a filter, and a minus, "without" or "no" excludes: "boats in Lisbon 2019 -people".
    like, unlike : list of str or path, default=()
        Image files that the results should resemble, and should not.
    box : tuple of float, optional
        Search by this part of the one image in `like`: its left, top, right and bottom, as shares.
    where, category, images : optional
        Which images to search, as for `export`. By default, all.
    same : str or list of str, optional
        Columns or label groups that the results must share with the image in `like`.
    k : int or None, default=10
        How many results. With None, all that are relevant.
    held_out : bool, default=False
        Search only the held-out images, and by their appearance alone.
    run : str, optional
        The name of the run to search with. By default the active one, if it reads words.
    progress : callable, optional
        As for `train`.
    """
    if k is not None and k < 1:
        raise DtguiError("k must be 1 or more, or None for all matches.")
    liked = _paths(like)
    if box is not None and len(liked) != 1:
        raise DtguiError("A box marks a part of one image. Give that one as `like`.")
    examples = liked if box is None else (Region(liked[0], box),)
    scope = choose_scope(project, where, category, images)
    query = Query(text, examples, _paths(unlike), scope, held_out, same=_names(same))
    named = None if run is None else choose_run(project, name=run)
    indexes = IndexCache(project)
    (hits,) = checked_search(
        project,
        lambda: answer_queries(indexes, [query], named, k, progress),
        lambda: check_files(project, progress),
    )
    return described_hits(project, hits, "score")


def review(
    project: Project,
    group: str | None = None,
    *,
    run: str | None = None,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Odd captions, doubtful labels and near-duplicates, as `dtgui review --json` prints them.

    Parameters
    ----------
    project : Project
    group : str, optional
        The label group whose labels are checked. By default, the first.
    run : str, optional
        The name of the run that judges. By default, the active one.
    where, category, images : optional
        Which images to check, as for `export`. By default, all.
    progress : callable, optional
        As for `train`.
    """
    check_files(project, progress)
    indexes, scope = IndexCache(project), choose_scope(project, where, category, images)
    named = None if run is None else choose_run(project, name=run)
    found = review_findings(indexes, named, choose_group(project, group), scope, progress)
    return finding_rows(indexes, found, with_paths=True)


def export(
    project: Project,
    path: str | os.PathLike,
    what: str | None = None,
    method: str | None = None,
    progress: Progress = silent,
    run: str | None = None,
    *,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    group: str | None = None,
    k: int | None = None,
    names: bool = False,
    same: str | Sequence[str] = (),
) -> None:
    """Write a table of labels, a run's metric file, or another kind of result.

    Parameters
    ----------
    project : Project
    path : str or path
        The file to write. It appears whole or not at all.
    what : str, optional
        The kind of result, as `dtgui export --what` takes it. By default the suffix decides:
        the metric for ".npz", and the table of labels for ".csv", ".xlsx" or ".jsonl".
    method : str, optional
        Take the latest run of this method. By default, the active run is taken.
    progress : callable, optional
        As for `train`.
    run : str, optional
        Take the run with this name.
    where : str, list of str or mapping, optional
        Take only the images that meet these conditions, as `--where` takes them:
        `["colour=red", "rating>=4"]`. A mapping gives the values that they must have.
    category : str, optional
        Take only the images with this label.
    images : list of str or path, optional
        Take only these images, in this order: by their paths, or as their table named them.
    group : str, optional
        The label group of "review", "errors" and "report". By default, the first.
    k : int, default=10
        How many "neighbours" each image gets.
    names : bool, default=False
        Add the names and columns of the images' own tables to "neighbours".
    same : str or list of str, optional
        Keep an image's "neighbours" to those that share these columns or label groups with it.
    """
    what = exports.choose_export(what, path := expand_home(path))
    check_files(project, progress)
    takes_run = exports.EXPORTS[what].needs_metric or (what == "review" and (method or run))
    metric = choose_run(project, method, name=run) if takes_run else None
    options = {
        "images": ids_or_all(project, choose_scope(project, where, category, images)),
        "group": None if group is None else choose_group(project, group),
        "k": k,
        "names": names or None,
        "same": same or None,
    }
    exports.export(IndexCache(project), what, path, metric, progress, **options)


def write_xmp(
    project: Project,
    *,
    dry_run: bool = False,
    lightroom: bool = False,
    confirmed_only: bool = False,
    label_groups: str | Sequence[str] | None = None,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Write the labels into XMP sidecars, and return what `dtgui write-xmp --json` prints.

    Parameters
    ----------
    project : Project
    dry_run : bool, default=False
        Only say what would change.
    lightroom : bool, default=False
        Name a new sidecar `a.xmp`, and not `a.jpg.xmp`.
    confirmed_only : bool, default=False
        Leave out the predicted labels that nobody has confirmed.
    label_groups : str or list of str, optional
        The groups whose labels are written. By default, all.
    where, category, images : optional
        Which images to take, as for `export`. By default, all.
    progress : callable, optional
        As for `train`.
    """
    scope = choose_scope(project, where, category, images)
    labels = choose_labels(project, label_groups, confirmed_only)
    changes = write_sidecars(project, scope, SidecarOptions(labels, lightroom, dry_run), progress)
    return [one.as_json() for one in changes]


def copy_images(
    project: Project,
    folder: str | os.PathLike,
    *,
    by_category: bool = False,
    group: str | None = None,
    with_labels: bool = False,
    confirmed_only: bool = False,
    label_groups: str | Sequence[str] | None = None,
    where: Where = None,
    category: str | None = None,
    images: Names = None,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """Copy the image files, and return what `dtgui copy --json` prints.

    Parameters
    ----------
    project : Project
    folder : path
        It is made if it is not there. The project's earlier copies in it follow their labels.
    by_category : bool, default=False
        Make a subfolder for each category.
    group : str, optional
        The label group whose categories make the subfolders. By default, the first.
    with_labels : bool, default=False
        Put the labels and typed captions inside the copies.
    confirmed_only, label_groups : optional
        Which labels, as for `write_xmp`. Either implies `with_labels`.
    where, category, images : optional
        Which images to take, as for `export`. By default, all.
    progress : callable, optional
        As for `train`.
    """
    scope, labels = choose_scope(project, where, category, images), None
    if with_labels or confirmed_only or label_groups:
        labels = choose_labels(project, label_groups, confirmed_only)
    subfolders = copying.folder_group(project, by_category, group)
    copies = copying.copy_images(project, scope, expand_home(folder), subfolders, labels, progress)
    return [one.as_json() for one in copies]


def _paths(files: Iterable[str | os.PathLike]) -> tuple[Path, ...]:
    return tuple(map(Path, [files] if isinstance(files, str | os.PathLike) else files))

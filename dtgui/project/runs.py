"""The list of a project's trained metrics. Their arrays are in files under `metrics/`."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dtgui.atomic import PARTIAL_SUFFIX
from dtgui.encoders.image.catalogue import FEATURES
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.project.project import Project
from dtgui.project.settings import remember, setting, write_setting
from dtgui.wording import counted

_OWN_FILE = re.compile(rf"[0-9a-f]{{16}}(\.training)?\.npz|\..*{re.escape(PARTIAL_SUFFIX)}")


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    method: str
    features: str
    features_key: str  # equal for metrics that share their codebooks
    everything: bool  # fitted on held-out images too, so it has no figures
    digest: str = ""  # of the pairs that it learned from
    pairs: int = 0
    topics: int = 0
    landmarks: int = 0
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    tuned: bool = False
    fit_seconds: float = 0.0
    tune_seconds: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def learned(self) -> bool:
        return self.method != "ed"

    @property
    def title(self) -> str:
        published = " (published)" if self.settings.get("objective") == "published" else ""
        return METHODS[self.method].title + published

    @property
    def full_title(self) -> str:
        everything = ", trained on everything" if self.everything and self.learned else ""
        return f"{self.title} on {FEATURES[self.features].title} features{everything}"

    @property
    def description(self) -> str:
        sizes = ((self.pairs * self.learned, "pair"), (self.topics, "topic"))
        return " · ".join([self.full_title, *(counted(*size) for size in sizes if size[0])])

    def replaces(self, other: "Run") -> bool:
        return self.learned and self.full_title == other.full_title


def metric_path(project: Project, metric_id: str) -> Path:
    return project.folder / "metrics" / f"{metric_id}.npz"


def training_path(project: Project, metric_id: str) -> Path:
    """Holds the users' texts, which is why it is no part of the metric file."""
    return project.folder / "metrics" / f"{metric_id}.training.npz"


def list_runs(project: Project) -> list[Run]:
    """Oldest first."""
    with project.reading() as connection:
        rows = connection.execute("SELECT details FROM metrics ORDER BY position").fetchall()
    return [Run(**json.loads(details)) for (details,) in rows]


def active_run(project: Project) -> Run | None:
    active = setting(project, "active_metric")
    return next((one for one in list_runs(project) if one.id == active), None)


def activate(project: Project, metric: Run) -> None:
    remember(project, "active_metric", metric.id)


def choose_run(project: Project, method: str | None = None, features: str | None = None) -> Run:
    """The active metric or, of those that match, the one most like it."""
    active, metrics = active_run(project), list_runs(project)
    if not metrics:
        raise DtguiError(f"{project.name} has no metric yet. Train one first.")
    if active is None and method is None:
        raise DtguiError("No metric is active yet. Choose one of the trained methods to use.")
    wanted = method or (active and active.method)
    matches = [one for one in metrics if one.method == wanted and features in (None, one.features)]
    if not matches:
        trained = "; ".join(one.full_title for one in metrics)
        name = f"{wanted} on {features}" if features else wanted
        raise DtguiError(f"{name} has not been trained. The project has: {trained}.")
    key = active and active.features_key
    return max(reversed(matches), key=lambda one: (one == active, one.features_key == key))


def baseline_of(metrics: Sequence[Run], metric: Run) -> Run:
    """ED on the very features that a metric uses."""
    return next(
        one for one in metrics if not one.learned and one.features_key == metric.features_key
    )


def register(
    project: Project,
    new: Sequence[Run],
    active: Run | None,
    finished: bool = True,
) -> None:
    """List metrics whose files are written, in place of those that they replace.

    Until a run has `finished`, the active metric stays, as the run may yet be cancelled.
    """
    old, was_active = list_runs(project), active_run(project)
    kept = [one for one in old if one not in new and not any(m.replaces(one) for m in new)]
    kept = _without_idle_baselines([*kept, *new], spared=None if finished else was_active)
    if active is None and was_active is not None and was_active not in kept:
        active = next(one for one in reversed(kept) if one.full_title == was_active.full_title)
    with project.editing(None) as edit:
        edit.execute("DELETE FROM metrics")
        edit.executemany(
            "INSERT INTO metrics (id, details) VALUES (?, ?)",
            [(one.id, json.dumps(asdict(one))) for one in kept],
        )
        if active is not None:
            write_setting(edit, "active_metric", active.id)
    sweep(project)


def forget(project: Project, metric: Run) -> None:
    """Delete a learned metric."""
    if not metric.learned:
        raise DtguiError("ED cannot be deleted: every learned metric is compared with it.")
    with project.editing(None) as edit:
        edit.execute("DELETE FROM metrics WHERE id = ?", (metric.id,))
    sweep(project, keep_features=True)


def sweep(project: Project, keep_features: bool = False) -> None:
    """Delete the files and caches of metrics that were replaced, or never finished."""
    metrics = list_runs(project)
    used = {one.id for one in metrics} | {one.features_key for one in metrics}
    for path in (project.folder / "metrics").glob("*"):
        if _OWN_FILE.fullmatch(path.name) and path.name.split(".")[0] not in used:
            with suppress(OSError):
                path.unlink()
    for kind in ("vectors",) if keep_features else ("vectors", "features"):
        for folder in (project.cache / kind).glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)


def _without_idle_baselines(metrics: list[Run], spared: Run | None) -> list[Run]:
    """An ED metric stays while it holds the current codebooks, or those of a learned metric."""
    current = {one.features: one for one in metrics if not one.learned}
    in_use = {one.features_key for one in metrics if one.learned}
    newest = {one.features_key: one for one in metrics if not one.learned}
    return [
        one
        for one in metrics
        if one.learned
        or one == current[one.features]
        or (one == newest[one.features_key] and (one.features_key in in_use or one == spared))
    ]

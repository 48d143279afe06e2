"""The list of a project's runs: adding, renaming and deleting them, and which one is active."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import replace

from dtgui.errors import DtguiError
from dtgui.project.project import Project
from dtgui.project.runs.naming import placed_among, run_named, valid_name
from dtgui.project.runs.run import Run
from dtgui.project.runs.storage import sweep
from dtgui.project.settings import read_setting, remember, write_setting
from dtgui.wording import quoted


def runs_and_active(project: Project) -> tuple[list[Run], Run | None]:
    """Read together, as another program may be training."""
    with project.reading() as connection:
        runs, active = _read(connection), read_setting(connection, "active_metric")
    return runs, next((run for run in runs if run.id == active), None)


def list_runs(project: Project) -> list[Run]:
    """Oldest first."""
    return runs_and_active(project)[0]


def active_run(project: Project) -> Run | None:
    return runs_and_active(project)[1]


def activate(project: Project, run: Run) -> None:
    remember(project, "active_metric", run.id)


def register(project: Project, new: Sequence[Run], activate_last: bool) -> list[Run]:
    """List runs whose files are written, in place of those that they replace, and name them."""
    with project.editing(None) as edit:
        runs, active = _read(edit), read_setting(edit, "active_metric")
        for one in new:
            run, old = placed_among(runs, one)
            if old is not None:
                runs.remove(old)
                active = run.id if active == old.id else active
            runs.append(run)
        placed = runs[-len(new) :]
        active = placed[-1].id if activate_last else active
        _write(edit, _without_idle_baselines(runs, placed[-1], active))
        write_setting(edit, "active_metric", active)
    sweep(project)
    return placed


def rename_run(project: Project, run: Run, name: str) -> None:
    name = valid_name(name)
    with project.editing(None) as edit:
        if (holder := run_named(_read(edit), name)) and holder.id != run.id:
            raise DtguiError(f"There is already a run “{holder.name}”.")
        _update(edit, replace(_stored(edit, run), name=name, named=True))


def set_weights(project: Project, run: Run, weights: Mapping[str, float]) -> None:
    """Change how much each source of a run counts. Nothing is trained again."""
    with project.editing(None) as edit:
        run = _stored(edit, run)
        sources = [block.source for block in run.blocks]
        if unknown := weights.keys() - set(sources):
            own = f"It has {quoted(sources)}." if sources else "It has only one."
            raise DtguiError(f"“{run.name}” has no source “{min(unknown)}” to weigh. {own}")
        blocks = tuple(
            replace(one, weight=weights.get(one.source, one.weight)) for one in run.blocks
        )
        if not any(block.weight for block in blocks):
            raise DtguiError("At least one source needs a weight above 0.")
        _update(edit, replace(run, blocks=blocks))


def why_not_delete(runs: Sequence[Run], run: Run) -> str:
    alike = [one for one in runs if one.features_key == run.features_key and one.id != run.id]
    if not run.learned and alike and all(one.learned for one in alike):
        return f"ED cannot be deleted while “{alike[0].name}” is compared with it."
    return ""


def delete_run(project: Project, run: Run) -> None:
    with project.editing(None) as edit:
        if problem := why_not_delete(_read(edit), run):
            raise DtguiError(problem)
        edit.execute("DELETE FROM runs WHERE id = ?", (run.id,))
    sweep(project)


def _without_idle_baselines(runs: list[Run], newest: Run, active: str | None) -> list[Run]:
    """The ED of codebooks that had to be learned anew goes with the last run that used them."""
    if newest.recipe["refit_codebooks"]:
        return runs
    needed = {run.features_key for run in runs if run.learned or run.named or run.id == active}
    return [run for run in runs if run.features != newest.features or run.features_key in needed]


def _read(connection: sqlite3.Connection) -> list[Run]:
    rows = connection.execute("SELECT details FROM runs ORDER BY position")
    return [Run.from_details(details) for (details,) in rows]


def _stored(connection: sqlite3.Connection, run: Run) -> Run:
    for one in _read(connection):
        if one.id == run.id:
            return one
    raise DtguiError(f"The run “{run.name}” no longer exists.")


def _write(connection: sqlite3.Connection, runs: Sequence[Run]) -> None:
    connection.execute("DELETE FROM runs")
    connection.executemany(
        "INSERT INTO runs (id, name, details) VALUES (?, ?, ?)", map(Run.as_row, runs)
    )


def _update(connection: sqlite3.Connection, run: Run) -> None:
    connection.execute("UPDATE runs SET name = ?2, details = ?3 WHERE id = ?1", run.as_row())

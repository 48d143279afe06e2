"""The list of a project's runs: adding, renaming and deleting them, and which one is active."""

import re
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

from dtgui.atomic import PARTIAL_SUFFIX
from dtgui.encoders.image.catalogue import feature_files
from dtgui.errors import DtguiError
from dtgui.project.project import Project, being_read
from dtgui.project.runs.run import TEXT, Recipe, Run
from dtgui.project.settings import read_setting, remember, write_setting
from dtgui.project.sql import storable
from dtgui.sources.record import clean_label, label_key
from dtgui.wording import quoted

LONGEST_NAME = 80
_MARKS = {"tune": "tuned", "everything": "everything", "refit_codebooks": "refit"}

_PART = ".part"
_OWN_FILE = re.compile(
    rf"[0-9a-f]{{16}}(\.training|\.encoder)?\.npz|\..*{re.escape(PARTIAL_SUFFIX)}"
)
# Beside the encoders of runs, the latest of each kind stays: extracting again may take hours.
_FORGET_IDLE_ENCODERS = """
DELETE FROM encoders WHERE position NOT IN (SELECT max(position) FROM encoders GROUP BY features)
AND id NOT IN (SELECT json_extract(details, '$.features_key') FROM runs)
"""
_IN_USE = """
SELECT id FROM runs UNION SELECT id FROM encoders
UNION SELECT json_extract(details, '$.text_encoder') FROM runs
UNION SELECT json_extract(details, '$.features_key') FROM runs
UNION SELECT json_extract(details, '$.control.id') FROM runs
"""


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


def untrained_run(features: str, encoder_id: str) -> Run:
    """ED on features that need no fitting, such as the general model's."""
    recipe = asdict(Recipe(features, "ed"))
    return Run(encoder_id, "ed", features, encoder_id, False, name_for(recipe), recipe=recipe)


def rename_run(project: Project, run: Run, name: str) -> None:
    name = valid_name(name)
    with project.editing(None) as edit:
        if (holder := run_named(_read(edit), name)) and holder.id != run.id:
            raise DtguiError(f"There is already a run “{holder.name}”.")
        _update(edit, replace(_stored(edit, run), name=name, named=True))


def set_weights(
    project: Project, run: Run, weights: Mapping[str, float], same_move: bool = False
) -> None:
    """Change how much each source of a run counts. Nothing is trained again.

    With `same_move`, one Undo takes this back together with the last change.
    """
    with project.editing(None) as edit:  # so that there are weights for Undo to go back to
        _note_weights(edit, _stored(edit, run))
    with project.editing(f"Steer “{run.name}”") as edit:
        run = _stored(edit, run)
        sources = [block.source for block in run.blocks]
        if unknown := weights.keys() - set(sources):
            own = f"It has {quoted(sources)}." if sources else "It has only one."
            if run.opened:
                own = "Its file keeps the weights that it was exported with."
            raise DtguiError(f"“{run.name}” has no source “{min(unknown)}” to weigh. {own}")
        blocks = tuple(
            replace(one, weight=weights.get(one.source, one.weight)) for one in run.blocks
        )
        if not any(block.weight for block in blocks):
            raise DtguiError("At least one source needs a weight above 0.")
        _note_weights(edit, replace(run, blocks=blocks))
    if same_move:
        project.history.join_last_steps()


def _note_weights(connection: sqlite3.Connection, run: Run) -> None:
    """Apart from the run's row, which training and renaming rewrite outside of Undo."""
    weights = {run.id: [block.weight for block in run.blocks]}
    write_setting(connection, "weights", read_setting(connection, "weights") | weights)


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
    needed.add(newest.features_key)
    return [run for run in runs if run.features != newest.features or run.features_key in needed]


def _read(connection: sqlite3.Connection) -> list[Run]:
    rows = connection.execute("SELECT details FROM runs ORDER BY position")
    runs, steered = [Run.from_details(one) for (one,) in rows], read_setting(connection, "weights")
    return [_weighted(run, steered[run.id]) if run.id in steered else run for run in runs]


def _weighted(run: Run, weights: Sequence[float]) -> Run:
    pairs = zip(run.blocks, weights, strict=True)
    return replace(run, blocks=tuple(replace(block, weight=weight) for block, weight in pairs))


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


# What a new run is called, and which earlier run it takes the place of.


def valid_name(name: str) -> str:
    name = clean_label(storable(name))
    if not 0 < len(name) <= LONGEST_NAME:
        raise DtguiError(f"A run's name needs from 1 to {LONGEST_NAME} characters.")
    return name


def name_for(recipe: Mapping[str, Any]) -> str:
    """The method and features, then whatever is not the default: `dt-cos-classic-tuned`."""
    features = recipe["features"]
    for file in feature_files(features):
        features = features.replace(str(file), file.stem)
    parts = [recipe["method"], features]
    if recipe["learn_from"] != {TEXT: 1}:
        weights = recipe["learn_from"].items()
        parts.append("+".join(one if size == 1 else f"{one}={size:g}" for one, size in weights))
    parts += [f"{name}={value}" for name, value in sorted(recipe["settings"].items())]
    parts += [mark for name, mark in _MARKS.items() if recipe[name]]
    if recipe["seed"]:
        parts.append(f"seed{recipe['seed']}")
    return "-".join(parts)


def unused_name(name: str, taken: Collection[str]) -> str:
    keys = set(map(label_key, taken))
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(one for one in names if label_key(one) not in keys)


def short_title(run: Run, among: Sequence[Run]) -> str:
    """Its method, where that tells it from the others and the user gave it no name."""
    alike = sum(one.title == run.title for one in among)
    return run.name if run.named or alike > 1 else run.title


def run_named(runs: Sequence[Run], name: str) -> Run | None:
    return next((run for run in runs if label_key(run.name) == label_key(name)), None)


def placed_among(runs: Sequence[Run], new: Run) -> tuple[Run, Run | None]:
    """The new run with its name, and the run that it replaces, if there is one."""
    if new.named:
        return new, run_named(runs, new.name)
    if old := next((one for one in reversed(runs) if _replaces(new, one)), None):
        return replace(new, name=old.name, compared=new.compared and old.compared), old
    return replace(new, name=unused_name(name_for(new.recipe), [one.name for one in runs])), None


def _replaces(new: Run, old: Run) -> bool:
    """The same recipe replaces its run, but neither a comparison nor a refit loses a result."""
    if old.named or old.recipe != new.recipe:
        return False
    if (old.digest, old.features_key) == (new.digest, new.features_key):
        return True
    if not new.learned or new.recipe["refit_codebooks"]:
        return False
    return old.compared or not new.compared


# Where runs keep their files, and clearing away those that no run needs.


def transform_path(project: Project, run_id: str) -> Path:
    return project.runs_folder / f"{run_id}.npz"


def training_path(project: Project, run_id: str) -> Path:
    """Holds the users' texts, which is why it is no part of an exported metric."""
    return project.runs_folder / f"{run_id}.training.npz"


def sweep(project: Project) -> None:
    """Delete the files and caches of runs that were replaced, or never finished.

    While another program reads the project it may still be using them, so they wait until later.
    """
    if being_read(project.cache):
        return
    with project.editing(None) as edit:
        edit.execute(_FORGET_IDLE_ENCODERS)
        used = {one for (one,) in edit.execute(_IN_USE)}
    for path in project.runs_folder.glob("*"):
        if _OWN_FILE.fullmatch(path.name) and path.name.split(".")[0] not in used:
            with suppress(OSError):
                path.unlink()
    notes = (project.cache / "features").glob(f"*/*{_PART}")
    used |= {note.stem for note in notes if note.parent.name in used}
    for kind in ("vectors", "features"):
        for folder in (project.cache / kind).glob("*"):
            if folder.name not in used:
                shutil.rmtree(folder, ignore_errors=True)


def keep_parts(combined: Path, encoder_ids: Iterable[str]) -> None:
    """Have the caches of combined features' parts kept for as long as their own is."""
    combined.mkdir(parents=True, exist_ok=True)
    for encoder_id in encoder_ids:
        (combined / f"{encoder_id}{_PART}").touch()

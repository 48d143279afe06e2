"""From format 1, which had one list of categories and kept its encoders inside its metrics."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.model.metric_file import read_arrays
from dtgui.project.runs.encoder_files import write_image_encoder, write_text_encoder
from dtgui.project.runs.naming import name_for, unused_name
from dtgui.project.runs.run import Run
from dtgui.sources.labels import label_key

_SAME_TABLES = ("settings", "images", "fingerprints", "copies", "readings", "lone_texts", "labels")


def copy_format_1(connection: sqlite3.Connection, runs_folder: Path, derived_folder: Path) -> None:
    for table in (*_SAME_TABLES, "rejections", "skipped"):
        described = connection.execute("SELECT name FROM pragma_table_info(?)", (f"old_{table}",))
        columns = ", ".join(name for (name,) in described)
        connection.execute(f"INSERT INTO {table} ({columns}) SELECT {columns} FROM old_{table}")
    # That was its default, and is part of its runs' digests.
    connection.execute("INSERT OR IGNORE INTO settings VALUES ('language', '\"english\"')")
    _copy_categories(connection)
    _copy_metrics(connection, runs_folder, derived_folder)


def _copy_categories(connection: sqlite3.Connection) -> None:
    """They become one group, in which an image may still have any number of them."""
    if not connection.execute("SELECT 1 FROM old_categories").fetchone():
        return
    connection.execute("INSERT INTO label_groups VALUES (1, 'labels', 1, 1)")
    connection.execute("INSERT INTO categories SELECT *, 1 FROM old_categories")
    connection.execute("INSERT INTO category_names SELECT 1, key, category FROM old_category_names")
    # A column that was chosen by name now names a group, and must go on filling this one.
    chosen = connection.execute(
        "SELECT atom FROM settings, json_tree(settings.value)"
        " WHERE name = 'imports' AND key = 'labels' AND atom != ''"
    )
    names = {label_key(name) for (name,) in chosen} | {"labels"}
    connection.executemany("INSERT INTO label_group_names VALUES (?, 1)", zip(names))


def _copy_metrics(connection: sqlite3.Connection, runs_folder: Path, derived_folder: Path) -> None:
    names: set[str] = set()
    for (details,) in connection.execute("SELECT details FROM old_metrics ORDER BY position"):
        run = Run(**json.loads(details))
        run = replace(run, recipe=_recipe(run))
        run = replace(run, name=unused_name(name_for(run.recipe), names))
        names.add(run.name)
        with suppress(DtguiError, OSError, KeyError, ValueError):  # it is reported when it is used
            run = _with_encoders_stored(run, runs_folder, derived_folder)
        connection.execute("INSERT INTO runs (id, name, details) VALUES (?, ?, ?)", run.as_row())
        if not run.learned:
            connection.execute(
                "REPLACE INTO encoders (id, features, images, saw_held_out) VALUES (?, ?, ?, ?)",
                (run.features_key, run.features, run.pairs, run.everything),
            )


def _recipe(run: Run) -> dict[str, object]:
    offered = METHODS[run.method].settings if run.method in METHODS else ()
    defaults = {setting.name: setting.default for setting in offered}
    changed = {name: value for name, value in run.settings.items() if value != defaults.get(name)}
    return {
        "features": run.features,
        "method": run.method,
        "seed": run.seed * run.learned,
        "everything": run.everything and run.learned,
        "tune": run.tuned,
        "refit_codebooks": False,
        "settings": {} if run.tuned else changed,
        "learn_from": {"text": 1.0},
    }


def _with_encoders_stored(run: Run, runs_folder: Path, derived_folder: Path) -> Run:
    path = runs_folder / f"{run.id}.npz"
    written = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
    run = replace(run, date=written.isoformat(timespec="seconds"))
    seen = read_arrays(runs_folder / f"{run.id}.training.npz")
    if run.learned:
        vocabulary = {
            name: seen[f"vocabulary_{name}"] for name in ("language", "terms", "words", "idf")
        }
        return replace(run, text_encoder=write_text_encoder(derived_folder, vocabulary))
    arrays = read_arrays(path)
    features = json.loads(str(arrays["manifest"]))["features"]
    codebooks = {
        name.removeprefix("codebook_"): array
        for name, array in arrays.items()
        if name.startswith("codebook_")
    }
    write_image_encoder(derived_folder, run.features_key, features, codebooks, seen)
    return run

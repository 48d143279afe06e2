"""From format 1, which had one list of categories and kept its encoders inside its metrics."""

import json
import sqlite3
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dtgui.arrays import read_arrays
from dtgui.errors import DtguiError
from dtgui.learners.catalogue import METHODS
from dtgui.project.imported import BY_HAND
from dtgui.project.migrations.format_2 import copy_table, keep_pictures, note_changed_sources
from dtgui.project.runs.encoders import write_image_encoder, write_text_encoder
from dtgui.project.runs.registry import name_for, unused_name
from dtgui.project.runs.run import Run
from dtgui.sources.record import label_key

_SAME_TABLES = ("settings", "images", "lone_texts", "labels")
_RECORD = "image, source, text, labels, cells, image_cell, page, shares_page_text, held_out"


def copy_format_1(connection: sqlite3.Connection, runs_folder: Path, derived_folder: Path) -> None:
    for table in (*_SAME_TABLES, "rejections", "skipped"):
        copy_table(connection, table)
    # That was its default, and is part of its runs' digests.
    connection.execute("INSERT OR IGNORE INTO settings VALUES ('language', '\"english\"')")
    _copy_pictures(connection)
    keep_pictures(connection)
    _copy_categories(connection)
    _copy_readings(connection)
    note_changed_sources(connection, runs_folder.parent)
    _infer_label_edits(connection)
    _copy_metrics(connection, runs_folder, derived_folder)


def _copy_pictures(connection: sqlite3.Connection) -> None:
    """Fingerprints and copies were those of images, and are now those of file contents."""
    connection.execute(
        "INSERT OR IGNORE INTO fingerprints (id, hash, fingerprint)"
        " SELECT id, hash, fingerprint FROM old_fingerprints JOIN images ON id = image"
    )
    picture = (
        "(SELECT one.id FROM images JOIN fingerprints AS one USING (hash) WHERE images.id = {})"
    )
    connection.execute(
        "INSERT OR IGNORE INTO copies SELECT * FROM"
        f" (SELECT {picture.format('first')} AS a, {picture.format('second')} AS b FROM old_copies)"
        " WHERE a != b"
    )
    # A family's leader is now chosen otherwise. Whichever it is, the family keeps its side.
    connection.execute(
        "UPDATE images SET draw = leader.draw FROM old_images AS leader"
        " WHERE leader.id = images.family AND leader.id != images.id"
    )


def _copy_categories(connection: sqlite3.Connection) -> None:
    """They become one group, in which an image may still have any number of them."""
    query = "SELECT 1 FROM old_categories UNION ALL SELECT 1 FROM old_readings WHERE labels != '[]'"
    if not connection.execute(query).fetchone():
        return
    connection.execute(
        "INSERT INTO label_groups (id, name, multiple, multiple_chosen) VALUES (1, 'labels', 1, 1)"
    )
    connection.execute(
        "INSERT INTO categories (id, name, colour, shortcut, label_group)"
        " SELECT *, 1 FROM old_categories"
    )
    connection.execute("INSERT INTO category_names SELECT 1, key, category FROM old_category_names")
    # A column that was chosen by name now names a group, and must go on filling this one.
    chosen = connection.execute(
        "SELECT atom FROM settings, json_tree(settings.value)"
        " WHERE name = 'imports' AND key = 'labels' AND atom != ''"
    )
    names = {label_key(name) for (name,) in chosen} | {"labels"}
    connection.executemany("INSERT INTO label_group_names VALUES (?, 1)", zip(names))
    connection.execute("INSERT INTO source_groups SELECT * FROM label_group_names")


def _copy_readings(connection: sqlite3.Connection) -> None:
    """They become source records. A name that has no category is one that the user deleted."""
    connection.create_function("label_key", 1, label_key, deterministic=True)
    connection.execute(
        "INSERT INTO source_labels (label_group, key, category) SELECT 1, said.key, category FROM"
        " (SELECT DISTINCT label_key(value) AS key FROM old_readings, json_each(labels)) AS said"
        " LEFT JOIN old_category_names USING (key) WHERE said.key != ''"
    )
    connection.execute(
        f"INSERT INTO source_records ({_RECORD}) SELECT image, source, reading.text,"
        " (SELECT json_group_array(label.id) FROM json_each(reading.labels) AS said"
        "  CROSS JOIN source_labels AS label ON label_group = 1 AND label.key = label_key(value)),"
        " '{}', '', page, shares_page_text, listed_held_out"
        " FROM old_readings AS reading JOIN images ON images.id = image"
    )
    connection.execute(
        f"INSERT INTO source_records ({_RECORD})"
        " SELECT id, ?, '', '[]', '{}', '', '', 0, NULL FROM images"
        " WHERE id NOT IN (SELECT image FROM old_readings)",
        (BY_HAND,),
    )


def _infer_label_edits(connection: sqlite3.Connection) -> None:
    """Where an image's labels differ from what its sources said, that was the user."""
    said = (
        "SELECT image, category FROM source_records CROSS JOIN json_each(labels) AS said"
        " CROSS JOIN source_labels ON source_labels.id = said.value WHERE category IS NOT NULL"
    )
    connection.execute(
        f"INSERT INTO removed_labels {said} EXCEPT SELECT image, category FROM labels"
    )
    connection.execute(
        "UPDATE labels SET origin = 'user' WHERE (image, category) IN"
        f" (SELECT image, category FROM labels WHERE origin = 'imported' EXCEPT {said})"
    )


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

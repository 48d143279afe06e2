"""The project's named values."""

import json
import sqlite3
from typing import Any

from dtgui.errors import DtguiError
from dtgui.project.project import Project

DEFAULTS: dict[str, Any] = {
    "language": "auto",
    "held_out_share": 0.3,
    "draw_without_text": False,  # whether labelled images with no text are split like the others
    "keep_old_sides": False,  # until a migrated project is trained, it holds out all without text
    "active_metric": None,  # the id of a run
    "weights": {},  # by a run's id: of its sources, once the user has steered it
    "imports": [],  # what was imported and how, for "Import again"
    "draws": 5,  # of known examples, for NN error; the paper has 5
    "landmark_curve": None,
    "view": {},  # where the user was in the window
    "homes": [],  # where the project has stood, latest first, to find its images after a move
}
_MOST_HOMES = 8
FEWEST_DRAWS, MOST_DRAWS = 2, 500


def read_setting(connection: sqlite3.Connection, name: str) -> Any:
    row = connection.execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
    return DEFAULTS[name] if row is None else json.loads(row[0])


def write_setting(connection: sqlite3.Connection, name: str, value: Any) -> None:
    connection.execute(
        "INSERT INTO settings VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
        (name, json.dumps(value)),
    )


def setting(project: Project, name: str) -> Any:
    with project.reading() as connection:
        return read_setting(connection, name)


def remember(project: Project, name: str, value: Any) -> None:
    """Store a value that is no edit of the user's, and so no step of undo."""
    with project.editing(None) as connection:
        write_setting(connection, name, value)


def note_home(project: Project, connection: sqlite3.Connection) -> None:
    """Record that stored paths hold from here, so that relinking knows where to look."""
    homes = dict.fromkeys([str(project.folder), *read_setting(connection, "homes")])
    write_setting(connection, "homes", list(homes)[:_MOST_HOMES])


def valid_draws(draws: int) -> int:
    if not isinstance(draws, int) or not FEWEST_DRAWS <= draws <= MOST_DRAWS:
        raise DtguiError(f"The number of draws must be from {FEWEST_DRAWS} to {MOST_DRAWS}.")
    return draws


def set_draws(project: Project, draws: int) -> None:
    with project.editing(f"Score with {valid_draws(draws)} draws") as edit:
        if draws != read_setting(edit, "draws"):
            write_setting(edit, "draws", draws)


def set_language(project: Project, language: str) -> None:
    with project.editing(f"Set the language to {language.title()}") as edit:
        if language != read_setting(edit, "language"):
            write_setting(edit, "language", language)

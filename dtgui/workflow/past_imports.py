"""What was imported and with which choices, so that it can be read again the same way."""

import sqlite3
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dtgui.project.project import Project
from dtgui.project.settings import read_setting, setting, write_setting
from dtgui.sources.record import Columns, Options


def past_imports(project: Project) -> list[tuple[list[Path], Options]]:
    return [
        ([project.locate(path) for path in entry["paths"]], _options(project, entry))
        for entry in setting(project, "imports")
    ]


def past_options(project: Project, paths: Sequence[Path]) -> Options:
    """The choices that these sources were last imported with."""
    stored = _stored(project, paths)
    entry = next((one for one in setting(project, "imports") if one["paths"] == stored), None)
    return _options(project, entry) if entry else Options()


def note_import(
    project: Project, connection: sqlite3.Connection, paths: Sequence[Path], options: Options
) -> None:
    entry: dict[str, Any] = {
        "paths": _stored(project, paths),
        "folders_as_categories": options.folders_as_categories,
        "columns": asdict(options.columns),
        "columns_by_table": {
            project.stored_path(path): asdict(columns)
            for path, columns in options.columns_by_table.items()
        },
    }
    entries = {tuple(one["paths"]): one for one in [*read_setting(connection, "imports"), entry]}
    write_setting(connection, "imports", list(entries.values()))
    write_setting(connection, "home", str(project.folder))


def _stored(project: Project, paths: Sequence[Path]) -> list[str]:
    return sorted({project.stored_path(path.resolve()) for path in paths})


def _options(project: Project, entry: dict[str, Any]) -> Options:
    by_table = {
        project.locate(path): _columns(roles) for path, roles in entry["columns_by_table"].items()
    }
    return Options(entry["folders_as_categories"], _columns(entry["columns"]), by_table)


def _columns(roles: dict[str, Any]) -> Columns:
    text = None if roles["text"] is None else tuple(roles["text"])
    return Columns(roles["image"], text, roles["labels"], roles["split"])

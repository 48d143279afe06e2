"""What was imported and with which choices, so that it can be read again the same way."""

import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dtgui.project.project import Project
from dtgui.project.settings import note_home, read_setting, setting, write_setting
from dtgui.sources.record import Columns, Options, Table


def past_imports(project: Project) -> list[list[Path]]:
    return [list(map(project.locate, entry["paths"])) for entry in setting(project, "imports")]


def with_past_choices(project: Project, paths: Sequence[Path], given: Options | None) -> Options:
    """The given options, or those that these sources were last imported with.

    A table keeps the columns that were chosen for it, by whichever path it is reached.
    """
    if given is not None and given.columns != Columns():
        return given
    entries, stored = setting(project, "imports"), _stored(project, paths)
    if given is None:
        last = next((entry for entry in entries if entry["paths"] == stored), None)
        given = Options()
        if last is not None:
            given = Options(
                last["folders_as_categories"],
                _columns(last["columns"]),
                encoding=last.get("encoding"),
            )
    chosen = {
        project.locate(table): _columns(roles)
        for entry in entries
        for table, roles in entry["columns_by_table"].items()
    }
    return replace(given, columns_by_table={**chosen, **given.columns_by_table})


def note_import(
    project: Project,
    connection: sqlite3.Connection,
    paths: Sequence[Path],
    options: Options,
    tables: Sequence[Table],
) -> None:
    chosen = {
        project.stored_path(table.path): asdict(columns)
        for table in tables
        if (columns := options.columns_for(table.path)) != Columns()
    }
    entries = {tuple(entry["paths"]): entry for entry in read_setting(connection, "imports")}
    for entry in entries.values():  # the newest choice holds in them all
        earlier = entry["columns_by_table"]
        earlier.update((table, chosen[table]) for table in earlier.keys() & chosen.keys())
    stored = _stored(project, paths)
    entries[tuple(stored)] = {
        "paths": stored,
        "folders_as_categories": options.folders_as_categories,
        "columns": asdict(options.columns),
        "columns_by_table": chosen,
        "encoding": options.encoding,
    }
    write_setting(connection, "imports", list(entries.values()))
    note_home(project, connection)


def _stored(project: Project, paths: Sequence[Path]) -> list[str]:
    return sorted({project.stored_path(path.resolve()) for path in paths})


def _columns(roles: dict[str, Any]) -> Columns:
    text = None if roles["text"] is None else tuple(roles["text"])
    return Columns(roles["image"], text, roles["labels"], roles["split"])

"""What was imported and with which choices, so that it can be read again the same way."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from dtgui.project.imported.source_records import images_by_source
from dtgui.project.project import Project
from dtgui.project.settings import note_home, read_setting, setting, write_setting
from dtgui.sources.finding import is_image_name
from dtgui.sources.record import Columns, Options, Scan, Table
from dtgui.workflow.importing.files.media import unpacked_images


def past_imports(project: Project) -> list[list[Path]]:
    return [list(map(project.locate, entry["paths"])) for entry in setting(project, "imports")]


def was_deleted(project: Project, gone: Sequence[Path]) -> list[Path]:
    """Those of these sources that were an image, a caption or a note, in a folder that is there.

    A folder may be on an unplugged drive, and a table or an archive is often thrown away once it
    has been imported.
    """
    if not gone:
        return []
    with project.reading() as connection:
        images_of = images_by_source(connection)
    unpacked = unpacked_images(project)
    in_reach = cache(lambda folder: folder.is_dir() and any(folder.iterdir()))

    def is_small(path: Path) -> bool:
        images = images_of.get(project.stored_path(path))
        return images is not None and len(images) <= 1 and unpacked.isdisjoint(images)

    return [
        one for one in gone if in_reach(one.parent) and (is_image_name(one.name) or is_small(one))
    ]


def read_with_folder_labels(project: Project) -> Callable[[str], bool]:
    """A test of whether a source is part of an import whose folders are categories."""
    entries = (one for one in setting(project, "imports") if one["folders_as_categories"])
    roots = {project.locate(path) for entry in entries for path in entry["paths"]}
    return lambda source: not roots.isdisjoint(((at := project.locate(source)), *at.parents))


def speaks_for_folder_labels(
    project: Project, paths: Sequence[Path], options: Options, found: Scan
) -> bool:
    """Whether an image that gets no label from its folder in this import is to have none."""
    stored = _stored(project, paths)
    entries = [one["paths"] for one in setting(project, "imports") if one["folders_as_categories"]]
    if not options.folders_as_categories:
        return stored in entries
    # One subfolder, imported by itself, does not show what its parent made of its name.
    return entries in ([], [stored]) or any(record.folder_label for record in found.records)


def changes_columns(project: Project, paths: Sequence[Path], options: Options) -> bool:
    stored = _stored(project, paths)
    earlier = (one["columns"] for one in setting(project, "imports") if one["paths"] == stored)
    return any(_columns(roles) != options.columns for roles in earlier)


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


def forget_gone_imports(project: Project, connection: sqlite3.Connection) -> None:
    """Forget the sources that are gone and that nothing in the project comes from any more."""
    entries = read_setting(connection, "imports")
    gone = {one for entry in entries for one in entry["paths"] if not project.locate(one).exists()}
    if not gone:
        return
    for source in images_by_source(connection):
        gone -= {source, *map(str, PurePosixPath(source).parents)}
    for entry in entries:
        entry["paths"] = [path for path in entry["paths"] if path not in gone]
    write_setting(connection, "imports", [entry for entry in entries if entry["paths"]])


def _stored(project: Project, paths: Sequence[Path]) -> list[str]:
    return sorted({project.stored_path(path.resolve()) for path in paths})


def _columns(roles: dict[str, Any]) -> Columns:
    text = None if roles["text"] is None else tuple(roles["text"])
    return Columns(roles["image"], text, roles["labels"], roles["split"])

"""What was imported and with which choices, so that it can be read again the same way."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname, splitext
from typing import Any

from dtgui.project.content.files import skipped_files
from dtgui.project.imported import images_by_source
from dtgui.project.project import Project
from dtgui.project.settings import note_home, read_setting, setting, write_setting
from dtgui.project.sql import storable
from dtgui.sources.finding import is_image_name
from dtgui.sources.formats import SIDECAR_SUFFIXES
from dtgui.sources.program_files import is_hidden
from dtgui.sources.record import Columns, Options, Scan, Table
from dtgui.workflow.importing.media import unpacked_images


def past_imports(project: Project) -> list[list[Path]]:
    return [list(map(project.locate, entry["paths"])) for entry in setting(project, "imports")]


def skipped_list(project: Project) -> list[tuple[str, str, str]]:
    """Name, reason and source of what was left out. A source is named from the imported folder."""
    roots = {path for paths in past_imports(project) for path in paths}

    @cache
    def named(source: str) -> str:
        place = project.locate(source)
        root = next((one for one in reversed(place.parents) if one in roots), place.parent)
        return str(place.relative_to(root.parent))

    return [(name, reason, named(source)) for name, reason, source in skipped_files(project)]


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


def speaks_for_folder_labels(project: Project, scan: Scan) -> bool:
    """Whether an image that gets no label from its folder in this import is to have none."""
    stored = _stored(project, scan.paths)
    entries = [one["paths"] for one in setting(project, "imports") if one["folders_as_categories"]]
    if not scan.options.folders_as_categories:
        return stored in entries
    # One subfolder, imported by itself, does not show what its parent made of its name.
    return entries in ([], [stored]) or any(record.folder_label for record in scan.records)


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
        project.stored_path(table.path): asdict(table.chosen)
        for table in tables
        if options.columns_for(table.path) != Columns()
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


# Which of a project's sources an import speaks for: what they no longer say is retracted.


class Coverage:
    """The stored paths of the files that were read, or would have been if they were there."""

    def __init__(
        self,
        project: Project,
        named: Iterable[Path],
        speaking: Collection[Path],
        named_earlier: Iterable[Path],
    ) -> None:
        """`speaking` are the sources that gave records."""
        self._project = project
        self._is_read = cache(self._is_walked)
        self._roots: set[Path] = set()
        files = list(speaking)
        for path in named:
            if path.is_dir():
                self._roots.add(path.resolve())
                continue
            files.append(path)
            if is_image_name(path.name):
                stems = (path.stem, path.name)
                files += (path.with_name(stem + end) for stem in stems for end in SIDECAR_SUFFIXES)
        # A linked folder is read as part of its parent, and is stored under its real path.
        folders = {source.parent for source in speaking}
        self._roots |= {folder.resolve() for folder in folders if self._is_walked(folder)}
        self._files = {storable(project.stored_path(file)) for file in files}
        # A folder leaves out an exported table that the user once imported by its name.
        self._spared = {project.stored_path(path) for path in named_earlier if path.is_file()}

    def __contains__(self, source: object) -> bool:
        assert isinstance(source, str)
        return source in self._files or (
            source not in self._spared and self._is_read(dirname(source))
        )

    def _is_walked(self, folder: Path | str) -> bool:
        place = self._project.locate(folder) if isinstance(folder, str) else folder
        for step in (place, *place.parents):
            if step in self._roots:
                return True
            if is_hidden(step.name):
                break
        return False


def superseded(
    project: Project,
    others: Mapping[str, list[int]],
    new_sources: Mapping[int, list[str]],
    new_notes: Iterable[str],
) -> set[str]:
    """Those of the `others` that were moved or renamed, and must not be heard twice.

    Such a source is gone, and new ones of its kind speak of most of its images. One that has no
    images must have kept its name.
    """
    names = set(map(basename, new_notes))

    def has_successor(source: str, images: list[int]) -> bool:
        kind = splitext(source)[1]
        heard = sum(
            any(splitext(new)[1] == kind for new in new_sources.get(image, ())) for image in images
        )
        return 2 * heard >= len(images) if images else basename(source) in names

    return {
        source
        for source, images in others.items()
        if has_successor(source, images) and not project.locate(source).exists()
    }

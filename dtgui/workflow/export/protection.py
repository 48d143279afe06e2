"""Keeping an export from replacing a file that the project reads."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dtgui.encoders.image.catalogue import feature_files
from dtgui.encoders.image.supplied import source_files
from dtgui.errors import DtguiError
from dtgui.project.content.files import skipped_files
from dtgui.project.exported import files_read
from dtgui.project.project import Project
from dtgui.project.runs.encoders import list_encoders
from dtgui.sources.formats import reader_for
from dtgui.workflow.importing.noticing import is_quoted
from dtgui.workflow.importing.past_imports import past_imports

# How an import's reason starts, or ends, for a file that is an export itself.
_OF_AN_EXPORT = ("dtgui exported", "that dtgui wrote")


def require_replaceable(project: Project, path: Path) -> None:
    if any(path.parent.resolve().is_relative_to(folder) for folder in project.own_folders):
        raise DtguiError(f"{path.parent} is the project's own. Export to another folder.")
    if path.exists():
        for file, how in _files_in_use(project, path):
            with suppress(OSError):
                if file.samefile(path):  # by a link too, or in other letter case
                    raise DtguiError(
                        f"This project {how} {path}, and dtgui never writes to your own files. "
                        "Choose another name."
                    )


def _files_in_use(project: Project, like: Path) -> Iterator[tuple[Path, str]]:
    for encoder in list_encoders(project):
        for file in feature_files(encoder.features):
            yield file, "takes its features from"
            with suppress(OSError, DtguiError):
                yield from ((one, "takes its features from") for one in source_files(file))
    if is_quoted(project, like):
        yield like, "takes a text from"
    sources = files_read(project, like.suffix)
    # A table that gave nothing is still the user's: its images may be away, or its columns unclear.
    sources |= {
        source
        for _, reason, source in skipped_files(project)
        if reader_for(source) and not any(words in reason for words in _OF_AN_EXPORT)
    }
    named = (path for paths in past_imports(project) for path in paths)
    for file in (*map(project.locate, sources), *named):
        yield file, "was imported from"

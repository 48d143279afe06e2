"""Which of a project's sources an import speaks for: what they no longer say is retracted."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from posixpath import basename, dirname, splitext

from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.finding import is_image_name
from dtgui.sources.formats import SIDECAR_SUFFIXES
from dtgui.sources.walking import is_hidden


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

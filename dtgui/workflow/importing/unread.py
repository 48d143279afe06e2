"""What an import could not read. Nothing is retracted on its account."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from posixpath import dirname, splitext

from dtgui.project.content.files import skipped_files
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.finding import suffix_of
from dtgui.sources.record import Skipped

_KEPT = "; what it said before is kept"


class Unread:
    """The files and folders whose faults may be why something is no longer said, by stored path.

    A fault that cost nothing when it was first met is not among them, or one line that was always
    broken would keep every row that is deleted from its file. The list of skipped files tells the
    two kinds apart, by how a reason ends.
    """

    def __init__(
        self, project: Project, skipped: Sequence[Skipped], speaking: Collection[Path]
    ) -> None:
        """`speaking` are the sources that gave records."""
        self._skipped = skipped
        self._paths: dict[Skipped, str] = {}
        self.silent: set[str] = set()  # the sources that failed, and gave nothing
        listed = skipped_files(project)
        harmless = {(source, name) for name, why, source in listed if not why.endswith(_KEPT)}
        for one in skipped:
            if one.unread:
                source = storable(project.stored_path(one.source))
                if one.source not in speaking and suffix_of(source) != ".xmp":
                    self.silent.add(source)
                if source in self.silent or (source, storable(one.name)) not in harmless:
                    self._paths[one] = storable(project.stored_path(one.unread))
        self._failed = set(self._paths.values())
        self._sidecars = {splitext(at)[0]: at for at in self._failed if suffix_of(at) == ".xmp"}

    def __bool__(self) -> bool:
        return bool(self._failed)

    def cause(self, path: str) -> str | None:
        """The file itself if it has failed, or else a folder above it that has."""
        while self._failed and path != dirname(path):
            if path in self._failed:
                return path
            path = dirname(path)
        return None

    def among_images(self, paths: Mapping[int, str]) -> dict[int, str]:
        """Those whose own file, folder or sidecar has failed, each with that."""
        sidecar = self._sidecars.get
        return {
            image: cause
            for image, path in paths.items()
            if (cause := self.cause(path) or sidecar(path) or sidecar(splitext(path)[0]))
        }

    def skipped(self, kept: Collection[str]) -> list[Skipped]:
        """All that was skipped, and a word on each fault for which one of these paths was kept."""
        causes = set(filter(None, map(self.cause, kept)))
        return [
            replace(one, reason=one.reason.rstrip(".") + _KEPT)
            if self._paths.get(one) in causes
            else one
            for one in self._skipped
        ]

"""What the sources of one import hold, set against what the project knows. Nothing is written."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress
from dtgui.project.content.copies import find_copies
from dtgui.project.imported.source_records import added_by_hand, images_by_source
from dtgui.project.project import Project
from dtgui.sources.record import Options, Record, Scan, Skipped
from dtgui.workflow.importing.coverage import Coverage
from dtgui.workflow.importing.files.media import unpacked_images
from dtgui.workflow.importing.located import ImageFiles
from dtgui.workflow.importing.lone_texts import without_orphans
from dtgui.workflow.importing.past_imports import past_imports


class NothingUsable(DtguiError):
    def __init__(self, skipped: list[Skipped]) -> None:
        reason = f" {skipped[0].name}: {skipped[0].reason.rstrip('.')}." if skipped else ""
        super().__init__(f"Found no image or text to import.{reason}")
        self.skipped = skipped


class Scanned(NamedTuple):
    paths: Sequence[Path]
    options: Options
    found: Scan


class Findings:
    """`again` is for the sources that the project remembers, as against those the user names."""

    def __init__(
        self, project: Project, scans: Sequence[Scanned], again: bool, progress: Progress
    ) -> None:
        self._project, self.again = project, again
        self.scans: list[Scanned] = []
        self._unread: list[Skipped] = []
        self._read_project()
        records: list[Record] = []
        for scan in scans:
            kept, orphans = without_orphans(project, scan.found.records, self.images_of)
            skipped = [*scan.found.skipped, *orphans]
            # Where nothing is found, a drive may be unplugged, so nothing is retracted.
            if kept or not any(path.exists() for path in scan.paths):
                records += kept
                self._unread += skipped
                self.scans.append(scan)
            elif again:
                warn(f"{scan.paths[0].name} was not read again. {NothingUsable(skipped)}")
            else:
                raise NothingUsable(skipped)
        self.coverage = Coverage(
            project,
            [path for scan in self.scans for path in scan.paths],
            {record.source for record in records},
            [path for paths in past_imports(project) for path in paths],
        )
        self.lone = [record for record in records if record.image is None and record.text]
        self.files = ImageFiles(project, records, progress)
        self._identify(progress)

    @property
    def skipped(self) -> list[Skipped]:
        return list(dict.fromkeys([*self._unread, *self.files.skipped]))

    def refresh(self, progress: Progress) -> None:
        """Look again if the project has changed, as it can while the user reads the preview."""
        if self._revision != self._project.history.images_revision:
            self._read_project()
            self._identify(progress)

    def _read_project(self) -> None:
        self._revision = self._project.history.images_revision
        with self._project.reading() as connection:
            self.images_of, self._by_hand = images_by_source(connection), added_by_hand(connection)

    def _identify(self, progress: Progress) -> None:
        project = self._project
        unpacked = unpacked_images(project)
        self.held = set(self._by_hand)  # the images that stay, whatever this import says
        loosely_held: set[int] = set()  # by an archive that is gone, and may have been renamed
        for source, images in self.images_of.items():
            if source not in self.coverage:
                self.held.update(images)
                if not unpacked.isdisjoint(images) and not project.locate(source).exists():
                    loosely_held.update(unpacked.intersection(images))
        self.files.identify(self.held - loosely_held, self.images_of, progress)
        if not (self.files.records or self.lone or self.again):
            raise NothingUsable(self.skipped)
        self.pictures = find_copies(project, self.files.probes.values(), progress)

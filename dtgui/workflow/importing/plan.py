"""What the sources of one import hold, set against what the project knows. Nothing is written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from dtgui.batches import in_batches
from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress
from dtgui.project.content.files import (
    KnownFile,
    Probe,
    checksum,
    is_untouched,
    known_files,
    skipped_files,
    stamp,
)
from dtgui.project.imported import added_by_hand, images_by_source, said_by
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import Record, Scan, Skipped, Table
from dtgui.workflow.importing.edited_export import sort_out_edits
from dtgui.workflow.importing.matching import match_files, probe_files
from dtgui.workflow.importing.media import find_homes, in_media, member_name, unpacked_images
from dtgui.workflow.importing.past_imports import Coverage, past_imports
from dtgui.workflow.importing.unread import Unread

ORPHANED = "its image is gone, and a caption alone is not trained on"


class NothingUsable(DtguiError):
    def __init__(self, skipped: list[Skipped]) -> None:
        reason = f" {skipped[0].name}: {skipped[0].reason.rstrip('.')}." if skipped else ""
        super().__init__(f"Found no image or text to import.{reason}")
        self.skipped = skipped


class ColumnsUnclear(DtguiError):
    """A table can be read in two ways, and the user must say which."""

    def __init__(self, table: Table) -> None:
        super().__init__(f"{table.path.name}: {table.question}")
        self.roles = table.undecided


def require_clear(scan: Scan) -> None:
    if unclear := next((table for table in scan.tables if table.blocks), None):
        raise ColumnsUnclear(unclear)


class ImportPlan:
    """The records of some scans, and the image that each is about. Files go by their stored paths.

    `again` is for the sources that the project remembers, as against those that the user names.
    The files that an `earlier` plan has read are not read again.
    """

    def __init__(
        self,
        project: Project,
        scans: Sequence[Scan],
        progress: Progress,
        again: bool = False,
        earlier: "ImportPlan | None" = None,
    ) -> None:
        self._project, self.again = project, again
        self.scans: list[Scan] = []
        self.skipped: list[Skipped] = []
        self.records: dict[str, list[Record]] = {}
        self.probes: dict[str, Probe] = {}  # of the files that are new or have changed
        self._places: dict[str, Path] = {}  # where each file is now
        self._read_project()
        records = [record for scan in scans for record in self._usable(scan)]
        self.edits, records = sort_out_edits(project, records, self.images_of, progress)
        self._speaking = {record.source for record in records}
        self.coverage = Coverage(
            project,
            [path for scan in self.scans for path in scan.paths],
            self._speaking,
            [path for paths in past_imports(project) for path in paths],
        )
        self.lone = [record for record in records if record.image is None and record.text]
        self._homes = find_homes(project, (one.image for one in records if one.image), progress)
        for batch in in_batches(records, "Listing files", progress):
            for record in batch:
                if record.image:
                    self._list(record, record.image)
        if earlier is not None:
            self.probes = {
                path: one for path, one in earlier.probes.items() if path in self.records
            }
        self._identify(progress)

    @property
    def new(self) -> dict[str, Probe]:
        known = self.in_place.keys() | self.matched.keys()
        return {path: probe for path, probe in self.probes.items() if path not in known}

    @property
    def unpacked(self) -> dict[Path, Path]:
        """The files that must move into the project, each with its home."""
        due = (self._places[path] for path in self.probes if path not in self.in_place)
        return {place: self._homes[place] for place in due if place in self._homes}

    def refresh(self, progress: Progress) -> None:
        """Look again if the project has changed, as it can while the user reads the preview."""
        if self._revision != self._project.history.images_revision:
            self._read_project()
            self._identify(progress)

    def _read_project(self) -> None:
        self._revision = self._project.history.images_revision
        with self._project.reading() as connection:
            self.images_of, self._by_hand = images_by_source(connection), added_by_hand(connection)

    def _usable(self, scan: Scan) -> list[Record]:
        require_clear(scan)
        kept, orphans = _without_orphans(self._project, scan, self.images_of)
        skipped = [*scan.skipped, *orphans]
        # Where nothing is found, a drive may be unplugged, so nothing is retracted.
        if kept or not any(path.exists() for path in scan.paths):
            self.skipped += skipped
            self.scans.append(scan)
        elif self.again:
            warn(f"{scan.paths[0].name} was not read again. {NothingUsable(skipped)}")
        else:
            raise NothingUsable(skipped)
        return kept

    def _list(self, record: Record, image: Path) -> None:
        home = self._homes.get(image, image)
        path = self._project.stored_path(home)
        if path != storable(path):
            reason = "its path is not valid Unicode; rename it"
            self.skipped.append(Skipped(storable(image.name), reason, record.source))
            return
        self.records.setdefault(path, []).append(record)
        self._places[path] = home if home is image or home.exists() else image

    def _identify(self, progress: Progress) -> None:
        project, unpacked = self._project, unpacked_images(self._project)
        self.held = set(self._by_hand)  # the images that stay, whatever this import says
        loosely_held: set[int] = set()  # by an archive that is gone, and may have been renamed
        for source, images in self.images_of.items():
            if source not in self.coverage:
                self.held.update(images)
                if not unpacked.isdisjoint(images) and not project.locate(source).exists():
                    loosely_held.update(unpacked.intersection(images))
        self.in_place = self._unchanged(progress)  # the images whose file is as it was
        due = self._probed([path for path in self.records if path not in self.in_place], progress)
        self.skipped = list(dict.fromkeys(self.skipped))
        if not (self.records or self.lone or self.edits or self.again):
            raise NothingUsable(self.skipped)
        self.unread = Unread(project, self.skipped, self._speaking)
        for source in self.unread.silent & self.images_of.keys():
            self.held.update(self.images_of[source])
        bound = (self.held - loosely_held) | {file.id for file in self.in_place.values()}
        # The matched images have changed, moved or come back.
        self.matched, self.displaced, self.pictures = match_files(
            project, due, lambda file: file.id not in bound, progress
        )
        for path, file in list(self.matched.items()):
            if self._is_unpacked_already(path, file):
                self.in_place[path] = self.matched.pop(path)

    def _unchanged(self, progress: Progress) -> dict[str, KnownFile]:
        known = known_files(self._project, self.records)
        contents = defaultdict(set)
        for file in known.values():
            contents[file.size, file.modified].add(file.checksum)
        unchanged = {}
        for batch in in_batches(known.items(), "Checking files", progress):
            for path, file in batch:
                place, last_seen = self._places[path], (file.size, file.modified)
                if file.missing or file.imported_hash or stamp(place) != last_seen:
                    continue
                with suppress(OSError):
                    # Files of one size and time can swap names and leave no other sign.
                    if len(contents[last_seen]) == 1 or checksum(place) == file.checksum:
                        unchanged[path] = file
        return unchanged

    def _probed(self, paths: list[str], progress: Progress) -> dict[str, Probe]:
        """What an earlier call has read is not read again, unless its file has changed since."""
        due = {
            path: self._places[path]
            for path in paths
            if not (probe := self.probes.get(path))
            or stamp(self._places[path]) != (probe.size, probe.modified)
        }
        probes, failures = probe_files(self._project, due, progress)
        self.probes |= probes
        for path, reason in failures.items():
            self.probes.pop(path, None)
            image, source = due[path], self.records.pop(path)[0].source
            unread = source if image in self._homes else image if stamp(image) else None
            self.skipped.append(Skipped(image.name, reason, source, unread))
        return {path: self.probes[path] for path in paths if path in self.probes}

    def _is_unpacked_already(self, path: str, file: KnownFile) -> bool:
        """An archive that was renamed needs no second copy of its images."""
        return (
            in_media(path)
            and in_media(file.path)
            and not (file.dropped or file.path in self.records)
            and member_name(path) == member_name(file.path)
            and self.probes[path].checksum == file.checksum
            and is_untouched(self._project, file)
        )


# Texts without an image are trained on, so a caption whose image has gone must not become one.


def _without_orphans(
    project: Project, scan: Scan, images_of: Mapping[str, list[int]]
) -> tuple[list[Record], list[Skipped]]:
    """The records less the captions that have lost their images, and the files of those."""
    records = scan.records
    with_images = {record.source for record in records if record.image}
    alone = [record for record in records if record.source not in with_images]
    if not alone:
        return list(records), []
    captioning = {source for source, images in images_of.items() if images}
    # The list of skipped files remembers them once their records are retracted.
    former = {source for _, reason, source in skipped_files(project) if reason == ORPHANED}
    stored = {record.source: storable(project.stored_path(record.source)) for record in alone}
    captions: set[str] = set()
    if any(source not in images_of and source not in former for source in stored.values()):
        gone = [source for source in captioning if not project.locate(source).exists()]
        # The text files that a table names stand alone while it cannot be read.
        gone += (storable(project.stored_path(one.unread)) for one in scan.skipped if one.unread)
        with project.reading() as connection:  # a caption file may have moved without its image
            captions = {text for _, _, text, _ in said_by(connection, gone)}
    orphans = dict.fromkeys(
        chain(
            (path for path, source in stored.items() if source in captioning or source in former),
            (record.source for record in alone if record.text.strip() in captions),
        )
    )
    kept = [record for record in records if record.source not in orphans]
    return kept, [Skipped(source.name, ORPHANED, source) for source in orphans]

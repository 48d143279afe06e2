"""What the sources of one import hold, set against what the project knows. Nothing is written."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from dtgui.errors import DtguiError, warn
from dtgui.progress import Progress, Step, in_batches
from dtgui.project.content.copies import Probe, content_hash, find_copies, holds_content, stamp
from dtgui.project.content.files import KnownFile, files_where, known_files, skipped_files
from dtgui.project.imported import added_by_hand, images_by_source, records_from
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import Options, Record, Scan, Skipped
from dtgui.workflow.importing.edited_export import sort_out_edits
from dtgui.workflow.importing.file_status import probe_files
from dtgui.workflow.importing.matching import match_files
from dtgui.workflow.importing.media import MEDIA, find_homes, in_media, member_name, unpacked_images
from dtgui.workflow.importing.past_imports import Coverage, past_imports

ORPHANED = "its image is gone, and a caption alone is not trained on"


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
        self.edits, records = sort_out_edits(project, records, self.images_of, progress)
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
        if not (self.files.records or self.lone or self.edits or self.again):
            raise NothingUsable(self.skipped)
        self.pictures = find_copies(project, self.files.probes.values(), progress)


# Finding the image that each record of an import is about.


class ImageFiles:
    """The files that records name, by their stored paths, and which images those are."""

    def __init__(self, project: Project, records: Sequence[Record], progress: Progress) -> None:
        self._project = project
        self.records: dict[str, list[Record]] = {}
        self.skipped: list[Skipped] = []
        self.probes: dict[str, Probe] = {}  # of the files that are new or have changed
        self.in_place: dict[str, KnownFile] = {}  # images whose file is as it was
        self.matched: dict[str, KnownFile] = {}  # images that have changed, moved or come back
        self.displaced: list[int] = []  # images that have lost their path to another
        self._places: dict[str, Path] = {}  # where each file is now
        self._homes = find_homes(project, (one.image for one in records if one.image), progress)
        for batch in in_batches(records, "Listing files", progress):
            for record in batch:
                if record.image:
                    self._add(record, record.image)

    @property
    def new(self) -> dict[str, Probe]:
        known = self.in_place.keys() | self.matched.keys()
        return {path: probe for path, probe in self.probes.items() if path not in known}

    @property
    def unpacked(self) -> dict[Path, Path]:
        """The files that must move into the project, each with its home."""
        due = (self._places[path] for path in self.probes if path not in self.in_place)
        return {place: self._homes[place] for place in due if place in self._homes}

    def identify(
        self, held: set[int], images_of: Mapping[str, list[int]], progress: Progress
    ) -> None:
        """`held` are the images that stay in the project whatever this import says."""
        self.in_place = self._unchanged(progress)
        self._probe([path for path in self.records if path not in self.in_place], progress)
        due = {path: probe for path, probe in self.probes.items() if path not in self.in_place}
        staying = {file.id for file in self.in_place.values()}
        matches = match_files(
            self._project, due, lambda file: file.id not in held and file.id not in staying
        )
        self.matched, self.displaced = matches.files, matches.displaced
        if self._homes:
            self._match_unpacked(held, images_of)

    def _add(self, record: Record, image: Path) -> None:
        home = self._homes.get(image, image)
        path = self._project.stored_path(home)
        if path != storable(path):
            reason = "its path is not valid Unicode; rename it"
            self.skipped.append(Skipped(storable(image.name), reason, record.source))
            return
        self.records.setdefault(path, []).append(record)
        self._places[path] = home if home is image or home.exists() else image

    def _unchanged(self, progress: Progress) -> dict[str, KnownFile]:
        known = known_files(self._project, self.records)
        contents = defaultdict(set)
        for file in known.values():
            contents[file.size, file.modified].add(file.hash)
        unchanged = {}
        for done, (path, file) in enumerate(known.items()):
            if done % 200 == 0:
                progress(Step("Checking files", done, len(known)))
            place, last_seen = self._places[path], (file.size, file.modified)
            if file.missing or file.imported_hash or stamp(place) != last_seen:
                continue
            with suppress(OSError):
                # Files of one size and time can swap names and leave no other sign.
                if len(contents[last_seen]) == 1 or content_hash(place) == file.hash:
                    unchanged[path] = file
        return unchanged

    def _probe(self, paths: list[str], progress: Progress) -> None:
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
            self.skipped.append(Skipped(due[path].name, reason, self.records.pop(path)[0].source))

    def _match_unpacked(self, held: set[int], images_of: Mapping[str, list[int]]) -> None:
        project = self._project
        for path, file in list(self.matched.items()):
            # An archive that was renamed needs no second copy of its images.
            if (
                in_media(path)
                and in_media(file.path)
                and file.path not in self.records
                and (member_name(path), self.probes[path].hash)
                == (member_name(file.path), file.hash)
                and holds_content(project.locate(file.path), file.hash, (file.size, file.modified))
                and not (file.missing or file.dropped)
            ):
                self.in_place[path] = self.matched.pop(path)
        # A picture that was changed inside its archive has a new home, and is still that image.
        new = {
            (storable(project.stored_path(record.source)), member_name(path)): path
            for path in filter(in_media, self.new)
            for record in self.records[path]
        }
        taken = held | {file.id for file in (*self.in_place.values(), *self.matched.values())}
        for source in {source for source, _ in new}:
            free = (image for image in images_of.get(source, ()) if image not in taken)
            for file in files_where(
                project, f"{LISTED} AND path LIKE '{MEDIA}/%' AND id {IN_IDS}", free
            ):
                if home := new.pop((source, member_name(file.path)), None):
                    self.matched.setdefault(home, file)
                    taken.add(file.id)


# Texts without an image are trained on, so a caption whose image has gone must not become one.


def without_orphans(
    project: Project, records: Sequence[Record], images_of: Mapping[str, list[int]]
) -> tuple[list[Record], list[Skipped]]:
    """The records less the captions that have lost their images, and the files of those."""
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
        with project.reading() as connection:  # a caption file may have moved without its image
            captions = {record.text for record in records_from(connection, gone)}
    orphans = dict.fromkeys(
        chain(
            (path for path, source in stored.items() if source in captioning or source in former),
            (record.source for record in alone if record.text.strip() in captions),
        )
    )
    kept = [record for record in records if record.source not in orphans]
    return kept, [Skipped(source.name, ORPHANED, source) for source in orphans]

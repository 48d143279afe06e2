"""Finding the image that each record of an import is about."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dtgui.progress import Progress, Step, in_batches
from dtgui.project.content.files import KnownFile, files_where, known_files
from dtgui.project.content.probe import Probe, content_hash, holds_content, stamp
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import Record, Skipped
from dtgui.workflow.importing.files.file_status import probe_files
from dtgui.workflow.importing.files.matching import match_files
from dtgui.workflow.importing.files.media import MEDIA, find_homes, in_media, member_name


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

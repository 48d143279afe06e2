"""Which image each new or changed file is. The user's edits follow the picture, not its name."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

from dtgui.imaging.fingerprint import are_copies, as_rows
from dtgui.project.content.copies import Probe, fingerprint_of, holds_content
from dtgui.project.content.files import KnownFile, files_where
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS


@dataclass(frozen=True, slots=True)
class FileMatches:
    files: dict[str, KnownFile]  # by the path where each is now
    displaced: list[int]  # the images whose path now holds another's picture


def match_files(
    project: Project, probes: Mapping[str, Probe], is_free: Callable[[KnownFile], bool]
) -> FileMatches:
    """`is_free` says whether an image may go to another path although its own file is there."""
    hashes = {probe.hash for probe in probes.values()}
    related = files_where(
        project,
        f"path {IN_IDS} OR hash {IN_IDS} OR imported_hash != ''",
        probes,
        hashes,
    )
    loose = [
        file
        for file in sorted(related, key=lambda file: (file.dropped, file.missing))
        if file.path in probes
        or file.dropped
        or is_free(file)
        or not holds_content(project.locate(file.path), file.hash, (file.size, file.modified))
    ]
    pairing = Pairing({path: probe.hash for path, probe in probes.items()}, loose)
    pairing.pair(lambda file: (file.path, _imported(file)), lambda path, now: (path, now))

    # A placeholder is no picture of its own: where one gives way to a photo, the image stays.
    shared = Counter(_imported(file) for file in related if not file.dropped)
    wanted = {_imported(file) for file in pairing.loose.values()}
    pairing.pair(
        lambda file: None if file.dropped or shared[_imported(file)] < 2 else file.path,
        lambda path, now: None if now in wanted else path,
    )

    pairing.pair_by_content(_imported)
    pairing.pair_by_content(lambda file: file.hash)
    # What is left at a known path was edited in place.
    pairing.pair(lambda file: None if file.dropped else file.path, lambda path, _: path)
    with project.reading() as connection:

        def path_if_alike(file: KnownFile) -> str | None:
            earlier = file.path in pairing.unknown and fingerprint_of(connection, file.hash)
            if earlier and are_copies(as_rows([earlier]), as_rows([probes[file.path].fingerprint])):
                return file.path
            return None

        pairing.pair(path_if_alike, lambda path, _: path)
    left = pairing.loose.values()
    return FileMatches(
        pairing.found, [one.id for one in left if one.path in probes and not one.dropped]
    )


def _imported(file: KnownFile) -> str:
    return file.imported_hash or file.hash


class Pairing:
    """Gives files to images, one each, by rules that are tried in turn."""

    def __init__(self, hashes: Mapping[str, str], loose: list[KnownFile]) -> None:
        self.unknown = dict(hashes)  # by path
        self.loose = {file.id: file for file in loose}
        self.found: dict[str, KnownFile] = {}

    def pair(
        self,
        key_of_image: Callable[[KnownFile], Hashable],
        key_of_file: Callable[[str, str], Hashable],
    ) -> None:
        """Give files, by their path and hash, to images with the same key. None matches nothing."""
        waiting: defaultdict[Hashable, deque[KnownFile]] = defaultdict(deque)
        for file in self.loose.values():
            if (key := key_of_image(file)) is not None:
                waiting[key].append(file)
        for path, digest in list(self.unknown.items()) if waiting else ():
            if alike := waiting.get(key_of_file(path, digest)):
                self.found[path] = self.loose.pop(alike.popleft().id)
                del self.unknown[path]

    def pair_by_content(self, content_of: Callable[[KnownFile], str]) -> None:
        """Among identical files, an image takes the one whose path ends most like its own."""

        def pair_by_ending(parts: int) -> None:
            self.pair(
                lambda file: (content_of(file), *file.path.split("/")[::-1][:parts]),
                lambda path, now: (now, *path.split("/")[::-1][:parts]),
            )

        for parts in (3, 2, 1, 0):
            pair_by_ending(parts)

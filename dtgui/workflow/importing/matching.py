"""Which image each new or changed file is. The user's edits follow the picture, not its name."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import closing
from itertools import count
from pathlib import Path
from posixpath import basename, splitext
from typing import Any, NamedTuple

import numpy as np

from dtgui.batches import in_batches
from dtgui.imaging.decode import ImageError
from dtgui.imaging.fingerprint import as_rows, best_turns, copy_gaps
from dtgui.imaging.placement import is_retouched
from dtgui.parallel import ordered_map
from dtgui.progress import Progress, Step
from dtgui.project.content.copies import (
    NewPictures,
    find_copies,
    fingerprints_of,
    near_copies_of,
    pictures_with,
)
from dtgui.project.content.files import (
    KnownFile,
    Probe,
    files_showing,
    is_untouched,
    probe,
    unpacked_files,
)
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.workflow.importing.media import in_media

_PLACEHOLDER_NAMES = 3  # a picture that goes by this many is a stand-in, such as "no photo yet"
_SAME_NAME_GAP = 0.9  # a near-copy at the image's own name counts as this much closer
_NOISE_OF_AN_EXPORT = 0.3  # in grey levels of a miniature


class FileMatches(NamedTuple):
    files: dict[str, KnownFile]  # by the path where each is now
    displaced: list[int]  # the images whose path now holds another picture
    pictures: NewPictures


def probe_files(
    project: Project, places: Mapping[str, Path], progress: Progress
) -> tuple[dict[str, Probe], dict[str, str]]:
    """The files that are whole images, and why each of the others is not, by stored path."""
    probes, failures = {}, {}
    with closing(ordered_map(lambda place: probe(project, place), places.values())) as results:
        for done, (path, result) in enumerate(zip(places, results, strict=True)):
            progress(Step("Reading images", done, len(places)))
            if isinstance(result, ImageError):
                failures[path] = str(result)
            else:
                probes[path] = result
    if project.former_id:
        probes |= _with_former_hashes(project, probes)
    return probes, failures


def match_files(
    project: Project,
    probes: Mapping[str, Probe],
    is_free: Callable[[KnownFile], bool],
    progress: Progress,
) -> FileMatches:
    """`is_free` says whether an image may go to another path although its own file is there."""
    if not probes:
        return FileMatches({}, [], NewPictures({}, []))
    hashes = {one.hash for one in probes.values()}
    pictures = find_copies(project, probes.values(), progress)
    links, reached, due_hashes = list[tuple[str, str]](), set[str](), hashes
    while due_hashes:  # in a large group, each is linked to only a few
        links += (found := near_copies_of(project, due_hashes, pictures.copies))
        reached |= due_hashes
        due_hashes = {other for _, other in found} - reached
    related = files_showing(project, reached, or_at=probes)
    if names := {_name(path) for path in probes if in_media(path)}:
        related += (file for file in unpacked_files(project) if _name(file.path) in names)
    left = {file.id for file in related if file.path in probes or not _is_there(project, file)}
    loose = [file for file in related if file.id in left or file.dropped or is_free(file)]
    pairing = Pairing({path: one.hash for path, one in probes.items()}, loose)
    pairing.pair(lambda file: (file.path, file.as_imported), lambda path, now: (path, now))

    # A placeholder is no picture of its own: where one gives way to a photo, the image stays.
    wanted = {file.as_imported for file in pairing.loose.values()}
    placeholders = _placeholders(project, wanted)
    pairing.pair(
        lambda file: file.path if file.as_imported in placeholders and not file.dropped else None,
        lambda path, now: None if now in wanted else path,
    )
    pairing.pair_by_picture(lambda file: file.as_imported)

    marks = fingerprints_of(project, wanted.union(file.hash for file in pairing.loose.values()))
    # An unpacked file is never deleted, so it has left as soon as its source lets it go.
    gone = [file for file in pairing.loose.values() if file.id in left or in_media(file.path)]
    for paths, files in _indistinct(gone, marks, pairing.unknown, links):
        for path, namesake in _by_order_or_name(paths, files):
            if namesake:
                pairing.give(path, namesake)
            else:
                del pairing.unknown[path]
    for path, file in _exported_again(gone, marks, probes, pairing.unknown, links):
        pairing.give(path, file)
    pairing.pair_by_picture(lambda file: file.hash)

    namesakes = defaultdict(list)
    for file in pairing.loose.values():
        namesakes[_name(file.path)].append(file)
    for done, path in enumerate(due := list(pairing.unknown) if namesakes else []):
        progress(Step("Comparing changed images", done, len(due)))
        for file in namesakes.get(_name(path), ()):
            if file.hash in marks and is_retouched(marks[file.hash], probes[path].fingerprint):
                pairing.give(path, file)
    rest = pairing.loose.values()
    displaced = [file.id for file in rest if file.path in probes and not file.dropped]
    return FileMatches(pairing.found, displaced, pictures)


def _is_there(project: Project, file: KnownFile) -> bool:
    """Whether an image's file still shows its picture, retouched or not."""
    if is_untouched(project, file):
        return True
    now = probe(project, project.locate(file.path))
    if isinstance(now, ImageError):
        return False
    mark = fingerprints_of(project, [file.hash]).get(file.hash)
    return mark is not None and is_retouched(mark, now.fingerprint)


def _name(path: str) -> str:
    """Without the format, and without the folder that an unpacked file gets from its content."""
    return splitext(f"//{basename(path)}" if in_media(path) else path)[0]


def _placeholders(project: Project, hashes: set[str]) -> set[str]:
    names = defaultdict(set)
    for file in files_showing(project, hashes) if hashes else ():
        if not file.dropped:
            names[file.as_imported].add(basename(file.path))
    return {digest for digest, own in names.items() if len(own) >= _PLACEHOLDER_NAMES}


def _indistinct(
    gone: Iterable[KnownFile],
    marks: Mapping[str, bytes],
    unknown: Mapping[str, str],
    links: Iterable[tuple[str, str]],
) -> list[tuple[list[str], list[KnownFile]]]:
    """Files, and the images that they are near-copies of, where miniatures cannot tell those apart.

    Such are bills with one layout. Both are in the order of their names, which a new export keeps.
    """
    if not (files := [one for one in gone if one.as_imported in marks and not one.dropped]):
        return []
    number = defaultdict[str, int](count().__next__)
    groups = connected((number[one], number[other]) for one, other in links)
    leader = {member: group[0] for group in groups for member in group}
    found = defaultdict[int | None, tuple[list[str], list[KnownFile]]](lambda: ([], []))
    for path in sorted(unknown, key=_by_numbers):
        found[leader.get(number[unknown[path]])][0].append(path)
    for file in sorted(files, key=lambda one: _by_numbers(one.path)):
        found[leader.get(number[file.as_imported])][1].append(file)
    found.pop(None, None)

    def are_alike(hashes: set[str]) -> bool:
        rows = as_rows(marks[one] for one in hashes)
        return len(hashes) > 1 and np.abs(rows - rows.mean(axis=0)).mean() < _NOISE_OF_AN_EXPORT

    return [one for one in found.values() if one[0] and are_alike({f.as_imported for f in one[1]})]


def _by_order_or_name(
    paths: list[str], files: list[KnownFile]
) -> Iterable[tuple[str, KnownFile | None]]:
    """If there are more or fewer now, only names that have not shifted tell which is which."""
    if len(paths) == len(files):
        return zip(paths, files, strict=True)
    for name_of in (str, _name, lambda path: basename(_name(path))):
        old, new = {name_of(one.path): one for one in files}, {name_of(one): one for one in paths}
        are_distinct = len(old) == len(files) and len(new) == len(paths)
        if are_distinct and (old.keys() <= new.keys() or old.keys() >= new.keys()):
            return ((path, old.get(name)) for name, path in new.items())
    return ((path, None) for path in paths)


def _by_numbers(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), _name(path))


def _exported_again(
    gone: Iterable[KnownFile],
    marks: Mapping[str, bytes],
    probes: Mapping[str, Probe],
    unknown: Mapping[str, str],
    links: Iterable[tuple[str, str]],
) -> list[tuple[str, KnownFile]]:
    """Pairs of a file and an image of which it is a near-copy, under any name, closest first."""
    by_picture, by_path, alike = (defaultdict[str, list[KnownFile]](list) for _ in range(3))
    for file in gone:
        if file.as_imported in marks:
            by_picture[file.as_imported].append(file)
            by_path[file.path].append(file)
    for now, earlier in links:
        alike[now] += by_picture[earlier]
    pairs = [(path, file) for path, now in unknown.items() for file in by_path[path] + alike[now]]
    ranked = []
    for batch in in_batches(pairs, size=512):
        first = as_rows(marks[file.as_imported] for _, file in batch)
        second = as_rows(probes[path].fingerprint for path, _ in batch)
        gaps, (turns, _) = copy_gaps(first, second), best_turns(first, second)
        for (path, file), gap, turn in zip(batch, gaps, turns, strict=True):
            same_name = basename(_name(path)) == basename(_name(file.path))
            # Under another name, a mirror image may well be another picture, as two arrows are.
            if np.isfinite(gap) and (same_name or not turn):
                closeness = gap * _SAME_NAME_GAP if same_name else gap
                ranked.append((closeness, not same_name, file.dropped, path, file))
    return [(path, file) for *_, path, file in sorted(ranked)]


def _with_former_hashes(project: Project, probes: Mapping[str, Probe]) -> dict[str, Probe]:
    """A picture from before format 3 has no hash of its pixels, but its fingerprint shows them."""
    known = {file.hash for file in files_showing(project, (one.hash for one in probes.values()))}
    new = {path: one.fingerprint for path, one in probes.items() if one.hash not in known}
    marks = pictures_with(project, set(new.values())) if new else {}
    files = (file for file in files_showing(project, marks) if file.hash in marks)
    pairing = Pairing(new, [one for one in files if one.dropped or not is_untouched(project, one)])
    pairing.pair_by_picture(lambda file: marks[file.hash])
    return {path: probes[path]._replace(hash=file.hash) for path, file in pairing.found.items()}


class Pairing:
    """Gives files to images, one each, by rules that are tried in turn."""

    def __init__(self, pictures: Mapping[str, Hashable], loose: Iterable[KnownFile]) -> None:
        self.unknown: dict[str, Any] = dict(pictures)  # by path
        self.loose = {one.id: one for one in sorted(loose, key=lambda f: (f.dropped, f.missing))}
        self.found: dict[str, KnownFile] = {}

    def give(self, path: str, file: KnownFile) -> None:
        """Unless either is taken."""
        if path in self.unknown and file.id in self.loose:
            self.found[path] = self.loose.pop(file.id)
            del self.unknown[path]

    def pair(
        self,
        key_of_image: Callable[[KnownFile], Hashable],
        key_of_file: Callable[[str, Hashable], Hashable],
    ) -> None:
        """Give files, by path and picture, to images with the same key. None matches nothing."""
        waiting: defaultdict[Hashable, deque[KnownFile]] = defaultdict(deque)
        for file in self.loose.values():
            if (key := key_of_image(file)) is not None:
                waiting[key].append(file)
        for path, picture in list(self.unknown.items()) if waiting else ():
            if alike := waiting.get(key_of_file(path, picture)):
                self.give(path, alike.popleft())

    def pair_by_picture(self, picture_of: Callable[[KnownFile], Hashable]) -> None:
        """Among files with one picture, an image takes that whose path ends most like its own."""

        def pair_by_ending(parts: int | None) -> None:
            self.pair(
                lambda file: (picture_of(file), *file.path.split("/")[::-1][:parts]),
                lambda path, now: (now, *path.split("/")[::-1][:parts]),
            )

        for parts in (None, 3, 2, 1, 0):
            pair_by_ending(parts)

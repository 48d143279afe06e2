"""Google Takeout, which describes each photo in a JSON file that has nearly its name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import FolderListing, is_image_name, stem_of, suffix_of
from dtgui.sources.json_data.loading import objects_in
from dtgui.sources.reading import Reading
from dtgui.sources.record import EMPTY, Record
from dtgui.sources.social.posts import keyword_line, post_records

_LONGEST_NAME = 51  # of a photo's file, before the number that tells namesakes apart
_NUMBER = re.compile(r"\(\d+\)$")
_SUPPLEMENT = "supplemental-metadata"
_REPLACED = re.compile(r"""[<>:"/\\|?*'&;%]""")
_VIDEO = re.compile(r"\.(mp4|mov|m4v|mp|3gp|avi|mkv|mts|mpe?g|wmv|webm)")
# An edited copy has no JSON of its own. The word follows the account's language.
_EDITED = (
    *("-edited", "-effects", "-bearbeitet", "-modifié", "-editado", "-ha editado", "-modificato"),
    *("-bewerkt", "-edytowane", "-editat", "-redigert", "-redigeret", "-redigerad", "-muokattu"),
    *("-upraveno", "-измененный", "-編集済み", "-수정됨", "-已修改", "-已編輯"),
)


def read_takeout(notes: Any, path: Path, reading: Reading) -> list[Record] | None:
    marks = {"photoTakenTime", "creationTime", "imageViews", "googlePhotosOrigin"}
    if not isinstance(notes, dict) or "title" not in notes or marks.isdisjoint(notes):
        return None
    title = str(notes["title"])  # the name under which it was uploaded
    if _VIDEO.fullmatch(suffix_of(title)):
        reading.pass_over(path, "it describes a video")
        return []
    images = _photos(title, path, reading.finder.listing(path.parent))
    images = images or _in_another_part(title, path, reading)
    if not images:
        raise SourceError(
            f"its photo, {title}, is missing; unpack all parts of the export into one folder"
        )
    people = keyword_line([person.get("name") for person in objects_in(notes.get("people"))])
    records = post_records(
        images, path, (notes.get("description"), keyword_line(notes.get("tags")))
    )
    return [replace(record, columns={"people": people} if people else EMPTY) for record in records]


def _photos(title: str, path: Path, listing: FolderListing) -> list[Path]:
    """The original and its edited copies. `a.jpg(1).json` describes `a(1).jpg`."""
    suffix = suffix_of(title) if is_image_name(title) else ""
    stem, room = title[: len(title) - len(suffix)], _LONGEST_NAME - len(suffix or ".jpg")
    written, number = path.stem, ""
    if (match := _NUMBER.search(written)) and written != stem:
        written, number = written[: match.start()], match[0]
    if "." in written and _SUPPLEMENT.startswith(written.rpartition(".")[2]):
        written = stem_of(written)

    def called(name: str) -> list[Path]:
        if suffix and (file := listing.file(name + suffix)):
            return [file]
        # It may have been converted, but a namesake with a JSON file of its own is another photo.
        others = listing.images_called(name)
        return [image for image in others if _own_notes(image, listing) in (None, path)]

    bare = stem_of(written) if is_image_name(written) else written
    # A whole name in the JSON's own counts first, as the two may have been renamed together.
    stems = [bare] if is_image_name(written) else []
    for name in dict.fromkeys((*stems, stem, _REPLACED.sub("_", stem), bare)):
        originals = called(name + number) or called(name[:room] + number)
        edits = (
            image
            for word in _EDITED
            for edited in (
                name + word + number,
                name + number + word,
                (name + word)[:room] + number,
            )
            for image in called(edited)
        )
        if found := list(dict.fromkeys((*originals, *edits))):
            return found
    return []


def _own_notes(image: Path, listing: FolderListing) -> Path | None:
    longer = f"{image.name}.{_SUPPLEMENT}"[: _LONGEST_NAME - len(".json")]
    return listing.file(f"{image.name}.json") or listing.file(f"{longer}.json")


def _in_another_part(title: str, path: Path, reading: Reading) -> list[Path]:
    """A large export comes in parts, and an album may go on in the next."""
    root = reading.root_of(path)
    albums = {image.parent for image in reading.finder.anywhere(root, title)} if root else set()
    for album in sorted(albums):
        if album.name == path.parent.name and album.parent.name == path.parent.parent.name:
            return _photos(title, path, reading.finder.listing(album))
    return []

"""Flickr's export: `photo_ID.json` in one folder, and the photos, with their ids, in others."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import FileFinder, is_image_name, stem_of
from dtgui.sources.json_data.loading import objects_in
from dtgui.sources.photos.description import Description
from dtgui.sources.reading import Reading
from dtgui.sources.record import EMPTY, Record
from dtgui.sources.social.posts import keyword_line, post_records
from dtgui.sources.tables.texts import without_markup
from dtgui.sources.walking import walk

# `title_ID_o.jpg`, or `ID_secret_o.jpg` for a photo without a title.
_IDS = (re.compile(r"(?:^|_)(\d+)(?:_o)?$"), re.compile(r"^(\d+)_[\da-f]{10}(?:_o)?$"))
_Photos = dict[str, list[Path]]
_indexes: WeakKeyDictionary[FileFinder, dict[Path, _Photos]] = WeakKeyDictionary()  # for one scan


def read_flickr(notes: Any, path: Path, reading: Reading) -> list[Record] | None:
    if path.name == "albums.json" and isinstance(notes, dict) and _lists_photo_ids(notes):
        raise SourceError("it describes Flickr albums, not their photos")
    if not isinstance(notes, dict) or not path.name.startswith(f"photo_{notes.get('id')}."):
        return None
    if notes.keys().isdisjoint(("photopage", "original", "date_taken", "date_imported")):
        return None
    images = _photos_under(path.parent, reading).get(str(notes["id"]))
    if not images:
        around = reading.root_of(path.parent) or path.parent.parent
        images = _photos_under(around, reading).get(str(notes["id"]))
    if not images:
        raise SourceError("its photo is missing; unpack all parts of the export into one folder")
    tags = [str(tag.get("tag", "")) for tag in objects_in(notes.get("tags"))]
    # A photo that was given no title has its file's name for one.
    title = Description([str(notes.get("name") or "")]).text()
    description = without_markup(str(notes.get("description") or ""), is_html=True)
    albums = keyword_line([album.get("title") for album in objects_in(notes.get("albums"))])
    records = post_records(
        images,
        path,
        (title, description if Description([description]).text() else "", keyword_line(tags)),
    )
    return [replace(record, columns={"albums": albums} if albums else EMPTY) for record in records]


def _lists_photo_ids(notes: dict[str, Any]) -> bool:
    return any({"photos", "cover_photo"} <= one.keys() for one in objects_in(notes.get("albums")))


def _photos_under(root: Path, reading: Reading) -> _Photos:
    known = _indexes.setdefault(reading.finder, {})
    if root not in known:
        known[root] = {}
        inside = not reading.archive or root.is_relative_to(reading.archive.folder)
        for folder, names in islice(
            walk(root, reading.pace.tick), limits.SEARCHED_FOLDERS if inside else 0
        ):
            for name in filter(is_image_name, names):
                for match in filter(None, (pattern.search(stem_of(name)) for pattern in _IDS)):
                    known[root].setdefault(match[1], []).append(folder / name)
    return known[root]

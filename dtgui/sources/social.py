"""The exports of photo services, and what downloaders save beside a post."""

import lzma
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, file_size, tidy
from dtgui.sources.finding import (
    MISSING_REASON,
    NO_IMAGE_REASON,
    REMOTE_REASON,
    FileFinder,
    FolderListing,
    is_image_name,
    is_remote,
    stem_of,
    suffix_of,
    walk,
)
from dtgui.sources.json_data import LISTS, objects_in, parse_json
from dtgui.sources.photos.description import Description, is_filler
from dtgui.sources.photos.facts import iso_date, town_near
from dtgui.sources.reading import Reading
from dtgui.sources.record import EMPTY, KEYWORD_GROUP, Record
from dtgui.sources.tables.cells import distinct_labels
from dtgui.sources.tables.texts import without_markup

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

# `title_ID_o.jpg`, or `ID_secret_o.jpg` for a photo without a title.
_IDS = (re.compile(r"(?:^|_)(\d+)(?:_o)?$"), re.compile(r"^(\d+)_[\da-f]{10}(?:_o)?$"))
_Photos = dict[str, list[Path]]
_indexes: WeakKeyDictionary[FileFinder, dict[Path, _Photos]] = WeakKeyDictionary()  # for one scan

_DEEPEST = 7
_LEVELS = 5  # from the file up to the export's top, where its paths start
_SAMPLED_POSTS = 200
_POST_KEYS = {"media", "attachments", "label_values"}

_MOST_PICTURES = 20  # in a post on Instagram
_ASIDE = re.compile(r".*_UTC_(location|comments)")
_GALLERY_TEXTS = ("title", "description", "content", "caption", "text", "selftext", "alt_text")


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
    columns, groups = {"people": people} if people else EMPTY, _keyword_labels(notes.get("tags"))
    facts = _takeout_facts(notes)
    return [replace(record, columns=columns, groups=groups, facts=facts) for record in records]


def _takeout_facts(notes: dict[str, Any]) -> dict[str, str]:
    """Its time is UTC, and it does not name the zone."""
    facts = {}
    with suppress(LookupError, TypeError, ValueError, OverflowError):
        if seconds := int(notes["photoTakenTime"]["timestamp"]):
            facts["taken"] = (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat()
    for key in ("geoDataExif", "geoData"):
        with suppress(LookupError, TypeError, ValueError):
            if town := town_near(float(notes[key]["latitude"]), float(notes[key]["longitude"])):
                facts["place"] = town
    return facts


def _keyword_labels(tags: object) -> Mapping[str, tuple[str, ...]]:
    names = [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []
    return {KEYWORD_GROUP: distinct_labels(names)} if names else EMPTY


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


# Flickr's export: `photo_ID.json` in one folder, and the photos, with their ids, in others.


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
    columns, groups = {"albums": albums} if albums else EMPTY, _keyword_labels(tags)
    facts = {"taken": iso_date(str(notes.get("date_taken")))}
    return [replace(record, columns=columns, groups=groups, facts=facts) for record in records]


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


# The export that Instagram and Facebook give to the owner of an account.


def read_instagram(value: Any, path: Path, reading: Reading) -> Iterator[Record] | None:
    if isinstance(value, dict) and not _POST_KEYS.isdisjoint(value):
        value = [value]  # an only post is written without a list around it
    lists = [
        part
        for part in (value.values() if isinstance(value, dict) else [value])
        if isinstance(part, LISTS)
    ]
    if not any(any(_media(part[:_SAMPLED_POSTS])) for part in lists):
        return None
    posts = (post for part in lists for post in objects_in(part))
    return (record for post in posts for record in _post(post, path, reading))


def _post(post: dict[str, Any], path: Path, reading: Reading) -> Iterator[Record]:
    """One picture has the caption itself. Several leave it to their post."""
    reading.pace.tick()
    on_facebook = "attachments" in post or "data" in post  # its titles say "Ann added a photo"
    said = [part.get("post") for part in objects_in(post.get("data"))]
    said += [
        part.get("value")
        for part in objects_in(post.get("label_values"))
        if part.get("label") == "Caption"
    ]
    if not on_facebook and "uri" not in post:
        said += [post.get("title"), post.get("content")]
    own: dict[Path, str] = {}
    for item in _media(post):
        if image := _image(item["uri"], path, reading):
            from_album = on_facebook or "description" in item or "/posts/media/" in item["uri"]
            own[image] = _mended(item.get("description" if from_album else "title"))
    for record in post_records(list(own), path, map(_mended, said)):
        caption = tidy(own[record.image]) if record.image else ""
        yield replace(record, text="\n".join(dict.fromkeys(filter(None, (record.text, caption)))))


def _media(value: Any, depth: int = _DEEPEST) -> Iterator[dict[str, Any]]:
    if (
        isinstance(value, dict)
        and isinstance(value.get("uri"), str)
        and "creation_timestamp" in value
    ):
        yield value
    elif depth and isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _media(part, depth - 1)


def _image(uri: str, path: Path, reading: Reading) -> Path | None:
    if is_remote(uri):
        reason = REMOTE_REASON
    elif not is_image_name(uri):
        reason = "it is not an image"
    else:
        found = (
            reading.finder.at(top, name)
            for top in path.parents[:_LEVELS]
            for name in (uri, _mended(uri))
        )
        # Its names are long numbers that no other picture has, so one that was moved is found.
        if image := next(filter(None, found), None):
            return image
        moved = reading.finder.anywhere(
            reading.root_of(path) or path.parent, uri.rpartition("/")[2]
        )
        if len(moved) == 1:
            return moved[0]
        reason = MISSING_REASON
    reading.skip(uri, reason, path)
    return None


def _mended(text: object) -> str:
    """The export writes each byte of UTF-8 as a letter of its own."""
    if not isinstance(text, str):
        return ""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:  # it has been mended already
        return text


# What Instaloader and gallery-dl save beside the pictures of a post.


def read_post_caption(text: str, path: Path, reading: Reading) -> list[Record] | None:
    """Instaloader's `a.txt` for `a_1.jpg` and `a_2.jpg`, and None for any other text."""
    if _passed_over(path, reading):
        return []
    images = _slides(path.stem, path, reading)
    if not images and path.stem.endswith("_UTC"):  # as a text alone, it would be trained on
        reading.pass_over(path, NO_IMAGE_REASON)
        return []
    return post_records(images, path, [text]) or None


def read_packed_json(path: Path, reading: Reading) -> Iterable[Record]:
    file_size(path, limits.TEXT_BYTES)
    with damage_as("not an xz file, or a damaged one"), lzma.open(reachable(path)) as stream:
        data = stream.read(limits.TEXT_BYTES + 1)
    if len(data) > limits.TEXT_BYTES:
        raise SourceError(
            f"it unpacks to more than the limit of {limits.TEXT_BYTES // limits.MB} MB"
        )
    records = read_instaloader(
        parse_json(reading.decode(data, path), reading.pace.tick), path, reading
    )
    if records is None:
        raise SourceError("it is not from Instaloader; unpack it first")
    return records


def read_instaloader(notes: Any, path: Path, reading: Reading) -> list[Record] | None:
    if _passed_over(path, reading):
        return []
    if (
        not isinstance(notes, dict)
        or not isinstance(notes.get("node"), dict)
        or "instaloader" not in notes
    ):
        return None
    edges = notes["node"].get("edge_media_to_caption")
    said = [
        edge.get("node")
        for edge in objects_in(edges.get("edges") if isinstance(edges, dict) else ())
    ]
    texts = [node.get("text") for node in objects_in(said)] or [notes["node"].get("caption")]
    stem = path.name.removesuffix(".xz")[: -len(".json")]
    images = reading.finder.listing(path.parent).images_called(stem) or _slides(stem, path, reading)
    if not images:
        reading.pass_over(path, NO_IMAGE_REASON)
    return post_records(images, path, texts)


def read_gallery_dl(notes: Any, path: Path, reading: Reading) -> list[Record] | None:
    """Its `category` is the site that the picture came from, and no label."""
    if not isinstance(notes, dict) or not notes.keys() >= {"category", "subcategory"}:
        return None
    if notes.keys().isdisjoint(("extension", "num", "post_id", "tweet_id", "post_shortcode")):
        return None
    images = reading.finder.twins(path)
    if not images:
        reading.pass_over(path, NO_IMAGE_REASON)
    texts = [
        without_markup(text) for key in _GALLERY_TEXTS if isinstance(text := notes.get(key), str)
    ]
    texts = [text for text in texts if not is_filler(text)]
    tags = notes.get("tags") or notes.get("tag_string")
    words = tags.split() if isinstance(tags, str) else tags if isinstance(tags, list) else []
    said = set(" ".join(texts).split())
    records = post_records(
        images,
        path,
        (
            *texts,
            keyword_line([word for word in words if isinstance(word, str) and word not in said]),
        ),
    )
    post = notes.get("post_id") or notes.get("tweet_id") or notes.get("id")
    if post and notes.get("count") not in (None, 0, 1):
        return [
            replace(one, page=f"post {post}", shares_page_text=bool(one.text)) for one in records
        ]
    return records


def _passed_over(path: Path, reading: Reading) -> bool:
    if match := _ASIDE.fullmatch(path.stem):
        reading.pass_over(path, f"it holds a post's {match[1]}, not its caption")
    return bool(match)


def _slides(stem: str, path: Path, reading: Reading) -> list[Path]:
    listing = reading.finder.listing(path.parent)
    if listing.images_called(f"{stem}_{_MOST_PICTURES + 1}"):
        return []  # a numbered collection
    numbers = range(1, _MOST_PICTURES + 1)
    return [image for number in numbers for image in listing.images_called(f"{stem}_{number}")]


# A post: one text, and one picture or several.


def post_records(images: Sequence[Path], source: Path, texts: Iterable[object]) -> list[Record]:
    """Pictures that share their words are marked, so that they stay on one side of the split."""
    text = "\n".join(
        dict.fromkeys(filter(None, (tidy(one) for one in texts if isinstance(one, str))))
    )
    shared = len(images) > 1 and bool(text)
    page = images[0].name if shared else ""
    return [Record(image, source, text, page=page, shares_page_text=shared) for image in images]


def keyword_line(tags: object) -> str:
    return ", ".join(tag for tag in tags if isinstance(tag, str)) if isinstance(tags, list) else ""

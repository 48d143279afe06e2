"""What Instaloader and gallery-dl save beside the pictures of a post."""

import lzma
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtgui.long_paths import reachable
from dtgui.sources import limits
from dtgui.sources.decoding import SourceError, damage_as, file_size
from dtgui.sources.finding import NO_IMAGE_REASON
from dtgui.sources.json_data.loading import objects_in, parse_json
from dtgui.sources.photos.filler import is_filler
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.social.posts import keyword_line, post_records
from dtgui.sources.tables.texts import without_markup

_MOST_PICTURES = 20  # in a post on Instagram
_ASIDE = re.compile(r".*_UTC_(location|comments)")
_GALLERY_TEXTS = ("title", "description", "content", "caption", "text", "selftext", "alt_text")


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

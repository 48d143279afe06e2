"""The export that Instagram and Facebook give to the owner of an account."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dtgui.sources.decoding import tidy
from dtgui.sources.finding import MISSING_REASON, REMOTE_REASON, is_image_name, is_remote
from dtgui.sources.json_data.loading import LISTS, objects_in
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.social.posts import post_records

_DEEPEST = 7
_LEVELS = 5  # from the file up to the export's top, where its paths start
_SAMPLED_POSTS = 200
_POST_KEYS = {"media", "attachments", "label_values"}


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

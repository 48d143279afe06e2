"""Keeping in a sidecar all that its photo says, as programs read the one in place of the other.

The sidecar records a digest of each thing that was copied. So a change in the photo can be told
from a change that the user made in the sidecar, which stays.
"""

import re

from dtgui.sources.photos.claims import ANY_FIELD, CORRECTED, Claims, digest, keyword_key
from dtgui.sources.photos.embedded import Photo, described
from dtgui.sources.photos.xmp import (
    ADDED,
    COPIED,
    DESCRIPTION,
    HIERARCHY,
    KEYWORD_LISTS,
    OWNER,
    SUBJECT,
    TAGS_LIST,
    WINDOWS_TAGS,
    XmpPacket,
)
from dtgui.sources.record import LEVELS

# How much of the photo a sidecar mirrors. Another program's mirrors nothing, unless it has no
# keywords: programs that fall back on the photo's would stop doing so once it has ours.
EVERYTHING, KEYWORDS, NOTHING = "everything", "keywords", ""

_KEYWORD = "keyword"
_NOT_COPIED = (*KEYWORD_LISTS, ADDED, COPIED, OWNER)
# An exported photo lists the edits that made it. darktable would apply them again.
_HISTORY = re.compile(r"darktable:(?!colorlabels)")
_OF_THE_PIXELS = re.compile(rf"{_HISTORY.pattern}|crs:|tiff:Orientation")
_PATH_ID_LENGTH = 8  # before format 3, when sidecars held our keywords alone


def mirrored(sidecar: XmpPacket) -> str:
    lines = sidecar.values(COPIED)
    return next((extent for extent in (EVERYTHING, KEYWORDS) if extent in lines), NOTHING)


def start_mirror(sidecar: XmpPacket, photo: Photo, saved: int | None) -> None:
    """Decide what a sidecar mirrors. `saved` is when it was last written, and None if it is new."""
    if mirrored(sidecar):
        return
    claims = Claims.of(sidecar)
    early = any(len(one.project) == _PATH_ID_LENGTH for one in claims.listed)
    if early and photo.modified <= (saved or 0):
        claims = _less_the_photos_own(claims, photo)
    if saved is None or (
        (early or (not claims.listed and sidecar.declares("dtgui")))
        and not _has_seen(sidecar, photo)
    ):
        sidecar.put(COPIED, [EVERYTHING])
        claims.store(sidecar)
    elif not any(not claims.cover(*entry) for entry in keyword_entries(sidecar)):
        sidecar.put(COPIED, [KEYWORDS] if photo.description(claims).keyword_names() else [])


def renew(sidecar: XmpPacket, photo: Photo, written: Claims) -> None:
    """Bring what the sidecar mirrors up to date. `written` are keywords of ours in the photo."""
    if extent := mirrored(sidecar):
        source, record = photo.as_xmp(), set(sidecar.values(COPIED))
        lines = {extent, *_renew_keywords(sidecar, source, record, written)}
        if extent == EVERYTHING:
            lines |= _renew_properties(sidecar, source, record)
        if lines != record:
            sidecar.put(COPIED, sorted(lines))


def for_inside(sidecar: XmpPacket, photo: Photo) -> XmpPacket:
    """The packet for a copy of the photo: the sidecar's, with what only the photo says."""
    packet, source = XmpPacket(sidecar.as_bytes()), photo.as_xmp()
    complete = mirrored(sidecar) == EVERYTHING  # what it lacks, the user has deleted
    for name in dict.fromkeys(source.names() + packet.names()):
        if _OF_THE_PIXELS.match(name) or not (complete or name in packet or name in _NOT_COPIED):
            packet.take(name, source)
    # Another program's sidecar may never have had the photo's keywords, which must not be lost.
    if not (mirrored(sidecar) or _has_seen(sidecar, photo) or _has_corrected(sidecar, photo)):
        said = described(source, Claims.of(sidecar) + Claims.of(source))
        for keyword in said.keyword_names():
            levels = keyword.split(LEVELS)
            words = {SUBJECT: levels[-1], HIERARCHY: keyword}
            words |= {
                name: "/".join(levels) for name in (TAGS_LIST, WINDOWS_TAGS) if name in packet
            }
            for name, word in words.items():
                packet.put(name, list(dict.fromkeys([*packet.values(name), word])))
    for name in (COPIED, OWNER):
        packet.put(name, [])
    return packet


def keyword_entries(packet: XmpPacket) -> list[tuple[str, str]]:
    return [(name, word) for name in KEYWORD_LISTS for word in packet.values(name)]


def _has_seen(sidecar: XmpPacket, photo: Photo) -> bool:
    """Whether the program that made the sidecar began from the photo's own words."""
    claims, source = Claims.of(sidecar), photo.as_xmp()
    ours, its = (
        {*described(one, claims).keyword_words(), one.first("dc:title"), one.first(DESCRIPTION)}
        for one in (sidecar, source)
    )
    return any(ours & its)


def _has_corrected(sidecar: XmpPacket, photo: Photo) -> bool:
    corrected = Claims.of(sidecar).changes(CORRECTED)
    return not corrected.keys().isdisjoint(photo.description().keyword_names())


def _less_the_photos_own(claims: Claims, photo: Photo) -> Claims:
    """An early sidecar claimed its keywords without looking whether the photo had them."""
    own = {keyword_key(word) for _, word in keyword_entries(photo.as_xmp())}
    shared = [one for one in claims.listed if keyword_key(one.keyword) in own]
    if any(one.field == ANY_FIELD and "|" in one.keyword for one in shared):
        return claims  # a photo manager has copied ours there
    return Claims(one for one in claims.listed if one not in shared)


def _renew_properties(sidecar: XmpPacket, source: XmpPacket, record: set[str]) -> set[str]:
    then = {name: mark for name, _, mark in (line.partition(" ") for line in record)}
    now = {
        name: digest(*values)
        for name, values in source.state().items()
        if name not in _NOT_COPIED and not _HISTORY.match(name)
    }
    for name in dict.fromkeys([*now, *sidecar.names()]):
        own = sidecar.values(name)
        if now.get(name) != then.get(name) and (not own or digest(*own) == then.get(name)):
            sidecar.take(name, source)
    return {f"{name} {mark}" for name, mark in now.items()}


def _renew_keywords(
    sidecar: XmpPacket, source: XmpPacket, record: set[str], written: Claims
) -> set[str]:
    def line(word: str) -> str:
        return f"{_KEYWORD} {digest(keyword_key(word))}"

    claims = Claims.of(sidecar)
    ours = claims + written
    entries = [entry for entry in keyword_entries(source) if not ours.cover(*entry)]
    lines = {line(word) for _, word in entries}
    gone, new = record - lines, [entry for entry in entries if line(entry[1]) not in record]
    for name in KEYWORD_LISTS:
        kept = [
            one for one in sidecar.values(name) if line(one) not in gone or ours.cover(name, one)
        ]
        present = set(map(keyword_key, kept))
        more = [word for field, word in new if field == name and keyword_key(word) not in present]
        sidecar.put(name, kept + more)
    # A copy with labels inside says which of its keywords are dtgui's.
    arrived = {keyword_key(word) for _, word in new}
    (
        claims + Claims(c for c in Claims.of(source).listed if keyword_key(c.keyword) in arrived)
    ).store(sidecar)
    return lines

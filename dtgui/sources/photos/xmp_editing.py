"""Putting a project's labels, captions and corrections into an XMP packet, which hides nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dtgui.sources.photos.claims import (
    ANY_FIELD,
    CAPTION,
    CORRECTED,
    ECHO,
    Claim,
    Claims,
    digest,
    keyword_key,
)
from dtgui.sources.photos.embedded import Photo, described
from dtgui.sources.photos.mirror import EVERYTHING, keyword_entries, mirrored, renew, start_mirror
from dtgui.sources.photos.xmp import (
    ADDED,
    COPIED,
    DESCRIPTION,
    HIERARCHY,
    KEYWORD_LISTS,
    KEYWORD_PATHS,
    OWNER,
    SUBJECT,
    TAGS_LIST,
    WINDOWS_TAGS,
    XmpPacket,
    local_name,
    xml_text,
)
from dtgui.sources.record import LEVELS

Label = tuple[str, ...]  # its levels: a group and a category, or a keyword's path

# What stands for a sign that would part a keyword. darktable parts them at commas.
_LOOKALIKES = {"|": str.maketrans("|,", "¦‚"), "/": str.maketrans("/", "∕")}


@dataclass(frozen=True, slots=True)
class Additions:
    """What a project has to say of one photo."""

    project: str  # its id
    labels: Sequence[Label] = ()
    caption: str = ""  # the text, if the user typed it
    # Each keyword that was imported from the photo, and its name now. Empty if it was taken off.
    keywords: Mapping[str, str] = field(default_factory=dict)
    written: Claims = field(default_factory=Claims)  # what the project last wrote for it
    former_ids: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.labels or self.caption) or any(a != b for a, b in self.keywords.items())


class Edit(NamedTuple):
    packet: XmpPacket
    changed: bool
    redundant: bool  # dtgui made it, and it says nothing that the photo does not
    shown: list[str]  # the project's keywords, as group|category
    added: list[str]
    withdrawn: list[str]
    caption: str  # the one that is written now, if any
    restored: bool  # it has gained or renewed what the photo says of itself
    claims: Claims  # the project's, to be remembered


def edited(sidecar: bytes | None, saved: int | None, photo: Photo, additions: Additions) -> Edit:
    """A sidecar, which was `saved` at that time, or a new one, with the project's additions."""
    packet = XmpPacket() if sidecar is None else XmpPacket(sidecar)
    before = packet.state()
    editor = _Editor(packet, photo, additions, saved)
    editor.apply()
    after = packet.state()
    redundant = False
    if mirrored(packet) == EVERYTHING and not (editor.shown or editor.caption):
        bare = XmpPacket()
        _Editor(bare, photo, Additions(additions.project), None).apply()
        redundant = _content(after) == _content(bare.state())
    was, now = editor.shown_before, editor.shown
    return Edit(
        packet,
        after != before,
        redundant,
        now,
        [path for path in now if path not in was] + editor.gained,
        [path for path in was if path not in now] + editor.lost,
        editor.caption if after.get(DESCRIPTION) != before.get(DESCRIPTION) else "",
        sidecar is not None and after.get(COPIED) != before.get(COPIED),
        Claims(one for one in Claims.of(packet).listed if one.project == additions.project),
    )


def _content(state: dict[str, list[str]]) -> dict[str, list[str]]:
    """Without the record of copies, and without the ids of projects."""
    claims = sorted({line.partition(" ")[2] for line in state.get(ADDED, ())})
    return state | {OWNER: [], COPIED: [], ADDED: claims}


class _Editor:
    def __init__(
        self, packet: XmpPacket, photo: Photo, additions: Additions, saved: int | None
    ) -> None:
        self._packet, self._photo, self._additions = packet, photo, additions
        self._id = additions.project
        self._had = set(packet.names())
        if additions or saved is None or packet.declares("dtgui"):
            start_mirror(packet, photo, saved)
        self._recognise_own()
        self.shown_before = self._own_paths()
        self.shown: list[str] = []
        self.gained: list[str] = []  # by correcting the user's own keywords
        self.lost: list[str] = []
        self.caption = ""

    def apply(self) -> None:
        overruled = self._take_caption_off()
        renew(self._packet, self._photo, self._additions.written)
        self._put_caption(overruled)
        self._correct_keywords()
        self._put_labels()
        self.shown = self._own_paths()

    def _mine(self, *fields: str) -> Claims:
        listed = Claims.of(self._packet).listed
        return Claims(one for one in listed if one.project == self._id and one.field in fields)

    def _others(self) -> Claims:
        return Claims(one for one in Claims.of(self._packet).listed if one.project != self._id)

    def _claim(self, fields: Sequence[str], claims: Sequence[Claim]) -> None:
        """Replace the project's claims on these fields."""
        old = self._mine(*fields).listed
        kept = (one for one in Claims.of(self._packet).listed if one not in old)
        Claims([*kept, *claims]).store(self._packet)

    def _own_paths(self) -> list[str]:
        mine, claims = self._mine(ANY_FIELD), Claims.of(self._packet)
        # One that the user has in another field is claimed for this field only.
        labels = {keyword_key(_joined(label, HIERARCHY)) for label in self._additions.labels}
        return [
            path
            for path in self._packet.values(HIERARCHY)
            if mine.cover("", path)
            or (claims.cover(HIERARCHY, path) and keyword_key(path) in labels)
        ]

    def _recognise_own(self) -> None:
        """They may bear the project's former id, or have lost their record to another program."""
        former = self._additions.former_ids
        claims, written = (
            Claims(c._replace(project=self._id) if c.project in former else c for c in one.listed)
            for one in (Claims.of(self._packet), self._additions.written)
        )
        authors = {self._id, *(one.project for one in written.listed)}
        if all(one.project not in authors for one in claims.listed) and any(
            written.cover("", path) for path in self._packet.values(HIERARCHY)
        ):
            claims += written
        # A copy of a project shares what the original had written, so neither alone withdraws it.
        captioned = {one.project for one in claims.listed if one.field == CAPTION}
        claims += Claims(
            one._replace(project=self._id)
            for one in written.listed
            if one.project != self._id
            and (one in claims.listed or (one.field == CAPTION and one.project in captioned))
        )
        claims.store(self._packet)

    # The caption

    def _take_caption_off(self) -> str:
        """Put back the one that it replaced. Returns its digest if it is no longer ours alone."""
        shared = self._others().changes(CAPTION).values()
        for replaced, mark in self._mine(CAPTION).changes(CAPTION).items():
            if digest(self._packet.first(DESCRIPTION)) != mark or mark in shared:
                return mark
            self._packet.put_default(DESCRIPTION, replaced)
        return ""

    def _put_caption(self, overruled: str) -> None:
        caption, now = self._typed_caption(), self._packet.first(DESCRIPTION)
        if caption and digest(caption) == overruled:
            return
        if not caption or digest(caption) == digest(now):
            self._claim([CAPTION], [])
            return
        self._packet.put_default(DESCRIPTION, caption)
        self._claim([CAPTION], [Claim.of_change(self._id, CAPTION, now, digest(caption))])
        self.caption = caption

    def _typed_caption(self) -> str:
        """The text that the user edits holds the title and keywords too, which have fields."""
        if not (text := xml_text(self._additions.caption).strip()):
            return ""
        claims, lines = Claims.of(self._packet), text.split("\n")
        said = [described(self._packet, claims), self._photo.description(claims)]
        elsewhere = {line for one in said for line in one.caption_lines().split("\n") if line}
        elsewhere -= set(self._packet.first(DESCRIPTION).split("\n"))
        words = {word for one in said for word in one.keyword_words()}
        words |= {level for name in self._additions.keywords for level in name.split(LEVELS)}
        typed = (one for one in lines if one not in elsewhere and not words >= {*one.split(", ")})
        return "\n".join(typed).strip()

    # The user's own keywords

    def _correct_keywords(self) -> None:
        done = self._mine(CORRECTED).changes(CORRECTED)
        by_others = self._others().changes(CORRECTED)
        for imported, wanted in self._additions.keywords.items():
            current = done.get(imported, imported)
            shared = current in self._additions.keywords.values()  # as after a merge
            if current != wanted and by_others.get(imported) == current:
                done.pop(imported, None)
            elif current != wanted and (not current or shared or self._remove(current)):
                self.lost += [current] if current and not shared else []
                if wanted:
                    self._add(wanted)
                    self.gained.append(wanted)
                done[imported] = wanted
        changes = ((before, after) for before, after in done.items() if before != after)
        self._claim([CORRECTED], [Claim.of_change(self._id, CORRECTED, *one) for one in changes])

    def _remove(self, keyword: str) -> bool:
        """With its parents, unless another keyword is below them. False if it is not there."""
        packet, key = self._packet, keyword_key(keyword)
        if key not in map(keyword_key, described(packet, Claims()).keyword_names()):
            return False
        levels = list(map(keyword_key, keyword.split(LEVELS)))
        going = {*levels, *("|".join(levels[:end]) for end in range(1, len(levels) + 1))}
        for other in {keyword_key(word) for _, word in keyword_entries(packet)} - going:
            parts = other.split("|")
            going -= {*parts, *("|".join(parts[:end]) for end in range(len(parts)))} - {key}
        for name in KEYWORD_LISTS:
            packet.put(
                name, [word for word in packet.values(name) if keyword_key(word) not in going]
            )
        return True

    def _add(self, keyword: str) -> None:
        levels = tuple(keyword.split(LEVELS))
        for name, word in _entries(levels, self._packet, TAGS_LIST in self._packet):
            if keyword_key(word) not in map(keyword_key, words := self._packet.values(name)):
                self._packet.put(name, [*words, word])

    # The labels

    def _put_labels(self) -> None:
        packet, fields = self._packet, (ANY_FIELD, ECHO, *map(local_name, KEYWORD_LISTS))
        claimed, mine, others = Claims.of(packet), self._mine(*fields), self._others()
        theirs = {
            name: {
                keyword_key(word) for word in packet.values(name) if not claimed.cover(name, word)
            }
            for name in KEYWORD_LISTS
        }
        taken = set().union(*theirs.values())
        levels = {level for key in taken for level in key.split("|")}
        # Where digiKam's field is in use, digiKam and Immich read no other.
        with_tags = bool(theirs[TAGS_LIST] or (self._photo.xmp and TAGS_LIST in self._photo.xmp))

        wanted: list[tuple[str, str]] = []  # the fields and their keywords
        noted: list[tuple[str, str]] = []  # what is claimed and not written
        for label in self._additions.labels:
            path = _joined(label, HIERARCHY)
            if self._deleted(HIERARCHY, path) or (
                self._has(HIERARCHY, path) and self._deleted(SUBJECT, _leaf(label))
            ):
                noted.append((HIERARCHY, path))
            elif label[1:] or keyword_key(path) not in levels:
                wanted += _entries(label, packet, with_tags and not self._left_tags_list(label))
                # darktable and Lightroom add a keyword's parents as loose keywords.
                noted += [(SUBJECT, _leaf([parent])) for parent in label[:-1]]
        claims = [
            Claim(self._id, local_name(name) if keyword_key(word) in taken else ANY_FIELD, word)
            for name, word in (*wanted, *noted)
            if keyword_key(word) not in theirs[name]
        ]
        if wanted or mirrored(packet) == EVERYTHING:
            for name in (HIERARCHY, TAGS_LIST)[: 1 + (with_tags and not theirs[TAGS_LIST])]:
                words = self._unlisted(name, theirs)
                claims += (Claim(self._id, local_name(name), word) for word in words)
                deleted = self._deleted(name, *words)
                wanted += ((name, word) for word in words if word not in deleted)

        staying = Claims(one for one in claims if (HIERARCHY, one.keyword) not in noted)
        parents = {
            level for name in KEYWORD_PATHS for key in theirs[name] for level in key.split("|")
        }
        for name in KEYWORD_LISTS:
            spelling = {keyword_key(word): word for field, word in wanted if field == name}
            kept = []
            for word in packet.values(name):
                if not mine.cover(name, word) or others.cover(name, word):
                    kept.append(word)
                elif staying.cover(name, word) or (
                    name == SUBJECT and keyword_key(word) in parents
                ):
                    kept.append(spelling.get(keyword_key(word), word))
            present = set(map(keyword_key, kept))
            packet.put(name, kept + [word for key, word in spelling.items() if key not in present])
        self._claim(fields, claims + self._echoes(Claims(claims)))

    def _has(self, name: str, word: str) -> bool:
        return keyword_key(word) in map(keyword_key, self._packet.values(name))

    def _deleted(self, name: str, *words: str) -> set[str]:
        """Those that the project wrote there, and the user took off in another program."""
        mine = self._mine(ANY_FIELD, local_name(name))
        present = set(map(keyword_key, self._packet.values(name)))
        return {one for one in words if mine.cover(name, one) and keyword_key(one) not in present}

    def _left_tags_list(self, label: Label) -> bool:
        """Immich writes digiKam's field alone, with those of the keywords that the user left."""
        return (
            TAGS_LIST in self._had
            and bool(self._deleted(TAGS_LIST, _joined(label, TAGS_LIST)))
            and any(self._has(HIERARCHY, tag) for tag in self._packet.values(TAGS_LIST))
        )

    def _unlisted(self, name: str, theirs: dict[str, set[str]]) -> list[str]:
        """The user's keywords that a hierarchical field lacks, and so would hide."""
        said, mine = described(self._packet, Claims.of(self._packet)), self._mine(local_name(name))
        found = []
        for keyword in said.keyword_names():
            levels = keyword.split(LEVELS)
            word = keyword if name == HIERARCHY else _joined(levels, name)
            # darktable leaves a keyword that the user deletes in the fields that it does not know.
            alive = keyword_key(levels[-1]) in theirs[SUBJECT] or HIERARCHY not in self._had
            if keyword_key(word) not in theirs[name] and (alive or mine.cover(name, word)):
                found.append(word)
        return found

    def _echoes(self, standing: Claims) -> list[Claim]:
        """The withdrawn keywords that the photo holds, which must not pass for the user's."""
        earlier = (self._mine(ANY_FIELD, ECHO) + self._additions.written).listed
        gone = [one for one in earlier if one.field in (ANY_FIELD, ECHO)]
        gone = [one for one in gone if not standing.cover("", one.keyword)]
        entries = keyword_entries(self._photo.as_xmp()) if gone else []
        inside = {keyword_key(word) for _, word in entries}
        return [one._replace(field=ECHO) for one in gone if keyword_key(one.keyword) in inside]


def _entries(label: Label, packet: XmpPacket, with_tags: bool) -> list[tuple[str, str]]:
    """Without a field of its own, digiKam reads that of Windows in place of the hierarchy."""
    more = (
        [TAGS_LIST]
        if with_tags
        else [WINDOWS_TAGS] * (WINDOWS_TAGS in packet and TAGS_LIST not in packet)
    )
    paths = [(name, _joined(label, name)) for name in (HIERARCHY, *more)]
    return [(SUBJECT, _leaf(label)), *paths]


def _leaf(label: Sequence[str]) -> str:
    return xml_text(label[-1]).strip() or "\ufffd"


def _joined(label: Sequence[str], name: str) -> str:
    sign = KEYWORD_PATHS[name]
    return sign.join(_leaf([one]).translate(_LOOKALIKES[sign]) for one in label)

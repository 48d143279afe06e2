"""The record, inside an XMP packet, of what dtgui's projects have changed there.

Photo managers keep a property that they do not know, so the record travels with the keywords.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from dtgui.sources.photos.xmp import (
    ADDED,
    HIERARCHY,
    SUBJECT,
    TAGS_LIST,
    XmpPacket,
    local_name,
    xml_text,
)
from dtgui.sources.record import label_key

ANY_FIELD = "*"  # it also covers the copies that photo managers make in their own fields
ECHO = "echo"  # the keyword is withdrawn, but a photo manager has copied it into the photo
# In place of a field. The claim then holds two texts: what was there, and what dtgui made of it.
CORRECTED, CAPTION = "corrected", "caption"

_LEVEL_SIGNS = re.compile(r"[|¦/∕\\]")


class Claim(NamedTuple):
    project: str  # its id: a project withdraws only what it wrote itself
    field: str
    keyword: str

    def __str__(self) -> str:
        return " ".join(self)

    @classmethod
    def of_change(cls, project: str, kind: str, before: str, after: str) -> "Claim":
        return cls(project, kind, json.dumps([before, after], ensure_ascii=False))


class Claims:
    def __init__(self, claims: Iterable[Claim] = ()) -> None:
        self.listed = list(dict.fromkeys(claims))
        self._keys = {(one.field, keyword_key(one.keyword)) for one in self.listed}
        self._corrected = set(map(keyword_key, self.changes(CORRECTED)))

    @classmethod
    def parse(cls, lines: Iterable[str]) -> "Claims":
        parts = (line.strip().split(" ", 2) for line in lines)
        return cls(Claim(*one) for one in parts if len(one) == 3)

    def __add__(self, other: "Claims") -> "Claims":
        return Claims(self.listed + other.listed)

    def store(self, packet: XmpPacket) -> None:
        if set(self.listed) != set(Claims.of(packet).listed):
            packet.put(ADDED, sorted(map(str, self.listed)))

    @classmethod
    def of(cls, packet: XmpPacket) -> "Claims":
        return cls.parse(packet.values(ADDED))

    def cover(self, name: str, keyword: str) -> bool:
        """Whether a keyword in the property of this name is not the user's."""
        if not self._keys:
            return False
        key = keyword_key(keyword)
        # A keyword that was corrected lingers in the fields that dtgui does not write.
        stale = key in self._corrected and name not in (SUBJECT, HIERARCHY, TAGS_LIST)
        return stale or any((one, key) in self._keys for one in (ANY_FIELD, ECHO, local_name(name)))

    def changes(self, kind: str) -> dict[str, str]:
        found = {}
        for one in self.listed:
            if one.field == kind:
                with suppress(ValueError, TypeError):
                    before, after = json.loads(one.keyword)
                    found[str(before)] = str(after)
        return found


@lru_cache(maxsize=4096)
def keyword_key(keyword: str) -> str:
    """The same in every field, whichever sign parts its levels there."""
    return _LEVEL_SIGNS.sub("|", label_key(keyword)).replace("‚", ",")


def digest(*texts: str) -> str:
    """Stands for texts in a record, which need only tell whether they have changed."""
    words = "\n".join(sorted(" ".join(xml_text(text).split()) for text in texts))
    return hashlib.sha256(words.encode()).hexdigest()[:10]

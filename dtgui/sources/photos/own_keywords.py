"""The record, inside an XMP packet, of the keywords that dtgui put there.

Photo managers keep a property that they do not know, so the record travels with the keywords.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dtgui.sources.labels import label_key

NAMESPACE = "urn:dtgui:xmp/1.0/"
RECORD = f"{{{NAMESPACE}}}Added"
ANY_FIELD = "*"
# What stands for a sign in a label where that sign would part the levels of a keyword.
LOOKALIKES = {"|": "¦", "/": "∕"}

_LEVEL_SIGNS = re.compile(r"[|¦/∕\\]")


class Claim(NamedTuple):
    project: str  # its signature: a project withdraws only what it wrote itself
    field: str  # ANY_FIELD also covers the copies that photo managers make in their own fields
    keyword: str

    def __str__(self) -> str:
        return " ".join(self)


class Claims:
    def __init__(self, claims: Iterable[Claim]) -> None:
        self.listed = list(dict.fromkeys(claims))
        self._keys = {(one.field, keyword_key(one.keyword)) for one in self.listed}

    def cover(self, tag: str, keyword: str) -> bool:
        if not self._keys:
            return False
        key = keyword_key(keyword)
        return (ANY_FIELD, key) in self._keys or (field_name(tag), key) in self._keys


def read_claims(lines: Iterable[str]) -> Claims:
    parts = (line.strip().split(" ", 2) for line in lines)
    return Claims(Claim(*one) for one in parts if len(one) == 3)


def field_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def keyword_key(keyword: str) -> str:
    """The same in every field, whichever sign parts its levels there."""
    return _LEVEL_SIGNS.sub("|", label_key(keyword))

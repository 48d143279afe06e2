"""Keeping the images that are written out inside a page away from the parser."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from dtgui.sources import limits
from dtgui.sources.decoding import SourceError

# In quotes, the data may run over several lines.
_DATA = re.compile(
    rb"""data:(?:(?<=["']data:)[\w/+.;=-]{0,100};base64,([A-Za-z0-9+/=%\s]{256,}+)"""
    rb"|[\w/+.;=-]{0,100};base64,([A-Za-z0-9+/=%]{256,}+))"
)
_LIFTED = re.compile(r"#(\d{1,9})")
_ESCAPE = re.compile(rb"%([0-9A-Fa-f]{2})")


class InlineData:
    """The parser would copy each `data:` address several times, so it gets a number instead."""

    def __init__(self, markup_limit: int) -> None:
        self._limit = self._room = markup_limit
        self._payloads: list[memoryview] = []

    def lift_from(self, page: bytes) -> bytes:
        pieces, position, view = [], 0, memoryview(page)
        for match in _DATA.finditer(page):
            start, end = match.span(match.lastindex or 0)
            self._spend(start - position)
            pieces += [page[position:start], b"#%d" % len(self._payloads)]
            self._payloads.append(view[start:end])
            position = end
        self._spend(len(page) - position)
        return b"".join((*pieces, page[position:]))

    def content(self, address: str) -> bytes:
        """What a `data:` address holds. Nothing, if it is damaged."""
        kind, _, payload = address.partition(",")
        if not kind.lower().endswith("base64"):
            return unquote_to_bytes(payload)
        lifted = _LIFTED.fullmatch(payload)
        if lifted and int(lifted[1]) < len(self._payloads):
            data = b"".join((self._payloads[int(lifted[1])], b"=="))
        else:
            data = payload.encode(errors="ignore") + b"=="
        if b"%" in data:
            data = _ESCAPE.sub(lambda match: binascii.a2b_hex(match[1]), data)
        try:
            return binascii.a2b_base64(data)
        except binascii.Error:
            return b""

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise SourceError(
                f"larger than the limit of {self._limit // limits.MB} MB, not counting its images"
            )

"""The stamp on a row of exported pairs: which picture it is about, and what the export said.

With it, an import can tell the cells that were edited in the table from those that are only old.
"""

import hashlib
import struct
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

# Without digits or vowels, Find and Replace in a spreadsheet leaves a stamp alone.
_LETTERS = "bcdfghjkmnpqrvwz"
_TO_LETTERS = str.maketrans("0123456789abcdef", _LETTERS)
_TO_HEX = str.maketrans(_LETTERS, "0123456789abcdef")
PROJECT_LETTERS, PICTURE_LETTERS = 6, 12
_HEAD = struct.Struct(f"<{PROJECT_LETTERS}sII{PICTURE_LETTERS}s")
_FIELD_BYTES, _VALUE_BYTES = 3, 4

# By the digest of a field's name, the digests of its values. An empty field is left out.
Digests = Mapping[bytes, frozenset[bytes]]


def field_digest(name: str) -> bytes:
    return _digest(name, _FIELD_BYTES)


def value_digests(values: Iterable[str]) -> frozenset[bytes]:
    """Blind to spaces and line ends, which spreadsheets change."""
    plain = (" ".join(value.split()) for value in values)
    return frozenset(_digest(value, _VALUE_BYTES) for value in plain if value)


def digests_of(fields: Mapping[str, Iterable[str]]) -> dict[bytes, frozenset[bytes]]:
    digests = {field_digest(name): value_digests(values) for name, values in fields.items()}
    return {field: values for field, values in digests.items() if values}


def pack_digests(digests: Digests) -> bytes:
    return b"".join(sorted(field + value for field, values in digests.items() for value in values))


def unpack_digests(data: bytes) -> dict[bytes, frozenset[bytes]]:
    digests: dict[bytes, set[bytes]] = {}
    for field, value in struct.iter_unpack(f"{_FIELD_BYTES}s{_VALUE_BYTES}s", data):
        digests.setdefault(field, set()).add(value)
    return {field: frozenset(values) for field, values in digests.items()}


class Stamp(NamedTuple):
    project: str = ""  # the start of its id. Empty for a table from before there were stamps
    merges: int = 0  # of edited tables so far, so that a new export differs from the last
    image: int = 0
    picture: str = ""  # the start of its hash
    said: bytes = b""  # packed digests

    def __str__(self) -> str:
        data = _HEAD.pack(self.project.encode(), self.merges, self.image, self.picture.encode())
        data += self.said
        return (data + zlib.crc32(data).to_bytes(4)).hex().translate(_TO_LETTERS)

    @classmethod
    def parse(cls, cell: str) -> Self | None:
        """None if it is missing or was changed."""
        try:
            whole = bytes.fromhex(cell.strip().lower().translate(_TO_HEX))
            data, checksum = whole[:-4], whole[-4:]
            project, merges, image, picture = _HEAD.unpack_from(data)
            said = data[_HEAD.size :]
            if zlib.crc32(data).to_bytes(4) != checksum or len(said) % (
                _FIELD_BYTES + _VALUE_BYTES
            ):
                return None
            return cls(project.decode(), merges, image, picture.rstrip(b"\0").decode(), said)
        except (ValueError, struct.error):
            return None

    def had(self, field: str) -> frozenset[bytes]:
        start, step = field_digest(field), _FIELD_BYTES + _VALUE_BYTES
        places = range(0, len(self.said), step)
        found = (at for at in places if self.said.startswith(start, at))
        return frozenset(self.said[at + _FIELD_BYTES : at + step] for at in found)


def _digest(text: str, size: int) -> bytes:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=size).digest()

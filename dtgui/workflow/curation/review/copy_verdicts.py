"""Comparing two images closely, and remembering the verdict, as that takes milliseconds."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from typing import Self

import numpy as np
from PIL import Image

from dtgui.atomic import replacing
from dtgui.errors import DtguiError
from dtgui.imaging.alignment import alteration
from dtgui.imaging.decode import ImageError
from dtgui.imaging.placement import place
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.copies import fingerprint_of
from dtgui.project.content.sample_table import Sample
from dtgui.project.project import Project

_VERDICTS = (None, "copy", "mirrored", "cropped", "mirrored and cropped")
_FILE = "copy-verdicts-1.bin"  # a new rule of comparison needs a new number
_SIDE = 256
# An entry is a hash of the pair, whose last four bits hold the verdict and which image is the part.
_BITS = 15


class CopyVerdicts:
    """They are stored when the block ends, however it ends, so a search goes on where it was."""

    def __init__(self, project: Project) -> None:
        self._project, self._path = project, project.cache / _FILE
        self._known, self._new = self._stored(), dict[int, int]()
        self._picture = lru_cache(maxsize=64)(self._load)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._new:
            new = np.array([key | code for key, code in self._new.items()], np.int64)
            with suppress(OSError, DtguiError):  # without the cache, the next look is only slower
                self._path.parent.mkdir(exist_ok=True)
                with replacing(self._path) as stream:
                    stream.write(np.union1d(self._stored(), new).tobytes())

    def compare(self, one: Sample, other: Sample) -> tuple[Sample, Sample, str] | None:
        """The whole, the part and how that was altered, or None if they are no copies."""
        if one.hash == other.hash:
            return one, other, "identical"
        pair = (one, other) if one.hash < other.hash else (other, one)
        digest = hashlib.sha256(f"{pair[0].hash}{pair[1].hash}".encode()).digest()
        key = int.from_bytes(digest[:8], signed=True) & ~_BITS
        at = self._known.searchsorted(key)
        if at < len(self._known) and int(self._known[at]) & ~_BITS == key:
            code = int(self._known[at]) & _BITS
        elif (code := self._new.get(key, -1)) < 0:
            try:
                code = self._new[key] = self._judge(pair)
            except ImageError:
                return None
        verdict, part = _VERDICTS[code // 2 % len(_VERDICTS)], code % 2
        return (pair[1 - part], pair[part], verdict) if verdict else None

    def _judge(self, pair: tuple[Sample, Sample]) -> int:
        with self._project.reading() as connection:
            first, second = (fingerprint_of(connection, one.hash) for one in pair)
        if first is None or second is None:
            return 0
        tries = enumerate((place(first, second), place(second, first)))
        places = [(found, part) for part, found in tries if found]
        if not places:
            return 0
        placement, part = max(places)
        verdict = alteration(self._picture(pair[part]), self._picture(pair[1 - part]), placement)
        return 2 * _VERDICTS.index(verdict) + part

    def _load(self, sample: Sample) -> Image.Image:
        return thumbnail(self._project, sample.path, sample.hash, _SIDE)

    def _stored(self) -> np.ndarray:
        with suppress(OSError, ValueError):
            entries = np.frombuffer(self._path.read_bytes(), np.int64)
            if (entries[1:] > entries[:-1]).all():
                return entries
        return np.empty(0, np.int64)

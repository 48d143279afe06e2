"""Supplied vectors as image features: looked up by an image's path, and never computed."""

import hashlib
import mmap
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.supplied.files import VectorFile, read_vectors, source_files
from dtgui.encoders.image.supplied.matching import NO_ROW, RowFinder
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.progress import Progress, silent


class SuppliedVectors(ImageEncoder):
    """The file is not stored, but known by its checksum: other vectors need another training."""

    name = "vectors"

    def __init__(self, file: Path, sha256: str, dimensions: int) -> None:
        super().__init__()
        self.file, self._sha256, self.dimensions = file, sha256, dimensions

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            digest, content = _digest(path), read_vectors(path)
        except OSError as error:
            reason = error.strerror or error
            raise DtguiError(f"Cannot read {error.filename or path}: {reason}.") from error
        encoder = cls(path, digest, content.rows.shape[1])
        encoder._content = content
        return encoder

    def prepare(self, progress: Progress = silent) -> None:
        _ = self._content

    def rows_of(self, paths: Sequence[str], whole_collection: bool = False) -> np.ndarray:
        """For each absolute path, its row in the file, or `NO_ROW`."""
        return self._finder.rows_of(paths, whole_collection)

    def take(self, rows: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # what float32 cannot hold is infinite, and so left out
            vectors = self._content.rows[rows].astype(np.float32, copy=False)
        # Or every page that was read would count as the process's memory.
        mapped = getattr(self._content.rows.base, "base", None)
        if hasattr(mmap, "MADV_DONTNEED") and isinstance(mapped, mmap.mmap):
            mapped.madvise(mmap.MADV_DONTNEED)
        return vectors

    def extract(self, source: ImageSource) -> np.ndarray:
        if isinstance(source, str | os.PathLike):
            rows = self.rows_of([os.path.abspath(source)])  # noqa: PTH100  (links stay links)
            if rows[0] != NO_ROW and np.isfinite(vector := self.take(rows)[0]).all():
                return vector
        raise ImageError(f"{self.file.name} has no vector for it, and dtgui cannot compute one")

    def settings(self) -> dict[str, Any]:
        own = {"file": str(self.file), "sha256": self._sha256, "dimensions": self.dimensions}
        return super().settings() | own

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        cls._check_version(settings)
        match settings:
            case {"file": str(file), "sha256": str(digest), "dimensions": int(dimensions)}:
                return cls(Path(file), digest, dimensions)
        raise DtguiError("The description of the supplied vectors is damaged.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self._sha256, self.dimensions)

    @cached_property
    def _content(self) -> VectorFile:
        try:
            if _digest(self.file) == self._sha256:
                return read_vectors(self.file)
            trouble = "has changed since"
        except OSError as error:
            trouble = f"cannot be read ({error.strerror})"
        raise DtguiError(
            f"This metric was trained on the vectors in {self.file}, which {trouble}. "
            "Put that file back, or train again with the one that you have now."
        )

    @cached_property
    def _finder(self) -> RowFinder:
        return RowFinder(self._content.names, str(self.file.parent))


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in source_files(path):
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()

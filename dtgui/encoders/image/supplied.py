"""Supplied vectors as image features: looked up by an image's path."""

import hashlib
import io
import json
import mmap
import os
import posixpath
import shutil
import struct
import tempfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np

from dtgui.delimited import delimited_rows
from dtgui.encoders.image.base import MOST_DIMENSIONS, ImageEncoder
from dtgui.encoders.image.catalogue import restore_encoder
from dtgui.encoders.text.base import TextTower
from dtgui.errors import DtguiError
from dtgui.imaging.decode import IMAGE_SUFFIXES, ImageError, ImageSource
from dtgui.progress import Progress, silent

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_NAME_KEYS = ("paths", "path", "images", "image", "files", "file", "filenames", "filename", "names")
_VECTOR_KEYS = ("vectors", "vector", "embeddings", "embedding", "features")
_PARQUET_BATCH = 4096

NO_ROW = -1
MAKER_KEY = "dtgui_features"  # in a file of `dtgui embed`: JSON that names their model


class VectorFile(NamedTuple):
    names: list[str]
    rows: np.ndarray
    maker: dict[str, Any] | None = None  # the `name` and `settings` of the features that they are


class RowFinder:
    """A name fits the image that it leads to from the file's folder, or whose path ends in it.

    Where that is in doubt, an image gets no row: a wrong vector would go unnoticed.
    """

    def __init__(self, names: Sequence[str], folder: str) -> None:
        self._folder = _plain(folder)
        self._rows = {_plain(name.strip()): row for row, name in enumerate(names) if name.strip()}
        suffixes = (posixpath.splitext(name)[1].lower() for name in self._rows)
        self._bare = not any(suffix in IMAGE_SUFFIXES for suffix in suffixes)  # as ids are

    def rows_of(self, paths: Sequence[str], whole_collection: bool) -> np.ndarray:
        """The paths are absolute. Only a whole collection shows that its folder has moved."""
        paths = [_plain(os.path.splitext(p)[0] if self._bare else p) for p in paths]  # noqa: PTH122
        found = _matched(self._rows, paths, self._folder)
        if whole_collection and found.max(initial=NO_ROW) == NO_ROW:
            shared = len(posixpath.commonprefix(list(self._rows)).rpartition("/")[0])
            moved = {name[shared:].lstrip("/"): row for name, row in self._rows.items()}
            found = _matched(moved, paths, self._folder)
        return found


class SuppliedVectors(ImageEncoder):
    """The file is not stored, but known by its checksum: other vectors need another training."""

    name = "vectors"

    def __init__(
        self, file: Path, sha256: str, dimensions: int, maker: dict[str, Any] | None = None
    ) -> None:
        super().__init__()
        self._maker = maker
        self.file, self._sha256, self.dimensions = file, sha256, dimensions

    @classmethod
    def from_file(cls, path: Path) -> Self:
        try:
            digest, content = _digest(path), read_vectors(path)
        except OSError as error:
            reason = error.strerror or error
            raise DtguiError(f"Cannot read {error.filename or path}: {reason}.") from error
        encoder = cls(path, digest, content.rows.shape[1], content.maker)
        encoder._content = content
        if encoder.model and encoder.model.dimensions != encoder.dimensions:
            raise DtguiError(
                f"{path} says that it holds {encoder.model.name} features, which have "
                f"{encoder.model.dimensions:,} numbers. Its vectors have {encoder.dimensions:,}."
            )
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
        if self.model:
            return self.model.extract(source)
        raise ImageError(f"{self.file.name} has no vector for it, and dtgui cannot compute one")

    def text_tower(self) -> TextTower | None:
        return self.model.text_tower() if self.model else None

    def settings(self) -> dict[str, Any]:
        own = {"file": str(self.file), "sha256": self._sha256, "dimensions": self.dimensions}
        return super().settings() | own | ({MAKER_KEY: self._maker} if self._maker else {})

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        cls._check_version(settings)
        match settings:
            case {"file": str(file), "sha256": str(digest), "dimensions": int(dimensions)}:
                return cls(Path(file), digest, dimensions, settings.get(MAKER_KEY))
        raise DtguiError("The description of the supplied vectors is damaged.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self._sha256, self.dimensions, self._maker)

    @cached_property
    def model(self) -> ImageEncoder | None:
        """The one that made the vectors, if the file says."""
        match self._maker:
            case None:
                return None
            case {"name": str(name), "settings": dict(settings)}:
                return restore_encoder(name, settings, {})
        raise DtguiError(f"{self.file} does not say rightly which model made its vectors.")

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


# Reading a file of vectors: the images' names, and rows that stay on disk.


def source_files(path: Path) -> list[Path]:
    """The file itself and, for a bare array, the table beside it that names the images."""
    if path.suffix.lower() != ".npy":
        return [path]
    tables = [path.with_suffix(suffix) for suffix in _TABLE_SUFFIXES]
    if table := next((one for one in tables if one.is_file()), None):
        return [path, table]
    path.stat()  # if this is missing too, that is the thing to say
    raise DtguiError(
        f"{path.name} does not say which image each row belongs to. Put their paths, in the same "
        f"order, in {tables[0]} (or .tsv or .txt)."
    )


def read_vectors(path: Path) -> VectorFile:
    reader = {".npz": _read_npz, ".npy": _read_npy, ".parquet": _read_parquet}[path.suffix.lower()]
    try:
        content = reader(path)
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DtguiError(f"Cannot read the vectors in {path}: {error}.") from error
    if (names := len(content.names)) != (rows := len(content.rows)):
        raise DtguiError(f"{path} has {rows:,} vectors, for {names:,} names of images.")
    return content


def _read_npz(path: Path) -> VectorFile:
    with zipfile.ZipFile(path) as archive:
        members = {one.filename.removesuffix(".npy"): one for one in archive.infolist()}
        names_key, rows_key = _first(_NAME_KEYS, members), _first(_VECTOR_KEYS, members)
        if not (names_key and rows_key):
            raise ValueError(f"it needs arrays `paths` and `vectors`, and has {', '.join(members)}")
        with archive.open(members[names_key]) as stream:
            try:
                names = np.lib.format.read_array(stream, allow_pickle=False)
            except ValueError as error:
                raise ValueError(f"`{names_key}` must be saved with dtype=str") from error
        names = np.char.decode(names, "utf-8") if names.dtype.kind == "S" else names.astype(str)
        maker = None
        if MAKER_KEY in members:
            with archive.open(members[MAKER_KEY]) as stream:
                maker = json.loads(str(np.lib.format.read_array(stream, allow_pickle=False)))
        rows = _mapped_member(path, archive, members[rows_key])
        return VectorFile(names.ravel().tolist(), rows, maker)


def _mapped_member(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    if member.compress_type == zipfile.ZIP_STORED:
        with path.open("rb") as stream:
            stream.seek(member.header_offset + 26)  # the lengths of its name and its extra field
            stream.seek(sum(struct.unpack("<HH", stream.read(4))), io.SEEK_CUR)
            return _mapped(stream)
    with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
        shutil.copyfileobj(packed, unpacked)
        unpacked.seek(0)
        return _mapped(unpacked)


def _read_npy(path: Path) -> VectorFile:
    table = source_files(path)[1]
    with path.open("rb") as stream:
        rows = _mapped(stream)
    text = table.read_text("utf-8-sig")
    lines = [line for line in text.split("\n") if line.strip()]
    if table.suffix == ".txt" or not lines:
        return VectorFile(lines, rows)
    delimiter = max(",;\t", key=lines[0].count)
    cells = [row for _, row in delimited_rows(text, delimiter) if any(map(str.strip, row))]
    header = [cell.strip().lower() for cell in cells.pop(0)] if len(cells) == len(rows) + 1 else []
    column = _image_column(dict(enumerate(cells[0] if cells else ())))
    if column is None:
        column = header.index(key) if (key := _first(_NAME_KEYS, header)) else 0
    return VectorFile([row[column] if column < len(row) else "" for row in cells], rows)


def _read_parquet(path: Path) -> VectorFile:
    try:
        import pyarrow
        from pyarrow import parquet, types
    except ImportError as error:
        raise DtguiError("Parquet needs an extra package: pip install pyarrow") from error
    with parquet.ParquetFile(path) as file, tempfile.TemporaryFile() as unpacked:
        kinds = {field.name: field.type for field in file.schema_arrow}
        lists = [n for n, k in kinds.items() if types.is_floating(getattr(k, "value_type", k))]
        numbers = [name for name in lists if types.is_floating(kinds[name])]
        lists = [name for name in lists if name not in numbers]
        batches = file.iter_batches(_PARQUET_BATCH)
        first = next(batches, None)
        if first is None or not (lists or numbers):
            raise ValueError("it needs a column with a list of numbers in each row")
        name_key = _image_column(first.slice(0, 1).to_pylist()[0]) or _first(_NAME_KEYS, kinds)
        if not name_key:
            raise ValueError(f"it needs a column of images' paths, and has {', '.join(kinds)}")
        names: list[str] = []
        width = 0
        for batch in chain([first], batches):
            if lists:
                vectors = batch[_first(_VECTOR_KEYS, lists) or lists[0]]
                batch, vectors = batch.filter(vectors.is_valid()), vectors.drop_null()
                lengths = set(vectors.value_lengths().unique().to_pylist())
                width = width or max(lengths, default=0)
                if lengths - {width}:
                    raise ValueError("its vectors differ in length")
                block = vectors.flatten().to_numpy(zero_copy_only=False)
            else:
                width = len(numbers)
                block = np.column_stack([batch[n].to_numpy(zero_copy_only=False) for n in numbers])
            unpacked.write(block.astype("<f4").tobytes())
            names += batch[name_key].cast(pyarrow.string()).fill_null("").to_pylist()
        unpacked.flush()
        return VectorFile(names, _checked_map(unpacked, np.dtype("<f4"), 0, (len(names), width)))


def _mapped(stream: IO[bytes]) -> np.ndarray:
    """The array whose `.npy` form starts here."""
    major, _ = np.lib.format.read_magic(stream)
    read = (
        np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    )
    shape, by_columns, dtype = read(stream)
    return _checked_map(stream, dtype, stream.tell(), shape, "F" if by_columns else "C")


def _checked_map(
    stream: Any, dtype: np.dtype, offset: int, shape: tuple[int, ...], order: Any = "C"
) -> np.ndarray:
    if dtype.kind not in "fiu" or len(shape) != 2 or not shape[0]:
        raise ValueError(f"it needs a row of numbers for each image, and has {dtype} {shape}")
    if not 2 <= shape[1] <= MOST_DIMENSIONS:
        raise ValueError(f"a vector needs from 2 to {MOST_DIMENSIONS:,} numbers, not {shape[1]:,}")
    try:
        return np.asarray(np.memmap(stream, dtype, "r", offset, shape, order))
    except ValueError as error:
        raise ValueError("the file is cut short") from error


def _first(keys: tuple[str, ...], available: Any) -> str | None:
    return next((name for key in keys for name in available if name.lower() == key), None)


def _image_column(row: dict[Any, Any]) -> Any:
    cells = ((key, cell) for key, cell in row.items() if isinstance(cell, str))
    return next(
        (k for k, cell in cells if Path(cell.strip()).suffix.lower() in IMAGE_SUFFIXES), None
    )


# Which row of a file of vectors belongs to which image.


def _matched(rows: dict[str, int], paths: Sequence[str], folder: str) -> np.ndarray:
    exact = {
        posixpath.normpath(f"{folder}/{name}") if name[:3] == "../" else f"{folder}/{name}": row
        for name, row in rows.items()
    }
    found = [rows.get(path, exact.get(path, NO_ROW)) for path in paths]
    taken = set(found)
    endings = {name.replace("../", ""): row for name, row in rows.items() if row not in taken}
    for depth in sorted({name.count("/") + 1 for name in endings}, reverse=True):
        open_paths = {path for path, row in zip(paths, found, strict=True) if row == NO_ROW}
        tails = {path: "/".join(path.split("/")[-depth:]) for path in open_paths}
        claims = Counter(tails.values())
        sure = {
            path: endings.get(tail, NO_ROW) for path, tail in tails.items() if claims[tail] == 1
        }
        found = [sure.get(path, row) for path, row in zip(paths, found, strict=True)]
    return np.array(found, np.int64)


def _plain(path: str) -> str:
    """The same for a name as Windows, macOS and Linux write it."""
    return unicodedata.normalize("NFC", path.replace("\\", "/").removeprefix("./"))

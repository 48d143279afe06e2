"""A metric that stands alone, from pixels to a vector, and its file. See docs/files.md."""

import json
import os
import time
import zipfile
import zlib
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from PIL import Image

from dtgui.atomic import replacing
from dtgui.encoders.image.base import ImageEncoder, Outcome
from dtgui.encoders.image.catalogue import restore_encoder, shareable_settings, with_files_at
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError, ImageSource
from dtgui.learners.transform_graph import TransformGraph
from dtgui.parallel import core_count, single_threaded_libraries

_LARGEST_BATCH, _BATCH_SECONDS = 256, 0.4

FORMAT = "dtgui-metric"
FORMAT_VERSION = 1
MOST_BYTES = 4 * 2**30
_CODEBOOK = "codebook_"
# What zipfile and NumPy raise on bytes that are not what they expect.
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    MemoryError,
    OverflowError,
    TokenError,
)


class Metric:
    """Euclidean distance between rows of `embed` is the metric. It can be pickled."""

    def __init__(
        self, extractor: ImageEncoder, embedding: TransformGraph, manifest: dict[str, Any]
    ) -> None:
        self.extractor = extractor
        self.embedding = embedding
        self.manifest = manifest

    @property
    def dimensions(self) -> int:
        return self.embedding.dimensions

    def embed(self, images: ImageSource | Iterable[ImageSource]) -> np.ndarray:
        """One float32 row for each image: a path, a file's bytes, a Pillow image or RGB pixels."""
        sources = list(_each(images))
        vectors = np.empty((len(sources), self.dimensions), np.float32)
        with closing(self.embed_each(sources)) as results:
            for row, (source, result) in enumerate(zip(sources, results, strict=True)):
                if isinstance(result, ImageError):
                    name = source if isinstance(source, str | os.PathLike) else f"image {row}"
                    raise ImageError(f"Cannot use {name}: {result}.")
                vectors[row] = result
        return vectors

    def embed_each(
        self, images: ImageSource | Iterable[ImageSource]
    ) -> Generator[Outcome, None, None]:
        """Stream each image's vector, in order, or the reason why it has none."""
        remaining, size = iter(_each(images)), 2 * core_count()
        while batch := list(islice(remaining, size)):
            started = time.monotonic()
            outcomes = self._embedded(batch)
            # Large batches keep the cores busy, and small ones let the caller report and stop.
            if time.monotonic() - started < _BATCH_SECONDS:
                size = min(2 * size, _LARGEST_BATCH)
            yield from outcomes

    def distance(self, a: ImageSource, b: ImageSource) -> float:
        first, second = self.embed([a, b])
        return float(np.linalg.norm(first - second))

    def _embedded(self, images: list[ImageSource]) -> list[Outcome]:
        with single_threaded_libraries:
            outcomes = list(self.extractor.extract_each(images))
        rows = [one for one in outcomes if not isinstance(one, ImageError)]
        vectors = iter(self.embedding.apply(np.stack(rows)) if rows else ())
        return [one if isinstance(one, ImageError) else next(vectors) for one in outcomes]

    def __repr__(self) -> str:
        method = self.manifest.get("method")
        return f"<Metric {method} on {self.extractor.name} features, {self.dimensions} dimensions>"


def _each(images: Any) -> Iterable[ImageSource]:
    one_array = isinstance(images, np.ndarray) and images.ndim in (2, 3)
    is_one = one_array or isinstance(images, str | bytes | os.PathLike | Image.Image)
    return [images] if is_one else images


# The metric file: one `.npz` of arrays and a JSON manifest. See docs/files.md.


def save_metric(metric: Metric, path: Path) -> None:
    manifest = {
        **metric.manifest,
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "features": {
            "name": metric.extractor.name,
            "settings": shareable_settings(metric.extractor),
        },
        "dimensions": metric.dimensions,
        "steps": metric.embedding.steps,
    }
    codebooks = {_CODEBOOK + name: array for name, array in metric.extractor.arrays().items()}
    described = {"manifest": np.array(json.dumps(manifest, allow_nan=False))}
    write_arrays(path, described | codebooks | metric.embedding.arrays)


def load_metric(path: str | os.PathLike) -> Metric:
    """Open the exported metric at `path`. Nothing in the file is executed."""
    path = Path(path)
    arrays = read_arrays(path)
    manifest = _manifest(path, arrays)
    codebooks = {
        name.removeprefix(_CODEBOOK): array
        for name, array in arrays.items()
        if name.startswith(_CODEBOOK)
    }
    features = manifest["features"]
    settings = with_files_at(features["settings"], lambda file: path.absolute().parent / file)
    try:
        extractor = restore_encoder(features["name"], settings, codebooks)
        embedding = TransformGraph(manifest.get("steps", ()), arrays)
    except DtguiError as error:
        raise DtguiError(f"Cannot use {path}. {error}") from error
    if embedding.widths["features"] != extractor.dimensions:
        raise DtguiError(f"{path} is damaged: its arrays do not fit its image features.")
    return Metric(extractor, embedding, manifest)


def write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, **arrays)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [one for one in archive.infolist() if one.filename.endswith(".npy")]
            if sum(member.file_size for member in members) > MOST_BYTES:
                raise DtguiError(
                    f"{path} holds over {MOST_BYTES >> 30} GB, the limit for a metric."
                )
            return {one.filename.removesuffix(".npy"): _array(archive, one) for one in members}
    except OSError as error:
        raise DtguiError(f"Cannot read {path}: {error.strerror or 'it is damaged'}.") from error
    except _UNREADABLE as error:
        raise DtguiError(f"{path} is not a dtgui metric, or is damaged or cut short.") from error


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def _manifest(path: Path, arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    try:
        manifest = json.loads(str(arrays["manifest"]))
    except (KeyError, ValueError, RecursionError):
        manifest = None
    match manifest:
        case {"format": "dtgui-metric", "format_version": int(version)} if version > FORMAT_VERSION:
            raise DtguiError(
                f"{path} was written by a newer dtgui (metric format {version}; this one reads up "
                f"to {FORMAT_VERSION}). Update dtgui to use it."
            )
        case {
            "format": "dtgui-metric",
            "format_version": 1,
            "features": {"name": str(), "settings": dict()},
        }:
            return manifest
    raise DtguiError(f"{path} is not a dtgui metric: it has no valid manifest.")

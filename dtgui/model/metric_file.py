"""The metric file: one `.npz` of arrays and a JSON manifest. See docs/files.md."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from dtgui.atomic import replacing
from dtgui.encoders.image.catalogue import restore_encoder
from dtgui.errors import DtguiError
from dtgui.learners.transform_graph import TransformGraph
from dtgui.model.metric import Metric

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


def save_metric(metric: Metric, path: Path) -> None:
    manifest = {
        **metric.manifest,
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "features": {"name": metric.extractor.name, "settings": metric.extractor.settings()},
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
    try:
        extractor = restore_encoder(features["name"], features["settings"], codebooks)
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

"""A project's fitted encoders: their list and their files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtgui.arrays import prefixed, read_arrays, under, write_arrays
from dtgui.encoders.image.base import ImageEncoder
from dtgui.encoders.image.catalogue import restore_encoder
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.project.project import Project

Arrays = Mapping[str, np.ndarray]

_FITTED = "fitted_"


class StoredEncoder(NamedTuple):
    id: str
    features: str  # as a recipe names them
    images: int  # that it was fitted on
    saw_held_out: bool


def list_encoders(project: Project) -> list[StoredEncoder]:
    """Oldest first. One is listed before its extraction starts, and may have no run yet."""
    with project.reading() as connection:
        rows = connection.execute(
            "SELECT id, features, images, saw_held_out FROM encoders ORDER BY position"
        )
        return [StoredEncoder(key, name, images, bool(saw)) for key, name, images, saw in rows]


def record_encoder(project: Project, encoder: StoredEncoder) -> None:
    with project.editing(None) as edit:
        edit.execute(
            "REPLACE INTO encoders (id, features, images, saw_held_out) VALUES (?, ?, ?, ?)",
            encoder,
        )


# The files of fitted encoders. Each is named by its content, so runs that agree share one.


def encoder_path(folder: Path, encoder_id: str) -> Path:
    return folder / f"{encoder_id}.encoder.npz"


def write_image_encoder(
    folder: Path, encoder_id: str, features: Mapping[str, Any], fitted: Arrays, seen: Arrays
) -> None:
    """`features` has its name and settings; `seen`, the ids and hashes that it was fitted on."""
    arrays = prefixed(_FITTED, fitted)
    _write(folder, encoder_id, {"features": np.array(json.dumps(features)), **arrays, **seen})


def read_image_encoder(folder: Path, encoder_id: str) -> ImageEncoder:
    arrays = read_arrays(encoder_path(folder, encoder_id))
    features = json.loads(str(arrays["features"]))
    return restore_encoder(features["name"], features["settings"], under(_FITTED, arrays))


def write_text_encoder(folder: Path, arrays: Arrays) -> str:
    """Returns its id."""
    digest = hashlib.sha256()
    for _, array in sorted(arrays.items()):
        digest.update(array.tobytes())
    encoder_id = digest.hexdigest()[:16]
    _write(folder, encoder_id, arrays)
    return encoder_id


def read_text_encoder(folder: Path, encoder_id: str) -> TextEncoder:
    return TextEncoder.restore(read_arrays(encoder_path(folder, encoder_id)))


def _write(folder: Path, encoder_id: str, arrays: Arrays) -> None:
    folder.mkdir(exist_ok=True)
    write_arrays(encoder_path(folder, encoder_id), arrays)

"""The collection in two dimensions under one metric, kept so that it looks the same next time."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dtgui.atomic import replacing
from dtgui.batches import chunks
from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.projection import arrange, extend
from dtgui.workflow.index.vector_index import VectorIndex

_FILE = "map-1.npy"
# `original` marks the images that shaped the map, as opposed to those placed on it later.
_PLACE = np.dtype([("key", "<u8"), ("point", "<f4", 2), ("original", "?")])


@dataclass(frozen=True)
class Layout:
    ids: np.ndarray  # rising
    points: np.ndarray  # float32, one row each, within [0, 1]; both axes have the same scale


def lay_out(index: VectorIndex, progress: Progress = silent) -> Layout:
    """Images keep their places until those added since outnumber those that shaped the map."""
    weights = "".join(f"{block.weight:g}-" for block in index.run.blocks)
    path = index.project.cache / "vectors" / index.run.id / f"{weights}{_FILE}"
    kept, keys = _load(path), _keys(index)
    found = np.isin(keys, kept["key"])
    places = np.zeros(len(keys), _PLACE)
    places["key"], places["point"] = keys, np.nan
    places[found] = kept[np.searchsorted(kept["key"], keys[found])]
    if not found.all():
        if 2 * places["original"].sum() < len(places):
            places["point"], places["original"] = arrange(index.vectors, len(keys), progress), True
            _save(path, places)
        else:
            places["point"] = extend(index.vectors, places["point"], progress)
            _save(path, np.concatenate([kept, places[~found]]))  # a removal may yet be undone
    return Layout(index.ids, np.ascontiguousarray(places["point"]))


def _keys(index: VectorIndex) -> np.ndarray:
    """Id and content together: copies each get a place, and a changed picture gets a new one."""
    contents = np.empty(len(index.samples), np.uint64)
    for part in chunks(len(contents)):
        contents[part] = [int(one[:16], 16) for one in index.samples.hashes[part]]
    return contents ^ index.ids.astype(np.uint64)


def _load(path: Path) -> np.ndarray:
    with suppress(OSError, ValueError, EOFError), path.open("rb") as stream:
        places = np.lib.format.read_array(stream)
        if places.dtype == _PLACE:
            return places
    return np.empty(0, _PLACE)


def _save(path: Path, places: np.ndarray) -> None:
    with suppress(OSError, DtguiError):  # without the cache, the map only opens more slowly
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            np.save(stream, places[np.argsort(places["key"])])

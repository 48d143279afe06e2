"""A published model's files on this machine: in a folder that the user chose, or downloaded."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import platformdirs

from dtgui.atomic import replacing
from dtgui.encoders.networks.libraries import load_hub_client
from dtgui.encoders.networks.published import WEIGHTS, PublishedFile, PublishedModel
from dtgui.errors import DtguiError


class WeightsUnavailable(DtguiError):
    """A published model cannot run here for now. The classic features can."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice

    def __str__(self) -> str:
        return f"{self.cause} {self.advice}"


def find_weights(model: PublishedModel) -> Path | None:
    """The folder that holds all the model's files, if there is one."""
    if named := os.environ.get(model.folder_variable):
        folders = [Path(named).expanduser()]
    else:
        note = _folder_note(model)
        chosen = [Path(os.fsdecode(note.read_bytes()))] if note.is_file() else []
        folders = [*chosen, hub_folder(model) / "snapshots" / model.revision]
    whole = (one for one in folders if all((one / file.name).is_file() for file in model.files))
    return next(whole, None)


def hub_folder(model: PublishedModel) -> Path:
    """By the cache's documented layout: the client's own look-up takes half a second to load."""
    cache = Path(load_hub_client().constants.HF_HUB_CACHE)
    return cache / f"models--{model.repository.replace('/', '--')}"


def choose_weights_folder(model: PublishedModel, folder: str | os.PathLike) -> None:
    """Take the weights from this folder, now and in later runs."""
    folder = Path(folder).expanduser().absolute()
    check_weights(model, folder)
    note = _folder_note(model)
    try:
        note.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DtguiError(f"Cannot write {note}: {error.strerror}.") from error
    with replacing(note) as stream:
        stream.write(os.fsencode(folder))


def check_weights(model: PublishedModel, folder: Path) -> None:
    """Refuse any but the pinned weights: others would silently change every saved metric."""
    for file in model.files:
        path = folder / file.name
        try:
            pinned = is_pinned(file, path)
        except OSError as error:
            raise WeightsUnavailable(
                f"Cannot read {path}: {error.strerror}.",
                f"The folder must hold {model.file_names} from {model.repository}.",
            ) from error
        if not pinned:
            raise WeightsUnavailable(
                f"{path} is incomplete, or is not the {file.name} of {model.repository} at "
                f"revision {model.revision[:7]}.",
                "Replace it, or use the classic features, which need no weights.",
            )


def is_pinned(file: PublishedFile, path: Path) -> bool:
    if path.stat().st_size != file.size:
        return False
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256


class Tensors(Mapping[str, np.ndarray]):
    """A safetensors file of float32, mapped: only the rows that are read take up memory."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / WEIGHTS
        with self._path.open("rb") as stream:
            self._entries = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
            self._start = stream.tell()
        self._entries.pop("__metadata__", None)

    def __getitem__(self, name: str) -> np.ndarray:
        entry = self._entries[name]
        offset = self._start + entry["data_offsets"][0]
        return np.asarray(np.memmap(self._path, "<f4", "r", offset, tuple(entry["shape"])))

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def _folder_note(model: PublishedModel) -> Path:
    return platformdirs.user_config_path("dtgui", appauthor=False) / f"{model.name}-folder"

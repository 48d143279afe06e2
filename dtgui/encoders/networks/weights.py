"""A published model's files on this machine: in a folder that the user chose, or downloaded."""

import errno
import hashlib
import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread
from urllib.request import getproxies

import numpy as np
import platformdirs

from dtgui.atomic import replacing
from dtgui.encoders.networks.libraries import load_hub_client
from dtgui.encoders.networks.published import MODELS, WEIGHTS, PublishedFile, PublishedModel
from dtgui.errors import Cancelled, DtguiError
from dtgui.isolation import isolated
from dtgui.long_paths import expand_home
from dtgui.progress import Progress, Step, silent
from dtgui.wording import file_size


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
        folders = [expand_home(named)]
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


def use_weights_folder(folder: str | os.PathLike, model: str | None = None) -> None:
    """Take a model's weights from `folder`, now and in later runs, and download nothing.

    `model` is "siglip2" or "dinov2". By default, it is the one whose weights the folder holds.
    """
    if model is not None and model not in MODELS:
        raise DtguiError(f"There is no model “{model}”. Choose {' or '.join(MODELS)}.")
    weights = expand_home(folder) / WEIGHTS
    sizes = {file.size: one for one in MODELS.values() for file in one.files}
    held = sizes.get(weights.stat().st_size) if weights.is_file() else None
    if (chosen := MODELS[model] if model else held) is None:
        sources = " or ".join(one.repository for one in MODELS.values())
        raise DtguiError(f"{folder} must hold the whole {WEIGHTS} of {sources}.")
    choose_weights_folder(chosen, folder)


def choose_weights_folder(model: PublishedModel, folder: str | os.PathLike) -> None:
    """Take the weights from this folder, now and in later runs."""
    folder = expand_home(folder).absolute()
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


# Downloading a published model from Hugging Face, and saying why that failed.


def fetch_weights(model: PublishedModel, progress: Progress = silent) -> Path:
    """The folder with the model's files, which are downloaded unless this machine has them."""
    if folder := find_weights(model):
        return folder
    if named := os.environ.get(model.folder_variable):
        raise WeightsUnavailable(
            f"{model.folder_variable} names {named}, which must hold {model.file_names}.",
            "Correct it, or use the classic features, which need no weights.",
        )
    progress(_step(model, 0))
    earlier = _partial_files(model)
    try:
        return isolated(_download, model, progress=progress)
    finally:  # a killed download leaves its part, which the client would never resume
        for path in _partial_files(model) - earlier:
            with suppress(OSError):
                path.unlink()


def _partial_files(model: PublishedModel) -> set[Path]:
    return set(hub_folder(model).glob("blobs/*.*.incomplete"))


def _step(model: PublishedModel, done: int) -> Step:
    return Step(f"Downloading {model.title} ({file_size(model.size)})", done, model.size)


def _download(model: PublishedModel, progress: Progress) -> Path:
    nearest = next(folder for folder in hub_folder(model).parents if folder.exists())
    if (free := shutil.disk_usage(nearest).free) < model.size:
        raise _failure(model, f"the disk of {nearest} is full, with {file_size(free)} free")
    done = 0
    for file in model.files:
        transfer = _Transfer(model, file)
        transfer.start()
        try:
            while wait([transfer.outcome], 0.1).not_done:
                progress(_step(model, done + min(transfer.received, file.size)))
        finally:
            transfer.abandoned = True
        if error := transfer.outcome.exception():
            raise _failure(model, _reason(error, nearest)) from error
        path = transfer.outcome.result()
        if not is_pinned(file, path):
            for damaged in {path.resolve(), path}:  # or it would be taken for a finished download
                damaged.unlink()
            raise _failure(model, f"{file.name} arrived damaged: its checksum is wrong")
        done += file.size
        progress(_step(model, done))
    return path.parent


def _failure(model: PublishedModel, reason: str) -> WeightsUnavailable:
    return WeightsUnavailable(
        f"{model.title} ({file_size(model.size)}) could not be downloaded: {reason}.",
        f"Try again later, choose a folder that holds its {model.file_names} (or set "
        f"{model.folder_variable}), or use the classic features, which need no download.",
    )


def _reason(error: BaseException, folder: Path) -> str:
    """The client wraps the errors of several libraries, so they are known by name and by text."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    told = " ".join(f"{type(one).__name__}: {one}" for one in causes)
    numbers = {getattr(one, "errno", None) for one in causes}
    responses = (getattr(one, "response", None) for one in causes)
    status = next((one.status_code for one in responses if one is not None), None)
    proxy = "https" in getproxies() or "all" in getproxies()
    if numbers & {errno.ENOSPC, errno.EDQUOT} or "No space left" in told:
        return f"the disk of {folder} is full"
    if numbers & {errno.EACCES, errno.EROFS}:
        return f"{folder} cannot be written to"
    if "OfflineModeIsEnabled" in told:
        return "Hugging Face cannot be reached, as HF_HUB_OFFLINE is set"
    if "ProxyError" in told or status == 407:
        return "the network's proxy refused the connection"
    if "CERTIFICATE_VERIFY_FAILED" in told:
        return "the certificate is not trusted, as happens behind a proxy (set SSL_CERT_FILE)"
    if status:
        return f"the server {'refused' if status < 500 else 'failed'} (HTTP {status})"
    if "FileMetadataError" in told:
        return "something other than Hugging Face answered, such as a proxy or a sign-in page"
    if "Consistency check failed" in told or "RemoteProtocolError" in told:
        return "the connection broke off"
    return "Hugging Face cannot be reached" + (" through the network's proxy" if proxy else "")


class _Transfer(Thread):
    """Runs beside its watcher, who then hears of progress even while the connection stalls."""

    def __init__(self, model: PublishedModel, file: PublishedFile) -> None:
        super().__init__(name="dtgui-download", daemon=True)
        self._model, self._file = model, file
        self.received = 0
        self.abandoned = False
        self.outcome: Future[Path] = Future()

    def run(self) -> None:
        from tqdm import tqdm

        transfer, model = self, self._model

        class Counter(tqdm):
            monitor_interval = 0  # or tqdm leaves a thread of its own running

            def __init__(self, initial: int = 0, **options: object) -> None:
                super().__init__(file=io.StringIO(), initial=initial, disable=True)

            def update(self, n: float | None = 1) -> None:
                if transfer.abandoned:
                    raise Cancelled
                self.n += int(n or 0)
                # Not their sum: the client counts bytes received and bytes written side by side.
                transfer.received = max(transfer.received, self.n)

        Counter.set_lock(RLock())  # tqdm's own is a semaphore, which a killed process would leak
        try:
            path = load_hub_client().hf_hub_download(
                model.repository, self._file.name, revision=model.revision, tqdm_class=Counter
            )
            self.outcome.set_result(Path(path))
        except Exception as error:  # the client's errors have no common base
            self.outcome.set_exception(error)

"""Downloading a published model from Hugging Face, and saying why that failed."""

import errno
import io
import os
import shutil
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread
from urllib.request import getproxies

from dtgui.encoders.networks.libraries import load_hub_client
from dtgui.encoders.networks.published import PublishedFile, PublishedModel
from dtgui.encoders.networks.weights import WeightsUnavailable, find_weights, hub_folder, is_pinned
from dtgui.errors import Cancelled
from dtgui.isolation import isolated
from dtgui.progress import Progress, Step, silent
from dtgui.wording import file_size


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

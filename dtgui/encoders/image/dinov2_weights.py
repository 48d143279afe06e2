"""Finding DINOv2's weights: in a folder that the user chose, or from Hugging Face."""

import hashlib
import io
import os
import threading
from pathlib import Path

import platformdirs

from dtgui.atomic import replacing
from dtgui.errors import Cancelled, DtguiError
from dtgui.progress import Progress, Step, silent

MODEL = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE_NAME = "model.safetensors"
FILE_BYTES = 88_249_960
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
FOLDER_VARIABLE = "DTGUI_DINOV2_DIR"

_STAGE = "Downloading DINOv2"


class WeightsUnavailable(DtguiError):
    """DINOv2 cannot run here for now. The classic features can."""


def weights_present() -> bool:
    return _local_file() is not None


def fetch_weights(progress: Progress = silent) -> Path:
    """The weights file, which is downloaded unless it is on this machine already."""
    if path := _local_file():
        return path
    if folder := os.environ.get(FOLDER_VARIABLE):
        raise WeightsUnavailable(
            f"{FOLDER_VARIABLE} names {folder}, which holds no {FILE_NAME}. "
            "Correct it, or use the classic features, which need no weights."
        )
    progress(Step(_STAGE, 0, FILE_BYTES))
    return _Download().watch(progress)


def use_weights_folder(folder: str | os.PathLike) -> None:
    """Take the weights from this folder, now and in later runs."""
    folder = Path(folder).expanduser().absolute()
    check_weights(folder / FILE_NAME)
    note = _folder_note()
    try:
        note.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise DtguiError(f"Cannot write {note}: {error.strerror}.") from error
    with replacing(note) as stream:
        stream.write(os.fsencode(folder))


def check_weights(path: Path) -> None:
    """Refuse any but the pinned weights: others would silently change every saved metric."""
    try:
        if path.stat().st_size == FILE_BYTES:
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == SHA256:
                    return
    except OSError as error:
        raise WeightsUnavailable(
            f"Cannot read {path}: {error.strerror}. The folder must hold {FILE_NAME} from {MODEL}."
        ) from error
    raise WeightsUnavailable(
        f"{path} is incomplete, or is not the {FILE_NAME} of {MODEL} at revision {REVISION[:7]}. "
        "Replace it, or use the classic features, which need no weights."
    )


def _folder_note() -> Path:
    return platformdirs.user_config_path("dtgui", appauthor=False) / "dinov2-folder"


def _local_file() -> Path | None:
    if folder := os.environ.get(FOLDER_VARIABLE):
        return _file_in(folder)
    if _folder_note().is_file() and (path := _file_in(os.fsdecode(_folder_note().read_bytes()))):
        return path
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(MODEL, FILE_NAME, revision=REVISION)
    return Path(cached) if isinstance(cached, str) else None


def _file_in(folder: str) -> Path | None:
    path = Path(folder).expanduser() / FILE_NAME
    return path if path.is_file() else None


class _Download(threading.Thread):
    """Runs beside its watcher, since a stalled connection must not delay Cancel."""

    def __init__(self) -> None:
        super().__init__(name="dtgui-download", daemon=True)
        self._received = 0
        self._abandoned = False
        self._outcome: Path | Exception | None = None

    def watch(self, progress: Progress) -> Path:
        self.start()
        try:
            while self.is_alive():
                self.join(0.1)
                progress(Step(_STAGE, min(self._received, FILE_BYTES), FILE_BYTES))
        finally:
            self._abandoned = True
        if isinstance(self._outcome, Path):
            return self._outcome
        reason = getattr(self._outcome, "strerror", None) or "Hugging Face cannot be reached"
        raise WeightsUnavailable(
            f"DINOv2 could not be downloaded: {reason}. Try again later, choose a folder that "
            f"holds its {FILE_NAME} (or set {FOLDER_VARIABLE}), or use the classic features, "
            "which need no download."
        ) from self._outcome

    def run(self) -> None:
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        download = self

        class Counter(tqdm):
            monitor_interval = 0  # or tqdm leaves a thread of its own running

            def __init__(self, **options: object) -> None:
                super().__init__(file=io.StringIO(), disable=True)

            def update(self, n: float | None = 1) -> None:
                if download._abandoned:
                    raise Cancelled
                self.n += int(n or 0)
                # Not their sum: the client counts bytes received and bytes written side by side.
                download._received = max(download._received, self.n)

        try:
            path = hf_hub_download(MODEL, FILE_NAME, revision=REVISION, tqdm_class=Counter)
            self._outcome = Path(path)
        except Exception as error:  # the client's errors have no common base
            self._outcome = error

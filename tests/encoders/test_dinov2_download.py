import hashlib
import threading

import huggingface_hub.constants
import platformdirs
import pytest

from dtgui.encoders.image import dinov2_weights
from dtgui.encoders.image.dinov2_weights import (
    FILE_NAME,
    FOLDER_VARIABLE,
    WeightsUnavailable,
    fetch_weights,
    use_weights_folder,
    weights_present,
)
from dtgui.errors import Cancelled

CONTENT = b"made-up weights".ljust(100)


@pytest.fixture(autouse=True)
def new_offline_machine(tmp_path, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr(platformdirs, "user_config_path", lambda *_, **__: tmp_path / "config")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(dinov2_weights, "FILE_BYTES", len(CONTENT))
    monkeypatch.setattr(dinov2_weights, "SHA256", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "modèles").mkdir()
    (tmp_path / "modèles" / FILE_NAME).write_bytes(CONTENT)
    return tmp_path / "modèles"


def test_the_download_reports_its_bytes_and_happens_once(tmp_path, monkeypatch):
    steps, calls, seen = [], [], threading.Event()

    def download(model, name, revision, tqdm_class):
        calls.append(model)
        for bar in (tqdm_class(total=100), tqdm_class(total=100)):  # received, and written
            bar.update(40)
        steps.clear()
        assert seen.wait(10)
        bar.update(60)
        path = tmp_path / "hub/models--facebook--dinov2-small/snapshots" / revision / name
        path.parent.mkdir(parents=True)
        path.write_bytes(CONTENT)
        return str(path)

    def watch(step):
        steps.append((step.done, step.total))
        if len(steps) > 1 and step.done:
            seen.set()

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert not weights_present()
    path = fetch_weights(watch)
    assert (40, 100) in steps
    assert steps[-1] == (100, 100)
    assert weights_present()
    assert fetch_weights() == path
    assert calls == ["facebook/dinov2-small"]


def test_cancel_does_not_wait_for_a_stalled_connection(monkeypatch):
    stalled, resumed, threads, finished = threading.Event(), threading.Event(), [], []

    def download(*_, tqdm_class, **__):
        threads.append(threading.current_thread())
        stalled.set()
        resumed.wait(10)
        tqdm_class().update(1)
        finished.append(True)

    def cancel(step):
        if stalled.is_set():
            raise Cancelled

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(Cancelled):
        fetch_weights(cancel)
    assert threads[0].is_alive()
    resumed.set()
    threads[0].join()
    assert not finished


def test_offline_says_so_and_offers_classic():
    with pytest.raises(WeightsUnavailable, match=r"cannot be reached.*classic"):
        fetch_weights()


def test_a_full_disk_is_not_blamed_on_the_network(monkeypatch):
    def download(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(WeightsUnavailable, match="No space left"):
        fetch_weights()


def test_a_chosen_folder_is_remembered_and_a_wrong_one_changes_nothing(folder, tmp_path):
    use_weights_folder(folder)
    with pytest.raises(WeightsUnavailable, match="must hold"):
        use_weights_folder(tmp_path)
    (tmp_path / FILE_NAME).write_bytes(CONTENT.upper())
    with pytest.raises(WeightsUnavailable, match="is not the"):
        use_weights_folder(tmp_path)
    assert fetch_weights() == folder / FILE_NAME


def test_the_variable_comes_before_the_chosen_folder(folder, tmp_path, monkeypatch):
    use_weights_folder(folder)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(WeightsUnavailable, match=FOLDER_VARIABLE):
        fetch_weights()

"""Downloads by the real client, from a server that each test sets up."""

import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub import constants

from dtgui import DtguiError, use_weights_folder
from dtgui.encoders.networks.published import MODELS, WEIGHTS, PublishedFile
from dtgui.encoders.networks.weights import (
    WeightsUnavailable,
    fetch_weights,
    find_weights,
    hub_folder,
)
from dtgui.errors import Cancelled

CONTENT = b"made-up weights".ljust(2_000_000)
FILE = PublishedFile(WEIGHTS, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())
MODEL = replace(MODELS["dinov2"], files=(FILE,))


@pytest.fixture(autouse=True)
def new_machine(tmp_path, monkeypatch):
    monkeypatch.delenv(MODEL.folder_variable, raising=False)
    monkeypatch.setitem(MODELS, "dinov2", MODEL)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def hub(monkeypatch):
    state = SimpleNamespace(status=200, content=CONTENT, metadata=True, gets=0, agents=[])

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.agents.append(self.headers["User-Agent"])
            self.send_response(state.status)
            if state.metadata:
                self.send_header("X-Repo-Commit", MODEL.revision)
                self.send_header("ETag", FILE.sha256)
            self.send_header("Content-Length", str(FILE.size))
            self.end_headers()

        def do_GET(self):
            state.gets += 1
            self.do_HEAD()
            self.wfile.write(state.content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10)  # whatever the environment says
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield state
        server.shutdown()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "modèles").mkdir()
    (tmp_path / "modèles" / WEIGHTS).write_bytes(CONTENT)
    return tmp_path / "modèles"


def test_the_download_is_announced_with_its_size_and_happens_once(hub):
    steps = []
    assert find_weights(MODEL) is None
    folder = fetch_weights(MODEL, steps.append)
    assert (steps[0].stage, steps[0].done) == ("Downloading DINOv2 (2 MB)", 0)
    assert steps[-1].done == steps[-1].total == FILE.size
    assert (folder / WEIGHTS).read_bytes() == CONTENT
    assert fetch_weights(MODEL) == find_weights(MODEL) == folder
    assert hub.gets == 1
    assert constants.HF_HUB_DISABLE_TELEMETRY


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"status": 403}, r"refused \(HTTP 403\)"),
        ({"status": 407}, "proxy refused"),
        ({"metadata": False}, "a proxy or a sign-in page"),
        ({"content": CONTENT.upper()}, "checksum is wrong"),
    ],
)
def test_a_failure_names_its_cause_and_the_next_try_starts_afresh(hub, change, reason):
    healthy = dict(vars(hub))
    vars(hub).update(change)
    with pytest.raises(WeightsUnavailable, match=f"{reason}.*classic"):
        fetch_weights(MODEL)
    assert find_weights(MODEL) is None
    vars(hub).update(healthy)
    assert (fetch_weights(MODEL) / WEIGHTS).read_bytes() == CONTENT


def test_offline_says_so_and_offers_classic():
    with pytest.raises(WeightsUnavailable, match=r"cannot be reached.*classic"):
        fetch_weights(MODEL)


def test_a_full_disk_is_not_blamed_on_the_network(monkeypatch):
    def download(*_, **__):
        raise OSError(28, "Geen ruimte")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(WeightsUnavailable, match="is full"):
        fetch_weights(MODEL)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(WeightsUnavailable, match="is full, with 1 MB free"):
        fetch_weights(MODEL)


def test_cancel_does_not_wait_for_a_stalled_connection_and_leaves_no_part(monkeypatch):
    resumed, threads, finished = threading.Event(), [], []
    part = hub_folder(MODEL) / "blobs" / f"{FILE.sha256}.1234.incomplete"

    def download(*_, tqdm_class, **__):
        threads.append(threading.current_thread())
        part.parent.mkdir(parents=True)
        part.touch()
        for bar in (tqdm_class(), tqdm_class()):  # received, and written
            bar.update(40)
        resumed.wait(10)
        bar.update(1)
        finished.append(True)

    def cancel(step):
        assert step.done in (0, 40)
        if step.done:
            raise Cancelled

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(Cancelled):
        fetch_weights(MODEL, cancel)
    assert threads[0].is_alive() and not part.exists()
    resumed.set()
    threads[0].join()
    assert not finished


def test_a_chosen_folder_is_remembered_and_a_wrong_one_changes_nothing(folder, tmp_path):
    use_weights_folder(folder)
    with pytest.raises(DtguiError, match="must hold"):
        use_weights_folder(tmp_path)
    (tmp_path / WEIGHTS).write_bytes(CONTENT.upper())
    with pytest.raises(WeightsUnavailable, match="is not the"):
        use_weights_folder(tmp_path)
    assert fetch_weights(MODEL) == folder


def test_the_variable_comes_before_the_chosen_folder(folder, tmp_path, monkeypatch):
    use_weights_folder(folder)
    monkeypatch.setenv(MODEL.folder_variable, str(tmp_path))
    with pytest.raises(WeightsUnavailable, match="DTGUI_DINOV2_DIR"):
        fetch_weights(MODEL)

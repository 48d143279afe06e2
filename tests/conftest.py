"""Projects made from `tests.made_up`, and the guards that hold for every test.

A project fixture is the folder `project`, with its images and table in `collection` beside it.
"""

import os

# Read when NumPy loads, here and in child processes. On such small arrays, more threads are slower.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
# No test downloads a model, or finds one that was downloaded.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_CACHE=f"{__file__}.no-models")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import onnxruntime themselves

import shutil
import threading
from dataclasses import replace

import pytest

import dtgui
from dtgui.encoders.image.catalogue import FEATURES
from dtgui.encoders.networks.published import MODELS
from dtgui.project.settings import remember
from tests import tiny_models
from tests.made_up import write_collection
from tests.made_up_tower import ColourEncoder

# platformdirs obeys the first four on Linux and macOS, and the others on Windows.
_USER_FOLDERS = (
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "WIN_PD_OVERRIDE_APPDATA",
    "WIN_PD_OVERRIDE_LOCAL_APPDATA",
)


@pytest.fixture(autouse=True)
def user_folders(tmp_path_factory):
    """Keeps settings, logs and data out of the real home, and apart from other tests'."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in _USER_FOLDERS:
            patch.setenv(name, str(home / name.lower()))
        yield home


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    # A dummy stands for a thread that Python did not start, such as Qt's, and outlives it.
    new = [
        thread
        for thread in set(threading.enumerate()) - before
        if not isinstance(thread, threading._DummyThread)
    ]
    for thread in new:
        thread.join(1)
    leaked = [thread.name for thread in new if thread.is_alive()]
    assert not leaked, f"The test left threads running: {leaked}"


@pytest.fixture(scope="session")
def tiny_models_once(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in MODELS}
    writers = {"siglip2": tiny_models.write_siglip2, "dinov2": tiny_models.write_dinov2}
    return {name: (writers[name](folder), folder) for name, folder in folders.items()}


@pytest.fixture
def tiny_networks(tiny_models_once, monkeypatch):
    """Makes `siglip2` and `dinov2` small networks with random weights. Gives their folders."""
    for name, (model, folder) in tiny_models_once.items():
        monkeypatch.setitem(MODELS, name, model)
        monkeypatch.setenv(model.folder_variable, str(folder))
    return {name: folder for name, (_, folder) in tiny_models_once.items()}


@pytest.fixture(scope="session")
def imported_once(tmp_path_factory):
    """Shared by all tests, so never to be changed."""
    root = tmp_path_factory.mktemp("imported")
    with dtgui.Project(root / "project", "create") as project:
        dtgui.import_sources(project, [write_collection(root / "collection")])
    return project.folder


@pytest.fixture(scope="session")
def trained_once(imported_once, tmp_path_factory):
    """DT-Cos on classic features. Shared by all tests, so never to be changed."""
    folder = _copy(imported_once, tmp_path_factory.mktemp("trained"))
    with dtgui.Project(folder) as project:
        dtgui.train(project)
    return folder


@pytest.fixture
def imported_folder(imported_once, tmp_path_factory):
    return _copy(imported_once, tmp_path_factory.mktemp("copy"))


@pytest.fixture
def trained_folder(trained_once, tmp_path_factory):
    return _copy(trained_once, tmp_path_factory.mktemp("copy"))


@pytest.fixture
def imported_project(imported_folder):
    with dtgui.Project(imported_folder) as project:
        yield project


@pytest.fixture
def trained_project(trained_folder):
    with dtgui.Project(trained_folder) as project:
        yield project


@pytest.fixture
def empty_project(tmp_path):
    with dtgui.Project(tmp_path / "project", "create") as project:
        yield project


def _copy(folder, root):
    shutil.copytree(folder.parent, root, dirs_exist_ok=True)
    with dtgui.Project(root / folder.name) as project:
        remember(project, "homes", [str(project.folder)])  # or relinking finds the original's
    return project.folder


@pytest.fixture
def colour_tower(monkeypatch):
    """Makes the features "siglip2" a stand-in whose text tower knows four colours."""
    monkeypatch.setitem(FEATURES, "siglip2", replace(FEATURES["siglip2"], encoder=ColourEncoder))

"""The choice of image features, and the helper process in which networks run."""

import multiprocessing
import os
import time

import numpy as np
import pytest

from dtgui.encoders.networks import network
from dtgui.gui.runtime.worker import Task, Worker
from dtgui.isolation import isolated
from dtgui.progress import Step


def stuck(progress):
    progress(Step("Stuck"))
    time.sleep(600)


def crash(progress):
    os._exit(9)


def process_id(progress):
    return os.getpid()


@pytest.fixture
def worker(qapp):
    worker = Worker("test", None)
    yield worker
    worker.stop()
    assert not multiprocessing.active_children()


def test_cancel_kills_the_helper_and_a_crash_is_a_message(worker, qtbot, monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)  # where the helper finds this module
    seen = []

    def submit(function):
        work = lambda progress: isolated(function, progress=progress)  # noqa: E731
        return worker.submit(Task(work, seen.append, seen.append, seen.append))

    submit(process_id), submit(process_id)
    task = submit(stuck)
    qtbot.waitUntil(lambda: len(seen) == 3, timeout=120_000)
    assert seen[0] == seen[1] != os.getpid() and seen[2] == Step("Stuck")
    task.cancel()
    worker.drain()
    assert len(seen) == 3 and not multiprocessing.active_children()
    submit(crash)
    worker.drain()
    assert "stopped unexpectedly (code 9)" in str(seen[3])


def test_siglip_2_is_preselected_and_runs_outside_the_window(tiny_networks, imported):
    network._loaded.cache_clear()
    imported.go("train")
    costs = imported.train.form.feature_choice.costs
    assert costs["siglip2"].text().startswith("No download")
    assert costs["siglip2"].text().endswith("for these images")
    imported.click_button("Train")
    assert imported.session.overview.active.features == "siglip2"
    assert network._loaded.cache_info().currsize == 0
    imported.settle()
    assert "these images are done" in costs["siglip2"].text()


def test_offline_it_falls_back_and_says_why(imported):
    imported.go("train")
    choice = imported.train.form.feature_choice
    assert choice.costs["siglip2"].text().startswith("1.5 GB download")
    imported.click_button("Train")
    assert imported.session.overview.active.features == choice.features == "classic"
    assert choice.notice.isVisible() and "cannot be reached" in choice.notice.text()


def test_own_vectors_are_chosen_from_the_menu_and_remembered(imported, tmp_path):
    names = [path.name for path in (imported.project.folder.parent / "collection/images").iterdir()]
    np.savez(tmp_path / "mine.npz", paths=names, vectors=np.random.default_rng(0).random((64, 8)))
    imported.go("train")
    imported.will_choose(tmp_path / "mine.npz")
    menu = imported.train.form.feature_choice.menu
    next(entry for entry in menu.actions() if entry.text() == "Your own vectors…").trigger()
    imported.click_button("Train")
    assert imported.session.overview.active.features_title == "mine.npz"
    imported.reopen()
    assert imported.train.form.features == str(tmp_path / "mine.npz")

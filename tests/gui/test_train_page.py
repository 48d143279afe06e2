import threading

import numpy as np
import pytest

from dtgui.gui.pages.train import page
from dtgui.gui.widgets.line_chart import round_ticks, tick_labels
from dtgui.progress import Step
from dtgui.project.project import Project
from dtgui.project.runs.registry import active_run
from dtgui.workflow.training.train import train


@pytest.fixture
def training(trained, monkeypatch):
    """A real run that is held in its learning stage until it is cancelled."""
    held = threading.Event()

    def slow_train(project, recipe, progress, name):
        def hold(step):
            while step.objective is not None:
                progress(Step(step.stage, step.done, step.total))
                held.set()
                threading.Event().wait(0.01)
            progress(step)

        return train(project, recipe, hold)

    monkeypatch.setattr(page, "train", slow_train)
    trained.earlier = trained.session.overview.active
    trained.press("Ctrl+T", wait=False)
    trained.qtbot.waitUntil(held.is_set, timeout=30_000)
    return trained


def test_cancelling_keeps_the_earlier_metric(training):
    assert "under way" in training.train.train_button.toolTip()
    training.click(training.train.monitor.cancel)
    assert training.train.monitor.heading.text() == "Cancelled"
    assert training.session.overview.active == training.earlier
    assert training.train.train_button.isEnabled()


def test_a_second_press_of_train_does_not_cancel_it(imported):
    imported.go("train")
    imported.train.train_button.setFocus()
    imported.press("Return", "Return", "Space", wait=False)
    imported.settle()
    assert imported.train.monitor.heading.text() == "DT-Cos is ready"


def test_labels_are_saved_while_training_runs(training):
    training.press("Ctrl+1", "2", wait=False)
    training.qtbot.waitUntil(lambda: training.counts()["boxes"] == 17)
    assert training.session.jobs.running


def test_closing_the_window_while_training_keeps_the_earlier_metric(training):
    folder, earlier = training.project.folder, training.earlier
    assert training.window.close()
    with Project(folder) as project:
        assert active_run(project) == earlier


def test_switching_project_while_training_stops_the_run(training, imported_folder):
    folder, earlier = training.project.folder, training.earlier
    training.open(imported_folder)
    assert training.session.overview.runs == []
    with Project(folder) as project:
        assert active_run(project) == earlier


def test_an_exception_in_the_worker_opens_a_dialog_and_is_logged(trained, monkeypatch, qapp):
    monkeypatch.setattr(page, "train", lambda *_, **__: {}["surprise"])
    trained.expects_fault = True
    trained.press("Ctrl+T")
    trained.click_button("Copy details")
    assert "KeyError: 'surprise'" in qapp.clipboard().text()
    qapp.clipboard().clear()
    assert "KeyError: 'surprise'" in trained.log.read_text()
    trained.click_button("Close")
    assert trained.train.train_button.isEnabled()


@pytest.mark.filterwarnings("always::RuntimeWarning")
def test_a_numpy_warning_in_the_worker_reaches_the_window(trained, monkeypatch):
    monkeypatch.setattr(page, "train", lambda *given, name: (np.ones(1) / 0, train(*given))[1])
    trained.expects_fault = True
    trained.press("Ctrl+T")
    assert "divide by zero" in trained.notices


def test_without_the_weights_classic_features_are_offered(trained, monkeypatch, tmp_path):
    monkeypatch.setenv("DTGUI_DINOV2_DIR", str(tmp_path))
    trained.go("train")
    trained.click_button("DINOv2")
    trained.click_button("Train")
    assert trained.train.monitor.heading.text() == "Nothing was trained"
    trained.click_button("Train with Classic features")
    assert trained.train.monitor.heading.text() == "DT-Cos is ready"


def test_the_published_objective_is_under_advanced_and_its_collapse_is_reported(trained):
    trained.go("train")
    trained.click_button("Advanced")
    controls = trained.train.form.settings.controls
    assert all(control.toolTip() for control in controls.values())
    trained.pick(controls["objective"], "Published")
    trained.click_button("Train")
    assert trained.session.overview.active.title == "DT-Cos (published)"
    assert "collapse" in trained.train.monitor.detail.text()


def test_a_tuned_method_is_listed_and_another_can_be_made_active(trained):
    trained.go("train")
    trained.pick(trained.train.form.method_box, "Kernel ridge")
    trained.click_button("Tune")
    trained.click_button("Train")
    table = trained.train.runs.table
    assert (table.rows[0][0], table.rows[0][-1]) == ("kernel-ridge-classic-tuned", "Active")
    trained.click_item(table, 1)
    trained.click_button("Make active")
    assert trained.status.active.text().startswith("DT-Cos")
    trained.click_item(table, 0)
    trained.click_button("Delete…")
    trained.click_button("Cancel")
    assert len(table.rows) == 3
    trained.click_button("Delete…")
    trained.click_button("Delete")
    assert [row[0] for row in table.rows] == ["dt-cos-classic", "ed-classic"]


def test_a_disabled_train_button_says_why(imported):
    imported.press("Ctrl+A", "Ctrl+Shift+H")
    imported.go("train")
    assert not imported.train.train_button.isEnabled()
    assert "held out" in imported.train.readiness.text() and imported.train.train_button.toolTip()
    imported.click_button("Train on everything")
    assert imported.train.train_button.isEnabled()


def test_close_ticks_of_a_chart_have_labels_that_differ():
    assert tick_labels(round_ticks(5.4601, 5.4612, 3)) == ["5.4600", "5.4605", "5.4610", "5.4615"]
    assert tick_labels(round_ticks(0.21, 0.48, 3)) == ["0.2", "0.3", "0.4", "0.5"]

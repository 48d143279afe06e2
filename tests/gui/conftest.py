"""A real window for each test, which must leave no thread, timer, window or fault behind."""

import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import platformdirs
import pytest
from PySide6.QtCore import QEvent, QThread, QTimer
from PySide6.QtWidgets import QApplication

from tests.gui.driver import Driver


@pytest.fixture
def app(qtbot, user_folders, monkeypatch):
    """The window on its Welcome page."""
    documents = user_folders / "Documents"
    documents.mkdir()
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: documents)
    driver = Driver(qtbot, monkeypatch)
    yield driver
    window = driver.window
    threads = window.findChildren(QThread)
    window.close()
    window.shut_down()
    running = [thread.objectName() for thread in threads if thread.isRunning()]
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    ticking = [timer.parent() for timer in window.findChildren(QTimer) if timer.isActive()]
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not running, "threads were left running"
    assert not ticking, "timers were left running"
    assert not QApplication.topLevelWidgets(), "windows were left behind"
    assert driver.expects_fault or not driver.log.exists(), driver.log.read_text()


@pytest.fixture
def imported(app, imported_folder):
    """The window on a project of 64 labelled pairs."""
    app.open(imported_folder)
    return app


@pytest.fixture
def trained(app, trained_folder):
    app.open(trained_folder)
    return app

"""A real window for each test, which must leave no thread, timer, window or fault behind."""

import gc
import os
import sys
import threading
import traceback

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # without a screen, Qt finds no fonts there, and draws wide boxes
    os.environ.setdefault("QT_QPA_FONTDIR", rf"{os.environ['WINDIR']}\Fonts")

import platformdirs
import pytest
from PIL.ImageFile import ImageFile
from PySide6.QtCore import SIGNAL, QEvent, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication

from dtgui.project.content.scope import Order
from dtgui.project.database import Database
from tests.gui.driver import Driver


def watch_the_gui_thread(monkeypatch):
    """A list that gains each place where the window itself does a worker's job."""
    trespasses = []

    def watched(function):
        def call(*arguments, **options):
            if threading.current_thread() is threading.main_thread():
                names = [
                    one.f_code.co_qualname
                    for one, _ in traceback.walk_stack(sys._getframe())
                    if one.f_globals["__name__"].startswith("dtgui.gui")
                ]
                # On closing, with the workers stopped, a new project is asked if it stayed empty.
                trespasses.extend(name for name in names[:1] if name != "Projects.release")
            return function(*arguments, **options)

        return call

    for owner, name in ((Database, "reading"), (Database, "writing"), (ImageFile, "load")):
        monkeypatch.setattr(owner, name, watched(getattr(owner, name)))
    return trespasses


def lost_to_the_style_sheet():
    """Widgets whose end Qt's style cache will not hear of. A later change of theme would crash."""
    return [
        widget.metaObject().className()
        for widget in QApplication.allWidgets()
        if widget.testAttribute(Qt.WidgetAttribute.WA_StyleSheet)
        and not widget.receivers(SIGNAL("destroyed(QObject*)"))
    ]


@pytest.fixture(scope="session", autouse=True)
def frozen_libraries():
    """Closing a project collects garbage, which need not walk through all the modules each time."""
    import dtgui.gui.workspace  # noqa: F401

    gc.collect()
    gc.freeze()


@pytest.fixture
def app(qtbot, user_folders, monkeypatch):
    """The window on its Welcome page."""
    documents = user_folders / "Documents"
    documents.mkdir()
    monkeypatch.setattr(platformdirs, "user_documents_path", lambda: documents)
    trespasses = watch_the_gui_thread(monkeypatch)
    driver = Driver(qtbot, monkeypatch)
    yield driver
    window = driver.window
    threads, lost = window.findChildren(QThread), lost_to_the_style_sheet()
    window.close()
    window.shut_down()
    running = [thread.objectName() for thread in threads if thread.isRunning()]
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    ticking = [timer.parent() for timer in window.findChildren(QTimer) if timer.isActive()]
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not trespasses, "the GUI thread used the database or decoded an image"
    assert not lost, "the style cache would keep deleted widgets"
    assert not running, "threads were left running"
    assert not ticking, "timers were left running"
    assert not QApplication.topLevelWidgets(), "windows were left behind"
    assert driver.expects_fault or not driver.log.exists(), driver.log.read_text()


@pytest.fixture
def imported(app, imported_folder):
    """The window on a project of 64 labelled pairs."""
    return _held_out_first(app, imported_folder)


@pytest.fixture
def trained(app, trained_folder):
    return _held_out_first(app, trained_folder)


def _held_out_first(app, folder):
    app.open(folder)
    app.session.set_order(Order("side"))
    app.settle()
    return app

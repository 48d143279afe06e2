import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QTabBar, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import theme
from dtgui.gui.preferences import set_preference
from dtgui.gui.window import MainWindow
from dtgui.project.content import categories, edits
from dtgui.project.project import Project
from tests.gui.driver import PAGES

START_UP = """
import sys
from PySide6.QtWidgets import QApplication
from dtgui.gui.window import MainWindow
application = QApplication([])
window = MainWindow()
window.show()
application.processEvents()
print(*{"numpy", "scipy", "sklearn", "cv2", "onnxruntime"} & sys.modules.keys())
window.close()
"""

CLOSE_WHILE_TRAINING = """
import sys
from pathlib import Path
from dtgui.gui import application
from dtgui.gui import window

class Window(window.MainWindow):
    def __init__(self):
        super().__init__()
        self.projects.opened.connect(self.train)

    def train(self, session):
        session.jobs.progressed.connect(self.leave)
        self.workspace.train.compare_all.trigger()

    def leave(self, step):
        if step.stage == "Extracting features":
            print("closing")
            self.close()

application.MainWindow = Window
sys.exit(application.run_window(Path(sys.argv[1])))
"""


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-c", *arguments], capture_output=True, text=True, timeout=120
    )


def every_view(app):
    """Visit each page, and each tab of it."""
    for page in PAGES:
        app.go(page)
        tabs = getattr(getattr(app, page), "tabs", None)
        for position in range(tabs.bar.count() if tabs else 1):
            if tabs:
                app.click_tab(tabs.bar, position)
            yield page


def test_the_window_shows_before_any_numerical_library_loads():
    result = run(START_UP)
    assert (result.returncode, result.stdout.strip()) == (0, "")


def test_the_first_window_leaves_room_for_its_title_bar(app):
    first = MainWindow()
    spare = first.screen().availableSize() - first.size()
    first.shut_down()
    first.deleteLater()
    assert spare.width() > 0 and spare.height() >= 32


def test_closing_while_training_exits_cleanly(imported_folder):
    result = run(CLOSE_WHILE_TRAINING, imported_folder)
    assert (result.returncode, result.stdout.split()) == (0, ["closing"]), result.stderr


def test_the_last_project_is_resumed(app, imported_folder):
    set_preference("last", str(imported_folder))
    app.window.projects.resume(None)
    app.settle()
    assert app.counts()["All images"] == 64
    app.menu("File", "Close project")
    app.click_button("project")
    assert app.project.folder == imported_folder


@pytest.mark.parametrize("fault", ["damaged", "newer", "no dtgui project"])
def test_a_last_project_that_cannot_open_is_explained_and_left_alone(app, imported_folder, fault):
    database = imported_folder / "project.sqlite"
    if fault == "newer":
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        database.write_bytes(b"ruined" * 1000)
    before = database.read_bytes()
    set_preference(
        "last", str(imported_folder / "gone" if fault == "no dtgui project" else imported_folder)
    )
    app.window.projects.resume(None)
    app.settle()
    assert fault in app.notices and app.window.welcome.isVisible()
    assert database.read_bytes() == before


def test_opening_a_folder_that_is_no_project_leaves_the_open_one_alone(imported, tmp_path):
    imported.press("2")
    imported.will_choose(tmp_path)
    imported.menu("File", "Open project")
    assert "no dtgui project" in imported.notices and imported.history.undo.isEnabled()


def test_a_project_reopens_with_its_category_in_sight(imported):
    for number in range(40):
        imported.session.edit(categories.add_category, f"kind {number:02}")
    imported.settle()
    imported.click_sidebar("kind 39")
    imported.reopen()
    listed, row = imported.sidebar_entry("kind 39")
    assert listed.viewport().rect().contains(listed.visualRect(listed.model().index(row)).center())


def test_a_project_that_is_open_elsewhere_can_be_seen_but_not_edited(app, trained_folder):
    with Project(trained_folder):
        app.open(trained_folder)
        app.press("2")
        assert "open elsewhere" in app.notices and app.counts()["boxes"] == 16
        assert app.label.inspector.editor.isReadOnly() and not app.train.start.isEnabled()
        app.press("Return")
        assert len(app.compare.sides[1].grid.ids) == 12


def test_an_edit_that_fails_is_not_shown_as_saved_and_holds_the_window_open(imported, monkeypatch):
    def full_disk(*_):
        raise DtguiError("The disk is full.")

    monkeypatch.setattr(edits, "toggle_label", full_disk)
    imported.press("2", wait=False)
    assert not imported.window.close()
    imported.settle()
    assert imported.status.saved.text() == "The last change was not saved"
    assert "disk is full" in imported.notices and imported.counts()["boxes"] == 16


def test_an_exception_on_the_gui_thread_opens_a_dialog(imported, monkeypatch):
    monkeypatch.setattr(imported.label.browser.listed, "go_to_unlabelled", lambda: 1 / 0)
    imported.expects_fault = True
    imported.press("N")
    assert "ZeroDivisionError" in imported.dialog.details.toPlainText()


def test_every_view_fits_a_small_screen_names_its_controls_and_shows_text_as_text(trained):
    for page in every_view(trained):
        least = trained.window.minimumSizeHint()
        assert least.width() <= 960 and least.height() <= 540, page
        for widget in filter(QWidget.isVisible, trained.window.findChildren(QWidget)):
            if isinstance(widget, QLabel):
                assert widget.textFormat() == Qt.TextFormat.PlainText
            elif (
                isinstance(widget, QAbstractButton)
                and widget.focusPolicy() != Qt.FocusPolicy.NoFocus
            ):
                assert widget.text() or widget.accessibleName(), page
                assert widget.isEnabled() or widget.toolTip(), widget.text()
            elif widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
                assert widget.accessibleName(), (page, widget)


def test_tab_reaches_every_control_of_every_page(trained):
    for page in PAGES:
        trained.go(page)
        reached = set()
        for _ in range(45):
            trained.press("Tab", wait=False)
            reached.add(QApplication.focusWidget())
        kinds = (QAbstractButton, QTabBar)
        controls = [one for kind in kinds for one in trained.window.findChildren(kind)]
        usable = [one for one in controls if one.isVisible() and one.isEnabled()]
        missed = [
            one
            for one in usable
            if one.focusPolicy() & Qt.FocusPolicy.TabFocus and one not in reached
        ]
        assert [one for one in missed if not one.inherits("QRadioButton")] == [], page


def test_no_two_commands_share_a_key(trained):
    commands = trained.window.findChildren(QAction)
    keys = Counter(key.toString() for command in commands for key in command.shortcuts())
    assert [key for key, count in keys.items() if count > 1] == []
    trained.press("F1")
    assert "Ctrl+T" in [label.text() for label in trained.dialog.findChildren(QLabel)]


def test_the_whole_job_works_from_the_keyboard(imported, user_folders):
    imported.press("Down", "2", "Ctrl+2", "Space", "Ctrl+3", "Right", "Return")
    assert imported.compare.back.isEnabled()
    imported.press("Ctrl+4", "Right", "Right")
    assert imported.evaluate.mistakes.isVisible()
    imported.press("Ctrl+Shift+E", "Return")
    assert (user_folders / "Documents" / "project metric.npz").exists()


def test_dark_appearance_reaches_every_view(trained):
    dark = trained.entry("View", "Appearance").menu().actions()[2]
    dark.trigger()
    for page in every_view(trained):
        shot = (
            trained.window.grab()
            .toImage()
            .scaled(1, 1, mode=Qt.TransformationMode.SmoothTransformation)
        )
        assert theme.is_dark() and shot.pixelColor(0, 0).lightness() < 128, page

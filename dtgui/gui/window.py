"""The one window: Welcome, or the workspace of an open project."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QObject, QSize
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeySequence,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget

from dtgui.gui.desktop import DRAGGED_IMAGES
from dtgui.gui.dialogs.base import show_about, show_keys
from dtgui.gui.faults import Faults
from dtgui.gui.notices import Notices
from dtgui.gui.pages.welcome import WelcomePage
from dtgui.gui.preferences import preference, recent_projects, set_preference
from dtgui.gui.projects import Projects
from dtgui.gui.runtime.collector import Collector
from dtgui.gui.theme import APPEARANCES, apply_theme, icon
from dtgui.gui.widgets.controls import Entry, action, fill_menu
from dtgui.gui.widgets.layout import WINDOW_FRAME, column, frame
from dtgui.gui.widgets.text import literal

if TYPE_CHECKING:
    from dtgui.gui.session import Session
    from dtgui.gui.workspace import Workspace

_FIRST_SIZE = QSize(1440, 880)

_Key = QKeySequence.StandardKey
_TITLES = ("&File", "&Edit", "&Image", "&Category", "&Predict", "&Metric", "&View", "&Help")


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.setWindowIcon(icon("dtgui"))
        self.setAcceptDrops(True)
        self._collector = Collector(self, self._is_busy)
        self.notices = Notices()
        self.faults = Faults(self)
        self.faults.warned.connect(self.notices.warn)
        self.projects = Projects(self, self.notices, self.faults)
        self.projects.opened.connect(self._show_project)
        self.projects.closed.connect(self._show_welcome)
        self.welcome = WelcomePage(self.projects)
        self.workspace: Workspace | None = None
        self.menus = Menus(self, self.projects)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self._body = column((self._stack, 1), spacing=0)
        self.setCentralWidget(frame(self._body))
        self._running = True
        self._show_welcome()
        if not self.restoreGeometry(QByteArray.fromHex(preference("geometry").encode())):
            self._take_first_size()

    def shut_down(self) -> None:
        """Join every thread. The last project stays the one to resume."""
        if self._running:
            self._running = False
            self.projects.shut_down()
            self.faults.stop()
            self._collector.stop()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._running and not self.projects.release():
            event.ignore()
            return
        set_preference("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        self.hide()
        self.shut_down()
        event.accept()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        carried = event.mimeData()
        if carried.hasFormat(DRAGGED_IMAGES):  # on their way out, and no import
            event.ignore()
        elif any(url.isLocalFile() for url in carried.urls()) or (
            self.workspace and carried.hasImage()
        ):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        carried = event.mimeData()
        event.acceptProposedAction()
        if not (self.workspace and self.workspace.took_as_query(carried)):
            self.projects.take(
                [Path(url.toLocalFile()) for url in carried.urls() if url.isLocalFile()]
            )

    def _is_busy(self) -> bool:
        session = self.projects.session
        return self.projects.worker.busy or (session is not None and not session.idle)

    def _take_first_size(self) -> None:
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - WINDOW_FRAME))

    def _apply_theme(self) -> None:
        apply_theme(preference("appearance"))

    def _show_project(self, session: "Session") -> None:
        from dtgui.gui.workspace import Workspace  # it loads the numerical libraries

        self.workspace = Workspace(session, self.notices, self._stack)
        self.projects.sources_offered.connect(self.workspace.files.preview_import)
        self.projects.releasing.connect(self.workspace.remember_view)
        self.workspace.files.abandoned.connect(self.projects.close_project)
        self._stack.addWidget(self.workspace)
        self._stack.setCurrentWidget(self.workspace)
        self.menus.fill(self.workspace.menu_entries())
        read_only = "" if session.project.writable else " (read-only)"
        self.setWindowTitle(f"{session.project.name}{read_only} – dtgui")
        self.workspace.restore_view()

    def _show_welcome(self) -> None:
        self.menus.fill({})
        self._body.addWidget(self.notices)  # back from the workspace, before that goes
        if self.workspace is not None:
            self._stack.removeWidget(self.workspace)
            self.workspace.dismiss()
            self.workspace = None
        self.setWindowTitle("dtgui")


# The menu bar: the window's own entries, around those of the open project.


class Menus(QObject):
    def __init__(self, window: QMainWindow, projects: Projects) -> None:
        super().__init__(window)
        self._projects = projects
        self._menus = {title.replace("&", ""): window.menuBar().addMenu(title) for title in _TITLES}
        self._recent = QMenu("Open &recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        self._close = action(self, "&Close project", projects.close_project, _Key.Close)
        self._before: dict[str, list[Entry]] = {
            "File": [
                action(self, "&New project…", projects.choose_new_project, _Key.New),
                action(self, "&Open project…", projects.choose_project, _Key.Open),
                self._recent,
                action(self, "Open the &sample", projects.open_sample),
                None,
                action(self, "&Import a folder…", projects.choose_folder_to_import, "Ctrl+I"),
                action(self, "Import &files…", projects.choose_files_to_import, "Ctrl+Shift+I"),
            ]
        }
        self._after: dict[str, list[Entry]] = {
            "File": [None, self._close, action(self, "&Quit", window.close, _Key.Quit, "Ctrl+Q")],
            "View": [None, self._appearance_menu(window)],
            "Help": [
                action(self, "&Keyboard shortcuts", partial(show_keys, window), _Key.HelpContents),
                action(self, "&About dtgui", partial(show_about, window)),
            ],
        }

    def fill(self, of_project: Mapping[str, Sequence[Entry]]) -> None:
        self._close.setVisible(bool(of_project))
        for name, menu in self._menus.items():
            parts = (self._before, of_project, self._after)
            fill_menu(menu, [entry for part in parts for entry in part.get(name, ())])
            menu.menuAction().setVisible(not menu.isEmpty())

    def _list_recent(self) -> None:
        self._recent.clear()
        for folder in recent_projects():
            reopen = partial(self._projects.open_project, folder)
            self._recent.addAction(action(self._recent, literal(str(folder)), reopen))
        if self._recent.isEmpty():
            self._recent.addAction("No recent projects").setEnabled(False)

    def _appearance_menu(self, window: QMainWindow) -> QMenu:
        menu, group = QMenu("&Appearance", window), QActionGroup(self)
        for name in APPEARANCES:
            entry: QAction = action(group, f"&{name.title()}", partial(_set_appearance, name))
            entry.setCheckable(True)
            entry.setChecked(name == preference("appearance"))
            menu.addAction(entry)
        return menu


def _set_appearance(name: str) -> None:
    set_preference("appearance", name)
    apply_theme(name)

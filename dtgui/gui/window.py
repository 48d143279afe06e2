"""The one window: Welcome, or the workspace of an open project."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from dtgui.gui.desktop import DRAGGED_IMAGES
from dtgui.gui.faults import Faults
from dtgui.gui.menus import Menus
from dtgui.gui.notices import Notices
from dtgui.gui.pages.welcome import WelcomePage
from dtgui.gui.preferences import preference, set_preference
from dtgui.gui.projects import Projects
from dtgui.gui.runtime.collector import Collector
from dtgui.gui.theme import apply_theme, icon
from dtgui.gui.widgets.layout import WINDOW_FRAME, column, frame

if TYPE_CHECKING:
    from dtgui.gui.session import Session
    from dtgui.gui.workspace import Workspace

_FIRST_SIZE = QSize(1440, 880)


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

        self.workspace = Workspace(session, self.notices)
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

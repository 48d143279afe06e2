"""The project's name, the pages, search and Export."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame

from dtgui.gui.pages.compare.outside import outside_image
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import action, button_for, field, tab_bar
from dtgui.gui.widgets.layout import STRETCH, row
from dtgui.gui.widgets.text import Line, tooltip


class TopBar(QFrame):
    def __init__(self, session: Session, pages: Iterable[str], export: QAction) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "top")
        name = Line(session.project.name, "title")
        name.setFixedWidth(208)
        name.setToolTip(tooltip(str(session.project.folder)))
        self.tabs = tab_bar("Pages", pages, "pages")
        self.search = field("Search by words", "Search by words, or drop an image…")
        self.search.setAcceptDrops(False)  # the window takes the drop
        self.search.installEventFilter(self)
        self.search.setClearButtonEnabled(True)
        self.search.setMaximumWidth(320)
        self.search.returnPressed.connect(self._search)
        self.focus_search = action(
            self, "&Search by words", self._focus, QKeySequence.StandardKey.Find
        )
        self.export = button_for(export, "primary")
        parts = (name, self.tabs, STRETCH, (self.search, 8), self.export)
        self.setLayout(row(*parts, margins=(16, 7, 12, 8)))
        session.words_requested.connect(self.search.setText)

    def is_under_pointer(self) -> bool:
        return self.rect().contains(self.mapFromGlobal(QCursor.pos()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The search field leaves a pasted image to the window, which queries with it."""
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Paste)
            and (carried := QApplication.clipboard().mimeData()) is not None
            and (carried.hasUrls() or not carried.hasText())
            and outside_image(carried) is not None
        )

    def _focus(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _search(self) -> None:
        if words := self.search.text().strip():
            self._session.words_requested.emit(words)

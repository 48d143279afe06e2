"""The project's name, the pages, search and Export."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame

from dtgui.gui.pages.compare.outside import outside_image
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import action, button_for, field, tab_bar
from dtgui.gui.widgets.layout import STRETCH, between, row
from dtgui.gui.widgets.text import Line, tooltip
from dtgui.workflow.search.search_query import MOST_CHARACTERS


class TopBar(QFrame):
    words_entered = Signal(str)
    words_cleared = Signal()

    def __init__(self, session: Session, pages: Iterable[str], export: QAction) -> None:
        super().__init__()
        self.setProperty("role", "top")
        name = Line(session.project.name, "title")
        between(name, 40, 208)
        name.setToolTip(tooltip(str(session.project.folder)))
        self.tabs = tab_bar("Pages", pages, "pages")
        self.search = field("Search by words", "Describe a picture, or drop one…")
        self.search.setAcceptDrops(False)  # the window takes the drop
        self.search.installEventFilter(self)
        self.search.setClearButtonEnabled(True)
        between(self.search, 150, 320)
        self.search.setMaxLength(MOST_CHARACTERS)
        self.search.setToolTip("Any sentence. A minus excludes a word: beach -people")
        self.search.returnPressed.connect(self._search)
        self.search.textEdited.connect(self._edited)
        self.focus_search = action(
            self, "&Search by words", self._focus, QKeySequence.StandardKey.Find
        )
        self.export = button_for(export, "primary")
        parts = ((name, 8), self.tabs, STRETCH, (self.search, 8), self.export)
        self.setLayout(row(*parts, margins=(16, 7, 12, 8)))

    def show_words(self, words: str) -> None:
        """The box holds the words whose results are in sight, and no others."""
        if words != self.search.text().strip():
            self.search.setText(words)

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
        self.words_entered.emit(self.search.text().strip())

    def _edited(self, text: str) -> None:
        if not text:
            self.words_cleared.emit()

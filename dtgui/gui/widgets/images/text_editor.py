"""An image's text, saved as it is typed."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QPlainTextEdit

from dtgui.gui.session import Session
from dtgui.project.content.edits import set_text
from dtgui.project.content.listing.images import ImageRow

_PAUSE_MS = 900


class TextEditor(QPlainTextEdit):
    def __init__(self, session: Session) -> None:
        super().__init__(placeholderText="No text. Describe the image to learn from it.")
        self._session = session
        self._image: int | None = None
        self._stored = ""  # the text as the project last gave it
        self.setAccessibleName("Text of the image")
        self.setTabChangesFocus(True)
        self.setAcceptDrops(False)
        self.setMinimumHeight(48)
        self.setMaximumHeight(92)
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self.save)
        self.textChanged.connect(self._typed)
        session.edits_due.connect(self.save)

    def show_row(self, row: ImageRow | None) -> None:
        image, text = (row.id, row.text) if row else (None, "")
        if image != self._image:
            self.save()
        elif text == self._stored:
            return
        elif self.document().isModified() or (self.hasFocus() and self._session.saving):
            return  # what comes back is older than what is being typed
        replace = image != self._image or text != self.toPlainText().strip()
        self._image, self._stored = image, text
        self.setReadOnly(row is None or not self._session.project.writable)
        if replace:
            self.setPlainText(text)
            self.document().setModified(False)
            self._timer.stop()
            self._session.hold_unsaved(self, False)

    def save(self) -> None:
        self._timer.stop()
        if self.document().isModified() and self._image is not None:
            self.document().setModified(False)
            self._session.edit(set_text, self._image, self.toPlainText())
        self._session.hold_unsaved(self, False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and (view := self._session.selection.view):
            view.setFocus()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.save()
        super().focusOutEvent(event)

    def _typed(self) -> None:
        self._timer.start()
        self._session.hold_unsaved(self, True)

"""Adding one image, with typed text or the text of a file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.on_screen import to_qimage
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button
from dtgui.gui.widgets.images.tile import Picture
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import Line
from dtgui.imaging.decode import load_image
from dtgui.sources.decoding import read_text
from dtgui.workflow.importing.batch import add_pair

_MOST_CHARACTERS = 100_000


class AddPairDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Add a pair", "Add")
        self._session = session
        self._image: Path | None = None
        self.picture, self.name = Picture(session, "The image"), Line("No image chosen", "muted")
        self.picture.setFixedSize(240, 200)
        self.text = QPlainTextEdit(
            placeholderText="What does the image show?", tabChangesFocus=True
        )
        self.text.setAccessibleName("Text of the image")
        self.choose_image = button("Choose an image…", self._choose_image)
        self.choose_text = button("Read a text file…", self._choose_text)
        left = column(self.picture, row(self.choose_image, STRETCH))
        right = column((self.text, 1), row(self.choose_text, STRETCH))
        self.lay_out(row(left, (right, 1), spacing=14), beside_buttons=(self.name, 1))
        self.setMinimumWidth(620)
        allow(self.confirm, "Choose an image first.")

    def proceed(self) -> None:
        session, text = self._session, self.text.toPlainText()
        self.setEnabled(False)  # it stays open until the pair is safe, so no typing is lost
        session.edit(add_pair, self._image, text, done=self._added, failed=self._not_added)

    def reject(self) -> None:
        if self.isEnabled():
            self._session.reads.cancel((self, "image"))
            self._session.reads.cancel((self, "text"))
            super().reject()

    def _added(self, image: int) -> None:
        self._session.image_added.emit(image)
        self.setEnabled(True)
        self.reject()

    def _not_added(self, error: DtguiError) -> None:
        self.setEnabled(True)
        self.complain(error)

    def _choose_image(self) -> None:
        if not (path := desktop.choose_file(self, "Choose an image", desktop.IMAGES)):
            return

        def shown(image: QImage) -> None:
            self._image = path
            self.picture.show_image(image)
            self.name.show_text(path.name)
            self.complain("")
            allow(self.confirm, "")
            self.text.setFocus()

        task = Task(lambda _: to_qimage(load_image(path, 480)), shown, self._unreadable(path))
        self._session.reads.submit(task, (self, "image"))

    def _choose_text(self) -> None:
        if path := desktop.choose_file(self, "Choose a text file", desktop.TEXTS):
            task = Task(lambda _: _caption_in(path), self.text.setPlainText, self._unreadable(path))
            self._session.reads.submit(task, (self, "text"))

    def _unreadable(self, path: Path) -> Callable[[DtguiError], None]:
        return lambda error: self.complain(f"Cannot use {path.name}: {str(error).rstrip('.')}.")


def _caption_in(path: Path) -> str:
    text = read_text(path).strip()
    if len(text) > _MOST_CHARACTERS:
        raise DtguiError(f"it has over {_MOST_CHARACTERS:,} characters")
    return text

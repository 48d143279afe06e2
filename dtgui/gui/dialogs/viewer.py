"""The selected image, enlarged. Arrows and category keys keep working."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from dtgui.gui.session import Session
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Picture, category_names
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import Line, label

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class Viewer(QDialog):
    def __init__(
        self, session: Session, grid: ImageGrid | None, toggles: list[QAction], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._grid = session, grid
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.addActions(toggles)
        self.picture = Picture(session, "Enlarged image")
        self.categories, self.text = Line(role="title"), Line(role="muted")
        hint = label("Arrows move · keys label · Space closes", "small")
        self.setLayout(
            column((self.picture, 1), row((self.categories, 1), hint), self.text, margins=14)
        )
        self.resize(parent.window().size() * 0.86)
        if grid is not None:  # keys must act on the one image in sight
            grid.go_to(grid.currentIndex().row())
        session.selection.changed.connect(self._follow)
        session.rows.arrived.connect(self._follow)
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.accept()
        elif self._grid is not None and (step := _STEPS.get(Qt.Key(event.key()))):
            self._grid.go_to(self._grid.currentIndex().row() + step)
        else:
            super().keyPressEvent(event)

    def _follow(self) -> None:
        current = self._session.selection.current
        self.picture.show_image(current)
        if current is not None and (shown := self._session.rows.get(current)):
            self.setWindowTitle(shown.name)
            self.categories.show_text(category_names(shown, self._session.overview) or "Unlabelled")
            self.text.show_text(shown.text)

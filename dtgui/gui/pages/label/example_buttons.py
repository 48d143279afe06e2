"""“More like this” and “Not this”, on the result under the pointer."""

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QFrame

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import row

_INSET = 8


class ExampleButtons(QFrame):
    def __init__(self, session: Session, grid: ImageGrid) -> None:
        super().__init__(grid.viewport())
        self._session, self._grid, self._image = session, grid, 0
        self.setProperty("role", "card")
        self.like = icon_button("plus", "More like this (+)", partial(self._judge, True))
        self.unlike = icon_button("minus", "Not this (−)", partial(self._judge, False))
        self.setLayout(row(self.like, self.unlike, spacing=0, margins=1))
        grid.entered.connect(self._show_on)
        grid.hovered.connect(self._follow)
        grid.verticalScrollBar().valueChanged.connect(self.hide)
        self.hide()

    def _show_on(self, index: QModelIndex) -> None:
        self._image, tile = self._grid.ids[index.row()], self._grid.visualRect(index)
        self.adjustSize()
        self.move(tile.right() - self.width() - _INSET + 1, tile.top() + _INSET)
        self.show()

    def _follow(self, image: int | None) -> None:
        if image is None:
            self.hide()

    def _judge(self, liked: bool) -> None:
        self._session.examples_given.emit((self._image,), liked)

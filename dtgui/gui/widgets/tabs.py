"""A row of tabs over the views that they choose between."""

from collections.abc import Mapping

from PySide6.QtWidgets import QStackedWidget, QWidget

from dtgui.gui.widgets.controls import tab_bar
from dtgui.gui.widgets.layout import STRETCH, column, row


class Tabs(QWidget):
    def __init__(self, name: str, views: Mapping[str, QWidget], *beside: QWidget) -> None:
        super().__init__()
        self.bar, self._stack = tab_bar(name, views), QStackedWidget()
        for view in views.values():
            self._stack.addWidget(view)
        self.bar.currentChanged.connect(self._stack.setCurrentIndex)
        self.setLayout(column(row(self.bar, STRETCH, *beside), (self._stack, 1)))

    def show_view(self, view: QWidget) -> None:
        self.bar.setCurrentIndex(self._stack.indexOf(view))

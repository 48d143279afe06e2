"""What a view shows in place of its content: what is missing, or what it waits for."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, column, frame, row
from dtgui.gui.widgets.meter import Meter
from dtgui.gui.widgets.text import label, literal
from dtgui.progress import Step

Remedy = tuple[str, Callable[[], object]]


class Placeholder(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title, self.detail = label(role="title", wrap=True), label(role="muted", wrap=True)
        self._remedy: Remedy | None = None
        self.button = button("Continue", lambda: self._remedy and self._remedy[1](), "primary")
        self._other: Remedy | None = None
        self._other_button = button("", lambda: self._other and self._other[1]())
        self._meter = Meter()
        for text in (self.title, self.detail):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        remedy = row(STRETCH, self.button, self._other_button, STRETCH)
        middle = frame(column(STRETCH, self.title, self.detail, 6, remedy, self._meter, STRETCH))
        middle.setMaximumWidth(480)
        self.setLayout(row(STRETCH, (middle, 20), STRETCH, margins=16))
        self.explain("")

    def explain(self, title: str, detail: str = "", remedy: Remedy | None = None) -> None:
        self.title.setText(title)
        self.detail.setText(detail)
        self._remedy = remedy
        if remedy:
            self.button.setText(literal(remedy[0]))
        self.button.setVisible(remedy is not None)
        self.offer_also(None)
        self._meter.hide()

    def offer_also(self, remedy: Remedy | None) -> None:
        """A second way forward, after `explain`."""
        self._other = remedy
        if remedy:
            self._other_button.setText(literal(remedy[0]))
        self._other_button.setVisible(remedy is not None)

    def show_step(self, step: Step) -> None:
        if self._meter.isHidden():
            self.explain("")
            self._meter.show()
        self._meter.show_step(step)

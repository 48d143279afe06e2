"""Labels and tooltips in which users' text stays text."""

import html
import textwrap

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("role", role)
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(1)  # or one long word would widen the window
    return made


def section(title: str) -> QLabel:
    return label(title.upper(), "section")


def set_role(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tooltip(text: str) -> str:
    lines = [part for line in text[:700].splitlines() for part in textwrap.wrap(line, 70)]
    return f"<p style='white-space:pre'>{html.escape(chr(10).join(lines))}</p>" if lines else ""


def literal(text: str) -> str:
    """For menus and buttons, where an ampersand would mark a key."""
    return text.replace("&", "&&")


def one_line(text: str) -> str:
    return " ".join(text[:400].split())


class Line(QLabel):
    """One line that ends in an ellipsis where it does not fit."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    def show_text(self, text: str) -> None:
        self.setText(one_line(text))
        self.setToolTip(tooltip(text) if len(text) > 24 else "")

    def minimumSizeHint(self) -> QSize:
        return QSize(1, super().minimumSizeHint().height())

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(3, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)

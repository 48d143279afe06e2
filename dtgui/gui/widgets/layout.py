"""Rows, columns and cards, written as their contents."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
GAP = 12
WINDOW_FRAME = QSize(16, 48)  # the title bar's true size is unknown until a window shows

# A number is a space. A pair gives its part a share of the spare room.
Part = QWidget | QLayout | int | None | tuple[QWidget | QLayout, int]
Margins = int | tuple[int, int, int, int]


def row(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def frame(layout: QLayout, role: str = "") -> QFrame:
    made = QFrame()
    made.setProperty("role", role)
    made.setLayout(layout)
    return made


def card(*parts: Part, spacing: int = 8, margins: Margins = 14) -> QFrame:
    return frame(column(*parts, spacing=spacing, margins=margins), "card")


def scrolled(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame(layout, "scrolled"))
    return area


def between(widget: QWidget, least: int, most: int) -> None:
    """A side column that narrows in a small window. It needs a share of its row."""
    widget.setMinimumWidth(least)
    widget.setMaximumWidth(most)


def beside(main: QWidget, side: QWidget) -> QBoxLayout:
    return row((main, 5), (side, 2), spacing=GAP)


def empty_out(layout: QLayout) -> None:
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


def _filled(box: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: Margins) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QWidget):
            box.addWidget(item, share)
        else:
            box.addLayout(item, share)
    return box

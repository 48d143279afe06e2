"""Small rounded buttons for words and categories, set in lines like text."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.text import literal, tooltip

PREDICTED = "?"  # as a mark
_HEIGHT = 24
_SPACING = 5
_WIDEST = 200


class Chip(QAbstractButton):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.value: object = None
        self.title, self.ink, self.mark = "", "", ""
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        text = QFontMetrics(small_font()).horizontalAdvance(self.title)
        return QSize(min(text + (34 if self.ink or self.mark else 22), _WIDEST), _HEIGHT)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, lit = QRectF(self.rect()), self.mark not in ("", PREDICTED) or not self.ink
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painter.setFont(small_font())
            ground = "tint" if lit else "hover" if self.underMouse() else "card"
            painting.fill(painter, area, colour(ground), _HEIGHT / 2)
            edge = "link" if self.hasFocus() or self.mark else "border" if self.ink else "tint"
            width, dashed = 1 + self.hasFocus(), self.mark == PREDICTED
            painting.outline(painter, area, colour(edge), width, _HEIGHT / 2 - 1, dashed)
            if self.mark:
                place = QRectF(6, 0, 14, _HEIGHT)
                painting.write(painter, place, self.mark, colour("link"), painting.CENTRE)
            elif self.ink:
                painting.dot(painter, QPointF(13, _HEIGHT / 2), 4, QColor(self.ink))
            text = area.adjusted(23 if self.ink or self.mark else 11, 0, -9, 0)
            painting.write(painter, text, self.title, colour("link" if lit else "text"))


class Chips(QWidget):
    """Its chips are reused, so that the one with the focus keeps it."""

    chosen = Signal(object)  # a chip's value

    def __init__(self, single_line: bool = False) -> None:
        super().__init__()
        self._single_line = single_line
        self._pool: list[Chip] = []
        self.chips: list[Chip] = []
        self.setFixedHeight(_HEIGHT)

    def show_words(self, words: list[str]) -> None:
        self.show_chips([(word, word, "", "", f"Search for “{word}”") for word in words])

    def show_chips(self, described: Sequence[tuple[object, str, str, str, str]]) -> None:
        """Each as its value, title, colour, mark and hint."""
        while len(self._pool) < len(described):
            self._add_chip()
        self.chips = self._pool[: len(described)]
        for chip, (value, title, ink, mark, hint) in zip(self.chips, described, strict=True):
            chip.value, chip.title, chip.ink, chip.mark = value, title, ink, mark
            chip.setText(literal(title))
            chip.setAccessibleDescription(hint)
            cut_short = chip.sizeHint().width() == _WIDEST
            chip.setToolTip(tooltip(f"{title}\n{hint}" if cut_short else hint))
            chip.update()
        for chip in self._pool[len(described) :]:
            chip.hide()
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _add_chip(self) -> None:
        chip = Chip(self)
        chip.clicked.connect(lambda: self.chosen.emit(chip.value))
        # Made late, it would otherwise come last in the window's order of Tab stops.
        before = self._pool[-1] if self._pool else self.previousInFocusChain()
        while before is not None and not before.focusPolicy() & Qt.FocusPolicy.TabFocus:
            before = before.previousInFocusChain()
        if before is not None and before is not chip:
            QWidget.setTabOrder(before, chip)
        self._pool.append(chip)

    def _arrange(self) -> None:
        x = y = 0
        for chip in self.chips:
            size = chip.sizeHint()
            if x and x + size.width() > self.width():
                x, y = 0, y + _HEIGHT + _SPACING
            chip.setGeometry(x, y, min(size.width(), self.width()), size.height())
            chip.setVisible(not (self._single_line and y))
            x += size.width() + _SPACING
        self.setFixedHeight(_HEIGHT if self._single_line else y + _HEIGHT)

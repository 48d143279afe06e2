"""Names beside values: an image's labels in the other groups, and its table's other columns."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QScrollArea

from dtgui.gui.widgets.layout import empty_out, frame
from dtgui.gui.widgets.text import Line

_ROWS_IN_SIGHT = 6
_NAME_WIDTH = 96


class Facts(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.facts: list[tuple[str, str]] = []
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(2)
        self._grid.setHorizontalSpacing(10)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setColumnStretch(1, 1)
        self.setAccessibleName("Other labels and columns")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(frame(self._grid, "scrolled"))
        self.hide()

    def show_facts(self, facts: list[tuple[str, str]]) -> None:
        if facts == self.facts:
            return
        self.facts = facts
        empty_out(self._grid)
        for number, fact in enumerate(facts):
            lines = Line(role="muted"), Line()
            lines[0].setMaximumWidth(_NAME_WIDTH)
            for place, (line, text) in enumerate(zip(lines, fact, strict=True)):
                line.show_text(text)
                self._grid.addWidget(line, number, place)
        row_height = self.fontMetrics().height() + 2
        self.setMinimumHeight(min(len(facts), 2) * row_height)
        self.setMaximumHeight(min(len(facts), _ROWS_IN_SIGHT) * row_height)
        self.setVisible(bool(facts))

"""Figures by category and method. The best of a row is bold and starred."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from dtgui.gui.widgets.text import tooltip
from dtgui.gui.widgets.text_table import style_table
from dtgui.workflow.evaluation.scores import Evaluation, Score
from dtgui.workflow.evaluation.tables import Row, category_rows

_LEADING = ("Category", "Images", "Known")
_HINTS = ("", "Labelled held-out images", "Known examples: members + outsiders")
_MOST_ROWS = 300
_LEAST_FOR_NAMES = 130


class ScoreTable(QTableWidget):
    category_chosen = Signal(int, object)  # with the run of the column, if it has one

    def __init__(self, name: str) -> None:
        super().__init__()
        style_table(self, name)
        self._scores: Sequence[Score] = ()
        self.rows: list[Row] = []
        self._names_width = self._figures_width = 0
        self.clicked.connect(self._choose)

    def show_rows(
        self, evaluation: Evaluation, scores: Sequence[Score], summary: list[Row]
    ) -> None:
        categories = sorted(category_rows(evaluation, scores), key=lambda one: not one.known)
        if len(categories) > _MOST_ROWS:  # keywords as categories: most have too few images
            scored = [one for one in categories if one.known][:_MOST_ROWS]
            rest = Row(
                f"{len(categories) - len(scored):,} more",
                [""] * len(scores),
                hint="Export the error table to see all.",
            )
            categories = [*scored, rest]
        self._scores, self.rows = scores, [*map(_two_lines, summary), *categories]
        wide = len(scores) > 3
        self.setColumnCount(len(_LEADING) + len(scores))
        self.setRowCount(len(self.rows))
        self.setHorizontalHeaderLabels([*_LEADING, *evaluation.titles(scores)])
        self.setColumnHidden(1, wide)
        for position, one in enumerate(self.rows):
            for place, text in enumerate((one.title, one.images, one.known, *one.cells)):
                best = place - len(_LEADING) in one.best
                item = QTableWidgetItem(text + ("*" if wide else " *") * best)
                font = self.font()
                font.setBold(best or (place == 0 and one.category is None))
                font.setPointSizeF(font.pointSizeF() * (0.88 if wide else 1))
                item.setFont(font)
                hint = _HINTS[place] if 0 < place < len(_HINTS) else one.hint or one.title
                item.setToolTip(tooltip(hint))
                self.setItem(position, place, item)
            lines = 1 + any("\n" in cell for cell in one.cells)
            self.setRowHeight(position, lines * self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        self.resizeColumnsToContents()
        self._names_width = self.columnWidth(0)
        self._figures_width = header.length() - self._names_width
        header.setStretchLastSection(True)
        self._fit_names()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_names()
        super().resizeEvent(event)

    def _fit_names(self) -> None:
        """Long names give way to the figures."""
        room = max(self.viewport().width() - self._figures_width, _LEAST_FOR_NAMES)
        self.setColumnWidth(0, min(self._names_width, room))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and (chosen := self.rows[index.row()]).category and chosen.known:
            place = index.column() - len(_LEADING)
            by_method = place >= 0 and len(self._scores) > 2
            self.category_chosen.emit(
                chosen.category, self._scores[place].run if by_method else None
            )


def _two_lines(summary: Row) -> Row:
    """An interval goes under its figure, which keeps the columns narrow."""
    cells = [cell.replace(" [", "\n[").replace(", ", ",") for cell in summary.cells]
    return Row(summary.title, cells, summary.best, None, summary.images, "", summary.hint)

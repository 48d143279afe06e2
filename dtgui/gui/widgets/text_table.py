"""A read-only table of text, of any length."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt
from PySide6.QtWidgets import QTableView

from dtgui.gui.widgets.images.grid import Index
from dtgui.gui.widgets.painting import LEFT
from dtgui.gui.widgets.saving import offer_saving
from dtgui.gui.widgets.text import one_line, tooltip
from dtgui.sources.sheets import Sheet

_Role = Qt.ItemDataRole
_ROOT = QModelIndex()


def style_table(table: QTableView, name: str) -> None:
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 10)
    table.horizontalHeader().setDefaultAlignment(LEFT)
    table.horizontalHeader().setSectionsClickable(False)
    offer_saving(table)


class TextTable(QTableView):
    def __init__(self, name: str, header: Sequence[str] = (), widths: Sequence[int] = ()) -> None:
        super().__init__()
        self._model = _Model(header, self)
        self.setModel(self._model)
        style_table(self, name)
        self.horizontalHeader().setStretchLastSection(True)
        for position, width in enumerate(widths):
            self.setColumnWidth(position, width)

    @property
    def rows(self) -> Sequence[Sequence[str]]:
        return self._model.rows

    def sheet(self) -> Sheet:
        return Sheet(self._model.header, self._model.rows)

    def show_rows(self, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
        self._model.beginResetModel()
        self._model.rows, self._model.header = rows, header or self._model.header
        self._model.endResetModel()


class _Model(QAbstractTableModel):
    def __init__(self, header: Sequence[str], parent: QObject) -> None:
        super().__init__(parent)
        self.header = header
        self.rows: Sequence[Sequence[str]] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.header)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        cells = self.rows[index.row()]
        if role in (_Role.DisplayRole, _Role.ToolTipRole) and index.column() < len(cells):
            return (one_line if role == _Role.DisplayRole else tooltip)(cells[index.column()])
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        wanted = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.header[section] if wanted else None

"""The model and the delegate behind an image grid."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QStandardItemModel
from PySide6.QtWidgets import QAbstractItemDelegate, QListView, QStyle, QStyleOptionViewItem

from dtgui.gui.session import Session
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.images.tile import Caption, Tile, category_names, paint_tile
from dtgui.gui.widgets.text import one_line, tooltip
from dtgui.project.content.listing.images import ImageRow

Index = QModelIndex | QPersistentModelIndex
_SPOKEN = (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole)


class GridView(QListView):
    """What the model and the delegate read from their grid."""

    def __init__(self, session: Session, lines: int, paired: bool) -> None:
        super().__init__()
        self.session, self.lines, self.paired = session, lines, paired
        self.ids: Sequence[int] = []
        self.caption: Callable[[int, ImageRow], Caption] = lambda position, row: Caption()
        self.badges: dict[int, str] = {}


class GridModel(QStandardItemModel):
    """It holds no items: counting rows in C++ lets Qt lay out a million at once.

    A QStringListModel would take quadratic time to add rows at its end.
    """

    def __init__(self, grid: GridView) -> None:
        super().__init__(grid)
        self._grid = grid

    def resize(self, count: int) -> None:
        self.clear()
        self.setColumnCount(1)
        self.setRowCount(count)

    def at(self, position: int) -> QModelIndex:
        return self.index(position, 0)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        grid = self._grid
        if role not in _SPOKEN or not 0 <= index.row() < len(grid.ids):
            return None
        row = grid.session.rows.get(grid.ids[index.row()])
        if row is None:
            return None
        caption = grid.caption(index.row(), row)
        names = category_names(row, grid.session.overview) or "Unlabelled"
        judged = {True: "right", False: "wrong", None: ""}[caption.right]
        facts = filter(None, (row.name, names, judged, "held out" if row.held_out else "training"))
        text = "\n".join(dict.fromkeys([" · ".join(facts), one_line(row.text), *caption.lines]))
        return tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class GridDelegate(QAbstractItemDelegate):
    def __init__(self, grid: GridView) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        grid, position = self._grid, index.row()
        session, image, state = grid.session, grid.ids[position], option.state
        row, cell = session.rows.get(image), QRectF(option.rect)
        pixels = cell.width() * grid.devicePixelRatioF()
        tile = Tile(
            row=row,
            image=session.thumbnails.get(row, pixels) if row else None,
            caption=grid.caption(position, row) if row else Caption(),
            selected=bool(state & QStyle.StateFlag.State_Selected)
            and session.selection.view is grid,
            focused=bool(state & QStyle.StateFlag.State_HasFocus),
            hovered=bool(state & QStyle.StateFlag.State_MouseOver),
            badge=grid.badges.get(image, ""),
        )
        painter.save()
        if grid.paired:
            cell = self._half_of_pair(painter, cell, is_second=bool(position % 2))
        paint_tile(painter, cell, tile, grid.lines, session.overview)
        painter.restore()

    def _half_of_pair(self, painter: QPainter, cell: QRectF, is_second: bool) -> QRectF:
        """Paint this half of a pair's shared ground, and return the room for its tile."""
        pair = QRectF(
            cell.left() - is_second * cell.width(), cell.top(), 2 * cell.width(), cell.height()
        )
        painter.setRenderHints(painting.SMOOTH)
        painter.setClipRect(cell)
        ground = pair.adjusted(4, 4, -4, -4)
        painting.fill(painter, ground, colour("window"), 12)
        return ground.adjusted(2, 2, -2, -2).intersected(cell)

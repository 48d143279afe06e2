"""A list view whose tiles stand in sections, under headings."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    Qt,
)
from PySide6.QtGui import QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QAbstractItemView, QListView

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting

Index = QModelIndex | QPersistentModelIndex
_Move = QAbstractItemView.CursorAction
_HEADING = 34


class Section(NamedTuple):
    start: int  # the position of its first tile
    title: str
    note: str = ""


class TiledView(QListView):
    """Qt's layout knows no headings. This one is arithmetic, so a million tiles cost nothing.

    Tiles have the size of `gridSize`, and subclasses paint them. The heading of the section at the
    top stays in sight.
    """

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self._starts, self._tops = [0, 0], [0, 0]  # of each section, and of the end
        self._columns = 1
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def paint_tile(self, painter: QPainter, position: int, cell: QRectF) -> None:
        raise NotImplementedError

    def doItemsLayout(self) -> None:
        QAbstractItemView.doItemsLayout(self)  # and not the list's, which visits every row

    def updateGeometries(self) -> None:
        count = self.model().rowCount() if self.model() else 0
        size, room = self.gridSize(), self.viewport().size()
        self._columns = max(1, room.width() // max(size.width(), 1))
        self._starts = [0, *(one.start for one in self.sections[1:] if one.start < count), count]
        rows = (-((start - end) // self._columns) for start, end in pairwise(self._starts))
        self._tops = [0, *accumulate(self._heading + one * size.height() for one in rows)]
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self._tops[-1] - room.height()))
        bar.setPageStep(room.height() - self._heading)
        bar.setSingleStep(size.height() // 4)

    def verticalOffset(self) -> int:
        return self.verticalScrollBar().value()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()

    def visualRect(self, index: Index) -> QRect:
        return self._cell(index.row()) if index.isValid() else QRect()

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())  # Qt's own visits every selected row

    def indexAt(self, point: QPoint) -> QModelIndex:
        position = self._nearest(point)
        hit = self._cell(position).contains(point) and point.y() >= self._heading
        return self.model().index(position, 0) if hit else QModelIndex()

    def scrollTo(self, index: Index, hint: object = None) -> None:
        if index.isValid():
            cell, bar = self._cell(index.row()), self.verticalScrollBar()
            below = max(0, cell.bottom() + 1 - self.viewport().height())
            bar.setValue(bar.value() + min(below, cell.top() - self._heading))

    def moveCursor(self, move: _Move, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        here, last = self.currentIndex().row(), self._starts[-1] - 1
        cell, page = self._cell(max(here, 0)), self.viewport().height()
        x, section = cell.center().x(), self._section_of(max(here, 0))
        top_row = here - self._starts[section] < self._columns
        above = QPoint(x, cell.top() - 1 - self._heading * top_row)
        targets = {
            _Move.MoveUp: self._nearest(above),
            _Move.MoveDown: self._nearest(QPoint(x, cell.bottom() + 1)),
            _Move.MovePageUp: self._nearest(QPoint(x, cell.center().y() - page)),
            _Move.MovePageDown: self._nearest(QPoint(x, cell.center().y() + page)),
            _Move.MoveLeft: here - 1,
            _Move.MovePrevious: here - 1,
            _Move.MoveHome: 0,
            _Move.MoveEnd: last,
        }
        target = targets.get(move, here + 1) if here >= 0 else 0
        return self.model().index(max(0, min(target, last)), 0)

    def setSelection(self, span: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        """From one corner's tile to the other's, as they are read."""
        ends = sorted(map(self._nearest, (span.topLeft(), span.bottomRight())))
        first, last = (self.model().index(end, 0) for end in ends)
        self.selectionModel().select(QItemSelection(first, last), command)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._starts[-1]:
            return
        room = self.viewport().rect()
        first, last = self._nearest(room.topLeft()), self._nearest(room.bottomRight())
        with QPainter(self.viewport()) as painter:
            for position in range(first, last + 1):
                if (cell := self._cell(position)).intersects(event.rect()):
                    painter.save()
                    self.paint_tile(painter, position, QRectF(cell))
                    painter.restore()
            if self.sections:
                for section in range(self._section_of(first), self._section_of(last) + 1):
                    self._paint_heading(painter, section)

    @property
    def _heading(self) -> int:
        return _HEADING * bool(self.sections)

    def _section_of(self, position: int) -> int:
        return bisect_right(self._starts, position, 1, len(self._starts) - 1) - 1

    def _cell(self, position: int) -> QRect:
        section, size = self._section_of(position), self.gridSize()
        line, column = divmod(position - self._starts[section], self._columns)
        top = self._tops[section] + self._heading + line * size.height() - self.verticalOffset()
        return QRect(QPoint(column * size.width(), top), size)

    def _nearest(self, point: QPoint) -> int:
        y, size = point.y() + self.verticalOffset(), self.gridSize()
        section = bisect_right(self._tops, y, 1, len(self._tops) - 1) - 1
        start, last = self._starts[section], self._starts[section + 1] - 1
        line = (y - self._tops[section] - self._heading) // max(size.height(), 1)
        line = max(0, min(line, (last - start) // self._columns))
        column = max(0, min(point.x() // max(size.width(), 1), self._columns - 1))
        return min(start + line * self._columns + column, last)

    def _paint_heading(self, painter: QPainter, section: int) -> None:
        top, end = (self._tops[one] - self.verticalOffset() for one in (section, section + 1))
        band = QRectF(0, min(max(top, 0), end - _HEADING), self.viewport().width(), _HEADING)
        painter.fillRect(band, colour("card"))
        font, line = self.font(), band.adjusted(5, 5, -5, 0)
        font.setBold(True)
        painter.setFont(font)
        taken = painting.write(painter, line, self.sections[section].title, colour("text"))
        painter.setFont(small_font())
        rest = line.adjusted(taken + 9, 1, 0, 0)
        painting.write(painter, rest, self.sections[section].note, colour("muted"))

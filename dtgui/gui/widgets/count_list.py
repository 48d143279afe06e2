"""A list of names with counts, as in the sidebar. It may be a tree."""

from dataclasses import dataclass
from itertools import pairwise

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPoint,
    QPointF,
    QRect,
    QRectF,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QListView,
    QStyle,
    QStyleOptionViewItem,
    QToolTip,
)

from dtgui.gui.desktop import DRAGGED_IMAGES
from dtgui.gui.theme import colour, icon, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.images.tiling import Index
from dtgui.gui.widgets.text import tooltip


@dataclass(frozen=True, slots=True)
class Counted:
    value: object
    title: str
    count: int
    colour: str = ""
    key: str = ""
    depth: int = 0  # in a tree, in which an entry's children follow it


class CountList(QListView):
    chosen = Signal(object)  # an entry's value
    dropped_on = Signal(object)
    menu_requested = Signal(object, QPoint)
    folded = Signal()  # or unfolded

    def __init__(self, name: str) -> None:
        super().__init__()
        self.entries: list[Counted] = []  # those in sight
        self.parents: set[object] = set()
        self.unfolded: set[object] = set()
        self._tree: list[Counted] = []
        self.marked: object = None
        self.drop_row, self.has_keys = -1, False
        self._titles = QStringListModel(self)
        self.setAccessibleName(name)
        self.setModel(self._titles)
        self.setItemDelegate(_Delegate(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(self._choose)

    def show_entries(self, entries: list[Counted], marked: object) -> None:
        newly_marked = marked != self.marked
        self._tree, self.marked = entries, marked
        self.parents = {one.value for one, after in pairwise(entries) if after.depth > one.depth}
        self.has_keys = any(one.colour for one in entries)
        self.entries = entries = self._in_sight(newly_marked)
        if (titles := [entry.title for entry in entries]) != self._titles.stringList():
            self._titles.setStringList(titles)
        if newly_marked and marked in (values := [entry.value for entry in entries]):
            self.setCurrentIndex(self._titles.index(values.index(marked)))  # which scrolls there
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(self.currentIndex())
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and self.currentIndex().isValid():
            self.unfold(self.currentIndex().row(), event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position = self.indexAt(event.position().toPoint()).row()
        entry = self.entries[position] if position >= 0 else None
        if entry and entry.value in self.parents and event.position().x() < _indent(entry) + 8:
            self.unfold(position, entry.value not in self.unfolded)
        else:
            super().mouseReleaseEvent(event)

    def unfold(self, position: int, unfolded: bool) -> None:
        value, place = self.entries[position].value, self.verticalScrollBar().value()
        self.unfolded = self.unfolded | {value} if unfolded else self.unfolded - {value}
        self.show_entries(self._tree, self.marked)
        self.setCurrentIndex(self._titles.index(position))
        self.verticalScrollBar().setValue(place)
        self.folded.emit()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):  # a long name is cut short
            title = self.indexAt(event.pos()).data() or ""
            QToolTip.showText(event.globalPos(), tooltip(title) if len(title) > 12 else "", self)
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self.indexAt(event.pos()) if by_mouse else self.currentIndex()
        if self._is_category(index.row()):
            self.menu_requested.emit(self.entries[index.row()].value, event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(DRAGGED_IMAGES))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        position = self.indexAt(event.position().toPoint()).row()
        self._aim(position if self._is_category(position) else -1)
        event.setAccepted(self.drop_row >= 0)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim(-1)

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(-1)
        if self._is_category(position := self.indexAt(event.position().toPoint()).row()):
            event.acceptProposedAction()
            self.dropped_on.emit(self.entries[position].value)

    def _in_sight(self, revealing: bool) -> list[Counted]:
        """When `revealing`, the marked entry and those above it unfold."""
        above: list[object] = []
        for entry in self._tree if revealing and self.parents else ():
            above[entry.depth :] = [entry.value]
            if entry.value == self.marked:
                self.unfolded.update(above)
        shown, deepest = [], 0
        for entry in self._tree:
            if entry.depth <= deepest:
                shown.append(entry)
                deepest = entry.depth + (entry.value in self.unfolded)
        return shown

    def _is_category(self, position: int) -> bool:
        return position >= 0 and bool(self.entries[position].colour)

    def _aim(self, position: int) -> None:
        self.drop_row = position
        self.viewport().update()

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.entries[index.row()].value)


def _indent(entry: Counted) -> int:
    return 14 + 12 * entry.depth


class _Delegate(QAbstractItemDelegate):
    def __init__(self, view: CountList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, self._view.fontMetrics().height() + 10)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, area, state = self._view.entries[index.row()], QRectF(option.rect), option.state
        marked, aimed = entry.value == self._view.marked, index.row() == self._view.drop_row
        painter.save()
        painter.setRenderHints(painting.SMOOTH)
        if marked or aimed or state & QStyle.StateFlag.State_MouseOver:
            painting.fill(painter, area, colour("tint" if marked or aimed else "hover"), 6)
        if aimed or state & QStyle.StateFlag.State_HasFocus:
            painting.outline(painter, area, colour("link"), 1, 6)
        text = area.adjusted(10, 0, -8, 0)
        if self._view.parents:
            text.setLeft(area.left() + _indent(entry) + 6)
        if entry.value in self._view.parents:
            arrow = icon("down" if entry.value in self._view.unfolded else "forward")
            arrow.paint(
                painter, QRect(round(text.left()) - 15, round(area.center().y()) - 6, 12, 12)
            )
        painter.setFont(small_font())
        if entry.colour:
            painting.dot(
                painter, QPointF(text.left() + 5, area.center().y()), 5, QColor(entry.colour)
            )
            cap = QRectF(text.right() - 18, area.center().y() - 9, 19, 18)
            text.adjust(18, 0, -26, 0)
            if entry.key:
                painting.fill(painter, cap, colour("window"), 4)
                painting.outline(painter, cap, colour("line"), 1, 4)
                painting.write(painter, cap, entry.key, colour("muted"), painting.CENTRE)
        elif self._view.has_keys:  # so that the counts line up
            text.adjust(0, 0, -26, 0)
        taken = painting.write(painter, text, f"{entry.count:,}", colour("muted"), painting.RIGHT)
        painter.setFont(self._view.font())
        name = text.adjusted(0, 0, -taken - 6, 0)
        painting.write(painter, name, entry.title, colour("link" if marked else "text"))
        painter.restore()

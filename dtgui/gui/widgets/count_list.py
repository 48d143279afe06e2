"""A list of names with counts, as in the sidebar."""

from dataclasses import dataclass

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QPoint,
    QPointF,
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
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.images.grid import Index
from dtgui.gui.widgets.text import tooltip


@dataclass(frozen=True, slots=True)
class Counted:
    value: object
    title: str
    count: int
    colour: str = ""
    key: str = ""


class CountList(QListView):
    chosen = Signal(object)  # an entry's value
    dropped_on = Signal(object)
    menu_requested = Signal(object, QPoint)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.entries: list[Counted] = []
        self.marked: object = None
        self.drop_row = -1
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
        self.entries, self.marked = entries, marked
        if (titles := [entry.title for entry in entries]) != self._titles.stringList():
            self._titles.setStringList(titles)
        if newly_marked and marked in (values := [entry.value for entry in entries]):
            self.setCurrentIndex(self._titles.index(values.index(marked)))  # which scrolls there
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):  # a long name is cut short
            title = self.indexAt(event.pos()).data() or ""
            QToolTip.showText(event.globalPos(), tooltip(title) if len(title) > 12 else "", self)
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self.indexAt(event.pos()) if by_mouse else self.currentIndex()
        if index.isValid():
            self.menu_requested.emit(self.entries[index.row()].value, event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasFormat(DRAGGED_IMAGES))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self._aim(self.indexAt(event.position().toPoint()).row())
        event.setAccepted(self.drop_row >= 0)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim(-1)

    def dropEvent(self, event: QDropEvent) -> None:
        self._aim(-1)
        if (position := self.indexAt(event.position().toPoint()).row()) >= 0:
            event.acceptProposedAction()
            self.dropped_on.emit(self.entries[position].value)

    def _aim(self, position: int) -> None:
        self.drop_row = position
        self.viewport().update()

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self.entries[index.row()].value)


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
        taken = painting.write(painter, text, f"{entry.count:,}", colour("muted"), painting.RIGHT)
        painter.setFont(self._view.font())
        name = text.adjusted(0, 0, -taken - 6, 0)
        painting.write(painter, name, entry.title, colour("link" if marked else "text"))
        painter.restore()

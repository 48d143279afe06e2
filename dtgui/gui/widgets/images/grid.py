"""A grid of the project's images. Wherever one shows, its images can be labelled."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QItemSelection, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QDrag,
    QFocusEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QRegion,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QListView

from dtgui.gui.desktop import DRAGGED_IMAGES, carrying
from dtgui.gui.session import Session
from dtgui.gui.widgets.images.grid_model import GridDelegate, GridModel, GridView
from dtgui.gui.widgets.images.tile import LINE
from dtgui.workflow.search.by_image import Query


class ImageGrid(GridView):
    opened = Signal(int)  # an image, by Enter or a double click
    hovered = Signal(object)  # an image or None, by the pointer or the arrow keys

    def __init__(self, session: Session, name: str, lines: int = 1, paired: bool = False) -> None:
        super().__init__(session, lines, paired)
        self.suggested_for: int | None = None
        self.opens_compare = self.opens_on_double_click = True
        self.whole = True  # unless `ids` is the start of a list, whose rest is on its way
        self._title = name
        self._touched = False  # by the user, since the list came
        self._tile_width = 132
        self._shape: tuple[int, int, int] | None = None
        self._model = GridModel(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(GridDelegate(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.setMouseTracking(True)
        self.doubleClicked.connect(self._double_clicked)
        self.entered.connect(self._hover)
        self.viewportEntered.connect(self._unhover)
        for signal in (session.rows.arrived, session.thumbnails.arrived, session.changed):
            signal.connect(self.repaint_soon)
        session.selection.changed.connect(self.repaint_soon)

    @property
    def current(self) -> int | None:
        position = self.currentIndex().row()
        return self.ids[position] if 0 <= position < len(self.ids) else None

    def selected_ids(self) -> list[int]:
        # By ranges: an index for each of 100,000 selected images would take a second.
        ranges = self.selectionModel().selection().toList()
        spans = sorted((one.top(), one.bottom() + 1) for one in ranges)
        return [image for top, end in spans for image in self.ids[top:end]]

    def show_images(self, ids: Sequence[int], title: str = "", whole: bool = True) -> None:
        """The same list again, or with more at its end, keeps its selection and its place.

        `title` names the list to actions that take it whole. The grid's name is the default.
        """
        self._title, self.whole = title or self.accessibleName(), whole
        if 0 < (count := len(self.ids)) < len(ids) and ids[:count] == self.ids:
            self.ids = ids
            self._model.setRowCount(len(ids))
        elif ids != self.ids:
            self.ids, self._touched = [], False
            self._model.resize(0)
            self.ids = ids
            self._model.resize(len(ids))
            self.scrollToTop()
            if self.session.selection.view is self:
                self._publish()
        self._offer()
        self.repaint_soon()

    def go_to(self, position: int) -> None:
        if self.ids:
            index = self._model.at(max(0, min(position, len(self.ids) - 1)))
            self.selectionModel().setCurrentIndex(
                index, self.selectionModel().SelectionFlag.ClearAndSelect
            )
            self.scrollTo(index)

    def select_first(self, count: int) -> None:
        self._touched = True
        first = QItemSelection(self._model.at(0), self._model.at(count - 1))
        self.selectionModel().select(first, self.selectionModel().SelectionFlag.ClearAndSelect)
        self.setFocus()

    def show_place(self, position: int) -> None:
        """Scroll there without selecting, as the image at that position may be another now."""
        index = self._model.at(min(position, len(self.ids) - 1))
        self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.NoUpdate)

    def set_tile_width(self, width: int) -> None:
        self._tile_width = width
        self._fit()

    def set_lines(self, lines: int) -> None:
        """The room for text under each picture."""
        self.lines = lines
        self._fit()

    def in_sight(self, position: int) -> bool:
        return self.viewport().rect().intersects(self.visualRect(self._model.at(position)))

    def set_shape(self, columns: int, rows: int, least_height: int = 48) -> None:
        """Size the tiles so that this many fill the view. In a low one, they scroll."""
        self._shape = (columns, rows, least_height)
        self._fit()

    def repaint_soon(self) -> None:
        self.viewport().update()

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self.isVisible():
            self._publish()

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())  # Qt's own visits every selected row

    def keyboardSearch(self, search: str) -> None:
        """Letters are for labelling."""

    def selectAll(self) -> None:
        self._touched = True
        super().selectAll()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._touched = True
        super().mousePressEvent(event)
        self._publish()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self.currentIndex())
            return
        before = self.currentIndex().row()
        onward = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}.get(Qt.Key(event.key()))
        if onward and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            self.go_to(before + onward)  # round the ends of rows too
        else:
            super().keyPressEvent(event)
        if self.currentIndex().row() != before:
            self._touched = True
            self._publish()
            self.hovered.emit(self.current)

    def startDrag(self, actions: Qt.DropAction) -> None:
        carried = carrying(self.session.selection.files)
        carried.setData(DRAGGED_IMAGES, b"selection")
        drag = QDrag(self)
        drag.setMimeData(carried)
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())).scaledToWidth(72))
        drag.exec(Qt.DropAction.CopyAction)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.selectionModel().hasSelection():
            self._publish()
            self.session.selection.menu_requested.emit(event.globalPos())

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        by_tab = event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
        )
        if by_tab and not self.selectionModel().hasSelection():
            self.go_to(self.currentIndex().row())
        if self.session.selection.view is not self:
            self._publish()

    def showEvent(self, event: QShowEvent) -> None:
        self._offer()
        if self.selectionModel().hasSelection() and not event.spontaneous():
            self._publish()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.session.selection.release(self)

    def leaveEvent(self, event: QEvent) -> None:
        self._unhover()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        room, group = self.viewport().size(), 2 if self.paired else 1
        across = max(room.width() - 1, 1)
        columns = max(1, round(across / self._tile_width / group)) * group
        width = across // (self._shape[0] if self._shape else columns)
        height = round(width * 0.86) + LINE * self.lines
        if self._shape:
            _, rows, least = self._shape
            height = max(least, min(room.height() // rows, width + LINE * self.lines))
        if QSize(width, height) != self.gridSize():
            self.setGridSize(QSize(width, height))
        self.verticalScrollBar().setSingleStep(height // 4)

    def _publish(self) -> None:
        ids = self.selected_ids()
        current = self.current if self.selectionModel().isSelected(self.currentIndex()) else None
        self.session.selection.choose(self, ids, current, self.suggested_for, self._touched)

    def _offer(self) -> None:
        if self.isVisible():
            self.session.selection.offer(self, self.ids if self.whole else (), self._title)

    def _double_clicked(self, index: QModelIndex) -> None:
        if self.opens_on_double_click:
            self._open(index)

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            image = self.ids[index.row()]
            self.opened.emit(image)
            if self.opens_compare:
                self.session.query_requested.emit(Query(tuple(self.selected_ids()) or (image,)))

    def _hover(self, index: QModelIndex) -> None:
        self.hovered.emit(self.ids[index.row()])

    def _unhover(self) -> None:
        self.hovered.emit(None)

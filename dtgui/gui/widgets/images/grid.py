"""A grid of the project's images. Wherever one shows, its images can be labelled."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QContextMenuEvent,
    QDrag,
    QFocusEvent,
    QHideEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QShowEvent,
    QStandardItemModel,
)
from PySide6.QtWidgets import QListView

from dtgui.gui.desktop import DRAGGED_IMAGES, carrying
from dtgui.gui.session import Session
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.images.tile import (
    LINE,
    Caption,
    Tile,
    category_names,
    paint_tile,
    stack_button,
)
from dtgui.gui.widgets.images.tiling import Index, Section, TiledView
from dtgui.gui.widgets.text import one_line, tooltip
from dtgui.project.content.images import ImageRow
from dtgui.workflow.search.query import Query

_CROPPED = 1.25  # a photo that fills its tile is about so much wider than it
_SPOKEN = (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole)


class ImageGrid(TiledView):
    opened = Signal(int)  # an image, by Enter
    hovered = Signal(object)  # an image or None, by the pointer or the arrow keys

    def __init__(self, session: Session, name: str, lines: int = 1, paired: bool = False) -> None:
        super().__init__()
        self.session, self.lines, self.paired = session, lines, paired
        self.ids: Sequence[int] = []  # of the tiles
        self.stacks: dict[int, list[int]] = {}  # the shots that a tile stands for, itself first
        self.spread: dict[int, list[int]] = {}  # for each shot of an open stack, all of them
        self.listed: Sequence[int] = ()  # all the images, where stacks hide some
        self.caption: Callable[[int, ImageRow], Caption] = lambda position, row: Caption()
        self.badges: dict[int, str] = {}
        self.crops = not paired  # whether a photo fills its tile, or shows whole
        self._pointed = -1
        self.suggested_for: int | None = None
        self.opens_compare = self.opens_on_double_click = True
        self.incidental = True  # unless it lists what the user asked for, which exports start with
        self.whole = True  # unless `ids` is the start of a list, whose rest is on its way
        self._title = name
        self._touched = False  # by the user, since the list came
        self._tile_width = 132
        self._shape: tuple[int, int, int] | None = None
        self._model = GridModel(self)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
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
        tiles = [image for top, end in spans for image in self.ids[top:end]]
        if not self.stacks:
            return tiles
        return [shot for tile in tiles for shot in self.stacks.get(tile, (tile,))]

    def show_images(
        self,
        ids: Sequence[int],
        title: str = "",
        whole: bool = True,
        sections: Sequence[Section] = (),
    ) -> None:
        """The same list again, or with more at its end, keeps its selection and its place.

        `title` names the list to actions that take it whole. The grid's name is the default.
        """
        self._title, self.whole, self.sections = title or self.accessibleName(), whole, sections
        if 0 < (count := len(self.ids)) < len(ids) and ids[:count] == self.ids:
            self.ids = ids
            self._model.setRowCount(len(ids))
        elif ids != self.ids:
            self.ids, self._touched, self._pointed = [], False, -1
            self._model.resize(0)
            self.ids = ids
            self._model.resize(len(ids))
            self.scrollToTop()
            if self.session.selection.view is self:
                self._publish()
        if self.stacks and self.session.selection.view is self:  # a tile may stand for more now
            self._publish()
        self.updateGeometries()
        self._offer()
        self.repaint_soon()

    def toggle_stack(self, position: int) -> None:
        """Give each shot of the burst at this position a tile, or put them all on one again."""
        if not 0 <= position < len(self.ids):
            return
        image, place = self.ids[position], self.verticalOffset()
        if shots := self.stacks.pop(image, None):
            self.spread |= dict.fromkeys(shots, shots)
            start, before, after = position, [image], shots
        elif shots := self.spread.get(image):
            self.stacks[shots[0]] = shots
            self.spread = {one: its for one, its in self.spread.items() if its is not shots}
            start, before, after = position - shots.index(image), shots, shots[:1]
        else:
            return
        ids = [*self.ids[:start], *after, *self.ids[start + len(before) :]]
        moved = len(after) - len(before)
        sections = [
            one._replace(start=one.start + moved * (one.start > start)) for one in self.sections
        ]
        self.ids = []  # so that the selection begins anew
        self.show_images(ids, self._title, self.whole, sections)
        self.verticalScrollBar().setValue(place)
        self.go_to(start)

    def step_to_shot(self, by: int) -> None:
        """Select one image, this one or the next. A stack opens for that."""
        self.go_to(self.currentIndex().row() + by)
        if shots := self.stacks.get(self.current or 0):
            self.toggle_stack(position := self.currentIndex().row())
            self.go_to(position + (len(shots) - 1) * (by < 0))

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
        self._shape, self.crops = (columns, rows, least_height), False
        self._fit()

    def repaint_soon(self) -> None:
        self.viewport().update()

    def paint_tile(self, painter: QPainter, position: int, cell: QRectF) -> None:
        session, image, index = self.session, self.ids[position], self._model.at(position)
        row, shots = session.rows.get(image), self.stacks.get(image) or self.spread.get(image, [])
        pixels = cell.width() * self.devicePixelRatioF() * (_CROPPED if self.crops else 1)
        tile = Tile(
            row=row,
            image=session.thumbnails.get(row, pixels) if row else None,
            caption=self.caption(position, row) if row else Caption(),
            selected=self.selectionModel().isSelected(index) and session.selection.view is self,
            focused=self.hasFocus() and index == self.currentIndex(),
            hovered=position == self._pointed,
            badge=self.badges.get(image, ""),
            cropped=self.crops,
            shots=len(shots),
            shot=shots.index(image) + 1 if image in self.spread else 0,
        )
        if self.paired:
            cell = self._half_of_pair(painter, cell, is_second=bool(position % 2))
        paint_tile(painter, cell, tile, self.lines, session.overview)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self.isVisible():
            self._publish()

    def keyboardSearch(self, search: str) -> None:
        """Letters are for labelling."""

    def selectAll(self) -> None:
        self._touched = True
        super().selectAll()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._touched = True
        if (position := self._stack_under(event)) is not None:
            self.toggle_stack(position)
        else:
            super().mousePressEvent(event)
            self._publish()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._stack_under(event) is None:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open(self.currentIndex())
            return
        before = self.currentIndex().row()
        onward = {Qt.Key.Key_Right: 1, Qt.Key.Key_Left: -1}.get(Qt.Key(event.key()))
        if onward and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            self.go_to(before + onward)  # which at an end of the list still selects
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
        height = round(width * 0.8) + LINE * self.lines
        if self._shape:
            _, rows, least = self._shape
            height = max(least, min(room.height() // rows, width + LINE * self.lines))
        if QSize(width, height) != self.gridSize():
            self.setGridSize(QSize(width, height))
        self.updateGeometries()

    def _publish(self) -> None:
        ids = self.selected_ids()
        current = self.current if self.selectionModel().isSelected(self.currentIndex()) else None
        self.session.selection.choose(self, ids, current, self.suggested_for, self._touched)

    def _offer(self) -> None:
        if self.isVisible():
            ids = self.listed or self.ids
            self.session.selection.offer(
                self, ids if self.whole else (), self._title, self.incidental
            )

    def _double_clicked(self, index: QModelIndex) -> None:
        if self.opens_on_double_click:
            self.session.selection.enlarge_requested.emit()

    def _open(self, index: QModelIndex) -> None:
        if index.isValid():
            image = self.ids[index.row()]
            self.opened.emit(image)
            if self.opens_compare:
                self.session.query_requested.emit(
                    Query(like=tuple(self.selected_ids()) or (image,))
                )

    def _hover(self, index: QModelIndex) -> None:
        self._pointed = index.row()
        self.repaint_soon()
        self.hovered.emit(self.ids[index.row()])

    def _unhover(self) -> None:
        self._pointed = -1
        self.repaint_soon()
        self.hovered.emit(None)

    def _stack_under(self, event: QMouseEvent) -> int | None:
        """The position of the tile whose stack's button the pointer is on."""
        index = self.indexAt(event.position().toPoint())
        image = self.ids[index.row()] if index.isValid() else 0
        on_button = stack_button(QRectF(self.visualRect(index))).contains(event.position())
        return index.row() if on_button and (image in self.stacks or image in self.spread) else None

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


class GridModel(QStandardItemModel):
    """It holds no items: it only counts the rows, in C++.

    A QStringListModel would take quadratic time to add rows at its end.
    """

    def __init__(self, grid: ImageGrid) -> None:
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

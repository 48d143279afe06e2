"""The map under the pointer and the keys: moving, zooming and the lasso."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QHideEvent, QKeyEvent, QMouseEvent, QWheelEvent

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.map.scene import inside
from dtgui.gui.widgets.map.surface import MapSurface
from dtgui.workflow.search.by_image import Query

_Key = Qt.Key
_MOVES = {
    _Key.Key_Left: (60, 0),
    _Key.Key_Right: (-60, 0),
    _Key.Key_Up: (0, 60),
    _Key.Key_Down: (0, -60),
}
_ZOOMS = {_Key.Key_Plus: 1.4, _Key.Key_Equal: 1.4, _Key.Key_Minus: 1 / 1.4}
_CLICK_PIXELS = 4


class MapCanvas(MapSurface):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._left_moves = False
        self._pressed_at = self._last = QPointF()
        self._dragged = False
        self.setAccessibleName("Map of the images")
        self.setAccessibleDescription(
            "Arrows move, plus and minus zoom, Select all takes what is in sight."
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.set_moving(False)

    def set_moving(self, moving: int) -> None:
        self._left_moves = bool(moving)
        self.setCursor(Qt.CursorShape.OpenHandCursor if moving else Qt.CursorShape.CrossCursor)

    def selectAll(self) -> None:
        self._select_within(None, adding=False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last = event.position()
        self._dragged, self.pointed = False, None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if not event.buttons():
            image = self.image_at(at)
            self.pointed = None if image is None else (image, at)
        elif self._dragged or (at - self._pressed_at).manhattanLength() > _CLICK_PIXELS:
            self._dragged = True
            if event.buttons() == Qt.MouseButton.LeftButton and not self._left_moves:
                self.outline = [*(self.outline or [self._pressed_at]), at]
            else:
                self.look_from(self.viewpoint.moved(*(at - self._last).toTuple()))
            self._last = at
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        adding = event.modifiers() != Qt.KeyboardModifier.NoModifier
        if self.outline:
            self._select_within(self.outline, adding)
        elif not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            image = self.image_at(event.position())
            self._select([] if image is None else [image], adding)
        elif not self._dragged and event.button() == Qt.MouseButton.RightButton and self.selected:
            self.session.selection.menu_requested.emit(event.globalPosition().toPoint())
        self.outline = []
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (image := self.image_at(event.position())) is not None:
            self.session.query_requested.emit(Query((image,)))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """The mouse's menu waits for the release, as its button also moves the map."""
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.selected:
            self.session.selection.menu_requested.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = event.position()
        self.look_from(
            self.viewpoint.zoomed(1.25 ** (event.angleDelta().y() / 120), at.x(), at.y())
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key())
        if key in _MOVES:
            self.look_from(self.viewpoint.moved(*_MOVES[key]))
        elif key in _ZOOMS:
            self.zoom(_ZOOMS[key])
        elif key == _Key.Key_Home:
            self.show_all()
        elif key == _Key.Key_Escape:
            self._select([], adding=False)
        else:
            super().keyPressEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed = None
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.session.selection.release(self)
            self.mark_selected([])

    def _select_within(self, outline: list[QPointF] | None, adding: bool) -> None:
        if (scene := self.scene) is not None:
            viewpoint = self.viewpoint
            if not adding:
                self._select([], adding=False)  # so that a quick key cannot meet the old selection
            task = Task(
                lambda _: inside(scene, viewpoint, outline), lambda ids: self._select(ids, adding)
            )
            self.session.reads.submit(task)

    def _select(self, ids: list[int], adding: bool) -> None:
        if self.isVisible():
            self.mark_selected(list(dict.fromkeys([*self.selected, *ids])) if adding else ids)
            self.session.selection.choose(self, self.selected)

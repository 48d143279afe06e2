"""The selected image, enlarged, with zoom and pan. Arrows and category keys keep working."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QDialog, QSizePolicy, QWidget

from dtgui.gui.runtime.on_screen import to_qimage
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.controls import button, icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import category_names
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import Line
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.conditions import PLACE, TAKEN
from dtgui.project.content.images import ImageRow
from dtgui.wording import date_in_words
from dtgui.workflow.search.query import Query, Region

_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_ZOOM_STEP, _CLOSE_UP, _MOST_ZOOM = 1.5, 3.0, 16.0
_ZOOMS = {
    Qt.Key.Key_Plus: _ZOOM_STEP,
    Qt.Key.Key_Equal: _ZOOM_STEP,
    Qt.Key.Key_Minus: 1 / _ZOOM_STEP,
}
_FULL_SIDE = 8192
_LEAST_BOX = 8  # pixels. Less is a click
_HINT = "Scroll to zoom · drag to move · arrows go on · keys label · Enter finds similar"


class Viewer(QDialog):
    def __init__(
        self, session: Session, grid: ImageGrid | None, toggles: list[QAction], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._grid = session, grid
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.addActions(toggles)
        self.picture = ZoomedPicture(session)
        self.name, self.categories = Line(role="title"), Line(role="strong")
        self.facts, self.text = Line(role="muted"), Line(role="muted")
        self.zoom = Line(role="small")
        self.picture.zoomed.connect(self._show_zoom)
        buttons = [
            icon_button("minus", "Zoom out (−)", lambda: self.picture.zoom_by(1 / _ZOOM_STEP)),
            icon_button("plus", "Zoom in (+)", lambda: self.picture.zoom_by(_ZOOM_STEP)),
        ]
        if grid is not None:
            buttons.append(icon_button("back", "Previous image (←)", lambda: self._step(-1)))
            buttons.append(icon_button("forward", "Next image (→)", lambda: self._step(1)))
        self.part = button("Search by a part", self.picture.start_box)
        self.part.setToolTip("Draw a box, to find what is in it (or drag with Shift)")
        self.part.setAutoDefault(False)
        self.picture.boxed.connect(self._search_by)
        top = row(self.name, 4, (self.facts, 1), self.zoom, self.part, *buttons)
        bottom = row(self.categories, (self.text, 1), Line(_HINT, "small"))
        self.setLayout(column(top, (self.picture, 1), bottom, margins=(14, 10, 14, 12)))
        self.resize(parent.window().size() * 0.92)
        self.picture.setFocus()
        self.finished.connect(lambda: session.queries.cancel(ZoomedPicture))
        self._step(0)
        session.selection.changed.connect(self._follow)
        session.rows.arrived.connect(self._follow)
        self._follow()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current = Qt.Key(event.key()), self._session.selection.current
        if key == Qt.Key.Key_Space:
            self.accept()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.picture.hasFocus() and current:
            self.accept()
            self._session.query_requested.emit(Query(like=(current,)))
        elif key in _STEPS:
            self._step(_STEPS[key])
        elif key in _ZOOMS:
            self.picture.zoom_by(_ZOOMS[key])
        else:
            super().keyPressEvent(event)

    def _search_by(self, box: QRectF) -> None:
        if (current := self._session.selection.current) is not None:
            self.accept()
            region = Region(current, (box.left(), box.top(), box.right(), box.bottom()))
            self._session.examples_given.emit((region,), True)

    def _step(self, by: int) -> None:
        """Keys must act on the one image in sight, so a stack opens."""
        if self._grid is not None:
            self._grid.step_to_shot(by)

    def _follow(self) -> None:
        current = self._session.selection.current
        shown = None if current is None else self._session.rows.get(current)
        self.picture.show_row(shown)
        if shown is not None:
            self.setWindowTitle(shown.name)
            self.name.show_text(shown.name)
            facts = (date_in_words(shown.columns.get(TAKEN, "")), shown.columns.get(PLACE))
            self.facts.show_text(" · ".join(filter(None, facts)))
            self.categories.show_text(category_names(shown, self._session.overview))
            self.text.show_text(shown.text)

    def _show_zoom(self, zoom: float) -> None:
        self.zoom.setText(f"{zoom:.1f}×" if zoom > 1 else "")


class ZoomedPicture(QWidget):
    """At zoom 1 the picture fits. All its pixels are decoded only once it is zoomed."""

    zoomed = Signal(float)
    boxed = Signal(QRectF)  # as shares of the picture's width and height

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._row: ImageRow | None = None
        self._full: QImage | None = None
        self._asked = False
        self.zoom, self._centre = 1.0, QPointF(0.5, 0.5)  # as shares of its width and height
        self._held = QPointF()
        self._box: QRectF | None = None  # while one is being drawn, or is about to be
        self.setAccessibleName("Enlarged image")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        session.thumbnails.arrived.connect(self.update)

    @property
    def area(self) -> QRectF:
        """Where the whole picture lies, much of it perhaps out of sight."""
        image = self._image()
        size = QSizeF(image.size() if image and not image.isNull() else self.size())
        size = size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio) * self.zoom
        x = _start(self.width(), size.width(), self._centre.x())
        return QRectF(QPointF(x, _start(self.height(), size.height(), self._centre.y())), size)

    def show_row(self, shown: ImageRow | None) -> None:
        before, self._row = self._row, shown
        if (before and before.hash) != (shown and shown.hash):
            self._session.queries.cancel(ZoomedPicture)
            self._full, self._asked = None, False
            self.zoom_by(0)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """The spot under `about` stays where it is."""
        about, old = about or QRectF(self.rect()).center(), self.area
        before, self.zoom = self.zoom, max(1.0, min(self.zoom * factor, _MOST_ZOOM))
        grown = self.zoom / before
        self._place(QRectF(about + (old.topLeft() - about) * grown, old.size() * grown))
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor
        )
        self.zoomed.emit(self.zoom)
        if self.zoom > 1 and self._row and not self._asked:
            self._asked, project, shown = True, self._session.project, self._row

            def decode(_: object) -> QImage:
                return to_qimage(thumbnail(project, shown.path, shown.hash, _FULL_SIDE))

            self._session.queries.submit(Task(decode, self._take, lambda _: None), ZoomedPicture)

    def start_box(self) -> None:
        """The next drag draws a box."""
        self._box = QRectF()
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setFocus()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.zoom_by(0 if self.zoom > 1 else _CLOSE_UP, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.start_box()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._box is None:
            self._place(self.area.translated(event.position() - self._held))
            self._held = event.position()
        else:
            self._box = QRectF(self._held, event.position()).normalized() & self.area
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        box, area, self._box = self._box, self.area, None
        self.zoom_by(1)  # which puts the pointer's shape back
        if box is not None and min(box.width(), box.height()) >= _LEAST_BOX:
            shares = QTransform.fromScale(1 / area.width(), 1 / area.height())
            self.boxed.emit(shares.mapRect(box.translated(-area.topLeft())) & QRectF(0, 0, 1, 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        image = self._image()
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            if image is not None and image.isNull():
                painting.write(painter, self.area, "Missing", colour("muted"), painting.CENTRE)
            elif image is not None:
                painter.drawImage(self.area, image)
            if self._box is not None:
                self._paint_box(painter, self._box)

    def _paint_box(self, painter: QPainter, box: QRectF) -> None:
        """All but the box is veiled."""
        around, veil = QPainterPath(), colour("card")
        around.addRect(self.area)
        around.addRect(box)
        veil.setAlpha(140)
        painter.fillPath(around, veil)
        if box.isEmpty():
            words = "Drag a box around what you want to find"
            tag = QRectF(0, 0, self.fontMetrics().horizontalAdvance(words) + 32, 36)
            tag.moveCenter(QRectF(self.rect()).center())
            painting.fill(painter, tag, colour("card"), 18)
            painting.write(painter, tag, words, colour("text"), painting.CENTRE)
        else:
            painting.outline(painter, box, colour("accent"), 2, 0)

    def _image(self) -> QImage | None:
        if self._full is not None and self.zoom > 1:
            return self._full
        pixels = max(self.width(), self.height()) * self.devicePixelRatioF()
        return self._session.thumbnails.get(self._row, pixels) if self._row else None

    def _place(self, area: QRectF) -> None:
        offset = QRectF(self.rect()).center() - area.topLeft()
        self._centre = QPointF(offset.x() / area.width(), offset.y() / area.height())
        self.update()

    def _take(self, full: QImage) -> None:
        self._full = full
        self.update()


def _start(room: float, length: float, centre: float) -> float:
    """Centred if it fits, and otherwise with no gap at either end."""
    if length <= room:
        return (room - length) / 2
    return max(room - length, min(room / 2 - centre * length, 0))

"""Showing the map. A worker draws each frame; the last one is stretched until the next comes."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.map.scene import CELL, THUMBNAIL, Frame, Scene, draw
from dtgui.gui.widgets.map.viewpoint import Viewpoint

_PREVIEW = 120


class MapSurface(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.scene: Scene | None = None
        self.frame: Frame | None = None
        self.viewpoint = Viewpoint()
        self.selected: list[int] = []
        self._selected_set: set[int] = set()
        self.outline: list[QPointF] = []
        self.pointed: tuple[int, QPointF] | None = None
        self._drawing = self._outdated = False
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        session.rows.arrived.connect(self.update)
        session.thumbnails.arrived.connect(self.update)

    def show_scene(self, scene: Scene, afresh: bool) -> None:
        self.scene = scene
        self.show_all() if afresh else self.look_from(self.viewpoint)

    def show_all(self) -> None:
        self.look_from(Viewpoint())

    def zoom(self, factor: float) -> None:
        self.look_from(self.viewpoint.zoomed(factor, self.width() / 2, self.height() / 2))

    def mark_selected(self, ids: list[int]) -> None:
        self.selected, self._selected_set = ids, set(ids)
        self.look_from(self.viewpoint)

    def look_from(self, viewpoint: Viewpoint) -> None:
        size = {"width": max(self.width(), 1), "height": max(self.height(), 1)}
        self.viewpoint = replace(viewpoint, **size, pixel_ratio=self.devicePixelRatioF())
        self._outdated, self.pointed = True, None
        self._draw_next()
        self.update()

    def image_at(self, point: QPointF) -> int | None:
        if self.frame is None or self.frame.viewpoint != self.viewpoint:
            return None
        for image, x, y, *_ in self.frame.thumbnails:
            if max(abs(point.x() - x), abs(point.y() - y)) <= THUMBNAIL / 2:
                return image
        offsets = ((0, 0), (-4, 0), (4, 0), (0, -4), (0, 4))
        near = ((int(point.x() + dx) // CELL, int(point.y() + dy) // CELL) for dx, dy in offsets)
        return next((self.frame.cells[cell] for cell in near if cell in self.frame.cells), None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.look_from(self.viewpoint)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.look_from(self.viewpoint)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            if (frame := self.frame) is not None:
                then = frame.viewpoint

                def now(x: float, y: float) -> QPointF:
                    return QPointF(*self.viewpoint.to_screen(*then.to_map(x, y)))

                painter.drawImage(QRectF(now(0, 0), now(then.width, then.height)), frame.dots)
                for image, x, y, ink, predicted in frame.thumbnails:
                    self._paint_thumbnail(painter, image, now(x, y), THUMBNAIL, ink, predicted)
            if self.pointed:
                image, at = self.pointed
                beside = _PREVIEW / 2 + 14
                shift = QPointF(beside if at.x() < self.width() / 2 else -beside, 0)
                at = QPointF(at.x(), min(max(at.y(), beside), self.height() - beside))
                self._paint_thumbnail(painter, image, at + shift, _PREVIEW, "")
            if self.outline:
                wash = colour("accent")
                wash.setAlpha(36)
                painter.setPen(QPen(colour("link"), 1.5, Qt.PenStyle.DashLine))
                painter.setBrush(wash)
                painter.drawPolygon(self.outline)
            edge = colour("border" if self.hasFocus() else "line")
            painting.outline(painter, QRectF(self.rect()), edge, 1, 6)

    def _paint_thumbnail(
        self,
        painter: QPainter,
        image: int,
        at: QPointF,
        side: int,
        ink: str,
        predicted: bool = False,
    ) -> None:
        row = self.session.rows.get(image)
        picture = self.session.thumbnails.get(row, side * self.devicePixelRatioF()) if row else None
        area = QRectF(at.x() - side / 2, at.y() - side / 2, side, side)
        painting.picture(painter, area, picture, 6)
        painting.outline(painter, area, QColor(ink) if ink else colour("faint"), 2, 5, predicted)
        if image in self._selected_set:
            painting.outline(painter, area.adjusted(-2, -2, 2, 2), colour("text"), 2, 7)

    def _draw_next(self) -> None:
        """One frame at a time, so that a long drag gets frames rather than cancellations."""
        if self._drawing or not self._outdated or self.scene is None:
            return
        self._drawing, self._outdated = True, False
        scene, viewpoint, selected = self.scene, self.viewpoint, self.selected
        inks = {name: colour(name) for name in ("line", "faint", "text", "card")}
        task = Task(
            lambda p: draw(scene, viewpoint, selected, inks, p), self._take, ended=self._drawn
        )
        self.session.queries.submit(task)

    def _take(self, frame: Frame) -> None:
        self.frame = frame
        self.update()

    def _drawn(self) -> None:
        self._drawing = False
        self._draw_next()

"""The map of a collection: drawing it, and moving about in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHideEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import Category
from dtgui.project.content.images import known_labels, predicted_labels
from dtgui.project.content.scope import Scope, scope_mask
from dtgui.project.project import Project
from dtgui.projection import gap_for
from dtgui.workflow.curation.map import Layout

_Key = Qt.Key
_MOVES = {
    _Key.Key_Left: (60, 0),
    _Key.Key_Right: (-60, 0),
    _Key.Key_Up: (0, 60),
    _Key.Key_Down: (0, -60),
}
_ZOOM_KEYS = {_Key.Key_Plus: 1.4, _Key.Key_Equal: 1.4, _Key.Key_Minus: 1 / 1.4}
_CLICK_PIXELS = 4

_PREVIEW = 120
_LEGEND, _LINE = 140, 18  # the width of a saved map's legend, and the height of its lines

CELL = 10  # pixels within which the pointer finds an image
THUMBNAIL = 56
_MOST_SMOOTH_DOTS = 12_000
_DOTS_AT_ONCE = 20_000  # the call keeps the interpreter from the window

_ZOOMS = (0.6, 400.0)
_MARGIN = 0.9


@dataclass(frozen=True)
class Scene:
    layout: Layout
    colours: list[str]  # the first, "", is for unlabelled images
    colour_of: np.ndarray
    lit: np.ndarray  # passes the sidebar's filter
    predicted: np.ndarray | bool = False  # its colour is that of a label that nobody has confirmed

    @cached_property
    def listed(self) -> list[int]:
        return self.layout.ids[self.lit].tolist()


# Which part of the map is on screen.


@dataclass(frozen=True, slots=True)
class Viewpoint:
    width: int = 1
    height: int = 1
    pixel_ratio: float = 1.0
    x: float = 0.5  # the place on the map that is in the middle
    y: float = 0.5
    zoom: float = 1.0

    @property
    def scale(self) -> float:
        """Pixels for the map's whole side."""
        return _MARGIN * min(self.width, self.height) * self.zoom

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Takes numbers or arrays."""
        return (x - self.x) * self.scale + self.width / 2, (
            y - self.y
        ) * self.scale + self.height / 2

    def to_map(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.width / 2) / self.scale + self.x, (
            y - self.height / 2
        ) / self.scale + self.y

    def moved(self, right: float, down: float) -> Self:
        """As if the map were dragged this many pixels. It cannot leave the screen."""
        x, y = self.x - right / self.scale, self.y - down / self.scale
        return replace(self, x=min(max(x, 0), 1), y=min(max(y, 0), 1))

    def zoomed(self, factor: float, x: float, y: float) -> Self:
        """Keeps the place under this pixel where it is."""
        closer = replace(self, zoom=min(max(self.zoom * factor, _ZOOMS[0]), _ZOOMS[1]))
        now_x, now_y = closer.to_screen(*self.to_map(x, y))
        return closer.moved(x - now_x, y - now_y)


@dataclass(frozen=True)
class Frame:
    """The scene as seen from one viewpoint."""

    viewpoint: Viewpoint
    dots: QImage
    cells: dict[tuple[int, int], int]  # an image for each occupied cell
    thumbnails: list[tuple[int, float, float, str, bool]]  # image, x, y, colour, predicted


# Showing the map. A worker draws each frame; the last one is stretched until the next comes.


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
            if self.frame is not None:
                self._paint_frame(painter, self.frame)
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

    def paper_size(self) -> QSize:
        columns = -(-len(self._in_legend()) // self._legend_lines())
        return QSize() if self.scene is None else self.size() + QSize(columns * _LEGEND, 0)

    def draw_on_paper(self, painter: QPainter) -> None:
        assert self.scene is not None
        painter.setRenderHints(painting.SMOOTH)
        painter.setFont(small_font())
        for number, category in enumerate(self._in_legend()):
            column, line = divmod(number, self._legend_lines())
            name = QRectF(self.width() + column * _LEGEND + 28, line * _LINE, _LEGEND - 32, _LINE)
            centre = QPointF(name.left() - 12, name.center().y())
            painting.dot(painter, centre, 5, QColor(category.colour))
            painting.write(painter, name, category.name, colour("text"))
        painter.setClipRect(self.rect())
        sharp = replace(self.viewpoint, pixel_ratio=3)
        self._paint_frame(painter, draw(self.scene, sharp, (), _inks(), silent))

    def _legend_lines(self) -> int:
        return max(self.height() // _LINE, 1)

    def _in_legend(self) -> list[Category]:
        """The largest categories, as many as fill two columns."""
        used = [one for one in self.session.overview.categories.values() if one.count]
        largest = set(sorted(used, key=lambda one: -one.count)[: 2 * self._legend_lines()])
        return [one for one in used if one in largest]

    def _paint_frame(self, painter: QPainter, frame: Frame) -> None:
        then = frame.viewpoint

        def now(x: float, y: float) -> QPointF:
            return QPointF(*self.viewpoint.to_screen(*then.to_map(x, y)))

        painter.drawImage(QRectF(now(0, 0), now(then.width, then.height)), frame.dots)
        for image, x, y, ink, predicted in frame.thumbnails:
            self._paint_thumbnail(painter, image, now(x, y), THUMBNAIL, ink, predicted)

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
        inks = _inks()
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
        if self.image_at(event.position()) is not None:  # which the first click selected
            self.session.selection.enlarge_requested.emit()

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
        elif key in _ZOOM_KEYS:
            self.zoom(_ZOOM_KEYS[key])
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


# The map's points and colours, and drawing them. All of this runs in a worker.


def build_scene(
    project: Project, layout: Layout, categories: Mapping[int, Category], chosen: Scope
) -> Scene:
    """An image with several labels takes the colour of the scope's, or else of a known one."""
    number = {category: position for position, category in enumerate(categories, 1)}
    group = next((one.group for one in categories.values()), 0)
    asked = {category for one in chosen.labels_in(group) for category in one.categories}
    labels = [(*one, True) for one in predicted_labels(project, group)]
    labels += [(image, one, False) for image, one, _ in known_labels(project, group)]
    labels += [label for label in labels if label[1] in asked]
    last = {image: (number.get(category, 0), predicted) for image, category, predicted in labels}
    found = np.array([last.get(image, (0, False)) for image in layout.ids.tolist()], int)
    colour_of, predicted = found.reshape(-1, 2).T
    lit = scope_mask(project, chosen, layout.ids)
    colours = ["", *(one.colour for one in categories.values())]
    return Scene(layout, colours, colour_of, lit, predicted.astype(bool))


def _inks() -> dict[str, QColor]:
    return {name: colour(name) for name in ("line", "faint", "text", "card")}


def draw(
    scene: Scene,
    viewpoint: Viewpoint,
    selected: Sequence[int],
    inks: Mapping[str, QColor],
    progress: Progress,
) -> Frame:
    x, y = viewpoint.to_screen(*scene.layout.points.T.astype(float))
    visible = _within(viewpoint, x, y)
    gap = gap_for(max(len(x), 1)) * viewpoint.scale
    size = float(np.clip(gap, 2.5, 11))
    ratio = viewpoint.pixel_ratio
    image = QImage(
        round(viewpoint.width * ratio),
        round(viewpoint.height * ratio),
        QImage.Format.Format_ARGB32_Premultiplied,
    )
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    layers = [(visible & ~scene.lit, inks["line"], size)]
    layers.append((visible & np.isin(scene.layout.ids, selected), inks["text"], size + 4))
    shown = visible & scene.lit
    for number in np.unique(scene.colour_of[shown]):
        ink = QColor(scene.colours[number]) if number else inks["faint"]
        own = shown & (scene.colour_of == number)
        if painting.fades_into(ink, inks["card"]):
            layers.append((own, inks["faint"], size + 1.5))
        layers.append((own, ink, size))
    layers.append((shown & scene.predicted, inks["card"], size * 0.55))  # which makes rings
    smooth = visible.sum() <= _MOST_SMOOTH_DOTS
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, bool(smooth))
        for rows, ink, width in layers:
            cap = Qt.PenCapStyle.RoundCap if smooth else Qt.PenCapStyle.SquareCap
            painter.setPen(QPen(ink, width, Qt.PenStyle.SolidLine, cap))
            xs, ys = x[rows], y[rows]
            for start in range(0, len(xs), _DOTS_AT_ONCE):
                progress(Step("Drawing the map"))
                part = slice(start, start + _DOTS_AT_ONCE)
                painter.drawPointsNp(xs[part], ys[part])
    rows = np.flatnonzero(shown)
    near_enough = gap * 2.6 >= THUMBNAIL * 0.7 or len(rows) <= 40
    thumbnails = _thumbnails(scene, rows, x, y) if near_enough else []
    return Frame(viewpoint, image, _cells(scene, rows, x, y), thumbnails)


def inside(scene: Scene, viewpoint: Viewpoint, outline: Sequence[QPointF] | None) -> list[int]:
    """The lit images within an outline on screen or, without one, in sight."""
    x, y = viewpoint.to_screen(*scene.layout.points.T.astype(float))
    rows = np.flatnonzero(_within(viewpoint, x, y) & scene.lit)
    if outline is not None:
        mask = QImage(viewpoint.width, viewpoint.height, QImage.Format.Format_Grayscale8)
        mask.fill(0)
        with QPainter(mask) as painter:
            painter.setPen(QColor("white"))
            painter.setBrush(QColor("white"))
            painter.drawPolygon(QPolygonF(outline), Qt.FillRule.WindingFill)
        pixels = np.frombuffer(mask.constBits(), np.uint8).reshape(viewpoint.height, -1)
        rows = rows[pixels[y[rows].astype(int), x[rows].astype(int)] > 0]
    return scene.layout.ids[rows].tolist()


def _within(viewpoint: Viewpoint, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x >= 0) & (x < viewpoint.width) & (y >= 0) & (y < viewpoint.height)


def _cells(
    scene: Scene, rows: np.ndarray, x: np.ndarray, y: np.ndarray
) -> dict[tuple[int, int], int]:
    columns, lines = (x[rows] // CELL).astype(int), (y[rows] // CELL).astype(int)
    _, first = np.unique(columns * 100_000 + lines, return_index=True)
    places = zip(columns[first].tolist(), lines[first].tolist(), strict=True)
    return dict(zip(places, scene.layout.ids[rows[first]].tolist(), strict=True))


def _thumbnails(
    scene: Scene, rows: np.ndarray, x: np.ndarray, y: np.ndarray
) -> list[tuple[int, float, float, str, bool]]:
    """As many as fit without overlapping. Lower ids win, so that moving reshuffles few."""
    placed, predicted = [], np.broadcast_to(scene.predicted, len(x))
    while len(rows):
        row = rows[0]
        colour = scene.colours[scene.colour_of[row]]
        image = int(scene.layout.ids[row])
        placed.append((image, float(x[row]), float(y[row]), colour, bool(predicted[row])))
        rows = rows[np.maximum(abs(x[rows] - x[row]), abs(y[rows] - y[row])) > THUMBNAIL + 2]
    return placed

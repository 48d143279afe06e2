"""The map's points and colours, and drawing them. All of this runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from dtgui.gui.widgets.map.viewpoint import Viewpoint
from dtgui.progress import Progress, Step
from dtgui.project.content.labels.categories import Category
from dtgui.project.content.listing.filters import Filter, Order
from dtgui.project.content.listing.images import filtered_ids, known_labels, predicted_labels
from dtgui.project.project import Project
from dtgui.projection.spacing import gap_for
from dtgui.workflow.curation.map import Layout

CELL = 10  # pixels within which the pointer finds an image
THUMBNAIL = 56
_MOST_SMOOTH_DOTS = 12_000
_DOTS_AT_ONCE = 20_000  # the call keeps the interpreter from the window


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


@dataclass(frozen=True)
class Frame:
    """The scene as seen from one viewpoint."""

    viewpoint: Viewpoint
    dots: QImage
    cells: dict[tuple[int, int], int]  # an image for each occupied cell
    thumbnails: list[tuple[int, float, float, str, bool]]  # image, x, y, colour, predicted


def build_scene(
    project: Project, layout: Layout, categories: Mapping[int, Category], chosen: Filter
) -> Scene:
    """An image with several labels takes the colour of the filter's, or else of a known one."""
    number = {category: position for position, category in enumerate(categories, 1)}
    labels = [(*one, True) for one in predicted_labels(project, chosen.group)]
    labels += [(image, one, False) for image, one, _ in known_labels(project, chosen.group)]
    labels += [label for label in labels if label[1] == chosen.category]
    last = {image: (number.get(category, 0), predicted) for image, category, predicted in labels}
    found = np.array([last.get(image, (0, False)) for image in layout.ids.tolist()], int)
    colour_of, predicted = found.reshape(-1, 2).T
    lit = np.isin(layout.ids, filtered_ids(project, replace(chosen, order=Order())))
    colours = ["", *(one.colour for one in categories.values())]
    return Scene(layout, colours, colour_of, lit, predicted.astype(bool))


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
        layers.append((shown & (scene.colour_of == number), ink, size))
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

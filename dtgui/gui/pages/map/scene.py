"""The map's points and colours, and drawing them. All of this runs in a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from dtgui.gui.pages.map.viewpoint import Viewpoint
from dtgui.progress import Progress, Step
from dtgui.project.content.categories import Category
from dtgui.project.content.images import Filter, filtered_ids, known_labels
from dtgui.project.project import Project
from dtgui.projection.spacing import gap_for
from dtgui.workflow.curation.map import Layout

CELL = 10  # pixels within which the pointer finds an image
THUMBNAIL = 56
_MOST_SMOOTH_DOTS = 12_000
_DOTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Scene:
    layout: Layout
    colours: list[str]  # the first, "", is for unlabelled images
    colour_of: np.ndarray
    lit: np.ndarray  # passes the sidebar's filter


@dataclass(frozen=True)
class Frame:
    """The scene as seen from one viewpoint."""

    viewpoint: Viewpoint
    dots: QImage
    cells: dict[tuple[int, int], int]  # an image for each occupied cell
    thumbnails: list[tuple[int, float, float, str]]  # image, x, y and colour


def build_scene(
    project: Project, layout: Layout, categories: Mapping[int, Category], chosen: Filter
) -> Scene:
    number = {category: position for position, category in enumerate(categories, 1)}
    first = {image: number.get(category, 0) for image, category, _ in known_labels(project)}
    colour_of = np.array([first.get(image, 0) for image in layout.ids.tolist()], int)
    lit = np.isin(layout.ids, filtered_ids(project, chosen))
    if chosen.category in number:
        colour_of[lit] = number[chosen.category]
    return Scene(layout, ["", *(one.colour for one in categories.values())], colour_of, lit)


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
) -> list[tuple[int, float, float, str]]:
    """As many as fit without overlapping. Lower ids win, so that moving reshuffles few."""
    placed: list[tuple[int, float, float, str]] = []
    while len(rows):
        row = rows[0]
        colour = scene.colours[scene.colour_of[row]]
        placed.append((int(scene.layout.ids[row]), float(x[row]), float(y[row]), colour))
        rows = rows[np.maximum(abs(x[rows] - x[row]), abs(y[rows] - y[row])) > THUMBNAIL + 2]
    return placed

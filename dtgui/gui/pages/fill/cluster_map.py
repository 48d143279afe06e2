"""The map, coloured by cluster, with each cluster's name on it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent

from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.map.canvas import MapCanvas
from dtgui.gui.widgets.map.scene import Scene
from dtgui.workflow.curation.map import Layout
from dtgui.workflow.curation.predicting.clusters import Cluster

_HEIGHT, _WIDEST = 20, 130

Place = tuple[float, float]


def cluster_scene(
    layout: Layout, clusters: Sequence[Cluster], colours: Sequence[str]
) -> tuple[Scene, list[Place]]:
    """For a worker. A name's place is amid its cluster's images."""
    colour_of = np.zeros(len(layout.ids), int)
    places = []
    for number, cluster in enumerate(clusters, 1):
        members = np.isin(layout.ids, cluster.images)
        colour_of[members], points = number, layout.points[members]
        x, y = points[np.abs(points - np.median(points, axis=0)).sum(axis=1).argmin()].tolist()
        places.append((x, y))
    return Scene(layout, ["", *colours], colour_of, colour_of > 0), places


class ClusterMap(MapCanvas):
    cluster_chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.names: list[str] = []
        self.places: list[Place] = []
        self.chosen = 0
        self.tags: dict[int, QRectF] = {}  # where the names were last drawn
        self.set_moving(True)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = [one for one, area in self.tags.items() if area.contains(event.position())]
        if clicked and not self._dragged and event.button() == Qt.MouseButton.LeftButton:
            self.cluster_chosen.emit(clicked[0])
        else:
            super().mouseReleaseEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self.tags = {}
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painter.setFont(small_font())
            if self.scene is None or not self.places:
                waiting = "Laying out the map…"
                painting.write(
                    painter, QRectF(self.rect()), waiting, colour("muted"), painting.CENTRE
                )
                return
            # The chosen one first, then the largest; a name that would cover another is left out.
            for one in dict.fromkeys([self.chosen, *range(len(self.places))]):
                width = min(painter.fontMetrics().horizontalAdvance(self.names[one]) + 16, _WIDEST)
                area = QRectF(0, 0, width, _HEIGHT)
                area.moveCenter(QPointF(*self.viewpoint.to_screen(*self.places[one])))
                if not any(area.intersects(other) for other in self.tags.values()):
                    self.tags[one] = area
                    self._paint_tag(painter, area, one, QColor(self.scene.colours[one + 1]))

    def _paint_tag(self, painter: QPainter, area: QRectF, one: int, edge: QColor) -> None:
        chosen = one == self.chosen
        painting.fill(painter, area, colour("text" if chosen else "card"), _HEIGHT / 2)
        painting.outline(painter, area, edge, 1.5, _HEIGHT / 2)
        ink = colour("card" if chosen else "text")
        painting.write(painter, area.adjusted(6, 0, -6, 0), self.names[one], ink, painting.CENTRE)

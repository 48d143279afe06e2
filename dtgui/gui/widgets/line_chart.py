"""A line chart in the palette's colours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.saving import offer_saving

_PAPER = QSize(600, 380)
_BARS_APART = 5  # pixels, so that the error bars of several lines do not hide one another


@dataclass(frozen=True, slots=True)
class Series:
    title: str
    points: Sequence[tuple[float, float]]
    tone: str = "link"
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    error_bars: Sequence[Sequence[float]] = ()  # both ends, for each point


def round_ticks(low: float, high: float, most: int = 5) -> list[float]:
    """Round values from at most `low` to at least `high`."""
    span = high - low or abs(high) or 1
    power = 10 ** math.floor(math.log10(span / most))
    step = next(power * one for one in (1, 2, 5, 10, 20) if span / (power * one) <= most)
    first = math.floor(low / step)
    return [tick * step for tick in range(first, max(math.ceil(high / step), first + 1) + 1)]


def tick_labels(ticks: Sequence[float]) -> list[str]:
    """With as many decimals as tell one tick from the next."""
    decimals = max(0, -math.floor(math.log10(ticks[1] - ticks[0]) + 1e-6))
    return [f"{tick:,.{decimals}f}" for tick in ticks]


class LineChart(QWidget):
    def __init__(
        self, name: str, x_title: str, empty: str = "", log_x: bool = False, y_title: str = ""
    ) -> None:
        super().__init__()
        self.series: Sequence[Series] = ()
        self._x_title, self._empty, self._log_x = x_title, empty, log_x
        self._y_title = y_title or name
        self.setAccessibleName(name)
        offer_saving(self)
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def plot(self, series: Sequence[Series]) -> None:
        self.series = [one for one in series if one.points]
        ends = (
            f"{s.title} from {s.points[0][1]:.3g} to {s.points[-1][1]:.3g}" for s in self.series
        )
        self.setAccessibleDescription("; ".join(ends))
        self.update()

    def paper_size(self) -> QSize:
        return _PAPER if self.series else QSize()

    def draw_on_paper(self, painter: QPainter) -> None:
        self._paint(painter, QRectF(QPointF(), _PAPER), self._y_title)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, QRectF(self.rect()))

    def _paint(self, painter: QPainter, whole: QRectF, y_title: str = "") -> None:
        painter.setRenderHints(painting.SMOOTH)
        painter.setFont(small_font())
        if not self.series:
            painting.fill(painter, whole, colour("window"), 8)
            painting.write(painter, whole, self._empty, colour("muted"), painting.CENTRE)
            return
        area = whole.adjusted(52, 32 if len(self.series) > 1 or y_title else 10, -18, -40)
        place = self._paint_axes(painter, area)
        named = painting.write(painter, QRectF(12, 0, 240, 20), y_title, colour("muted"))
        legend = max(area.left(), named + 40)
        for number, one in enumerate(self.series):
            shift = QPointF(_BARS_APART * (number - (len(self.series) - 1) / 2), 0)
            aside = shift if one.error_bars else QPointF()
            points = [place(x, y) + aside for x, y in one.points]
            painter.setPen(QPen(colour(one.tone), 1))
            for (x, _), ends in zip(one.points, one.error_bars, strict=False):
                low, high = (place(x, end) + aside for end in ends)
                painter.drawLine(low, high)
                for end in (low, high):
                    painter.drawLine(end - QPointF(2, 0), end + QPointF(2, 0))
            painter.setPen(QPen(colour(one.tone), 2, one.style, Qt.PenCapStyle.RoundCap))
            painter.drawPolyline(points)
            if len(self.series) > 1:
                painter.drawLine(QPointF(legend, 10), QPointF(legend + 24, 10))
                text = QRectF(legend + 30, 0, 160, 20)
                legend += 52 + painting.write(painter, text, one.title, colour("text"))
            for point in points if self._log_x else points[-1:]:
                painting.dot(painter, point, 3.5, colour(one.tone))

    def _paint_axes(self, painter: QPainter, area: QRectF) -> Callable[[float, float], QPointF]:
        xs, ys = zip(*(point for one in self.series for point in one.points), strict=True)
        x_ticks = sorted(set(xs)) if self._log_x else round_ticks(0, max(*xs, 10), 6)
        ys += tuple(end for one in self.series for ends in one.error_bars for end in ends)
        y_ticks = round_ticks(min(ys), max(ys), max(2, min(6, int(area.height() / 36))))
        values = tick_labels(y_ticks)
        widest = max(map(painter.fontMetrics().horizontalAdvance, values))
        area.setLeft(max(area.left(), widest + 13))
        scale: Callable[[float], float] = math.log if self._log_x else float

        def place(x: float, y: float) -> QPointF:
            across = (scale(x) - scale(x_ticks[0])) / (scale(x_ticks[-1]) - scale(x_ticks[0]) or 1)
            up = (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])
            return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())

        muted = colour("muted")
        for tick, value in zip(y_ticks, values, strict=True):
            y = round(place(x_ticks[0], tick).y()) + 0.5
            painter.setPen(colour("line"))
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            text = QRectF(0, y - 9, area.left() - 11, 18)
            painting.write(painter, text, value, muted, painting.RIGHT)
        for tick in x_ticks:
            text = QRectF(place(tick, y_ticks[0]).x() - 30, area.bottom() + 4, 60, 16)
            painting.write(painter, text, f"{tick:,.0f}", muted, painting.CENTRE)
        title = QRectF(area.left(), area.bottom() + 22, area.width(), 16)
        painting.write(painter, title, self._x_title, muted, painting.CENTRE)
        return place

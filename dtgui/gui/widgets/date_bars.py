"""A histogram of when the images were taken, in which a click or a drag chooses a time."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.wording import date_in_words

_MOST_MONTHS, _MOST_YEARS = 36, 40  # side by side
_MARGIN, _AXIS = 10, 17


class Bar(NamedTuple):
    period: str  # “2013” or “2013-06”
    images: int


class DateBars(QWidget):
    """A bar for each month. Over many years it has one for each year, which opens into months."""

    chosen = Signal(str, str)  # the first period and the last

    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self._marked = ("", "")
        self._pointed: int | None = None
        self._anchor: int | None = None  # where a drag began
        self.setAccessibleName("Images by date taken")
        self.setFixedHeight(58)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_months(self, months: Mapping[int, int], first: str = "", last: str = "") -> None:
        """`months` are numbers such as 201306. The time from `first` to `last` is marked."""
        bars = _bars(months, first[:4] if first[:4] == last[:4] else "")
        if bars != self.bars:
            self.bars, self._pointed, self._anchor = bars, None, None
        self._marked = (first, last)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.mouseMoveEvent(event)
            self._anchor = self._pointed

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(int((event.position().x() - _MARGIN) // self._step))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._anchor is not None:
            self.mouseMoveEvent(event)
            self._choose()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointed = None
        self.update()

    def focusOutEvent(self, event: QEvent) -> None:
        self.leaveEvent(event)

    def focusInEvent(self, event: QEvent) -> None:
        self._point_at(len(self.bars))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self._point_at(0 if self._pointed is None else self._pointed + step)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        step, floor, aimed = self._step, self.height() - _AXIS, self._aimed
        tallest, gap = max(1, *(bar.images for bar in self.bars)), max(1, self._step / 5)
        first, last = self._marked
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            for at, (period, images) in enumerate(self.bars):
                height = max(3, (floor - 2) * images / tallest) if images else 1
                area = QRectF(_MARGIN + at * step + gap / 2, floor - height, step - gap, height)
                marked = last and first[: len(period)] <= period < last + "~"
                tone = "accent" if marked else "link" if at in aimed else "border"
                painting.fill(painter, area, colour(tone), min(2, height / 2))
            painter.setFont(small_font())
            axis = QRectF(_MARGIN, floor + 1, self.width() - 2 * _MARGIN, _AXIS)
            if aimed:
                painting.write(painter, axis, self._aimed_in_words(), colour("link"))
            elif step > painter.fontMetrics().horizontalAdvance(self.bars[0].period) + 4:
                for at, bar in enumerate(self.bars):
                    under = QRectF(_MARGIN + at * step, axis.top(), step, _AXIS)
                    painting.write(painter, under, bar.period, colour("muted"), painting.CENTRE)
            else:
                for bar, side in ((self.bars[0], painting.LEFT), (self.bars[-1], painting.RIGHT)):
                    words = date_in_words(bar.period, short=True)
                    painting.write(painter, axis, words, colour("muted"), side)

    @property
    def _step(self) -> float:
        return max(self.width() - 2 * _MARGIN, 1) / max(len(self.bars), 1)

    @property
    def _aimed(self) -> range:
        if self._pointed is None:
            return range(0)
        ends = (self._pointed, self._pointed if self._anchor is None else self._anchor)
        return range(min(ends), max(ends) + 1)

    def _aimed_in_words(self) -> str:
        bars = [self.bars[at] for at in self._aimed]
        ends = dict.fromkeys(date_in_words(bars[at].period, short=True) for at in (0, -1))
        return f"{' – '.join(ends)} · {sum(bar.images for bar in bars):,}"

    def _point_at(self, position: int) -> None:
        if self.bars:
            self._pointed = max(0, min(position, len(self.bars) - 1))
            self.setAccessibleDescription(self._aimed_in_words())
            self.update()

    def _choose(self) -> None:
        aimed, self._anchor = self._aimed, None
        if aimed:
            self.chosen.emit(self.bars[aimed[0]].period, self.bars[aimed[-1]].period)


def _bars(months: Mapping[int, int], opened: str) -> list[Bar]:
    """`opened` is the year that has been chosen, if one has."""
    if not months:
        return []
    years = Counter[int]()
    for month, images in months.items():
        years[month // 100] += images
    span = range(min(years), max(years) + 1)
    every = [100 * year + month for year in span for month in range(1, 13)]
    shown = [month for month in every if min(months) <= month <= max(months)]
    if len(shown) > _MOST_MONTHS and opened:
        shown = [100 * int(opened) + month for month in range(1, 13)]
    elif len(shown) > _MOST_MONTHS or any(month % 100 == 0 for month in months):
        shown = sorted(years) if len(span) > _MOST_YEARS else list(span)
        return [Bar(f"{year:04}", years[year]) for year in shown]
    elif len(shown) < 12:  # or a few bars would be as wide as doors
        shown = every
    return [Bar(f"{month // 100:04}-{month % 100:02}", months.get(month, 0)) for month in shown]

"""NN error by category: bars for two runs, and a dot for every other on those features."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.line_chart import round_ticks
from dtgui.workflow.evaluation.scores import Error, Evaluation, Score, ScoredCategory

_TOP, _NAMES = 42, 104
_ROW_HEIGHTS = (15, 40)
_MOST_ROWS = 300


class ErrorChart(QWidget):
    category_chosen = Signal(int, object)

    def __init__(self) -> None:
        super().__init__()
        self.categories: list[ScoredCategory] = []
        self._bars: list[tuple[Score, str]] = []
        self._titles: list[str] = []
        self._others: list[Score] = []
        self.setAccessibleName("Chart of NN error by category; the table has the same figures")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_scores(
        self, evaluation: Evaluation, pair: Sequence[Score], alike: Sequence[Score]
    ) -> None:
        self.categories = [one for one in evaluation.categories if one.known][:_MOST_ROWS]
        self._bars = list(zip(pair, ("faint", "accent"), strict=False))
        self._titles = evaluation.titles(pair)
        shown = {score.run.id for score in pair}
        self._others = [one for one in alike if one.run.learned and one.run.id not in shown]
        self.setMinimumHeight(_TOP + _ROW_HEIGHTS[0] * len(self.categories))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        position = int((event.position().y() - _TOP) // self._row_height())
        if 0 <= position < len(self.categories):
            self.category_chosen.emit(self.categories[position].id, None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painter.setFont(small_font())
            if not self.categories:
                note = "No category can be scored yet."
                painting.write(painter, QRectF(self.rect()), note, colour("muted"), painting.CENTRE)
                return
            scores = [score for score, _ in self._bars] + self._others
            highest = max(one.mean + one.sd for score in scores for one in score.errors.values())
            ticks, height = round_ticks(0, max(highest, 0.1), 7), self._row_height()
            scale = (self.width() - _NAMES - 16) / ticks[-1]
            self._paint_legend(painter)
            for tick in ticks:
                x = round(_NAMES + tick * scale) + 0.5
                painter.setPen(colour("line"))
                painter.drawLine(QPointF(x, _TOP), QPointF(x, _TOP + height * len(self.categories)))
                painting.write(
                    painter,
                    QRectF(x - 20, _TOP - 18, 40, 16),
                    f"{tick:g}",
                    colour("muted"),
                    painting.CENTRE,
                )
            for position, category in enumerate(self.categories):
                self._paint_row(
                    painter,
                    category,
                    QRectF(0, _TOP + position * height, _NAMES - 8, height),
                    scale,
                )

    def _row_height(self) -> float:
        return min((self.height() - _TOP) / max(len(self.categories), 1), _ROW_HEIGHTS[1])

    def _paint_legend(self, painter: QPainter) -> None:
        x = float(_NAMES)
        entries = [(title, tone) for title, (_, tone) in zip(self._titles, self._bars, strict=True)]
        for title, tone in entries + [("Other runs", "caution")] * bool(self._others):
            painting.fill(
                painter, QRectF(x, 6, 10, 10), colour(tone), 5 if tone == "caution" else 2
            )
            x += 30 + painting.write(painter, QRectF(x + 15, 2, 150, 18), title, colour("text"))

    def _paint_row(
        self, painter: QPainter, category: ScoredCategory, name: QRectF, scale: float
    ) -> None:
        painting.write(painter, name, category.name, colour("text"), painting.RIGHT)
        thickness = name.height() * 0.72 / len(self._bars)
        for position, (score, tone) in enumerate(self._bars):
            top = name.top() + name.height() * 0.14 + position * thickness
            _paint_bar(
                painter,
                QRectF(_NAMES, top, scale, thickness - 0.5),
                score.errors[category.id],
                tone,
            )
        for score in self._others:
            centre = QPointF(_NAMES + score.errors[category.id].mean * scale, name.center().y())
            painting.dot(painter, centre, 2.2, colour("caution"))


def _paint_bar(painter: QPainter, unit: QRectF, error: Error, tone: str) -> None:
    """`unit` is the bar that an error of 1 would have."""
    bar = QRectF(unit)
    bar.setWidth(max(1.5, error.mean * unit.width()))
    painting.fill(painter, bar, colour(tone), 1.5)
    low, high = (
        unit.left() + max(0, error.mean + sd) * unit.width() for sd in (-error.sd, error.sd)
    )
    ink = colour("text")
    ink.setAlphaF(0.5)
    painter.setPen(QPen(ink, 1))
    painter.drawLine(QPointF(low, bar.center().y()), QPointF(high, bar.center().y()))

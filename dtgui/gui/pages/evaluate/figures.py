"""The figures as a table and as charts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from dtgui.encoders.image.catalogue import features_title
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.controls import button_for
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.line_chart import LineChart, Series, round_ticks
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.saving import offer_saving
from dtgui.gui.widgets.text import label, tooltip
from dtgui.gui.widgets.text_table import style_table
from dtgui.project.content.samples import list_samples
from dtgui.project.content.scope import scope_as_json, scope_from_json
from dtgui.project.project import Project
from dtgui.sources.sheets import Sheet
from dtgui.workflow.evaluation.scores import Error, Evaluation, Score
from dtgui.workflow.evaluation.tables import MAP, MEAN, Row, category_rows, sheet_of, summary_rows
from dtgui.workflow.training.train import LandmarkCurve, curve_out_of_date, last_curve

_LEADING = 3  # columns before the scores
_HINTS = ("", "Labelled held-out images", "Known examples: members + outsiders")
_MOST_ROWS = 300
_LEAST_FOR_NAMES = 140

_LINE = 20  # of the legend, and of a saved chart's rows
_PAPER_WIDTH = 640
# The colour and the number of corners of each other run's mark. With none, it is round.
_MARKS = (("caution", 0), ("right", 3), ("wrong", 4), ("text", 5), ("right", 0), ("caution", 3))

_LOOKS = {
    "ED": ("faint", Qt.PenStyle.DashLine),
    "DT-Cos": ("link", Qt.PenStyle.SolidLine),
    "DT-Lin": ("caution", Qt.PenStyle.DotLine),
}


class ScoreTable(QTableWidget):
    category_chosen = Signal(int, object)  # with the run of the column, if it has one

    def __init__(self, name: str) -> None:
        super().__init__()
        style_table(self, name)
        self._scores: Sequence[Score] = ()
        self.rows: list[Row] = []
        self.narrow = False  # then the counts give way to the figures
        self._whole = Sheet((), ())
        self._names_width = self._figures_width = 0
        self.clicked.connect(self._choose)

    def sheet(self) -> Sheet:
        return self._whole

    def sizeHint(self) -> QSize:
        around = 2 * self.frameWidth() + self.verticalScrollBar().sizeHint().width()
        return QSize(min(self._names_width, 220) + self._figures_width + around, 200)

    def show_pair(self, evaluation: Evaluation, pair: Sequence[Score]) -> None:
        """The categories and their means, each with the last score's gain over the first."""
        subject = pair[-1] if pair[1:] else None
        means = [one for one in summary_rows(evaluation, pair, subject) if one.title in (MEAN, MAP)]
        self._show(evaluation, pair, [], category_rows(evaluation, pair, subject), means)

    def show_all(self, evaluation: Evaluation, scores: Sequence[Score]) -> None:
        summary = summary_rows(evaluation, scores)
        self._show(evaluation, scores, summary, category_rows(evaluation, scores), [])

    def _show(
        self,
        evaluation: Evaluation,
        scores: Sequence[Score],
        above: list[Row],
        categories: list[Row],
        below: list[Row],
    ) -> None:
        self._whole = sheet_of(evaluation, scores, (above, categories, below))
        scored = [one for one in categories if one.known]
        few = [one for one in categories if not one.known]
        if len(categories) > _MOST_ROWS:  # keywords as categories: most have too few images
            scored = scored[:_MOST_ROWS]
            hint = "Copy or save the table to see all."
            few = [Row(f"{len(categories) - len(scored):,} more", [""] * len(scores), hint=hint)]
        self._scores, self.rows = scores, [*map(_two_lines, above), *scored, *below, *few]
        shown, wide = sheet_of(evaluation, scores, [self.rows]), len(scores) > 3
        self.setColumnCount(len(shown.header))
        self.setRowCount(len(self.rows))
        self.setHorizontalHeaderLabels(shown.header)
        for place in range(1, _LEADING):
            self.setColumnHidden(place, wide or self.narrow)
        for position, (one, cells) in enumerate(zip(self.rows, shown.rows, strict=True)):
            for place, text in enumerate(cells):
                item, font = QTableWidgetItem(text), self.font()
                font.setBold(
                    (position, place) in shown.bold or (not place and one.category is None)
                )
                font.setPointSizeF(font.pointSizeF() * (0.88 if wide else 1))
                item.setFont(font)
                hint = _HINTS[place] if 0 < place < len(_HINTS) else one.hint or one.title
                item.setToolTip(tooltip(hint))
                self.setItem(position, place, item)
            lines = 1 + any("\n" in cell for cell in one.cells)
            self.setRowHeight(position, lines * self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setStretchLastSection(False)
        self.resizeColumnsToContents()
        self._names_width = self.columnWidth(0)
        self._figures_width = header.length() - self._names_width
        header.setStretchLastSection(True)
        self._fit_names()
        self.updateGeometry()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_names()
        super().resizeEvent(event)

    def _fit_names(self) -> None:
        """Long names give way to the figures."""
        room = max(self.viewport().width() - self._figures_width, _LEAST_FOR_NAMES)
        self.setColumnWidth(0, min(self._names_width, room))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and (chosen := self.rows[index.row()]).category and chosen.known:
            place = index.column() - _LEADING
            by_method = 0 <= place < len(self._scores) and len(self._scores) > 2
            self.category_chosen.emit(
                chosen.category, self._scores[place].run if by_method else None
            )


def _two_lines(summary: Row) -> Row:
    """An interval goes under its figure, which keeps the columns narrow."""
    return replace(summary, cells=[cell.replace(" [", "\n[") for cell in summary.cells])


# NN error by category: bars for two runs, and a mark for every other on those features.


class _Plotted(NamedTuple):
    score: Score
    title: str
    tone: str
    corners: int | None  # of its mark. None for a bar


class ErrorChart(QWidget):
    """It stands beside a table, whose rows it follows. Its legend is laid out apart."""

    category_chosen = Signal(int, object)

    def __init__(self, table: ScoreTable) -> None:
        super().__init__()
        self._table, self.legend = table, Legend()
        self._plotted: list[_Plotted] = []
        self._names: dict[int, str] = {}
        self.setAccessibleName("NN error by category")
        self.setAccessibleDescription("A chart of the figures in the table beside it")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        table.verticalScrollBar().valueChanged.connect(lambda _: self.update())
        offer_saving(self)

    def show_scores(
        self, evaluation: Evaluation, pair: Sequence[Score], alike: Sequence[Score]
    ) -> None:
        shown = {score.run.id for score in pair}
        scores = [*pair, *(one for one in alike if one.run.learned and one.run.id not in shown)]
        bars = [("faint", None), ("accent", None)][: len(pair)]
        looks = chain(bars, cycle(_MARKS))
        self._plotted = self.legend.entries = [
            _Plotted(score, title, *look)
            for score, title, look in zip(scores, evaluation.titles(scores), looks, strict=False)
            if score.nn_error
        ]
        self._names = {one.id: one.name for one in evaluation.categories if one.known}
        self.legend.fit()
        self.update()

    def rows_in_sight(self) -> Iterator[tuple[Row, QRectF]]:
        table = self._table
        top = table.viewport().geometry().top() + table.y() - self.y()
        for position, one in enumerate(table.rows):
            y, height = table.rowViewportPosition(position), table.rowHeight(position)
            if -height < y < table.viewport().height() and (one.known or one.title == MEAN):
                yield one, QRectF(8, top + y, self.width() - 24, height)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shown = self._row_at(event)
        errors = [
            (one.title, _error_in(one.score, shown.category)) for one in self._plotted if shown
        ]
        self.setToolTip(tooltip("\n".join(f"{title}: {error}" for title, error in errors)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        shown = self._row_at(event)
        if shown and shown.category and event.button() == Qt.MouseButton.LeftButton:
            self.category_chosen.emit(shown.category, None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._table.wheelEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if rows := [(one.category, place) for one, place in self.rows_in_sight()]:
                view = self._table.viewport().geometry()
                area = QRectF(8, view.top(), self.width() - 24, view.height())
                area.setBottom(min(area.bottom(), rows[-1][1].bottom()))
                self._paint(painter, area, rows)

    def paper_size(self) -> QSize:
        height = self.legend.heightForWidth(_PAPER_WIDTH) + _LINE * (len(self._names) + 3) + 12
        return QSize(_PAPER_WIDTH, height) if self._plotted else QSize()

    def draw_on_paper(self, painter: QPainter) -> None:
        self.legend.paint(painter, _PAPER_WIDTH)
        names: dict[int | None, str] = dict([*self._names.items(), (None, "Mean")])
        left = min(max(map(painter.fontMetrics().horizontalAdvance, names.values())) + 16, 220)
        top = self.legend.heightForWidth(_PAPER_WIDTH) + _LINE + 4
        area = QRectF(left, top, _PAPER_WIDTH - left - 16, _LINE * len(names))
        rows = []
        for position, (category, name) in enumerate(names.items()):
            y = top + position * _LINE
            painting.write(
                painter, QRectF(0, y, left - 8, _LINE), name, colour("text"), painting.RIGHT
            )
            rows.append((category, QRectF(left, y, area.width(), _LINE)))
        below = QRectF(left, area.bottom() + 4, area.width(), _LINE)
        painting.write(painter, below, "NN error, mean ± sd", colour("muted"), painting.CENTRE)
        self._paint(painter, area, rows)

    def _row_at(self, event: QMouseEvent) -> Row | None:
        y = event.position().y()
        return next((one for one, at in self.rows_in_sight() if at.top() <= y < at.bottom()), None)

    def _paint(
        self, painter: QPainter, area: QRectF, rows: Sequence[tuple[int | None, QRectF]]
    ) -> None:
        painter.setRenderHints(painting.SMOOTH)
        painter.setFont(small_font())
        errors = [error for one in self._plotted for error in one.score.errors.values()]
        highest = max(0.1, *(error.mean + error.sd for error in errors))
        ticks = round_ticks(0, highest, max(2, min(7, int(area.width() / 44))))
        scale = area.width() / ticks[-1]
        for tick in ticks:
            x = round(area.left() + tick * scale) + 0.5
            painter.setPen(colour("line"))
            painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
            text = QRectF(x - 20, area.top() - _LINE, 40, _LINE)
            painting.write(painter, text, f"{tick:g}", colour("muted"), painting.CENTRE)
        painter.setClipRect(area.adjusted(-6, 0, 6, 0))
        bars = sum(one.corners is None for one in self._plotted)
        for category, place in rows:
            thickness = place.height() * 0.72 / bars
            for position, one in enumerate(self._plotted):
                error = _error_in(one.score, category)
                if one.corners is None:
                    top = place.top() + place.height() * 0.14 + position * thickness
                    _paint_bar(
                        painter, QRectF(area.left(), top, scale, thickness - 0.5), error, one.tone
                    )
                else:
                    _paint_mark(
                        painter, QPointF(area.left() + error.mean * scale, place.center().y()), one
                    )


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[_Plotted] = []

    def fit(self) -> None:
        self.setFixedHeight(self.heightForWidth(self.width()))
        self.setAccessibleName(", ".join(one.title for one in self.entries))
        self.update()

    def heightForWidth(self, width: int) -> int:
        return int(max((place.bottom() for place in self._places(width)), default=0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, self.width())

    def paint(self, painter: QPainter, width: int) -> None:
        painter.setRenderHints(painting.SMOOTH)
        painter.setFont(small_font())
        places = list(self._places(width))
        # It ends where the chart does.
        shift = width - max((place.right() for place in places), default=0)
        for one, place in zip(self.entries, places, strict=True):
            centre = QPointF(place.left() + shift + 5, place.center().y())
            if one.corners is None:
                painting.fill(
                    painter, QRectF(centre - QPointF(5, 5), QSize(10, 10)), colour(one.tone), 2
                )
            else:
                _paint_mark(painter, centre, one)
            painting.write(
                painter, place.adjusted(shift + 15, 0, shift, 0), one.title, colour("text")
            )

    def _places(self, width: int) -> Iterator[QRectF]:
        x = y = 0
        for one in self.entries:
            room = min(QFontMetrics(small_font()).horizontalAdvance(one.title), 220) + 31
            if x and x + room > width:
                x, y = 0, y + _LINE
            yield QRectF(x, y, room, _LINE)
            x += room


def _error_in(score: Score, category: int | None) -> Error:
    """Without a category, the mean."""
    error = score.nn_error if category is None else score.errors[category]
    assert error is not None
    return error


def _paint_mark(painter: QPainter, centre: QPointF, plotted: _Plotted) -> None:
    corners, radius = plotted.corners or 16, 4.8 if plotted.corners == 3 else 4.0
    turns = (2 * math.pi * corner / corners for corner in range(corners))
    painter.setPen(QPen(colour("card"), 1))
    painter.setBrush(colour(plotted.tone))
    painter.drawPolygon([centre + QPointF(math.sin(one), -math.cos(one)) * radius for one in turns])


def _paint_bar(painter: QPainter, unit: QRectF, error: Error, tone: str) -> None:
    """`unit` is the bar that an error of 1 would have."""
    bar = QRectF(unit)
    bar.setWidth(max(1.5, error.mean * unit.width()))
    painting.fill(painter, bar, colour(tone), 1.5)
    if round(error.sd, 3) == 0:  # Qt writes a line of no length as a faulty PDF path
        return
    low, high = (
        unit.left() + max(0, error.mean + sd) * unit.width() for sd in (-error.sd, error.sd)
    )
    ink = colour("text")
    ink.setAlphaF(0.5)
    painter.setPen(QPen(ink, 1))
    painter.drawLine(QPointF(low, bar.center().y()), QPointF(high, bar.center().y()))


# NN error against the number of landmarks.


class CurveView(Panel):
    def __init__(self, session: Session, draw: QAction) -> None:
        super().__init__(session)
        self._draw = draw
        self.chart = LineChart("Landmark curve", "Landmarks", log_x=True, y_title="NN error")
        self.note, self.caution = label(role="small", wrap=True), label(role="caution", wrap=True)
        notes = column(self.caution, self.note, spacing=2)
        self.lay_out(column((self.chart, 1), row((notes, 1), button_for(draw, text="Draw again"))))

    def reload(self) -> None:
        self.ask(lambda _: _curve_and_staleness(self.session.project), self._show)

    def _show(self, found: tuple[LandmarkCurve | None, bool]) -> None:
        curve, stale = found
        if curve is None:
            detail = (
                "It trains DT-Cos and DT-Lin with ever more landmark texts, and plots the error."
            )
            self.explain("No curve yet", detail, ("Draw the curve", self._draw.trigger))
            return
        self.chart.plot(
            [
                Series(
                    title,
                    list(zip(curve.landmarks, errors, strict=True)),
                    *_LOOKS[title],
                    curve.intervals.get(title, ()),
                )
                for title, errors in curve.errors.items()
            ]
        )
        self.note.setText(
            f"Mean NN error {curve.basis}, as labelled when it was drawn, with "
            f"{features_title(curve.features)} features."
            + " The bars are 95% intervals."
            * bool(curve.intervals)
        )
        overview = self.session.overview
        # An earlier release went by the first group, and did not note it.
        group = curve.group or next((one.name for one in overview.groups), "")
        chosen = overview.group.name if overview.group else "", scope_as_json(self.session.scope)
        other = (group, scope_from_json(curve.scope)) != (chosen[0], scope_from_json(chosen[1]))
        self.caution.setText(
            "Drawn for another group, or other images, than the sidebar has now. " * other
            + "Out of date: the training images or texts have changed." * stale
        )
        self.caution.setVisible(other or stale)


def _curve_and_staleness(project: Project) -> tuple[LandmarkCurve | None, bool]:
    if (curve := last_curve(project)) is None:
        return None, False
    return curve, curve_out_of_date(project, curve, list_samples(project))

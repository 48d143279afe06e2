"""The figures as a table and as charts."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from dtgui.encoders.image.catalogue import features_title
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.controls import button_for
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.line_chart import LineChart, Series, round_ticks
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import label, tooltip
from dtgui.gui.widgets.text_table import style_table
from dtgui.project.content.samples import list_samples, training_digest, training_pairs
from dtgui.project.project import Project
from dtgui.workflow.evaluation.scores import Error, Evaluation, Score, ScoredCategory
from dtgui.workflow.evaluation.tables import Row, category_rows
from dtgui.workflow.training.train import LandmarkCurve, last_curve

_LEADING = ("Category", "Images", "Known")
_HINTS = ("", "Labelled held-out images", "Known examples: members + outsiders")
_MOST_ROWS = 300
_LEAST_FOR_NAMES = 130

_TOP, _NAMES = 42, 104
_ROW_HEIGHTS = (15, 40)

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
        self._names_width = self._figures_width = 0
        self.clicked.connect(self._choose)

    def show_rows(
        self, evaluation: Evaluation, scores: Sequence[Score], summary: list[Row]
    ) -> None:
        categories = sorted(category_rows(evaluation, scores), key=lambda one: not one.known)
        if len(categories) > _MOST_ROWS:  # keywords as categories: most have too few images
            scored = [one for one in categories if one.known][:_MOST_ROWS]
            rest = Row(
                f"{len(categories) - len(scored):,} more",
                [""] * len(scores),
                hint="Export the error table to see all.",
            )
            categories = [*scored, rest]
        self._scores, self.rows = scores, [*map(_two_lines, summary), *categories]
        wide = len(scores) > 3
        self.setColumnCount(len(_LEADING) + len(scores))
        self.setRowCount(len(self.rows))
        self.setHorizontalHeaderLabels([*_LEADING, *evaluation.titles(scores)])
        self.setColumnHidden(1, wide)
        for position, one in enumerate(self.rows):
            for place, text in enumerate((one.title, one.images, one.known, *one.cells)):
                best = place - len(_LEADING) in one.best
                item = QTableWidgetItem(text + ("*" if wide else " *") * best)
                font = self.font()
                font.setBold(best or (place == 0 and one.category is None))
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
            place = index.column() - len(_LEADING)
            by_method = place >= 0 and len(self._scores) > 2
            self.category_chosen.emit(
                chosen.category, self._scores[place].run if by_method else None
            )


def _two_lines(summary: Row) -> Row:
    """An interval goes under its figure, which keeps the columns narrow."""
    cells = [cell.replace(" [", "\n[").replace(", ", ",") for cell in summary.cells]
    return Row(summary.title, cells, summary.best, None, summary.images, "", summary.hint)


# NN error by category: bars for two runs, and a dot for every other on those features.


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


# NN error against the number of landmarks.


class CurveView(Panel):
    def __init__(self, session: Session, draw: QAction) -> None:
        super().__init__(session)
        self._draw = draw
        self.chart = LineChart("Landmark curve", "Landmarks", log_x=True)
        self._note = label(role="small", wrap=True)
        self.lay_out(
            column((self.chart, 1), row((self._note, 1), button_for(draw, text="Draw again")))
        )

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
                Series(title, list(zip(curve.landmarks, errors, strict=True)), *_LOOKS[title])
                for title, errors in curve.errors.items()
            ]
        )
        self._note.setText(
            f"Mean NN error on {curve.scored_images:,} held-out images, as labelled when it was "
            f"drawn, with {features_title(curve.features)} features."
            + " Out of date: the training images or texts have changed."
            * stale
        )


def _curve_and_staleness(project: Project) -> tuple[LandmarkCurve | None, bool]:
    if (curve := last_curve(project)) is None:
        return None, False
    return curve, curve.digest != training_digest(
        project, training_pairs(list_samples(project), False)
    )

"""The query, what the metric reads in it, and what it shares with a neighbour."""

from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.picture import Picture
from dtgui.gui.widgets.images.tile import category_names
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import Line, label, section, set_role, tooltip
from dtgui.wording import counted
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.comparison import Comparison, Explanation
from dtgui.workflow.search.text_explainer import Gloss


class QueryCard(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._query = Query()
        self._reading: Explanation | None = None
        self.setProperty("role", "card")
        self.setFixedHeight(148)
        self.grid, self._outside = (
            ImageGrid(session, "The query", lines=0),
            Picture(session, "The query"),
        )
        self.grid.opens_compare = False
        self._pictures = QStackedWidget()
        self._pictures.setFixedWidth(166)
        for view in (self.grid, self._outside):
            self._pictures.addWidget(view)
        self.title, self.categories, self.exposure = (
            Line(role="title"),
            Line(role="strong"),
            Line(role="small"),
        )
        self._words_title, self.words = label(role="small"), Chips(single_line=True)
        self.words.chosen.connect(session.words_requested.emit)
        self.kind = section("Query")
        self.landmarks_title, self.landmarks = section(""), _LandmarkBars()
        self.categories.setMaximumWidth(170)  # the warning beside it matters more
        facts = row(self.categories, self.exposure, STRETCH)
        about = column(
            self.kind,
            self.title,
            facts,
            STRETCH,
            self._words_title,
            self.words,
            spacing=4,
            margins=(0, 4, 0, 4),
        )
        texts = column(self.landmarks_title, (self.landmarks, 1), spacing=4, margins=(12, 4, 0, 0))
        self.setLayout(row(self._pictures, (about, 5), (texts, 4), margins=(8, 8, 14, 8)))
        session.rows.arrived.connect(self._describe)
        session.changed.connect(self._describe)

    def show_query(self, query: Query, comparison: Comparison, picture: QImage | None) -> None:
        self._query, self._reading = query, comparison.reading
        self._outside.show_image(picture)
        self._pictures.setCurrentIndex(picture is not None)
        self._pictures.setVisible(not query.words)
        self.grid.set_shape(*((1, 1) if len(query.ids) == 1 else (2, 2)))
        self.grid.show_images(list(query.ids))
        if len(query.ids) == 1:
            self.grid.go_to(0)  # so that a category's key labels the query
        self.kind.setText("A TYPICAL QUERY" if query.typical else "QUERY")
        self.exposure.setText(_exposure(query, comparison.trained_on))
        set_role(self.exposure, "caution" if comparison.trained_on else "small")
        self.explain_neighbour(None)
        self._describe()

    def explain_neighbour(self, image: int | None) -> None:
        reading, queries = self._reading, self._session.queries
        queries.cancel(self)
        if reading is None:
            self._show_gloss(Gloss([], []), "Show DT-Cos or DT-Lin to see the words behind it.", "")
        elif image is None:
            self._show_reading(reading.gloss)
        else:
            queries.submit(Task(lambda p: reading.shared_with(image, p), self._show_shared), self)

    def _show_reading(self, gloss: Gloss) -> None:
        if self._query.words:
            self._show_gloss(Gloss(gloss.words, []), "Its best results read as", "")
        else:
            self._show_gloss(gloss, "The metric reads this as", "Most relevant landmark texts")

    def _show_shared(self, gloss: Gloss) -> None:
        about = "Why they are near: both read as" if gloss.words else "The two share no word"
        self._show_gloss(gloss, about, "Landmark texts that fit both" if gloss.landmarks else "")

    def _show_gloss(self, gloss: Gloss, words_title: str, landmarks_title: str) -> None:
        self._words_title.setText(words_title)
        self.words.show_words(gloss.words)
        self.landmarks_title.setText(landmarks_title.upper())
        self.landmarks.show_texts(gloss.landmarks)

    def _describe(self) -> None:
        query = self._query
        shown = self._session.rows.get(query.ids[0]) if len(query.ids) == 1 else None
        self.categories.setVisible(shown is not None)
        if shown is not None:
            self.title.show_text(shown.text or shown.name)
            self.categories.show_text(category_names(shown, self._session.overview) or "Unlabelled")
        elif query.words:
            self.title.show_text(f"“{query.words}”")
        elif query.ids:
            self.title.show_text(f"The mean of {len(query.ids):,} images")
        else:
            self.title.show_text(
                query.outside.name if isinstance(query.outside, Path) else "Pasted image"
            )


def _exposure(query: Query, trained_on: int) -> str:
    if query.words:
        seen = f"{counted(trained_on, 'result')} seen in training, which flatters the metric"
        return seen if trained_on else "No result was trained on: a fair test"
    if not trained_on:
        return "From outside the project" if query.outside else "Never trained on: a fair test"
    some = f"{trained_on:,} of them were trained on" if len(query.ids) > 1 else "Trained on"
    return f"{some}, which flatters the metric"


class _LandmarkBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[tuple[str, float]] = []
        self.setAccessibleName("Landmark texts")

    def show_texts(self, texts: list[tuple[str, float]]) -> None:
        self.texts = texts
        listed = "\n".join(text for text, _ in texts)
        self.setAccessibleDescription(listed)
        self.setToolTip(tooltip(listed))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        height = self.height() / 5
        with QPainter(self) as painter:
            painter.setRenderHints(painting.SMOOTH)
            painter.setFont(small_font())
            for position, (text, relevance) in enumerate(self.texts):
                bar = QRectF(0, (position + 0.5) * height - 3.5, 56, 7)
                painting.fill(painter, bar, colour("line"), 3.5)
                bar.setWidth(max(7, 56 * relevance))
                painting.fill(painter, bar, colour("accent"), 3.5)
                line = QRectF(66, position * height, self.width() - 66, height)
                painting.write(painter, line, text, colour("text"))

"""The Compare page: one query, and its nearest images under two metrics."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QMimeData, QModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QFrame, QStackedWidget, QWidget

from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.runtime.on_screen import to_qimage
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import colour, small_font
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, choice
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption, Picture, category_names
from dtgui.gui.widgets.layout import GAP, STRETCH, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.run_box import RunBox
from dtgui.gui.widgets.scope import offer_same, same_box
from dtgui.gui.widgets.source_weights import SourceWeights, line_up
from dtgui.gui.widgets.text import Line, label, section, set_role, tooltip
from dtgui.imaging.decode import IMAGE_SUFFIXES, load_image
from dtgui.progress import Progress
from dtgui.project.content.images import ImageRow
from dtgui.project.runs.choice import baseline_of, with_controls
from dtgui.project.runs.run import Run
from dtgui.sources.record import label_key
from dtgui.wording import counted
from dtgui.workflow.search.comparison import (
    Comparison,
    Explanation,
    Side,
    compare,
    random_query,
    typical_query,
)
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.text_explainer import Gloss

_MOST_REMEMBERED = 50

_MOST_QUERY_ROWS = 200  # whose categories say what is right
_ROOM_FOR_THREE_ROWS = 300


class ComparePage(Panel):
    obeys_scope = True
    asked = Signal()  # `query` is another

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._queries: list[Query] = []
        self._place = -1
        self.comparison: Comparison | None = None
        self._typical_for: object = None  # the terms on which the last typical query was chosen
        self.back = action(self, "&Back", partial(self._step, -1), "Alt+Left", "Ctrl+[")
        self.forward = action(self, "For&ward", partial(self._step, 1), "Alt+Right", "Ctrl+]")
        self.random = action(self, "Ran&dom query", self._choose_at_random, "Ctrl+Shift+R")
        self.typical = action(self, "T&ypical query", self._choose_typical)
        self.typical.setWhatsThis(
            "The held-out image whose gain in right neighbours, from left to right, is average."
        )
        self.from_file = action(self, "Query with an image f&ile…", self._choose_file)
        self.from_file.setWhatsThis(
            "Query with an image from outside. Dropping or pasting works too."
        )
        self.entries: list[Entry] = [
            self.back,
            self.forward,
            self.typical,
            self.random,
            self.from_file,
        ]
        self.held_out_only = QCheckBox("Held out only")
        self.same = same_box(session.overview)
        self.same.setMinimumWidth(90)
        self.same.activated.connect(self.catch_up)
        self.count = choice("Neighbours shown", ((f"{n} nearest", n) for n in (12, 24, 48, 96)))
        self.card = QueryCard(session)
        self.sides = (SidePanel(session, "left"), SidePanel(session, "right"))
        for side in self.sides:
            side.run_box.activated.connect(self.catch_up)
            side.grid.hovered.connect(self._hover)
        self.held_out_only.toggled.connect(self.catch_up)
        self.count.currentIndexChanged.connect(self.catch_up)
        tools = row(
            *(button_for(self.back, image="back"), button_for(self.forward, image="forward")),
            *(
                button_for(self.typical, "link", "Typical"),
                button_for(self.random, "link", "Random"),
                button_for(self.from_file, "link", "Outside image…"),
            ),
            *(STRETCH, self.held_out_only, 8, self.same, self.count),
            spacing=4,
        )
        both = row((self.sides[0], 1), (self.sides[1], 1), spacing=GAP)
        self.lay_out(column(self.card, tools, (both, 1), spacing=6))
        session.query_requested.connect(self.ask_about)
        session.runs_requested.connect(self._set_side_by_side)

    @property
    def words_shown(self) -> str:
        return self.query.text if self.query else ""

    @property
    def query(self) -> Query | None:
        return self._queries[self._place] if self._queries else None

    def take_focus(self) -> None:
        self.sides[1].grid.setFocus()

    def state(self) -> dict[str, Any]:
        ids = list(self.query.ids[:100]) if self.query else []
        return {"query": ids, "words": self.words_shown}

    def restore(self, state: dict[str, Any]) -> None:
        query = Query(state.get("words", ""), tuple(state.get("query", ())))
        if query != Query():
            self._queries, self._place = [query], 0

    def ask_about(self, query: Query) -> None:
        if query != self.query:
            self._queries = [*self._queries[: self._place + 1], query][-_MOST_REMEMBERED:]
            self._place = len(self._queries) - 1
        else:
            self._queries[self._place] = query  # it may be known as typical now
        self.asked.emit()
        if self.isVisible():
            self.catch_up()
        else:
            self.session.page_requested.emit("compare")

    def query_outside(self, image: Path | QImage | None) -> bool:
        if image is not None:
            self.session.reads.submit(
                Task(lambda _: Query(like=(as_source(image),)), self.ask_about)
            )
        return image is not None

    def inputs(self) -> object:
        overview = self.session.overview
        leading = overview.leading
        runs = with_controls(overview.runs)
        self.sides[0].run_box.offer(runs, leading and baseline_of(overview.runs, leading))
        self.sides[1].run_box.offer(runs, leading)
        metrics = [side.run_box.chosen for side in self.sides]
        offer_same(self.same, overview)
        return (
            self._asked(),
            metrics,
            self.count.currentData(),
            overview.images_revision,
            overview.group_id,
        )

    def reload(self) -> None:
        allow(self.back, "" if self._place > 0 else "This is the first query.")
        allow(
            self.forward, "" if self._place < len(self._queries) - 1 else "This is the last query."
        )
        metrics = self._runs()
        if not metrics or not self.session.overview.counts["all"]:
            self.ask_for_training("Then see any image’s neighbours, and what training changes.")
            return
        indexes = self.session.indexes
        if (query := self._asked()) is None:
            self._choose_typical()
            return
        count = self.count.currentData()
        allow(self.same, "" if query.ids else "This takes an image of the project as the query.")

        def work(progress: Progress) -> tuple[Comparison, QImage | None]:
            found, outside = compare(indexes, metrics, query, count, progress), _outside(query)
            return found, None if outside is None else to_qimage(load_image(outside, 480))

        self.ask(work, lambda result: self._show(query, *result))

    def failed(self, error: DtguiError) -> None:
        self.explain("This query cannot be shown", str(error), ("Try another", self.random.trigger))

    def _asked(self) -> Query | None:
        """The query, with what narrows its neighbours."""
        if (query := self.query) is None:
            return None
        same = (self.same.currentData(),) if query.ids and self.same.currentData() else ()
        held_out = self.held_out_only.isChecked()
        return replace(query, scope=self.session.scope, held_out=held_out, same=same)

    def _show(self, query: Query, comparison: Comparison, picture: QImage | None) -> None:
        self.comparison = comparison
        typical = query.typical and self._terms() == self._typical_for
        self.card.show_query(replace(query, typical=typical), comparison, picture)
        alone = self.sides[0].run_box.count() == 1
        self.sides[0].setVisible(not alone)
        self.sides[1].stand_alone(alone)
        for panel, side in zip(self.sides, comparison.sides, strict=True):
            panel.show_side(query, side)
        line_up([panel.weights for panel in self.sides])
        if not self.isAncestorOf(self.window().focusWidget()):
            self.take_focus()

    def _hover(self, image: int | None) -> None:
        for side in self.sides:
            side.mark(image)
        self.card.explain_neighbour(image)

    def _step(self, by: int) -> None:
        if self.isVisible():
            self._place = max(0, min(self._place + by, len(self._queries) - 1))
            self.asked.emit()
            self.catch_up()

    def _runs(self) -> list[Run]:
        return [side.run_box.chosen for side in self.sides if side.run_box.chosen]

    def _set_side_by_side(self, *runs: Run) -> None:
        self.inputs()  # which fills the boxes
        for side, run in zip(self.sides, runs, strict=True):
            side.run_box.choose(run)
        self.catch_up()

    def _choose_typical(self) -> None:
        if not self.isVisible():
            self.session.page_requested.emit("compare")
        indexes, runs, group = self.session.indexes, self._runs(), self.session.overview.group_id
        scope = self.session.scope
        if runs:  # the answer is dropped if the user leaves
            self.ask(lambda p: typical_query(indexes, runs, group, p, scope), self._show_typical)

    def _terms(self) -> object:
        return self._runs(), self.session.overview.group_id, self.session.scope

    def _show_typical(self, query: Query) -> None:
        self._loaded_for, self._typical_for = None, self._terms()
        self.ask_about(query)

    def _choose_at_random(self) -> None:
        indexes, scope = self.session.indexes, self.session.scope
        self.session.queries.submit(
            Task(lambda _: random_query(indexes, scope), self.ask_about), self.random
        )

    def _choose_file(self) -> None:
        self.query_outside(desktop.choose_file(self, "Choose an image", desktop.IMAGES))


# One metric's nearest images.


class SidePanel(QFrame):
    def __init__(self, session: Session, where: str) -> None:
        super().__init__()
        self._session = session
        self._query, self._side = Query(), Side([], {})
        self._categories: set[int] = set()
        self._marked: int | None = None
        self.setProperty("role", "card")
        self.run_box = RunBox(f"Metric on the {where}", "title")
        self.tally = Line(role="muted")
        self.grid = ImageGrid(session, f"Nearest images on the {where}")
        self.grid.set_shape(4, 3, least_height=84)
        self.grid.caption = self._caption
        self.grid.opens_on_double_click = False  # its first click has changed the images
        self.grid.clicked.connect(self._clicked)
        self.train = button(
            "Train a metric to compare it with",
            lambda: session.page_requested.emit("train"),
            "link",
        )
        self.train.hide()
        top = row(self.run_box, self.train, STRETCH, self.tally, margins=(0, 0, 14, 0))
        self.weights, self.problem = SourceWeights(session), label(role="muted", wrap=True)
        self.problem.setAlignment(Qt.AlignmentFlag.AlignCenter)
        weights = row(self.weights, margins=(6, 0, 14, 0))
        parts = (top, weights, (self.problem, 1), (self.grid, 1))
        self.setLayout(column(*parts, spacing=2, margins=(10, 8, 1, 6)))
        session.rows.arrived.connect(self._count)

    def show_side(self, query: Query, side: Side) -> None:
        self._query, self._side = query, side
        self.grid.show_images([hit.id for hit in side.hits])
        self.weights.show_run(self.run_box.chosen)
        self.problem.setText(side.problem or "No other image is among those chosen.")
        self.problem.setVisible(not side.hits)
        self.grid.setVisible(bool(side.hits))
        self.mark(None)

    def mark(self, image: int | None) -> None:
        """Show where an image of either side ranks here."""
        rank = None if image is None else self._side.ranks.get(image)
        self._marked = rank
        self.grid.badges = {image: f"#{rank}"} if image is not None and rank else {}
        self.grid.repaint_soon()
        self._count()

    def stand_alone(self, alone: bool) -> None:
        """With one run there is nothing to compare, and its neighbours take the page's width."""
        self.train.setVisible(alone)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        if self.train.isHidden():
            self.grid.set_shape(4, 3 if self.height() > _ROOM_FOR_THREE_ROWS else 2)
        else:
            self.grid.set_shape(6, 2)

    def _count(self) -> None:
        if not self.isVisible():
            return
        rows = self._session.rows
        self._categories = self._right_categories()
        judged = [self._judge(one) for one in map(rows.get, self.grid.ids) if one]
        labelled = len(judged) - judged.count(None)
        whose = "share a category" if len(self._query.ids) > 1 else "share its category"
        among = f"{labelled} labelled" if labelled < len(judged) else f"{labelled}"
        tally = f"{judged.count(True)} of {among}" if labelled else ""
        if self._query.text:
            tally = " · ".join(filter(None, [self._reader(), tally and f"{tally} right"]))
        elif tally:
            tally += f" {whose}"
        self.tally.setText(f"That image ranks #{self._marked:,} here" if self._marked else tally)
        set_role(self.tally, "link" if self._marked else "muted")

    def _right_categories(self) -> set[int]:
        """In the chosen label group: the query's own, or the one that its words name."""
        group, query = self._session.overview.categories, self._query
        if query.text:
            return {
                one.id for one in group.values() if label_key(one.name) == label_key(query.text)
            }
        asking = filter(None, map(self._session.rows.get, query.ids[:_MOST_QUERY_ROWS]))
        return {category for one in asking for category in one.known & group.keys()}

    def _reader(self) -> str:
        run = self.run_box.chosen
        if run is None or self._side.problem:
            return ""
        if not run.text_encoder:
            return "General model alone"
        return "With your texts" if run.reads_sentences else "Your texts alone"

    def _judge(self, image: ImageRow) -> bool | None:
        known = image.known & self._session.overview.categories.keys()
        return not self._categories.isdisjoint(known) if self._categories and known else None

    def _caption(self, position: int, image: ImageRow) -> Caption:
        distance = self._side.hits[position].value
        return Caption(
            f"{distance:.2f}" if distance >= 0.1 else f"{distance:.3f}", self._judge(image)
        )

    def _clicked(self, index: QModelIndex) -> None:
        if QApplication.keyboardModifiers() == Qt.KeyboardModifier.NoModifier:
            self._session.query_requested.emit(Query(like=(self.grid.ids[index.row()],)))


# The query, what the metric reads in it, and what it shares with a neighbour.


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
            margins=(8, 4, 0, 4),
        )
        texts = column(self.landmarks_title, (self.landmarks, 1), spacing=4, margins=(12, 4, 0, 0))
        self.setLayout(row(self._pictures, (about, 5), (texts, 4), margins=(8, 8, 14, 8)))
        session.rows.arrived.connect(self._describe)
        session.changed.connect(self._describe)

    def show_query(self, query: Query, comparison: Comparison, picture: QImage | None) -> None:
        self._query, self._reading = query, comparison.reading
        self._outside.show_image(picture)
        self._pictures.setCurrentIndex(picture is not None)
        self._pictures.setVisible(not query.text)
        self.grid.set_shape(*((1, 1) if len(query.ids) == 1 else (2, 2)))
        self.grid.show_images(list(query.ids))
        if len(query.ids) == 1:
            self.grid.go_to(0)  # so that a category's key labels the query
        self.kind.setText("A TYPICAL QUERY" if query.typical else "QUERY")
        self.exposure.setText(_exposure(query, comparison))
        set_role(self.exposure, "caution" if comparison.trained_on else "small")
        self.explain_neighbour(None)
        self._describe()

    def explain_neighbour(self, image: int | None) -> None:
        reading, queries = self._reading, self._session.queries
        queries.cancel(self)
        if reading is None:
            self._show_gloss(Gloss([], []), "", "")
        elif image is None:
            self._show_reading(reading.gloss)
        else:
            queries.submit(Task(lambda p: reading.shared_with(image, p), self._show_shared), self)

    def _show_reading(self, gloss: Gloss) -> None:
        if self._query.text:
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
        elif query.text:
            self.title.show_text(f"“{query.text}”")
        elif query.ids:
            self.title.show_text(f"The mean of {len(query.ids):,} images")
        else:
            outside = _outside(query)
            self.title.show_text(outside.name if isinstance(outside, Path) else "Pasted image")


def _outside(query: Query) -> Path | bytes | None:
    return next((one for one in query.like if isinstance(one, Path | bytes)), None)


def _exposure(query: Query, comparison: Comparison) -> str:
    if not (trained_on := comparison.trained_on) and comparison.unknown_training:
        return "The metric’s file cannot tell what it was trained on"
    if not trained_on and comparison.opened and not _outside(query):
        return "Not trained on, though the metric’s file cannot tell crops"
    if query.text:
        seen = f"{counted(trained_on, 'result')} seen in training, which flatters the metric"
        return seen if trained_on else "No result was trained on: a fair test"
    if not trained_on:
        return "From outside the project" if _outside(query) else "Never trained on: a fair test"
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


# An image from outside the project, as it is dropped or pasted.


def outside_image(carried: QMimeData) -> Path | QImage | None:
    files = [Path(url.toLocalFile()) for url in carried.urls() if url.isLocalFile()]
    if len(files) == 1 and files[0].suffix.lower() in IMAGE_SUFFIXES:
        return files[0]
    return QImage(carried.imageData()) if carried.hasImage() and not files else None


def as_source(image: Path | QImage) -> Path | bytes:
    """Encodes pasted pixels, so it belongs in a worker."""
    if isinstance(image, Path):
        return image
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG", 90)  # type: ignore[call-overload]
    return bytes(buffer.data().data())

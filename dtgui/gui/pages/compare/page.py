"""The Compare page: one query, and its nearest images under two metrics."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox

from dtgui.errors import DtguiError
from dtgui.gui import choosers
from dtgui.gui.pages.compare.outside import as_source
from dtgui.gui.pages.compare.query_card import QueryCard
from dtgui.gui.pages.compare.side import SidePanel
from dtgui.gui.runtime.thumbnails import to_qimage
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button_for, choice
from dtgui.gui.widgets.layout import GAP, STRETCH, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.imaging.decode import load_image
from dtgui.progress import Progress
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.run import Run
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.comparison import Comparison, compare
from dtgui.workflow.search.typical import random_query, typical_query

_MOST_REMEMBERED = 50


class ComparePage(Panel):
    asked = Signal()  # `query` is another

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._queries: list[Query] = []
        self._place = -1
        self.comparison: Comparison | None = None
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
        self.held_out_only = QCheckBox("Held-out images only")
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
            *(STRETCH, self.held_out_only, 8, self.count),
            spacing=4,
        )
        both = row((self.sides[0], 1), (self.sides[1], 1), spacing=GAP)
        self.lay_out(column(self.card, tools, (both, 1), spacing=6))
        session.query_requested.connect(self.ask_about)
        session.runs_requested.connect(self._set_side_by_side)

    @property
    def words_shown(self) -> str:
        return self.query.words if self.query else ""

    @property
    def query(self) -> Query | None:
        return self._queries[self._place] if self._queries else None

    def take_focus(self) -> None:
        self.sides[1].grid.setFocus()

    def state(self) -> dict[str, Any]:
        ids = list(self.query.ids[:100]) if self.query else []
        return {"query": ids, "words": self.words_shown}

    def restore(self, state: dict[str, Any]) -> None:
        query = Query(tuple(state.get("query", ())), words=state.get("words", ""))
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
                Task(lambda _: Query(outside=as_source(image)), self.ask_about)
            )
        return image is not None

    def inputs(self) -> object:
        overview = self.session.overview
        leading = overview.leading
        self.sides[0].run_box.offer(overview.runs, leading and baseline_of(overview.runs, leading))
        self.sides[1].run_box.offer(overview.runs, leading)
        metrics = [side.run_box.chosen for side in self.sides]
        options = (self.held_out_only.isChecked(), self.count.currentData())
        return (self.query, metrics, options, overview.images_revision, overview.group_id)

    def reload(self) -> None:
        allow(self.back, "" if self._place > 0 else "This is the first query.")
        allow(
            self.forward, "" if self._place < len(self._queries) - 1 else "This is the last query."
        )
        metrics = self._runs()
        if not metrics or not self.session.overview.counts["all"]:
            self.ask_for_training("Then see an image’s neighbours before and after learning.")
            return
        indexes = self.session.indexes
        if (query := self.query) is None:
            self._choose_typical()
            return
        count = self.count.currentData()
        held_out_only = self.held_out_only.isChecked()

        def work(progress: Progress) -> tuple[Comparison, QImage | None]:
            found = compare(indexes, metrics, query, count, held_out_only, progress)
            return found, None if query.outside is None else to_qimage(
                load_image(query.outside, 480)
            )

        self.ask(work, lambda result: self._show(query, *result))

    def failed(self, error: DtguiError) -> None:
        self.explain("This query cannot be shown", str(error), ("Try another", self.random.trigger))

    def _show(self, query: Query, comparison: Comparison, picture: QImage | None) -> None:
        self.comparison = comparison
        self.card.show_query(query, comparison, picture)
        for panel, side in zip(self.sides, comparison.sides, strict=True):
            panel.show_side(query, side)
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
        if runs:  # the answer is dropped if the user leaves
            self.ask(lambda p: typical_query(indexes, runs, group, p), self._show_typical)

    def _show_typical(self, query: Query) -> None:
        self._loaded_for = None
        self.ask_about(query)

    def _choose_at_random(self) -> None:
        indexes = self.session.indexes
        self.session.queries.submit(
            Task(lambda _: random_query(indexes), self.ask_about), self.random
        )

    def _choose_file(self) -> None:
        self.query_outside(choosers.choose_file(self, "Choose an image", choosers.IMAGES))

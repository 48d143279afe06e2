"""The images that a search finds, or what it needs before it can find any."""

import time
from dataclasses import replace

from PySide6.QtCore import Signal

from dtgui.encoders.networks.published import MODELS
from dtgui.errors import DtguiError
from dtgui.gui.pages.label.example_buttons import ExampleButtons
from dtgui.gui.session import Session
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import column
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.placeholder import Remedy
from dtgui.project.content.listing.filters import Filter, Order
from dtgui.project.content.listing.images import ImageRow
from dtgui.wording import file_size
from dtgui.workflow.search.finder import UnknownWords
from dtgui.workflow.search.live import LiveAnswer, read_remaining_images, search_so_far
from dtgui.workflow.search.readiness import GENERAL_FEATURES
from dtgui.workflow.search.search_query import SearchQuery

_MORE = 60
_PATIENCE = 64  # new images, which a search reads itself rather than leave out
_RETRY_SECONDS = 5


class SearchResults(Panel):
    answered = Signal()  # `answer` is new

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.query = SearchQuery()
        self.answer: LiveAnswer | None = None
        self._beyond = 0  # images shown after the matches
        self._asked_at = 0.0
        self._awaits_images = False
        self.grid = ImageGrid(session, "Search results")
        self.grid.caption = self._caption
        self.buttons = ExampleButtons(session, self.grid)
        self.lay_out(column(self.grid))
        session.filter_changed.connect(self._start_over)
        session.jobs.started.connect(self._job_changed)
        session.jobs.ended.connect(self._job_changed)
        session.jobs.progressed.connect(self._job_progressed)

    @property
    def scope(self) -> Filter | None:
        """The sidebar's filter, unless it lets every image through."""
        chosen = replace(self.session.filter, order=Order())
        return None if chosen == Filter(group=chosen.group) else chosen

    def search(self, query: SearchQuery) -> None:
        """The same query again takes in the images that have been read since."""
        self.query, self._loaded_for = query, None
        self._start_over()

    def show_more(self) -> None:
        self._beyond += _MORE
        self.catch_up()

    def select_matches(self) -> None:
        if self.answer:
            self.grid.select_first(self.answer.matches)

    def read_images(self) -> None:
        session, query = self.session, self.query
        if session.why_no_jobs:
            session.informed.emit(session.why_no_jobs)
        else:
            session.jobs.start(
                "Reading the images",
                lambda progress: read_remaining_images(session.indexes, query, progress),
            )

    def inputs(self) -> object:
        # Not the labels: results must stay where they are while the user labels them.
        overview = self.session.overview
        runs = (overview.runs, overview.active)
        return (self.query, self._beyond, self.scope, runs, overview.membership)

    def reload(self) -> None:
        session, query, scope, beyond = self.session, self.query, self.scope, self._beyond
        self._asked_at, self._awaits_images = time.monotonic(), False
        if not session.overview.counts["all"]:
            self._take(None)
            self.ask_for_images()
            return
        patience = 0 if session.jobs.running else _PATIENCE
        self.ask(
            lambda p: search_so_far(session.indexes, query, scope, beyond, patience, p), self._show
        )

    def failed(self, error: DtguiError) -> None:
        self._take(None)
        if isinstance(error, UnknownWords):
            self.explain("Nothing found", str(error), self._look_in_texts())
            self.placeholder.offer_also(self._use_general_model())
        else:
            super().failed(error)

    def _start_over(self) -> None:
        self._beyond = 0
        self.catch_up()

    def _take(self, answer: LiveAnswer | None) -> None:
        self.answer = answer
        self._awaits_images = answer is None or answer.unread > 0
        self.answered.emit()

    def _show(self, answer: LiveAnswer | None) -> None:
        shown_before = len(self.grid.ids) if self._beyond else 0
        self._take(answer)
        if answer is None:
            self._offer_general_model()
        elif answer.hits:
            title = f"found by “{self.query.text}”" if self.query.text else "found by example"
            self.grid.show_images([hit.id for hit in answer.hits], title)
            self.buttons.hide()
            self.grid.go_to(shown_before)
            if not self.window().focusWidget() or self.isAncestorOf(self.window().focusWidget()):
                self.grid.setFocus()
        elif answer.searched:
            detail = "No image seems to show that. Try other words, or see what comes closest."
            self.explain("No matches", detail, ("Show the closest", self.show_more))
            self.placeholder.offer_also(self._look_in_texts() if self.query.text else None)
        else:
            self.explain("No image to search", "The filter leaves none that has been read.")

    def _offer_general_model(self) -> None:
        if self.session.jobs.running:
            detail = "Results appear as soon as the first images have been read."
            self.explain(f"{self.session.jobs.title} is under way", detail)
            return
        model = MODELS[GENERAL_FEATURES]
        detail = (
            f"{model.title} finds pictures by any sentence in any language, with no captions and "
            f"no training. It is downloaded once ({file_size(model.size)}) and then reads each "
            "image. You can search those that are done while it works."
        )
        self.explain("The images must be read first", detail, ("Read the images", self.read_images))
        self.placeholder.offer_also(self._look_in_texts() if self.query.text else None)

    def _look_in_texts(self) -> Remedy:
        in_texts = Filter(words=self.query.wanted)
        return "Look in the texts instead", lambda: self.session.filter_requested.emit(in_texts)

    def _use_general_model(self) -> Remedy:
        model = MODELS[GENERAL_FEATURES]
        return f"Search with {model.title} ({file_size(model.size)})", self.read_images

    def _job_changed(self) -> None:
        if self._awaits_images:
            self._loaded_for = None
            self.catch_up()

    def _job_progressed(self) -> None:
        """Results that are on screen stay until the user asks again, or the job ends."""
        waiting = self.content.isHidden() and self.session.jobs.running
        if waiting and time.monotonic() - self._asked_at > _RETRY_SECONDS:
            self._job_changed()

    def _caption(self, position: int, image: ImageRow) -> Caption:
        if self.answer is None or position >= len(self.answer.hits):
            return Caption()
        if image.id in self.query.like:
            return Caption("example")
        weak = "weak · " if position >= self.answer.matches else ""
        return Caption(f"{weak}{self.answer.hits[position].value:.2f}")

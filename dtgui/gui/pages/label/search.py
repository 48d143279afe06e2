"""A search on the Label page: what was asked, what was found, and what to do with it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QFrame, QWidget

from dtgui.encoders.networks.published import MODELS
from dtgui.errors import DtguiError
from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.panel import Panel, Remedy
from dtgui.gui.widgets.scope import describe
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.project.content.images import ImageRow
from dtgui.project.content.scope import Scope
from dtgui.wording import counted, file_size, quoted
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.finder import UnknownWords
from dtgui.workflow.search.live import LiveAnswer, read_remaining_images, search_so_far
from dtgui.workflow.search.readiness import GENERAL_FEATURES
from dtgui.workflow.search.search_query import SearchQuery

_MORE = 60
_PATIENCE = 64  # new images, which a search reads itself rather than leave out
_RETRY_SECONDS = 5

_INSET = 8


class SearchView(QWidget):
    query_changed = Signal()

    def __init__(self, session: Session, back: Callable[[], None]) -> None:
        super().__init__()
        self._session, self._back = session, back
        self.results = results = SearchResults(session)
        self.grid = results.grid
        self.heading, self.count = Line(role="title"), label(role="muted")
        self.note, self.chips = label(role="small", wrap=True), Chips()
        self.chips.chosen.connect(lambda drop: drop())
        self.more = action(self, "Show &more results", results.show_more, "Ctrl+Shift+M")
        self.select = action(self, "Select all matc&hes", results.select_matches, "Ctrl+Shift+Y")
        self.select.setWhatsThis("Select them, and a category's key labels them all.")
        self.entries: list[Entry] = [self.select, self.more]
        self._compare = button("Compare", self._show_compared, "link")
        self._compare.setToolTip("The general model alone, beside what it has learned")
        self._read = button("Read the rest", results.read_images, "link")
        self._again = button("Search again", lambda: self.search(self.query), "link")
        leave, margins = icon_button("back", "Back to the images", back), (6, 0, 8, 0)
        top = row(leave, self.heading, self.count, STRETCH, self._compare, margins=(0, 2, 8, 0))
        about = row((self.note, 1), self._read, self._again, margins=margins)
        hint = Line("On a result, + finds more like it and − fewer", "small")
        more = button_for(self.more, text="Show more")
        bottom = row(hint, STRETCH, more, button_for(self.select, "primary"), margins=margins)
        chips = row(self.chips, margins=margins)
        self.setLayout(column(top, chips, about, (results, 1), bottom, spacing=6))
        results.answered.connect(self._describe)
        self._describe()

    @property
    def query(self) -> SearchQuery:
        return self.results.query

    def search(self, query: SearchQuery) -> None:
        if query.is_empty:
            self._back()
        else:
            self.results.search(query)
            self.query_changed.emit()

    def reword(self, text: str) -> None:
        """The examples stay while words are added or taken away, and go with new words."""
        old = self.query.text
        refining = self.isVisible() and (old in text or text in old)
        self.search(replace(self.query, text=text) if refining else SearchQuery(text))

    def showEvent(self, event: object) -> None:
        self._describe()

    def hideEvent(self, event: object) -> None:
        self._describe()

    def _describe(self) -> None:
        query, answer = self.query, self.results.answer
        self.heading.show_text(f"“{query.text}”" if query.text else "Images like your examples")
        self.count.setText(counted(answer.matches, "match", "matches") if answer else "")
        self._show_chips()
        caveat = _caveat(answer) if answer else ""
        self.note.setText(caveat or (_method(answer) if answer and query.text else ""))
        set_role(self.note, "caution" if caveat else "small")
        unread, running = bool(answer and answer.unread), self._session.jobs.running
        self._read.setVisible(unread and not running)
        self._again.setVisible(unread and running)
        self._compare.setVisible(bool(answer and answer.general and answer.learned and query.text))
        if answer is None or not self.isVisible():
            for command in (self.select, self.more):
                allow(command, "Search for something first.")
        else:
            allow(self.select, "" if answer.matches else "There are no matches.")
            allow(self.more, "" if len(answer.hits) < answer.searched else "All are shown.")

    def _show_chips(self) -> None:
        """Each is a condition of the search, and a click drops it."""
        query, session, chips = self.query, self._session, []
        if (scope := self.results.scope) is not None:
            title = f"Among: {describe(scope, session.overview)}"
            chips.append((lambda: session.set_scope(Scope()), title, "Search all images"))
        if query.like:
            title = f"Like {counted(len(query.like), 'image')}"
            chips.append((lambda: self.search(query.without(query.like)), title, "Forget them"))
        if query.unlike:
            title = f"Unlike {counted(len(query.unlike), 'image')}"
            chips.append((lambda: self.search(query.without(query.unlike)), title, "Forget them"))
        self.chips.show_chips([(drop, f"{title}  ×", "", "", hint) for drop, title, hint in chips])
        self.chips.setVisible(bool(chips))

    def _show_compared(self) -> None:
        self._session.query_requested.emit(Query(words=self.query.text))


def _caveat(answer: LiveAnswer) -> str:
    if answer.unread:
        return f"{counted(answer.unread, 'image')} could not be searched, being still unread."
    if answer.unknown:
        return f"The metric does not know {quoted(answer.unknown)}, and went by the other words."
    return ""


def _method(answer: LiveAnswer) -> str:
    if not answer.learned:
        return "Found by the general model. After training, your own words work too."
    learned = "what was learned from your texts"
    return (
        f"Found by the general model and {learned}." if answer.general else f"Found by {learned}."
    )


# The images that a search finds, or what it needs before it can find any.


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
        session.scope_changed.connect(self._start_over)
        session.jobs.started.connect(self._job_changed)
        session.jobs.ended.connect(self._job_changed)
        session.jobs.progressed.connect(self._job_progressed)

    @property
    def scope(self) -> Scope | None:
        """The sidebar's filter, unless it lets every image through."""
        return None if self.session.scope.is_everything else self.session.scope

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
        in_texts = Scope(words=self.query.wanted)
        return "Look in the texts instead", lambda: self.session.scope_requested.emit(in_texts)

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


# “More like this” and “Not this”, on the result under the pointer.


class ExampleButtons(QFrame):
    def __init__(self, session: Session, grid: ImageGrid) -> None:
        super().__init__(grid.viewport())
        self._session, self._grid, self._image = session, grid, 0
        self.setProperty("role", "card")
        self.like = icon_button("plus", "More like this (+)", partial(self._judge, True))
        self.unlike = icon_button("minus", "Not this (−)", partial(self._judge, False))
        self.setLayout(row(self.like, self.unlike, spacing=0, margins=1))
        grid.entered.connect(self._show_on)
        grid.hovered.connect(self._follow)
        grid.verticalScrollBar().valueChanged.connect(self.hide)
        self.hide()

    def _show_on(self, index: QModelIndex) -> None:
        self._image, tile = self._grid.ids[index.row()], self._grid.visualRect(index)
        self.adjustSize()
        self.move(tile.right() - self.width() - _INSET + 1, tile.top() + _INSET)
        self.show()

    def _follow(self, image: int | None) -> None:
        if image is None:
            self.hide()

    def _judge(self, liked: bool) -> None:
        self._session.examples_given.emit((self._image,), liked)

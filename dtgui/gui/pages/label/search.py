"""A search on the Label page: what was asked, what was found, and what to do with it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtWidgets import QFrame, QWidget

from dtgui.encoders.image.catalogue import GENERAL_FEATURES
from dtgui.encoders.networks.published import MODELS
from dtgui.errors import DtguiError
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.scope import describe
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.project.content.images import ImageRow
from dtgui.project.content.scope import Scope
from dtgui.wording import counted, file_size, quoted
from dtgui.workflow.search.answers import LiveAnswer, search_so_far, search_words
from dtgui.workflow.search.query import Query, Region
from dtgui.workflow.search.ranking import UnknownWords

_MORE = 60
_PATIENCE = 64  # new images, which a search reads itself rather than leave out
_RETRY_SECONDS = 5
_SEARCHED_AT_ONCE = 50_000  # a larger project shows the images that say it before it has the rest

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
    def query(self) -> Query:
        return self.results.query

    def search(self, query: Query) -> None:
        if query.is_empty:
            self._back()
        else:
            self.results.search(query)
            self.query_changed.emit()

    def reword(self, text: str) -> None:
        """The examples stay while words are added or taken away, and go with new words."""
        old = self.query.text
        refining = self.isVisible() and (old in text or text in old)
        self.search(replace(self.query, text=text) if refining else Query(text))

    def showEvent(self, event: object) -> None:
        self._describe()

    def hideEvent(self, event: object) -> None:
        self._describe()

    def _describe(self) -> None:
        query, answer = self.query, self.results.answer
        words = query.text if '"' in query.text else f"“{query.text}”"
        self.heading.show_text(words if query.text else "Images like your examples")
        self.count.setText(counted(answer.matches, "match", "matches") if answer else "")
        self._show_chips()
        caveat = _caveat(answer) if answer else ""
        self.note.setText(caveat or (_method(answer) if answer and query.text else ""))
        set_role(self.note, "caution" if caveat else "small")
        unread, running = bool(answer and answer.unread), self._session.jobs.running
        run = answer.run if answer else None
        self._read.setText("Read the rest" if run else _general_model())
        self._read.setVisible(unread and not running and bool(answer and (run or answer.hits)))
        self._again.setVisible(unread and running)
        self._compare.setVisible(
            bool(run and run.reads_sentences and run.text_encoder and query.text)
        )
        if answer is None or not self.isVisible():
            for command in (self.select, self.more):
                allow(command, "Search for something first.")
        else:
            more = len(answer.hits) < answer.ranking.searched
            allow(self.select, "" if answer.matches else "There are no matches.")
            allow(self.more, "" if more else "All are shown.")

    def _show_chips(self) -> None:
        """Each is a condition of the search, and a click takes it off."""
        query, session = self.query, self._session
        chips: list[tuple[Callable[[], object], str, str]] = []
        if not session.scope.is_everything:
            title = f"Among: {describe(session.scope, session.overview)}"
            chips.append((lambda: session.set_scope(Scope()), title, "Search all images"))
        for one in self.results.answer.ranking.filters if self.results.answer else ():
            rest = partial(self.search, replace(query, text=one.rest))
            chips.append((rest, one.title, f"Search for {one.rest}"))
        regions = tuple(one for one in query.like if isinstance(one, Region))
        for title, examples in (
            ("Like a part of", regions),
            ("Like", query.without(regions).like),
            ("Unlike", query.unlike),
        ):
            if examples:
                rest = partial(self.search, query.without(examples))
                chips.append((rest, f"{title} {counted(len(examples), 'image')}", "Forget them"))
        self.chips.show_chips([(drop, title, "", "×", hint) for drop, title, hint in chips])
        self.chips.setVisible(bool(chips))

    def _show_compared(self) -> None:
        self._session.query_requested.emit(Query(self.query.text))


def _caveat(answer: LiveAnswer) -> str:
    if answer.unread and not answer.run:
        only_words = "Only the images’ own words were searched, and not what they show."
        return only_words if answer.hits else ""
    if answer.unread:
        return f"{counted(answer.unread, 'image')} could not be searched, being still unread."
    if unknown := answer.ranking.unknown:
        return f"The metric does not know {quoted(unknown)}, and went by the other words."
    return ""


def _method(answer: LiveAnswer) -> str:
    """How the results were found."""
    run, sure = answer.run, answer.ranking.sure
    if run is None or not answer.hits:
        return ""
    models = ["the general model"] if run.reads_sentences else []
    models += ["what was learned from your texts"] if run.text_encoder else []
    by = " and ".join(models)
    if not sure:
        return f"Found by {by}." + ("" if run.text_encoder else " Training adds your own words.")
    if sure == answer.matches:
        return ""
    first = "The first has" if sure == 1 else f"The first {sure:,} have"
    return f"{first} these words. The others were found by {by}."


def _general_model() -> str:
    model = MODELS[GENERAL_FEATURES]
    return f"Search with {model.title} ({file_size(model.size)})"


# The images that a search finds, or what it needs before it can find any.


class SearchResults(Panel):
    answered = Signal()  # `answer` is new

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.query = Query()
        self.answer: LiveAnswer | None = None
        self._beyond = 0  # images shown after the matches
        self._asked_at = 0.0
        self._awaits_images = False
        self.grid = ImageGrid(session, "Search results")
        self.grid.caption, self.grid.incidental = self._caption, False
        self.buttons = ExampleButtons(session, self.grid)
        self.lay_out(column(self.grid))
        session.jobs.started.connect(self._job_changed)
        session.jobs.ended.connect(self._job_changed)
        session.jobs.progressed.connect(self._job_progressed)

    def search(self, query: Query) -> None:
        """The same query again takes in the images that have been read since."""
        self.query, self._loaded_for = query, None
        self.start_over()

    def show_more(self) -> None:
        self._beyond += _MORE
        self.catch_up()

    def select_matches(self) -> None:
        if self.answer:
            self.grid.select_first(self.answer.matches)

    def read_images(self) -> None:
        self.start_reading(self.query)

    def inputs(self) -> object:
        # Not the labels: results must stay where they are while the user labels them.
        overview = self.session.overview
        runs = (overview.runs, overview.active)
        return (self.query, self._beyond, self.session.scope, runs, overview.membership)

    def reload(self) -> None:
        session, query = self.session, replace(self.query, scope=self.session.scope)
        self._asked_at, self._awaits_images = time.monotonic(), False
        session.queries.cancel(self)
        if not (images := session.overview.counts["all"]):
            self._take(None)
            self.ask_for_images()
            return
        patience = 0 if session.jobs.running else _PATIENCE
        search = partial(search_so_far, session.indexes, query, self._beyond, patience)

        def show_words_first(answer: LiveAnswer) -> None:
            if answer.hits:
                self._show(answer)
                session.queries.submit(Task(search, self._show, self.failed), self)
            else:
                self.ask(search, self._show)

        if images > _SEARCHED_AT_ONCE and not (self._beyond or query.like or query.unlike):
            self.ask(partial(search_words, session.project, query), show_words_first, quick=True)
        else:
            self.ask(search, self._show)

    def failed(self, error: DtguiError) -> None:
        self._take(None)
        if isinstance(error, UnknownWords):
            self.explain("Nothing found", str(error), (_general_model(), self.read_images))
        else:
            super().failed(error)

    def start_over(self) -> None:
        self._beyond = 0
        self.catch_up()

    def _take(self, answer: LiveAnswer | None) -> None:
        self.answer = answer
        self._awaits_images = answer is None or answer.unread > 0
        self.answered.emit()

    def _show(self, answer: LiveAnswer) -> None:
        shown_before, jobs = len(self.grid.ids) if self._beyond else 0, self.session.jobs
        self._take(answer)
        if answer.hits:
            title = f"found by “{self.query.text}”" if self.query.text else "found by example"
            self.grid.show_images([hit.id for hit in answer.hits], title)
            self.buttons.hide()
            self.grid.go_to(shown_before)
            if not self.window().focusWidget() or self.isAncestorOf(self.window().focusWidget()):
                self.grid.setFocus()
        elif answer.unread and not answer.run and jobs.running:
            detail = "Results appear as soon as the first images have been read."
            self.explain(f"{jobs.title} is under way", detail)
        elif answer.unread and not answer.run:
            self.offer_general_model(
                "It finds them by any sentence in any language, and you can search those that are "
                "done while it works."
            )
        elif answer.ranking.searched:
            detail = "No image seems to show that. Try other words, or see what comes closest."
            self.explain("No matches", detail, ("Show the closest", self.show_more))
        elif answer.ranking.filters or not self.session.scope.is_everything:
            self.explain("No matches", "No image passes the filters. Click one to take it off.")
        else:
            self.explain("No matches", "Type a word, a date or a place.")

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
        if position < self.answer.ranking.sure + self.answer.matches - self.answer.ranking.matches:
            return Caption()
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

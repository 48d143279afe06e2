"""A search on the Label page: what was asked, what was found, and what to do with it."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dtgui.gui.pages.label.search_results import SearchResults
from dtgui.gui.session import Session
from dtgui.gui.sidebar.wording import describe
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for, icon_button
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.project.content.listing.filters import Filter
from dtgui.wording import counted, quoted
from dtgui.workflow.search.by_image import Query
from dtgui.workflow.search.live import LiveAnswer
from dtgui.workflow.search.search_query import SearchQuery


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
            everything = Filter(order=session.filter.order)
            title = f"Among: {describe(scope, session.overview)}"
            chips.append((lambda: session.set_filter(everything), title, "Search all images"))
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

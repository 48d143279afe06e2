"""An open project on screen: top bar, sidebar, pages and status line."""

import sys
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCursor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QFrame, QStackedWidget, QWidget

from dtgui.gui.commands.categories import CategoryCommands, GroupCommands
from dtgui.gui.commands.files import FileCommands
from dtgui.gui.commands.handing_on import HandOnCommands
from dtgui.gui.commands.images import HistoryCommands, ImageCommands
from dtgui.gui.notices import Notices
from dtgui.gui.pages.compare import ComparePage, outside_image
from dtgui.gui.pages.evaluate.page import EvaluatePage
from dtgui.gui.pages.fill.page import FillPage
from dtgui.gui.pages.label.page import LabelPage
from dtgui.gui.pages.map import MapPage
from dtgui.gui.pages.review import ReviewPage
from dtgui.gui.pages.train.page import TrainPage
from dtgui.gui.session import Session
from dtgui.gui.sidebar import Sidebar
from dtgui.gui.widgets.controls import Entry, action, button, button_for, field, tab_bar
from dtgui.gui.widgets.layout import GAP, STRETCH, between, column, frame, row
from dtgui.gui.widgets.meter import progress_bar, show_fraction
from dtgui.gui.widgets.saving import saving_actions
from dtgui.gui.widgets.scope import ScopeBar
from dtgui.gui.widgets.text import Line, label, set_role, tooltip
from dtgui.progress import Step
from dtgui.project.content.scope import Scope
from dtgui.project.runs.run import Run
from dtgui.project.settings import remember
from dtgui.workflow.search.query import MOST_CHARACTERS, Query

_TITLES = {
    "label": "1  Label",
    "train": "2  Train",
    "compare": "3  Compare",
    "evaluate": "4  Evaluate",
    "fill": "Fill in",
    "review": "Review",
    "map": "Map",
}
_REMEMBER_EVERY_MS = 20_000  # besides on closing, in case there is none
BACKSPACE_DELETES = sys.platform == "darwin"  # a Mac's key is labelled “delete”

_MESSAGE_MS = 8000


class Workspace(QWidget):
    def __init__(self, session: Session, notices: Notices, parent: QWidget) -> None:
        super().__init__(parent)  # from the start: Qt styles all below a widget that gets a parent
        self.session = session
        self.files = FileCommands(session, notices, self)
        self.history = HistoryCommands(session, self)
        self.hand_on = HandOnCommands(session, notices, self, lambda: self.page)
        self.images = ImageCommands(session, self, self.hand_on.image_entries)
        self.categories = CategoryCommands(session, self)
        self.groups = GroupCommands(session, self)
        self.top_bar = TopBar(session, _TITLES.values(), self.hand_on.export)
        self.sidebar = Sidebar(
            session, self.categories, self.groups, self.files.show_skipped.trigger
        )
        self.label = LabelPage(session, self.files.add_pair)
        self.train, self.compare = TrainPage(session), ComparePage(session)
        self.evaluate = EvaluatePage(session, self.train.draw_curve)
        self.fill = FillPage(session, self.hand_on.sidecars)
        self.review, self.map = ReviewPage(session), MapPage(session)
        self.status = StatusLine(session)
        self._pages = QStackedWidget(self)
        for name in _TITLES:
            self._pages.addWidget(getattr(self, name))
        # A page that wants more room is squeezed, and never pushes Export off the screen.
        self._pages.setMinimumSize(720, 320)
        self.scope_bar = ScopeBar(session)
        pages = column(self.scope_bar, (self._pages, 1), margins=GAP)
        # The sidebar's lists need its whole height, so messages stay under the pages.
        middle = row((self.sidebar, 2), (column((pages, 1), notices, spacing=0), 9), spacing=0)
        self.setLayout(column(self.top_bar, (middle, 1), self.status, spacing=0))
        self.top_bar.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self.top_bar.tabs.currentChanged.connect(notices.withdraw_news)
        self.top_bar.tabs.tabBarClicked.connect(self._tab_clicked)
        self.sidebar.scope_chosen.connect(self._take_scope)
        self.label.view_changed.connect(self._mark_scope)
        self._pages.currentChanged.connect(self._mark_scope)
        for moved in (self.label.view_changed, self.compare.asked, self._pages.currentChanged):
            moved.connect(self._show_words)
        self.top_bar.words_entered.connect(self._search)
        self.top_bar.words_cleared.connect(self.label.drop_words)
        self.train.compared.connect(self.evaluate.show_all_methods)
        self.train.curve_drawn.connect(self.evaluate.show_curve)
        session.page_requested.connect(self.show_page)
        session.refused.connect(notices.complain)
        session.offered.connect(
            lambda news, steps: notices.post("info", news, *steps, topic="offer")
        )
        self._timer = QTimer(self, interval=_REMEMBER_EVERY_MS)
        self._timer.timeout.connect(self.remember_view)
        self._timer.start()

    @property
    def page(self) -> str:
        return list(_TITLES)[self._pages.currentIndex()]

    @property
    def _obeys_scope(self) -> bool:
        return getattr(self._pages.currentWidget(), "obeys_scope", False)

    def show_page(self, name: str) -> None:
        self.top_bar.tabs.setCurrentIndex(list(_TITLES).index(name))
        getattr(self, name).take_focus()

    def menu_entries(self) -> dict[str, list[Entry]]:
        pages = [
            action(
                self, f"&{title.split('  ')[-1]}", partial(self.show_page, name), f"Ctrl+{number}"
            )
            for number, (name, title) in enumerate(_TITLES.items(), 1)
        ]
        paste = action(
            self, "&Paste an image to compare", self._paste, QKeySequence.StandardKey.Paste
        )
        saving = saving_actions(self, lambda: self._pages)
        for one, keys in zip(saving, ("Ctrl+Shift+K", "Ctrl+Shift+S", "Ctrl+Shift+G"), strict=True):
            one.setShortcut(keys)
        finding: list[Entry] = [
            self.top_bar.focus_search,
            *self.label.words.entries,
            self.sidebar.filter_menu,
            paste,
        ]
        return {
            "File": [*self.files.entries, None, *self.hand_on.file_entries, None, *saving],
            "Edit": [*self.history.entries, None, self.images.select_all, None, *finding],
            "Image": [*self.images.entries, None, self.label.next_unlabelled, *self.review.entries],
            "Category": [
                *self.categories.entries,
                None,
                *self.groups.entries,
                None,
                *self.label.suggestions.entries,
            ],
            "Predict": self.fill.entries,
            "Metric": [self.files.open_metric, None, *self.train.entries],
            "View": [*pages, None, *self.compare.entries, None, *self.label.zoom_entries],
        }

    def took_as_query(self, carried: QMimeData) -> bool:
        """One image dropped on Compare, or on the search field, is a query and no import."""
        aimed = self.page == "compare" or not carried.urls() or self.top_bar.is_under_pointer()
        return aimed and self.compare.query_outside(outside_image(carried))

    def restore_view(self) -> None:
        view = self.session.view
        self.label.restore(view.get("label", {}))
        self.train.restore(view.get("train", {}))
        self.compare.restore(view.get("compare", {}))
        self.show_page(view["page"] if view.get("page") in _TITLES else "label")
        self.files.check_quietly()

    def remember_view(self) -> None:
        session = self.session
        view = {name: getattr(self, name).state() for name in ("label", "train", "compare")}
        view |= {"page": self.page, "group": session.overview.group_id}
        if view != session.view and session.project.writable and not session.jobs.running:
            session.view = view
            session.note(remember, "view", view)

    def dismiss(self) -> None:
        self._timer.stop()
        for dialog in self.findChildren(QDialog):
            dialog.hide()
        self.hide()
        self.deleteLater()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:  # out of a field or the sidebar, so that keys label
            self.show_page(self.page)
        elif BACKSPACE_DELETES and event.key() == Qt.Key.Key_Backspace:
            # No shortcut, so that a view with its own use for the key gets it first.
            if self.focusWidget() is self.session.selection.view:
                self.images.remove.trigger()
        else:
            super().keyPressEvent(event)

    def _tab_clicked(self, index: int) -> None:
        if index >= 0:
            self.show_page(list(_TITLES)[index])

    def _take_scope(self, chosen: Scope) -> None:
        """A page that obeys the scope stays in sight."""
        self.label.browse(chosen)
        if not self._obeys_scope:
            self.top_bar.tabs.setCurrentIndex(0)

    def _mark_scope(self) -> None:
        self.sidebar.show_in_force(self._obeys_scope)
        self.scope_bar.show_in_force(self._obeys_scope and self.page != "label")

    def _search(self, words: str) -> None:
        if words and self.page == "compare" and self.session.overview.runs:
            self.compare.ask_about(Query(words))
        else:
            self.session.words_requested.emit(words)

    def _show_words(self) -> None:
        self.top_bar.show_words(getattr(self._pages.currentWidget(), "words_shown", ""))

    def _paste(self) -> None:
        carried = QApplication.clipboard().mimeData()
        if carried is None or not self.compare.query_outside(outside_image(carried)):
            self.session.informed.emit("There is no image on the clipboard.")


# The project's name, the pages, search and Export.


class TopBar(QFrame):
    words_entered = Signal(str)
    words_cleared = Signal()

    def __init__(self, session: Session, pages: Iterable[str], export: QAction) -> None:
        super().__init__()
        self.setProperty("role", "top")
        name = Line(session.project.name, "title")
        between(name, 40, 208)
        name.setToolTip(tooltip(str(session.project.folder)))
        self.tabs = tab_bar("Pages", pages, "pages")
        self.search = field("Search by words", "Words, a date, a place, a picture…")
        self.search.setAcceptDrops(False)  # the window takes the drop
        self.search.installEventFilter(self)
        self.search.setClearButtonEnabled(True)
        between(self.search, 150, 320)
        self.search.setMaxLength(MOST_CHARACTERS)
        self.search.setToolTip(
            "Any sentence, name, date or place: boats in Lisbon 2019 without people"
        )
        self.search.returnPressed.connect(self._search)
        self.search.textEdited.connect(self._edited)
        self.focus_search = action(
            self, "&Search by words", self._focus, QKeySequence.StandardKey.Find
        )
        self.export = button_for(export, "primary")
        parts = ((name, 8), self.tabs, STRETCH, (self.search, 8), self.export)
        self.setLayout(row(*parts, margins=(16, 7, 12, 8)))

    def show_words(self, words: str) -> None:
        """The box holds the words whose results are in sight, and no others."""
        if words != self.search.text().strip():
            self.search.setText(words)

    def is_under_pointer(self) -> bool:
        return self.rect().contains(self.mapFromGlobal(QCursor.pos()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The search field leaves a pasted image to the window, which queries with it."""
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Paste)
            and (carried := QApplication.clipboard().mimeData()) is not None
            and (carried.hasUrls() or not carried.hasText())
            and outside_image(carried) is not None
        )

    def _focus(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _search(self) -> None:
        self.words_entered.emit(self.search.text().strip())

    def _edited(self, text: str) -> None:
        if not text:
            self.words_cleared.emit()


# Whether all is saved, what work is under way, and which metric is active.


class StatusLine(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "bottom")
        self.setFixedHeight(28)
        self.saved, self.message = label(role="small"), Line()
        self.active, self.stale = Line(role="small"), label("Out of date", "small")
        self.stale.setToolTip(
            "It still works. Train again, and it also learns from what is new or changed."
        )
        self._stage, self._bar = Line(role="small"), progress_bar("Progress of the work under way")
        self._bar.setFixedWidth(120)
        self._job = frame(
            row(self._stage, self._bar, button("Cancel", session.jobs.cancel, "link"))
        )
        parts = (self.saved, self.message, STRETCH, self._job, self.active, self.stale)
        self.setLayout(row(*parts, spacing=14, margins=(16, 1, 14, 0)))
        self._timer = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._timer.timeout.connect(self.message.clear)
        jobs = session.jobs
        for signal in (
            session.changed,
            session.staleness_changed,
            session.saving_changed,
            jobs.ended,
        ):
            signal.connect(self._follow)
        jobs.started.connect(self._begin)
        jobs.progressed.connect(self._show_step)
        session.informed.connect(self._inform)
        self._follow()

    def _follow(self) -> None:
        session, active = self._session, self._session.overview.active
        saved = "All changes saved" if session.project.writable else "Read-only"
        saved = "The last change was not saved" if session.last_edit_failed else saved
        self.saved.setText("Saving…" if session.unsaved else saved)
        set_role(self.saved, "problem" if session.last_edit_failed else "small")
        self.active.setText(_described(active) if active else "No active metric")
        self.stale.setVisible(active is not None and active.id in session.out_of_date)
        self._job.setVisible(session.jobs.running)

    def _begin(self) -> None:
        self._show_step(Step(self._session.jobs.title))
        self._follow()

    def _show_step(self, step: Step) -> None:
        self._stage.setText(f"{step.title}…")
        show_fraction(self._bar, step.done, step.total)

    def _inform(self, message: str) -> None:
        self.message.show_text(message)
        self._timer.start()


def _described(run: Run) -> str:
    return f"{run.name}: {run.description}" if run.named else run.description

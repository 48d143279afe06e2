"""The Review page: lists of things that deserve a second look."""

from PySide6.QtWidgets import QWidget

from dtgui.gui.pages.review.copies import NearDuplicates
from dtgui.gui.pages.review.lists import DoubtfulLabels, OddCaptions
from dtgui.gui.pages.review.review_list import ReviewList
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow
from dtgui.gui.widgets.images.inspector import Inspector
from dtgui.gui.widgets.layout import beside, card
from dtgui.gui.widgets.tabs import Tabs
from dtgui.gui.widgets.text import literal


class ReviewPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.fix = action(self, "Fi&x the review item", self._fix, "Ctrl+Shift+Return")
        self.fine = action(self, "This is fine", self._approve, "Ctrl+Shift+Backspace")
        self.fine.setWhatsThis("Takes it off this list for good")
        self.entries: list[Entry] = [None, self.fix, self.fine]
        actions = (self.fix, self.fine)
        self.captions = OddCaptions(session, *actions)
        self.labels, self.duplicates = (
            DoubtfulLabels(session, *actions),
            NearDuplicates(session, *actions),
        )
        views = {
            "Odd captions": self.captions,
            "Doubtful labels": self.labels,
            "Near-duplicates": self.duplicates,
        }
        self.tabs = Tabs("What to review", views)
        self.inspector = Inspector(session)
        self.setLayout(beside(card(self.tabs, margins=(10, 10, 4, 8)), self.inspector))
        self._lists = (self.captions, self.labels, self.duplicates)
        for one in self._lists:
            one.chosen_changed.connect(self._follow)
        session.selection.changed.connect(self._follow)
        self.captions.editing_requested.connect(self._edit_caption)
        self._follow()

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()

    @property
    def _current(self) -> ReviewList | None:
        """The list in sight, if one of its items is selected."""
        view = self._session.selection.view
        return next((one for one in self._lists if one.grid is view and one.chosen), None)

    def _follow(self) -> None:
        current = self._current
        nothing = "" if current else "Select an item of a list on the Review page."
        why_not = self._session.why_no_edits or nothing
        allow(self.fine, why_not)
        allow(self.fix, why_not or (current.why_no_fix() if current else ""))
        for one in self._lists:
            one.fix_button.setText(literal(one.fix_title()))

    def _fix(self) -> None:
        if current := self._current:
            current.fix()

    def _approve(self) -> None:
        if current := self._current:
            current.approve()

    def _edit_caption(self) -> None:
        self.inspector.editor.setFocus()
        self.inspector.editor.selectAll()

"""The Label page: a grid of images beside the selected one."""

from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QStackedWidget, QWidget

from dtgui.gui.pages.label.browser import Browser
from dtgui.gui.pages.label.search import SearchView
from dtgui.gui.pages.label.suggestions import Suggestions
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action
from dtgui.gui.widgets.images.inspector import Inspector
from dtgui.gui.widgets.layout import beside, card
from dtgui.project.content.scope import Order, Scope, scope_as_json, scope_from_json
from dtgui.workflow.search.query import Example, Query, Region

_Key = QKeySequence.StandardKey


class LabelPage(QWidget):
    view_changed = Signal()
    obeys_scope = True

    def __init__(self, session: Session, add_pair: QAction) -> None:
        super().__init__()
        self._session = session
        self.browser = Browser(session, add_pair)
        self.words = SearchView(session, self._back)
        self.suggestions = Suggestions(session, self._back)
        self.inspector = Inspector(session)
        self._views = QStackedWidget()
        for view in (self.browser, self.words, self.suggestions):
            self._views.addWidget(view)
        for grid in (self.browser.grid, self.words.grid):
            self.browser.size_slider.valueChanged.connect(grid.set_tile_width)
        self.setLayout(beside(card(self._views, margins=(8, 10, 4, 8)), self.inspector))
        self.next_unlabelled = action(
            self, "Go to the next &unlabelled", self._next_unlabelled, "N"
        )
        self.zoom_entries: list[Entry] = [
            action(self, "Lar&ger thumbnails", partial(self._zoom, 1), _Key.ZoomIn, "Ctrl+="),
            action(self, "&Smaller thumbnails", partial(self._zoom, -1), _Key.ZoomOut),
            action(self, "Show or hide captio&ns", self.browser.captions.toggle),
            *self.browser.sorting.entries,
            self.browser.listed.stacking,
            self.browser.listed.open_stack,
        ]
        self._views.currentChanged.connect(self.view_changed)
        self.words.query_changed.connect(self.view_changed)
        session.words_requested.connect(self._search)
        session.examples_given.connect(self._take_examples)
        session.suggestions_requested.connect(self._suggest)
        session.image_added.connect(self._reveal)
        session.scope_requested.connect(self._show_scope)

    @property
    def words_shown(self) -> str:
        return self.words.query.text if self._views.currentWidget() is self.words else ""

    def browse(self, chosen: Scope) -> None:
        """Search results that are in sight stay, and are narrowed."""
        if not self.words.isVisible():
            self._views.setCurrentWidget(self.browser)
        self.browser.show_scope(chosen)

    def drop_words(self) -> None:
        """The search box was emptied. The keys stay with it."""
        if self._views.currentWidget() is self.words and not self.words.query.like:
            self._views.setCurrentWidget(self.browser)

    def take_focus(self) -> None:
        view: Any = self._views.currentWidget()
        view.grid.setFocus()

    def state(self) -> dict[str, Any]:
        return {
            "scope": scope_as_json(self._session.scope),
            "sorting": (order := self._session.chosen_order) and asdict(order),
            "stacked": self.browser.listed.stacking.isChecked(),
            "captions": self.browser.captions.isChecked(),
            "image": self.browser.place,
            "size": self.browser.size_slider.value(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        if state.get("sorting"):
            self._session.set_order(Order(**state["sorting"]))
        self.browser.listed.stacking.setChecked(state.get("stacked", True))
        self.browser.captions.setChecked(state.get("captions", False))
        self.browser.size_slider.setValue(state.get("size", self.browser.size_slider.value()))
        self.browser.show_scope(scope_from_json(state.get("scope", {})), state.get("image"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._views.isAncestorOf(self.focusWidget()):
            self._back()
        else:
            super().keyPressEvent(event)

    def _open(self, view: QWidget) -> None:
        self._views.setCurrentWidget(view)
        self._session.page_requested.emit("label")

    def _back(self) -> None:
        self._open(self.browser)

    def _search(self, words: str) -> None:
        if words or self.words.isVisible():
            self.words.reword(words)
        if words:
            self._open(self.words)

    def _take_examples(self, images: tuple[Example, ...], liked: bool) -> None:
        """They refine the search that is in sight, or else begin one. A box always begins one."""
        refining = self.words.isVisible() and not any(isinstance(one, Region) for one in images)
        query = self.words.query if refining else Query()
        if liked or not query.is_empty:
            self.words.search(query.refined(images, liked))
            self._open(self.words)
        else:
            self._session.informed.emit("“Not this” refines a search. Search for something first.")

    def _suggest(self, category: int) -> None:
        self.suggestions.start(category)
        self._open(self.suggestions)

    def _show_scope(self, chosen: Scope) -> None:
        self.browser.show_scope(chosen)
        self._back()

    def _reveal(self, image: int) -> None:
        self.browser.show_scope(Scope(), image)
        self._back()

    def _next_unlabelled(self) -> None:
        if self.browser.isVisible():
            self.browser.listed.go_to_unlabelled()

    def _zoom(self, steps: int) -> None:
        slider = self.browser.size_slider
        slider.setValue(slider.value() + steps * slider.pageStep())

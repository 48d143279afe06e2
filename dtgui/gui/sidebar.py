"""Filters and categories."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPoint, Signal
from PySide6.QtWidgets import QFrame

from dtgui.gui import labelling
from dtgui.gui.commands.categories import CategoryCommands
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button_for
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import section
from dtgui.project.content.images import Filter

FILTER_TITLES = {
    "all": "All images",
    "unlabelled": "Unlabelled",
    "held_out": "Held out",
    "training": "Training",
    "no_text": "Without text",
    "missing": "Missing from disk",
    "removed": "Removed",
    "skipped": "Skipped files",
}
_ALWAYS_LISTED = ("all", "unlabelled", "held_out", "training")


class Sidebar(QFrame):
    filter_chosen = Signal(object)

    def __init__(
        self, session: Session, commands: CategoryCommands, show_skipped: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._commands, self._show_skipped = session, commands, show_skipped
        self._filter = Filter()
        self.setProperty("role", "side")
        self.setFixedWidth(220)
        self.filters, self.categories = CountList("Show"), CountList("Categories")
        self.filters.chosen.connect(self._choose_filter)
        self.categories.chosen.connect(self._choose_category)
        self.categories.setAcceptDrops(True)
        self.categories.dropped_on.connect(lambda category: labelling.add(session, category))
        self.categories.menu_requested.connect(self._show_menu)
        self.new_category = button_for(commands.new, "link", "+ New category")
        headings = [row(section(title), margins=(10, 0, 0, 2)) for title in ("Show", "Categories")]
        parts = (
            headings[0],
            self.filters,
            12,
            headings[1],
            (self.categories, 1),
            self.new_category,
        )
        self.setLayout(column(*parts, spacing=2, margins=(6, 14, 7, 8)))
        session.changed.connect(self._follow)
        self._follow()

    def show_filter(self, shown: Filter) -> None:
        self._filter = shown
        self._commands.aim_at(shown.category)
        self._follow()

    def _follow(self) -> None:
        overview, shown = self._session.overview, self._filter
        filters = [
            Counted(name, title, overview.counts[name])
            for name, title in FILTER_TITLES.items()
            if overview.counts[name] or name in (*_ALWAYS_LISTED, shown.show)
        ]
        everything_in_category = shown.show == "all" and shown.category is not None
        self.filters.show_entries(filters, None if everything_in_category else shown.show)
        self.filters.setFixedHeight(len(filters) * self.filters.sizeHintForRow(0) + 2)
        categories = [
            Counted(one.id, one.name, one.count, one.colour, one.shortcut)
            for one in overview.categories.values()
        ]
        self.categories.show_entries(categories, shown.category)

    def _choose_filter(self, name: str) -> None:
        if name == "skipped":
            self._show_skipped()
        else:
            self.filter_chosen.emit(Filter(name, None, self._filter.words))

    def _choose_category(self, category: int) -> None:
        """It narrows a side, so that held-out birds are two clicks away."""
        side = self._filter.show if self._filter.show in ("held_out", "training") else "all"
        self.filter_chosen.emit(replace(self._filter, show=side, category=category))

    def _show_menu(self, category: int, place: QPoint) -> None:
        self._commands.pop_up(category, place)

"""Filters, the chosen label group and its categories."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from dtgui.gui import labelling
from dtgui.gui.commands.categories import CategoryCommands
from dtgui.gui.commands.groups import GroupCommands
from dtgui.gui.session import Session
from dtgui.gui.sidebar.conditions import Conditions
from dtgui.gui.sidebar.wording import FILTER_TITLES
from dtgui.gui.widgets.controls import button, button_for, choice, icon_button
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.layout import STRETCH, between, column, row
from dtgui.gui.widgets.text import section

_ALWAYS_LISTED = ("all", "unlabelled", "held_out", "training")
# A category narrows these, so that held-out birds are two clicks away.
_KEPT_WITH_A_CATEGORY = ("held_out", "training", "predicted", "last_import")


class Sidebar(QFrame):
    filter_chosen = Signal(object)

    def __init__(
        self,
        session: Session,
        commands: CategoryCommands,
        groups: GroupCommands,
        show_skipped: Callable[[], None],
    ) -> None:
        super().__init__()
        self._session, self._commands, self._show_skipped = session, commands, show_skipped
        self._in_force = True
        self.setProperty("role", "side")
        between(self, 180, 220)
        self.filters, self.categories = CountList("Show"), CountList("Categories")
        self.filters.chosen.connect(self._choose_filter)
        self.conditions = Conditions(session)
        self.conditions.filter_chosen.connect(self.filter_chosen)
        self.narrow = button(
            "+ Filter", lambda: _drop_down(self.conditions.menu, self.narrow), "link"
        )
        self.narrow.setToolTip("Filter by folder, or by a column of your table")
        self.group = choice("Label group")
        self.group.setPlaceholderText("Categories")
        self.group.setProperty("role", "heading")
        self.group.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.group.activated.connect(lambda: session.choose_group(self.group.currentData()))
        self.group_menu = icon_button(
            "more", "Add or change a label group", lambda: _drop_down(groups.menu, self.group_menu)
        )
        self.categories.chosen.connect(self._choose_category)
        self.categories.setAcceptDrops(True)
        self.categories.dropped_on.connect(lambda category: labelling.add(session, category))
        self.categories.menu_requested.connect(commands.pop_up)
        self.new_category = button_for(commands.new, "link", "+ New category")
        parts = (
            row(section("Show"), STRETCH, self.narrow, margins=(10, 0, 0, 0)),
            (self.filters, 1),
            self.conditions,
            8,
            row((self.group, 1), self.group_menu, spacing=2, margins=(2, 0, 0, 2)),
            (self.categories, 1),
            self.new_category,
        )
        self.setLayout(column(*parts, spacing=2, margins=(6, 10, 7, 8)))
        session.changed.connect(self._follow)
        session.filter_changed.connect(self._follow)
        self._follow()

    def show_in_force(self, in_force: bool) -> None:
        """The filter is marked only beside a view that obeys it."""
        self._in_force = in_force
        self._follow()

    def _follow(self) -> None:
        overview, shown, marked = self._session.overview, self._session.filter, self._in_force
        counts = overview.counts
        telling = {name for name, count in counts.items() if count}
        if counts["last_import"] == counts["all"]:
            telling.discard("last_import")
        filters = [
            Counted(name, title, counts[name])
            for name, title in FILTER_TITLES.items()
            if name in (*telling, *_ALWAYS_LISTED, shown.show)
        ]
        whole_category = shown.show == "all" and shown.category is not None
        self.filters.show_entries(filters, shown.show if marked and not whole_category else None)
        self.filters.setMaximumHeight(len(filters) * self.filters.sizeHintForRow(0) + 2)
        self.conditions.follow(marked)
        categories = [
            Counted(one.id, one.name, one.count, one.colour, one.shortcut)
            for one in overview.categories.values()
        ]
        self.categories.show_entries(categories, shown.category if marked else None)
        self._commands.aim_at(shown.category if marked else None)
        self._list_groups()

    def _list_groups(self) -> None:
        box, overview = self.group, self._session.overview
        listed = [(box.itemText(at), box.itemData(at)) for at in range(box.count())]
        if listed != (groups := [(one.name, one.id) for one in overview.groups]):
            box.clear()
            for name, group in groups:
                box.addItem(name, group)
        box.setCurrentIndex(box.findData(overview.group_id))
        several = overview.group is None or overview.group.multiple
        kind = "any number" if several else "one"
        box.setToolTip(f"The label group. An image can have {kind} of its categories.")

    def _choose_filter(self, name: str) -> None:
        if name == "skipped":
            self._show_skipped()
        else:
            self.filter_chosen.emit(replace(self._session.filter, show=name, category=None))

    def _choose_category(self, category: int) -> None:
        chosen = self._session.filter
        kept = self._in_force and chosen.show in _KEPT_WITH_A_CATEGORY
        self.filter_chosen.emit(
            replace(chosen, show=chosen.show if kept else "all", category=category)
        )


def _drop_down(menu: QMenu, under: QWidget) -> None:
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))

"""Filters, the chosen label group and its categories."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from dtgui.gui import labelling
from dtgui.gui.commands.categories import CategoryCommands, GroupCommands
from dtgui.gui.dialogs.prompts import ValuePicker
from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import action, button, button_for, choice, icon_button
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.layout import STRETCH, between, column, row
from dtgui.gui.widgets.scope import FILTER_TITLES, TAKE_OFF, conditions_of
from dtgui.gui.widgets.text import literal, one_line, section
from dtgui.project.content.conditions import Cell, Folder, Label
from dtgui.project.content.images import count_folders, count_values
from dtgui.project.content.scope import Scope
from dtgui.project.project import Project

_ALWAYS_LISTED = ("all", "unlabelled", "held_out", "training")
# A category narrows these, so that held-out birds are two clicks away.
_KEPT_WITH_A_CATEGORY = ("held_out", "training", "predicted", "last_import")

_MOST_OFFERED = 500


class Sidebar(QFrame):
    scope_chosen = Signal(object)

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
        self.conditions.scope_chosen.connect(self.scope_chosen)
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
        session.scope_changed.connect(self._follow)
        self._follow()

    def show_in_force(self, in_force: bool) -> None:
        """The filter is marked only beside a view that obeys it."""
        self._in_force = in_force
        self._follow()

    def _follow(self) -> None:
        overview, shown, marked = self._session.overview, self._session.scope, self._in_force
        counts = overview.counts
        telling = {name for name, count in counts.items() if count}
        if counts["last_import"] == counts["all"]:
            telling.discard("last_import")
        filters = [
            Counted(name, title, counts[name])
            for name, title in FILTER_TITLES.items()
            if name in (*telling, *_ALWAYS_LISTED, shown.show)
        ]
        category = self._session.category
        whole_category = shown.show == "all" and category is not None
        self.filters.show_entries(filters, shown.show if marked and not whole_category else None)
        self.filters.setMaximumHeight(len(filters) * self.filters.sizeHintForRow(0) + 2)
        self.conditions.follow(marked)
        categories = [
            Counted(one.id, one.name, one.count, one.colour, one.shortcut)
            for one in overview.categories.values()
        ]
        self.categories.show_entries(categories, category if marked else None)
        self._commands.aim_at(category if marked else None)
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
        elif name == "all":
            self.scope_chosen.emit(Scope())
        else:
            self.scope_chosen.emit(replace(self._outside_the_group(), show=name))

    def _choose_category(self, category: int) -> None:
        """It replaces the one of its own group, and combines with those of others."""
        scope, group = (
            self._outside_the_group(),
            self._session.overview.all_categories[category].group,
        )
        if not (self._in_force and scope.show in _KEPT_WITH_A_CATEGORY):
            scope = replace(scope, show="all")
        self.scope_chosen.emit(scope.narrowed(Label(group, (category,))))

    def _outside_the_group(self) -> Scope:
        scope = self._session.scope
        return scope.without(*scope.labels_in(self._session.overview.group_id))


def _drop_down(menu: QMenu, under: QWidget) -> None:
    menu.popup(under.mapToGlobal(under.rect().bottomLeft()))


# Narrowing the list by folder or by a column's value, and showing what narrows it.


class Conditions(QWidget):
    """A chip for each condition, which a click takes off."""

    scope_chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.chips = Chips()
        self.chips.chosen.connect(self.scope_chosen)
        self.setLayout(column(self.chips, margins=(6, 4, 0, 0)))
        self.menu = QMenu("Fi&lter by", self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._fill_menu()

    def follow(self, in_force: bool) -> None:
        conditions = conditions_of(self._session.scope, self._session.overview)
        self.chips.show_chips([(rest, title, "", "×", TAKE_OFF) for title, rest in conditions])
        self.setVisible(in_force and bool(conditions))

    def _fill_menu(self) -> None:
        self.menu.clear()
        by_folder = partial(self._pick, "folder", _folders, self._keep_to_folder)
        self.menu.addAction(action(self.menu, "&Folder…", by_folder))
        self.menu.addSeparator()
        for name in self._session.overview.columns:
            narrow = partial(self._keep_to_cell, name)
            by_column = partial(self._pick, f"“{name}”", partial(_values, name), narrow)
            self.menu.addAction(action(self.menu, f"{literal(name)}…", by_column))

    def _pick(
        self,
        what: str,
        find: Callable[[Project, str], list[Counted]],
        picked: Callable[[str], None],
    ) -> None:
        ValuePicker(self._session, self, f"Filter by {what}", find, picked).open()

    def _keep_to_folder(self, path: str) -> None:
        scope = self._session.scope
        others = scope.without(*(one for one in scope.conditions if isinstance(one, Folder)))
        self.scope_chosen.emit(others.narrowed(Folder((path,))))

    def _keep_to_cell(self, name: str, value: str) -> None:
        scope = self._session.scope
        cells = (one for one in scope.conditions if isinstance(one, Cell) and one.column == name)
        self.scope_chosen.emit(scope.without(*cells).narrowed(Cell(name, "=", value)))


def _folders(project: Project, part: str) -> list[Counted]:
    found, top = [], None
    for folder, count in count_folders(project).items():
        if top is None or not folder.startswith(top):
            top = folder
        title = PurePosixPath(folder).relative_to(PurePosixPath(top).parent)
        found.append(Counted(folder, str(title), count))
    return [one for one in found if part.casefold() in one.title.casefold()][:_MOST_OFFERED]


def _values(name: str, project: Project, part: str) -> list[Counted]:
    found = count_values(project, name, part, _MOST_OFFERED)
    return [Counted(value, one_line(value), count) for value, count in found]

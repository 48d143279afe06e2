"""Narrowing the list by folder or by a column's value, and showing what narrows it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from dtgui.gui.dialogs.value_picker import ValuePicker
from dtgui.gui.session import Session
from dtgui.gui.sidebar.wording import conditions_of
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import action
from dtgui.gui.widgets.count_list import Counted
from dtgui.gui.widgets.layout import column
from dtgui.gui.widgets.text import literal, one_line
from dtgui.project.content.listing.counts import count_folders, count_values
from dtgui.project.project import Project

_MOST_OFFERED = 500


class Conditions(QWidget):
    """A chip for each condition, which a click takes off."""

    filter_chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.chips = Chips()
        self.chips.chosen.connect(self._take_off)
        self.setLayout(column(self.chips, margins=(6, 4, 0, 0)))
        self.menu = QMenu("Fi&lter by", self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self._fill_menu()

    def follow(self, in_force: bool) -> None:
        conditions, hint = conditions_of(self._session.filter), "Click to take this filter off"
        self.chips.show_chips([(key, title, "", "×", hint) for key, title in conditions.items()])
        self.setVisible(in_force and bool(conditions))

    def _fill_menu(self) -> None:
        self.menu.clear()
        by_folder = partial(self._pick, "folder", _folders, partial(self._narrow, "folder", ""))
        self.menu.addAction(action(self.menu, "&Folder…", by_folder))
        self.menu.addSeparator()
        for name in self._session.overview.columns:
            narrow = partial(self._narrow, "where", name)
            by_column = partial(self._pick, f"“{name}”", partial(_values, name), narrow)
            self.menu.addAction(action(self.menu, f"{literal(name)}…", by_column))

    def _pick(
        self,
        what: str,
        find: Callable[[Project, str], list[Counted]],
        picked: Callable[[str], None],
    ) -> None:
        ValuePicker(self._session, self, f"Filter by {what}", find, picked).open()

    def _take_off(self, condition: tuple[str, str]) -> None:
        field, name = condition
        self._narrow(field, name, "")

    def _narrow(self, field: str, name: str, value: str) -> None:
        """An empty value takes the condition off."""
        chosen = self._session.filter
        if field == "where":
            cells = dict(chosen.where) | {name: value}
            chosen = replace(chosen, where=tuple(cell for cell in cells.items() if cell[1]))
        else:
            chosen = (
                replace(chosen, folder=value) if field == "folder" else replace(chosen, words=value)
            )
        self.filter_chosen.emit(chosen)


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

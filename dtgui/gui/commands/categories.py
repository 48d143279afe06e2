"""Making and changing categories."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from dtgui.gui.dialogs.prompts import ask_choice, ask_colour, ask_name
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, fill_menu
from dtgui.project.content.labels import categories
from dtgui.project.content.labels.categories import Category
from dtgui.wording import counted


class CategoryCommands(QObject):
    """The menu bar's entries act on the category that is shown; a pop-up's, on its own."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._shown: int | None = None
        self._clicked: int | None = None
        self.new = action(self, "&New category…", self._new, "Ctrl+Shift+N")
        self._in_bar = self._commands(lambda: self._shown)
        self._in_bar[0].setShortcut("Ctrl+G")
        self._in_bar[1].setShortcut("F2")
        self.entries: list[Entry] = [self.new, None, *self._in_bar]
        self._in_pop_up = self._commands(lambda: self._clicked)
        self.menu = QMenu(parent)
        fill_menu(self.menu, self._in_pop_up)
        session.changed.connect(self._follow)
        self._follow()

    def aim_at(self, category: int | None) -> None:
        self._shown = category
        self._follow()

    def pop_up(self, category: int, place: QPoint) -> None:
        self._clicked = category
        self.menu.popup(place)

    def _commands(self, target: Callable[[], int | None]) -> list[QAction]:
        def run(command: Callable[[Category], None]) -> None:
            if category := self._session.overview.categories.get(target() or 0):
                command(category)

        listed = (
            ("&Suggest images", self._suggest),
            ("&Rename…", self._rename),
            ("&Merge into…", self._merge),
            ("Change &colour…", self._recolour),
            ("Change &key…", self._change_key),
            ("&Delete", self._delete),
        )
        return [action(self, title, partial(run, command)) for title, command in listed]

    def _follow(self) -> None:
        locked = self._session.why_no_edits
        chosen = self._shown in self._session.overview.categories
        for command in (self.new, *self._in_pop_up):
            allow(command, locked)
        for command in self._in_bar:
            allow(command, locked or ("" if chosen else "Choose a category in the sidebar first."))

    def _new(self) -> None:
        def add(name: str) -> None:
            self._session.edit(categories.add_category, name, self._session.overview.group_id)

        ask_name(self._parent, "New category", "Its name:", add)

    def _suggest(self, category: Category) -> None:
        self._session.suggestions_requested.emit(category.id)

    def _rename(self, category: Category) -> None:
        rename = partial(self._session.edit, categories.rename_category, category.id)
        ask_name(self._parent, "Rename category", "Its new name:", rename, category.name)

    def _merge(self, category: Category) -> None:
        known = self._session.overview.categories.values()
        others = [(one.name, one.id) for one in known if one.id != category.id]
        if not others:
            self._session.informed.emit("There is no other category to merge it into.")
            return
        merge = partial(self._session.edit, categories.merge_categories, category.id)
        question = f"Give the images of “{category.name}” this category instead:"
        ask_choice(self._parent, "Merge categories", question, others, merge)

    def _recolour(self, category: Category) -> None:
        recolour = partial(self._session.edit, categories.recolour_category, category.id)
        ask_colour(self._parent, category.colour, recolour)

    def _change_key(self, category: Category) -> None:
        owners = {one.shortcut: one.name for one in self._session.overview.categories.values()}
        keys = [
            (f"{key} (now {owners[key]})" if key in owners else key, key)
            for key in categories.SHORTCUTS
        ]
        change = partial(self._session.edit, categories.set_shortcut, category.id)
        question = f"The key that toggles “{category.name}”:"
        ask_choice(
            self._parent, "Change key", question, [*keys, ("None", "")], change, category.shortcut
        )

    def _delete(self, category: Category) -> None:
        message = (
            f"Deleted “{category.name}” and its {counted(category.count, 'label')}. "
            "Undo brings them back."
        )
        session = self._session
        session.edit(
            categories.delete_category, category.id, done=lambda _: session.informed.emit(message)
        )

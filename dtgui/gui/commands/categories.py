"""Making and changing categories and label groups."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from dtgui.gui.dialogs.prompts import ask_choice, ask_colour, ask_group, ask_name
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, fill_menu
from dtgui.project.content import categories
from dtgui.project.content.categories import Category, delete_group
from dtgui.project.content.label_groups import add_group, rename_group, set_multiple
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


# Choosing, making and changing label groups.


class GroupCommands(QObject):
    """They act on the chosen group."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self.next = action(self, "Ne&xt group", self._choose_next, "Ctrl+J")
        self.new = action(self, "New &group…", self._new)
        self.rename = action(self, "Rename the gr&oup…", self._rename)
        self.multiple = action(self, "Allow se&veral labels an image", self._switch_kind)
        self.multiple.setCheckable(True)
        self.delete = action(self, "Delete the grou&p", self._delete)
        self.entries: list[Entry] = [self.next, self.new, self.rename, self.multiple, self.delete]
        self.menu = QMenu(parent)
        fill_menu(self.menu, self.entries)
        session.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        overview, locked = self._session.overview, self._session.why_no_edits
        allow(self.next, "" if len(overview.groups) > 1 else "There is no other label group.")
        allow(self.new, locked)
        for command in (self.rename, self.multiple, self.delete):
            allow(command, locked or ("" if overview.group else "There is no label group yet."))
        self.multiple.setChecked(overview.group is not None and overview.group.multiple)

    def _choose_next(self) -> None:
        ids = [group.id for group in self._session.overview.groups]
        here = ids.index(self._session.overview.group_id or 0)
        self._session.choose_group(ids[(here + 1) % len(ids)])

    def _new(self) -> None:
        ask_group(
            self._parent, partial(self._session.edit, add_group, done=self._session.choose_group)
        )

    def _rename(self) -> None:
        if group := self._session.overview.group:
            rename = partial(self._session.edit, rename_group, group)
            ask_name(self._parent, "Rename label group", "Its new name:", rename, group.name)

    def _switch_kind(self) -> None:
        if group := self._session.overview.group:
            self._session.edit(set_multiple, group, not group.multiple)

    def _delete(self) -> None:
        session, categories = self._session, self._session.overview.categories.values()
        if group := session.overview.group:
            message = (
                f"Deleted “{group.name}” with {counted(len(categories), 'category', 'categories')}"
                f" and {counted(sum(one.count for one in categories), 'label')}."
                " Undo brings them back."
            )
            session.edit(delete_group, group, done=lambda _: session.informed.emit(message))

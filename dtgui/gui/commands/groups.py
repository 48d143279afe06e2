"""Choosing, making and changing label groups."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu, QWidget

from dtgui.gui.dialogs.prompts import ask_group, ask_name
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, fill_menu
from dtgui.project.content.labels.categories import delete_group
from dtgui.project.content.labels.label_groups import add_group, rename_group, set_multiple
from dtgui.wording import counted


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

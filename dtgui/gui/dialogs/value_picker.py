"""Picking one of very many values, such as a folder or a column's cell."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import field
from dtgui.gui.widgets.count_list import Counted, CountList
from dtgui.gui.widgets.text import label
from dtgui.project.project import Project


class ValuePicker(Dialog):
    """`find` runs in a worker, and gives the values that contain what was typed."""

    def __init__(
        self,
        session: Session,
        parent: QWidget,
        title: str,
        find: Callable[[Project, str], list[Counted]],
        picked: Callable[[str], object],
    ) -> None:
        super().__init__(parent, title, "Filter")
        self._session, self._find, self._picked = session, find, picked
        self.typed, self.values = field("Part of a value", "Type to find one…"), CountList(title)
        self._note = label("Counting…", "small")
        self.typed.textEdited.connect(self._look_up)
        self.values.chosen.connect(self._pick)
        self.lay_out(self.typed, (self.values, 1), beside_buttons=(self._note, 1))
        self.resize(420, 420)
        self.typed.setFocus()
        self.finished.connect(lambda: session.queries.cancel(ValuePicker))
        self._look_up("")

    def proceed(self) -> None:
        if self.values.entries:
            self._pick(self.values.entries[max(self.values.currentIndex().row(), 0)].value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self.values.setFocus()
        else:
            super().keyPressEvent(event)

    def _look_up(self, part: str) -> None:
        project, find = self._session.project, self._find
        task = Task(lambda _: find(project, part.strip()), self._show, self.complain)
        self._session.queries.submit(task, ValuePicker)

    def _show(self, found: list[Counted]) -> None:
        self.values.show_entries(found, found[0].value if found else None)
        self._note.setText("" if found else "Nothing matches.")

    def _pick(self, value: object) -> None:
        self.accept()
        self._picked(str(value))

"""Undo and redo, named after the step that they would reverse."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow
from dtgui.gui.widgets.text import literal
from dtgui.project.project import Project

_Key = QKeySequence.StandardKey


class HistoryCommands(QObject):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.undo = action(self, "&Undo", self._undo, _Key.Undo)
        self.redo = action(self, "&Redo", self._redo, _Key.Redo, "Ctrl+Shift+Z")
        self.entries: list[Entry] = [self.undo, self.redo]
        session.saving_changed.connect(self._follow)
        session.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        history = self._session.project.history
        steps = ((self.undo, "Undo", history.undo_name), (self.redo, "Redo", history.redo_name))
        for command, verb, name in steps:
            command.setText(f"&{verb}: {literal(name[:70])}" if name else f"&{verb}")
            # An edit that is still on its way to the disk can be undone too.
            possible = name or self._session.unsaved
            allow(command, "" if possible else f"There is nothing to {verb.lower()}.")

    def _undo(self) -> None:
        self._session.edits_due.emit()
        self._session.edit(_undo, done=self._session.informed.emit)

    def _redo(self) -> None:
        self._session.edit(_redo, done=self._session.informed.emit)


def _undo(project: Project) -> str:
    name = project.history.undo_name
    project.history.undo()
    return f"Undone: {name}" if name else "There is nothing to undo."


def _redo(project: Project) -> str:
    name = project.history.redo_name
    project.history.redo()
    return f"Redone: {name}" if name else "There is nothing to redo."

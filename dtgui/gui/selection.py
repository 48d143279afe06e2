"""The images that keys and menus act on: those chosen in the view that was used last."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget


class Selection(QObject):
    changed = Signal()
    menu_requested = Signal(object)  # a point on the screen

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view: QWidget | None = None
        self.ids: Sequence[int] = ()
        self.current: int | None = None
        self.suggested_for: int | None = None  # the category, if the view lists suggestions

    def choose(
        self,
        view: QWidget,
        ids: Sequence[int],
        current: int | None = None,
        suggested_for: int | None = None,
    ) -> None:
        self.view, self.ids, self.suggested_for = view, ids, suggested_for
        self.current = current if current is not None else next(iter(ids), None)
        self.changed.emit()

    def release(self, view: QWidget) -> None:
        """A view that goes out of sight must not be edited by a stray key."""
        if view is self.view:
            self.view, self.ids, self.current, self.suggested_for = None, (), None, None
            self.changed.emit()

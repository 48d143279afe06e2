"""The images that keys and menus act on: those chosen in the view that was used last."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from dtgui.wording import counted


@dataclass(frozen=True, slots=True)
class Scope:
    """The images that an action takes."""

    ids: Sequence[int]
    words: str  # such as “3 selected images”, or “120 images (Caps, held out)”


class Selection(QObject):
    changed = Signal()
    listed_changed = Signal()
    menu_requested = Signal(object)  # a point on the screen

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.view: QWidget | None = None
        self.ids: Sequence[int] = ()
        self.current: int | None = None
        self.suggested_for: int | None = None  # the category, if the view lists suggestions
        self.files: list[Path] = []  # those of `ids`, a moment after they were chosen
        self._by_user = False  # a new list selects its first image by itself
        self._lists: dict[QWidget, Scope] = {}

    @property
    def selected(self) -> Scope | None:
        return Scope(self.ids, counted(len(self.ids), "selected image")) if self.ids else None

    @property
    def listed(self) -> Scope | None:
        """The list on screen: a filter's images, search results or a review list."""
        if self.view in self._lists:
            return self._lists[self.view]
        return next(iter(self._lists.values()), None)

    @property
    def scopes(self) -> list[Scope]:
        """What an action could take, the likeliest first, for a dialog that offers the choice."""
        both = (self.selected, self.listed) if self._by_user else (self.listed, self.selected)
        return [scope for scope in both if scope]

    @property
    def scope(self) -> Scope | None:
        """What the user selected, or else the list on screen. None if no image shows."""
        return next(iter(self.scopes), None)

    def choose(
        self,
        view: QWidget,
        ids: Sequence[int],
        current: int | None = None,
        suggested_for: int | None = None,
        by_user: bool = True,
    ) -> None:
        self.view, self.ids, self.suggested_for, self._by_user = view, ids, suggested_for, by_user
        self.current = current if current is not None else next(iter(ids), None)
        self.changed.emit()

    def offer(self, view: QWidget, ids: Sequence[int], title: str) -> None:
        """A view in sight says what it lists."""
        if ids:
            self._lists[view] = Scope(ids, f"{counted(len(ids), 'image')} ({title})")
        else:
            self._lists.pop(view, None)
        self.listed_changed.emit()

    def release(self, view: QWidget) -> None:
        """A view that goes out of sight must not be edited by a stray key."""
        self.offer(view, (), "")
        if view is self.view:
            self.view, self.ids, self.current, self.suggested_for = None, (), None, None
            self.changed.emit()

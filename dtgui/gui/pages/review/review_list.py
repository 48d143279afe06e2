"""What the lists share: items that are fixed or found fine, and then leave."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QShowEvent

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button_for
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.project.project import Project


class ReviewList(Panel):
    """It is worked out once a visit. Edits only take items off it, and undo puts them back."""

    chosen_changed = Signal()

    name = note = ""
    lines, paired = 2, True
    empty = ("", "")  # the title and the detail of a list with nothing on it
    still_open: Callable[[Project, Any], Sequence[Any]]  # those that no edit has settled
    mark_fine: Callable[[Project, Any], None]

    def __init__(self, session: Session, fix: QAction, fine: QAction) -> None:
        super().__init__(session)
        self._visits = 0
        self._found: Sequence[Any] | None = None
        self.items: Sequence[Any] = []
        self.grid = ImageGrid(session, self.name, self.lines, self.paired)
        self.fix_button, self.status = button_for(fix, "primary"), Line(role="small")
        self.bar = row(self.fix_button, button_for(fine), (self.status, 1), margins=(4, 0, 10, 2))
        note = row((label(self.note, "small", wrap=True), 1), margins=(4, 0, 10, 0))
        self.lay_out(column(note, (self.grid, 1), self.bar))
        self.grid.selectionModel().selectionChanged.connect(lambda: self.chosen_changed.emit())
        session.changed.connect(self._refresh)

    @property
    def chosen(self) -> list[Any]:
        """The items of which a tile is selected."""
        ranges = self.grid.selectionModel().selection().toList()
        tiles = (tile for one in ranges for tile in range(one.top(), one.bottom() + 1))
        positions = sorted({tile // (1 + self.paired) for tile in tiles})
        return [self.items[at] for at in positions if at < len(self.items)]

    def tiles_of(self, item: Any) -> tuple[int, ...]:
        raise NotImplementedError

    def fix_title(self) -> str:
        raise NotImplementedError

    def why_no_fix(self) -> str:
        return ""

    def fix(self) -> None:
        raise NotImplementedError

    def approve(self) -> None:
        self.session.edits_due.emit()
        self.session.edit(self.mark_fine, self.chosen)
        self.grid.setFocus()

    def inputs(self) -> object:
        overview = self.session.overview
        imported = overview.counts["all"] + overview.counts["removed"]
        return (self._visits, overview.leading, imported)

    def catch_up(self) -> None:
        if self.isVisible() and self.inputs() != self._loaded_for:
            self._found = None
        super().catch_up()

    def show_found(self, found: Sequence[Any]) -> None:
        self._found = found
        self._refresh()

    def show_nothing(self) -> None:
        if self._found:
            self.explain("All done", "Nothing on this list is left. Undo brings an item back.")
        else:
            self.explain(*self.empty)

    def showEvent(self, event: QShowEvent) -> None:
        self._visits += not event.spontaneous()
        super().showEvent(event)

    def _refresh(self) -> None:
        project, found, still_open = self.session.project, self._found, self.still_open

        def show(items: Sequence[Any]) -> None:
            if found is self._found:
                self._show_items(items)

        if found is not None and self.isVisible():
            self.session.reads.submit(Task(lambda _: still_open(project, found), show), self)

    def _show_items(self, items: Sequence[Any]) -> None:
        """The selection moves on to the next item, so that a list is worked off by keys."""
        grid, width = self.grid, 1 + self.paired
        tiles, place = [image for one in items for image in self.tiles_of(one)], -1
        if tiles != grid.ids and (chosen := self.chosen):
            stays = chosen[0] in items
            place = width * (items if stays else self.items).index(chosen[0])
            place += grid.currentIndex().row() % width if stays else 0
        self.items = items
        grid.show_images(tiles)
        if items:
            self.show_content()
            if place >= 0:
                grid.go_to(place if place < len(tiles) else len(tiles) - width)
        else:
            self.show_nothing()
        self.chosen_changed.emit()

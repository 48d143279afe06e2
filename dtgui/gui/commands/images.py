"""What can be done to the selected images, on any page."""

from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from dtgui.gui import labelling
from dtgui.gui.dialogs.page_viewer import open_page
from dtgui.gui.dialogs.prompts import ask_name
from dtgui.gui.dialogs.viewer import Viewer
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, fill_menu
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.text import literal
from dtgui.project.content.edits import remove_images, restore_images
from dtgui.project.content.split import move_to_side
from dtgui.project.project import Project
from dtgui.wording import counted
from dtgui.workflow.search.query import Query

_MOST_IN_MENU = 60

_Key = QKeySequence.StandardKey


class ImageCommands(QObject):
    def __init__(self, session: Session, parent: QWidget, handing_on: list[Entry]) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._view: QWidget | None = None
        self._listed: list[tuple[int, str, str]] = []
        self._labels = QMenu("&Label", parent)
        self._labels.aboutToShow.connect(self._tick_labels)
        self._toggles: dict[int, QAction] = {}
        self.enlarge = action(self, "&Enlarge", self._enlarge, "Space")
        self.open_page = action(self, "Open its pa&ge", self._open_page, "Ctrl+Shift+P")
        self.similar = action(self, "&Find similar images", self._find_similar, "Ctrl+L")
        self.like = action(self, "&More like this", partial(self._give_examples, True), "+", "=")
        self.unlike = action(self, "Not th&is", partial(self._give_examples, False), "-")
        self.by_name = action(self, "Label by &name…", self._label_by_name, "Ctrl+Shift+L")
        self.hold_out = action(self, "&Hold out", partial(self._move, True), "Ctrl+Shift+H")
        self.to_training = action(
            self, "Move to &training", partial(self._move, False), "Ctrl+Shift+T"
        )
        # Not the standard keys for Delete, among which X11 counts Ctrl+D.
        self.remove = action(self, "&Remove from the project", self._remove, "Del")
        self.restore = action(
            self, "Re&store", lambda: session.edit(restore_images, session.selection.ids)
        )
        self.select_all = action(
            self, "Select &all", self._select_all, QKeySequence.StandardKey.SelectAll
        )
        for command in (self.enlarge, self.remove):  # these keys mean other things elsewhere
            command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self._edits = (self.by_name, self.hold_out, self.to_training, self.remove, self.restore)
        self.entries: list[Entry] = [
            *(self.enlarge, self.open_page, self.similar, self.like, self.unlike, None),
            *(*handing_on, None, self._labels, self.by_name, None),
            *(self.hold_out, self.to_training, None, self.remove, self.restore),
        ]
        self.menu = QMenu(parent)
        fill_menu(self.menu, self.entries)
        session.changed.connect(self._list_categories)
        session.selection.changed.connect(self._follow)
        session.selection.menu_requested.connect(self._pop_up)
        session.selection.enlarge_requested.connect(self.enlarge.trigger)
        session.selection.origin_requested.connect(self.open_page.trigger)
        self._list_categories()

    def _follow(self) -> None:
        selection = self._session.selection
        if selection.view is not None and self.enlarge not in selection.view.actions():
            selection.view.addActions([self.enlarge, self.remove])
        nothing = "" if selection.ids else "Select an image first."
        for command in (self.enlarge, self.open_page, self.similar, self.like, self.unlike):
            allow(command, nothing)
        for command in (*self._edits, self._labels.menuAction()):
            allow(command, self._session.why_no_edits or nothing)
        self.restore.setVisible(bool(self._session.overview.counts["removed"]))

    def _list_categories(self) -> None:
        categories = self._session.overview.categories.values()
        listed = [
            (one.id, one.name, one.shortcut)
            for position, one in enumerate(categories)
            if one.shortcut or position < _MOST_IN_MENU
        ]
        if listed != self._listed:
            self._listed = listed
            self._labels.clear()
            self._toggles = {}
            for category, name, key in listed:
                run = partial(labelling.toggle, self._session, category)
                self._toggles[category] = action(self._labels, literal(name), run, *key)
                self._toggles[category].setCheckable(True)
                self._toggles[category].setAutoRepeat(False)
            self._labels.addActions(list(self._toggles.values()))
        self._follow()

    def _tick_labels(self) -> None:
        current = self._session.selection.current
        shown = None if current is None else self._session.rows.get(current)
        for category, toggle in self._toggles.items():
            toggle.setChecked(shown is not None and category in shown.categories)

    def _pop_up(self, place: QPoint) -> None:
        self.menu.popup(place)

    def _enlarge(self) -> None:
        view = self._session.selection.view
        grid = view if isinstance(view, ImageGrid) else None
        Viewer(self._session, grid, list(self._toggles.values()), self._parent).open()

    def _open_page(self) -> None:
        if (image := self._session.selection.current) is not None:
            open_page(self._session, image, self._parent)

    def _find_similar(self) -> None:
        self._session.query_requested.emit(Query(like=tuple(self._session.selection.ids)))

    def _give_examples(self, liked: bool) -> None:
        self._session.examples_given.emit(tuple(self._session.selection.ids), liked)

    def _label_by_name(self) -> None:
        names = [one.name for one in self._session.overview.categories.values()]
        add = partial(labelling.add_by_name, self._session)
        ask_name(self._parent, "Label by name", "A category, old or new:", add, known=names)

    def _move(self, held_out: bool) -> None:
        session, what = self._session, counted(len(self._session.selection.ids), "image")

        def moved(relatives: int) -> None:
            done = f"Held out {what}" if held_out else f"Moved {what} to training"
            along = f", with {relatives:,} more that must share their side" if relatives else ""
            session.informed.emit(f"{done}{along}.")

        session.edit(move_to_side, session.selection.ids, held_out, done=moved)

    def _remove(self) -> None:
        session, ids = self._session, self._session.selection.ids
        message = f"Removed {counted(len(ids), 'image')} from the project. No file was deleted."
        session.edit(remove_images, ids, done=lambda _: session.informed.emit(message))

    def _select_all(self) -> None:
        view = self._parent.focusWidget()
        for candidate in (view, self._session.selection.view):
            if select := getattr(candidate, "selectAll", None):
                select()
                return


# Undo and redo, named after the step that they would reverse.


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

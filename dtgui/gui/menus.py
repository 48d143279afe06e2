"""The menu bar: the window's own entries, around those of the open project."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from dtgui.gui.dialogs.help import show_about, show_keys
from dtgui.gui.preferences import preference, recent_projects, set_preference
from dtgui.gui.projects import Projects
from dtgui.gui.theme import APPEARANCES, apply_theme
from dtgui.gui.widgets.controls import Entry, action, fill_menu
from dtgui.gui.widgets.text import literal

_Key = QKeySequence.StandardKey
_TITLES = ("&File", "&Edit", "&Image", "&Category", "&Predict", "&Metric", "&View", "&Help")


class Menus(QObject):
    def __init__(self, window: QMainWindow, projects: Projects) -> None:
        super().__init__(window)
        self._projects = projects
        self._menus = {title.replace("&", ""): window.menuBar().addMenu(title) for title in _TITLES}
        self._recent = QMenu("Open &recent", window)
        self._recent.aboutToShow.connect(self._list_recent)
        self._close = action(self, "&Close project", projects.close_project, _Key.Close)
        self._before: dict[str, list[Entry]] = {
            "File": [
                action(self, "&New project…", projects.choose_new_project, _Key.New),
                action(self, "&Open project…", projects.choose_project, _Key.Open),
                self._recent,
                action(self, "Open the &sample", projects.open_sample),
                None,
                action(self, "&Import a folder…", projects.choose_folder_to_import, "Ctrl+I"),
                action(self, "Import &files…", projects.choose_files_to_import, "Ctrl+Shift+I"),
            ]
        }
        self._after: dict[str, list[Entry]] = {
            "File": [None, self._close, action(self, "&Quit", window.close, _Key.Quit, "Ctrl+Q")],
            "View": [None, self._appearance_menu(window)],
            "Help": [
                action(self, "&Keyboard shortcuts", partial(show_keys, window), _Key.HelpContents),
                action(self, "&About dtgui", partial(show_about, window)),
            ],
        }

    def fill(self, of_project: Mapping[str, Sequence[Entry]]) -> None:
        self._close.setVisible(bool(of_project))
        for name, menu in self._menus.items():
            parts = (self._before, of_project, self._after)
            fill_menu(menu, [entry for part in parts for entry in part.get(name, ())])
            menu.menuAction().setVisible(not menu.isEmpty())

    def _list_recent(self) -> None:
        self._recent.clear()
        for folder in recent_projects():
            reopen = partial(self._projects.open_project, folder)
            self._recent.addAction(action(self._recent, literal(str(folder)), reopen))
        if self._recent.isEmpty():
            self._recent.addAction("No recent projects").setEnabled(False)

    def _appearance_menu(self, window: QMainWindow) -> QMenu:
        menu, group = QMenu("&Appearance", window), QActionGroup(self)
        for name in APPEARANCES:
            entry: QAction = action(group, f"&{name.title()}", partial(_set_appearance, name))
            entry.setCheckable(True)
            entry.setChecked(name == preference("appearance"))
            menu.addAction(entry)
        return menu


def _set_appearance(name: str) -> None:
    set_preference("appearance", name)
    apply_theme(name)

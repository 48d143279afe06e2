"""The Help menu's two dialogs."""

from importlib.metadata import version

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QMainWindow, QMenu

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.widgets.layout import scrolled
from dtgui.gui.widgets.text import label, section

_OUTSIDE_MENUS = {
    "In any grid": [
        ("Toggle a category", "Its key in the sidebar"),
        ("Move; extend the selection", "Arrows; Shift+Arrows"),
        ("Find similar images, or accept a suggestion", "Enter"),
        ("Leave a field, search results or suggestions", "Esc"),
    ],
    "On the map": [("Move; zoom; show all", "Arrows; + and −; Home")],
}


def show_keys(window: QMainWindow) -> None:
    groups = dict(_OUTSIDE_MENUS)
    for title in window.menuBar().actions():
        menu = title.menu()
        entries = menu.actions() if isinstance(menu, QMenu) else []
        groups[title.iconText()] = [
            (
                one.iconText().split(":")[0].rstrip("…"),
                one.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
            )
            for one in entries
            if not one.shortcut().isEmpty()
        ]
    grid = QGridLayout()
    for title_text, keys in groups.items():
        if keys:
            grid.setRowMinimumHeight(grid.rowCount(), 8)
            grid.addWidget(section(title_text), grid.rowCount(), 0)
        for explainer, key in keys:
            grid.addWidget(label(explainer), grid.rowCount(), 0)
            grid.addWidget(label(key, "muted"), grid.rowCount() - 1, 1)
    dialog = Dialog(window, "Keyboard shortcuts")
    dialog.lay_out((scrolled(grid), 1))
    dialog.resize(600, 600)
    dialog.open()


def show_about(window: QMainWindow) -> None:
    dialog = Dialog(window, "About dtgui")
    about = (
        "Learns a distance between pictures from the words that come with them.\n\n"
        "The method is Distance Transfer, by Qi, Aggarwal and Huang (SDM 2012). The sample comes "
        "from the Open Clip Art Library; its folder has the credits."
    )
    dialog.lay_out(label(f"dtgui {version('dtgui')}", "title"), label(about, wrap=True))
    dialog.setMinimumWidth(440)
    dialog.open()

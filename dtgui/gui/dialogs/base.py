"""What all dialogs share."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QMainWindow,
    QMenu,
    QPlainTextEdit,
    QWidget,
)

from dtgui.gui.widgets.controls import allow, button
from dtgui.gui.widgets.layout import WINDOW_FRAME, Part, column, row, scrolled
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


class Dialog(QDialog):
    """With a verb, it has that button beside Cancel; without, only Close."""

    def __init__(self, parent: QWidget, title: str, verb: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        self.buttons = QDialogButtonBox()
        self.dismiss = button("Cancel" if verb else "Close", self.reject)
        self.buttons.addButton(self.dismiss, QDialogButtonBox.ButtonRole.RejectRole)
        if verb:
            self.confirm = button(verb, self.proceed, "primary")
            self.buttons.addButton(self.confirm, QDialogButtonBox.ButtonRole.AcceptRole)

    def lay_out(self, *parts: Part, beside_buttons: Part = None) -> None:
        last = row(beside_buttons, self.buttons, spacing=16)
        self.setLayout(column(*parts, self.problem, 4, last, spacing=10, margins=18))
        # Only now can the dialog learn of it. Otherwise Enter would press its first button.
        getattr(self, "confirm", self.dismiss).setDefault(True)

    def open(self) -> None:
        """No taller than a small screen, where its buttons would be out of reach."""
        if self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.resize(self.size().boundedTo(self.screen().availableSize() - WINDOW_FRAME))
        super().open()

    def proceed(self) -> None:
        self.accept()

    def hold_back(self, why: str) -> None:
        """The focus must not fall to Cancel, where a second Enter would undo the first."""
        self.setFocus()
        allow(self.confirm, why)

    def complain(self, problem: object) -> None:
        """An empty problem clears the last one."""
        self.problem.setText(str(problem))
        self.problem.setVisible(bool(str(problem)))


# The dialog for an exception that nobody expected.


class FaultDialog(Dialog):
    def __init__(self, parent: QWidget, details: str, log: Path) -> None:
        super().__init__(parent, "Unexpected error")
        self.details = QPlainTextEdit(details, readOnly=True, tabChangesFocus=True)
        self.details.setAccessibleName("Details of the error")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy = button("Copy details", lambda: QApplication.clipboard().setText(details))
        self.buttons.addButton(self.copy, QDialogButtonBox.ButtonRole.ActionRole)
        explanation = (
            "Everything that was shown as saved is safe. If you report this, please include the "
            f"details below. They are also in {log}"
        )
        title = label("dtgui met a fault of its own", "title")
        self.lay_out(title, label(explanation, "muted", wrap=True), (self.details, 1))
        self.resize(720, 440)


# The Help menu's two dialogs.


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

"""The dialog for an exception that nobody expected."""

from pathlib import Path

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QPlainTextEdit, QWidget

from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.text import label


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

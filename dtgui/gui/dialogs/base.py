"""What all dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from dtgui.gui.widgets.controls import allow, button
from dtgui.gui.widgets.layout import WINDOW_FRAME, Part, column, row
from dtgui.gui.widgets.text import label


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

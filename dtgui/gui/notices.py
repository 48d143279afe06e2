"""Messages along the bottom of the window. They stay until read, and block nothing."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from dtgui.gui.widgets.controls import button, icon_button
from dtgui.gui.widgets.layout import column, frame, row
from dtgui.gui.widgets.text import label

_MOST_SHOWN = 3
_SIGNS = {"info": "✓", "offer": "+", "warning": "!", "error": "✗"}


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, tuple[str, QFrame]] = {}
        self._column = column(spacing=0)
        self.setLayout(self._column)

    @property
    def messages(self) -> list[str]:
        return [message for message, _ in self._shown.values()]

    def post(
        self, role: str, message: str, *remedies: tuple[str, Callable[[], object]], topic: str = ""
    ) -> None:
        """A message takes the place of an earlier one on its topic."""
        topic = topic or message
        self.withdraw(topic)
        text = label(message[:600], wrap=True)
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        buttons = [button(title, run, "link") for title, run in remedies]
        close = icon_button("close", "Dismiss this message", lambda: self.withdraw(topic))
        parts = row(
            label(_SIGNS[role], "strong"), (text, 1), *buttons, close, margins=(16, 4, 10, 4)
        )
        self._shown[topic] = (message, frame(parts, role))
        self._column.addWidget(self._shown[topic][1])
        for oldest in list(self._shown)[:-_MOST_SHOWN]:
            self.withdraw(oldest)

    def warn(self, message: str) -> None:
        self.post("warning", message)

    def complain(self, error: Exception) -> None:
        self.post("error", str(error), topic="error")

    def withdraw(self, topic: str) -> None:
        if topic in self._shown:
            _, notice = self._shown.pop(topic)
            notice.hide()
            notice.deleteLater()

    def withdraw_news(self) -> None:
        """That all went well needs no dismissing once the user has moved on."""
        for topic, (_, notice) in list(self._shown.items()):
            if notice.property("role") == "info":
                self.withdraw(topic)

    def clear(self) -> None:
        for topic in list(self._shown):
            self.withdraw(topic)
